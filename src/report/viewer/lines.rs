//! Ledger entries in words, packed for the page to search and to page through. `web/viewer/types.d.ts` has the shape.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::domain::{Price, Role, Stars, printable};
use crate::lang::{Lang, tr};
use crate::market::{Check, Checks, Event};
use crate::metrics::excerpt::{Line, What};
use crate::report::numbers::count;
use crate::report::signed_steps::told;
use crate::report::tables::round_title;

/// Texts and meanings recur, so a row has only their places.
#[derive(Serialize)]
pub struct Lines {
    texts: Vec<String>,
    meanings: Vec<Meaning>,
    rows: Vec<Row>,
    /// What the page must say of the entries that it lacks.
    left_out: Option<String>,
}

/// Entry, round, meaning, shop, buyer, order, item, price, budget, stars, review, and whether that review counts.
type Row = (u64, usize, usize, Option<usize>, usize, usize, usize, Option<Price>, Option<Price>, Stars, usize, u8);

#[derive(Serialize)]
struct Meaning {
    kind: String,
    says: String,
    is_bad: bool,
    /// A receipt's, each with whether it passed.
    checks: Vec<(String, bool)>,
}

/// What two lines share if they have one meaning.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Receipt(&'a Checks, bool),
    Plain(std::mem::Discriminant<What>),
    Alone(u64),
}

fn receipt(checks: &Checks, is_counted: bool, lang: Lang) -> Meaning {
    let worded = |(name, passed): (&str, bool)| match name.parse::<Check>() {
        Ok(check) => (lang.show(check.meaning(passed)), passed),
        Err(_) => (printable(name), passed),
    };
    let signatures = [Check::SigSellerOk, Check::SigBuyerOk].map(Check::name);
    let only_lacks_signatures = checks.iter().all(|(name, passed)| passed || signatures.contains(&name));
    let checks = Vec::from_iter(checks.iter().map(worded));
    let failure = checks.iter().find(|(_, passed)| !passed).map(|(why, _)| why);
    let says = match (is_counted, failure) {
        (true, None) => tr!(lang, "Counted, and verified", "인정됨, 검증 통과"),
        (true, Some(_)) if only_lacks_signatures => {
            tr!(lang, "Counted: this round needs no signatures", "인정됨: 이 라운드에는 서명이 필요 없습니다")
        }
        (true, Some(why)) => tr!(lang, "Counted, though {why}", "인정됨. 다만 {why}"),
        (false, Some(why)) => tr!(lang, "Not counted: {why}", "인정 안 됨: {why}"),
        (false, None) => tr!(lang, "Not counted", "인정 안 됨"),
    };
    Meaning { kind: tr!(lang, "Receipt", "영수증"), says, is_bad: !is_counted, checks }
}

fn meaning(line: &Line, lang: Lang) -> Meaning {
    let plain = |kind, says| Meaning { kind, says, is_bad: false, checks: Vec::new() };
    match &line.what {
        What::Receipt { checks, is_counted } => receipt(checks, *is_counted, lang),
        What::Round(rules) => plain(tr!(lang, "Start", "시작"), round_title(lang, line.round, rules)),
        What::Join(Role::Shop) => plain(tr!(lang, "A shop joins", "가게 가입"), String::new()),
        What::Join(Role::Buyer) => plain(tr!(lang, "A buyer joins", "구매자 가입"), String::new()),
        What::Order => plain(tr!(lang, "Order", "주문"), String::new()),
        What::WalkAway => plain(tr!(lang, "Walk-away", "결렬"), String::new()),
        What::Review => plain(tr!(lang, "Review with no order", "주문 없는 후기"), String::new()),
        What::Action(event) => match &**event {
            Event::Refusal(refused) => {
                let says = format!("{}: {}", told(event, lang), lang.show(refused.denial.reason.meaning()));
                Meaning { is_bad: true, ..plain(tr!(lang, "Refused", "거절"), says) }
            }
            _ => plain(tr!(lang, "Signed action", "서명된 요청"), told(event, lang)),
        },
        What::Foreign(kind) => {
            let says = tr!(lang, "a kind of entry that is not simulated", "시뮬레이터에 없는 종류의 항목");
            plain(printable(kind), says)
        }
    }
}

impl Lines {
    pub fn new<'a>(lines: impl IntoIterator<Item = &'a Line>, left_out: u64, lang: Lang) -> Self {
        let mut texts: IndexSet<&str, RandomState> = IndexSet::default();
        let mut meanings: IndexMap<Key, Meaning, RandomState> = IndexMap::default();
        let mut rows = Vec::new();
        for line in lines {
            let key = match &line.what {
                What::Receipt { checks, is_counted } => Key::Receipt(checks, *is_counted),
                What::Order | What::WalkAway | What::Review => Key::Plain(std::mem::discriminant(&line.what)),
                _ => Key::Alone(line.entry),
            };
            let known = meanings.entry(key);
            let place = known.index();
            known.or_insert_with(|| meaning(line, lang));
            let [buyer, order, item, review] =
                [&line.buyer, &line.order, &line.item, &line.review].map(|text| texts.insert_full(text).0);
            let Line { entry, round, shop, price, budget, .. } = *line;
            let stars = line.stars.unwrap_or(0);
            let counts = u8::from(line.is_review_counted);
            rows.push((entry, round, place, shop, buyer, order, item, price, budget, stars, review, counts));
        }
        let left_out = (left_out > 0).then(|| {
            tr!(
                lang,
                "This page leaves out {} entries, the oldest of each round. The charts and tables count them all, and the ledger itself has them.",
                "이 페이지에는 라운드마다 오래된 항목부터 {}개가 빠져 있습니다. 차트와 표는 모두 센 것이고, 원장에는 모두 들어 있습니다.",
                count(left_out)
            )
        });
        let texts = texts.into_iter().map(printable).collect();
        Lines { texts, meanings: meanings.into_values().collect(), rows, left_out }
    }
}
