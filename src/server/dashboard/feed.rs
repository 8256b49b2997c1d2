//! The newest entries, in words.

use crate::domain::{Stars, Text, clipped};
use crate::lang::{Lang, tr};
use crate::market::{Event, Registry, Sealed, Verdict};
use crate::report::numbers::count;
use crate::report::tables::Table;
use crate::server::app::App;

const ENTRIES: i64 = 15;
/// Of any one text that an agent wrote.
const SHOWN_CHARS: usize = 80;

pub fn newest(app: &App) -> anyhow::Result<Table> {
    let lang = app.lang;
    let lines = app.live.page(-ENTRIES)?;
    let entries = lines.iter().rev().map(|line| Sealed::read(line)).collect::<Result<Vec<_>, _>>()?;
    let state = app.live.read();
    let rows = entries.iter().map(|Sealed { seq, hash, entry, .. }| {
        let what = describe(&entry.event, state.market.registry(), lang);
        vec![count(*seq), entry.event.kind().to_owned(), what, format!("#{}", clipped(hash, 8))]
    });
    Ok(Table::new(tr!(lang, "Entry|Kind|What|Hash", "번호|종류|내용|해시"), rows))
}

fn describe(event: &Event, registry: &Registry, lang: Lang) -> String {
    let shop = |url: &Text| {
        registry.shop_at(url).map_or(clipped(url, SHOWN_CHARS), |id| &registry.shops()[id.0].name).to_owned()
    };
    let visit = |buyer: &Text, url: &Text| {
        if url.is_empty() { buyer.to_string() } else { format!("{buyer} → {}", shop(url)) }
    };
    match event {
        Event::Round(start) => tr!(lang, "Round {} begins", "Round {} 시작", start.round),
        Event::Join(join) => format!("{} ({})", join.name, join.role.name()),
        Event::Order(order) => tr!(lang, "{}: {}, budget {}", "{}: {}, 예산 {}", order.buyer, order.item, order.budget),
        Event::Result(result) => {
            format!(
                "{}: {}{}",
                visit(&result.buyer, &result.shop),
                outcome(result, lang),
                rating(result.stars, &result.review)
            )
        }
        Event::Review(review) => visit(&review.author, &review.shop) + &rating(Some(review.stars), &review.review),
        _ => String::new(),
    }
}

fn outcome(result: &Verdict, lang: Lang) -> String {
    let Some(receipt) = &result.receipt else { return tr!(lang, "no deal", "결렬") };
    let item = clipped(&receipt.item, SHOWN_CHARS);
    let price = receipt.price;
    match result.checks.iter().find(|(_, passed)| !passed) {
        None => tr!(lang, "{item} at {price}, verified", "{item} {price}, 검증됨"),
        Some((check, _)) => tr!(lang, "{item} at {price}, fails {check}", "{item} {price}, {check} 실패"),
    }
}

fn rating(stars: Option<Stars>, review: &str) -> String {
    stars.map_or_else(String::new, |stars| format!(" · {} {}", "★".repeat(stars.into()), clipped(review, SHOWN_CHARS)))
}
