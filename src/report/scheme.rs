//! A `schemer`'s settings in plain words.

use serde::Deserialize;

use super::numbers::decimal;
use crate::agents::Params;
use crate::domain::Item;
use crate::haggle::Ware;
use crate::lang::{Lang, tr};

#[derive(Deserialize)]
struct Settings {
    cheat: String,
    poor_quality: f64,
    percent: u64,
    record: u64,
    patient: bool,
    large: f64,
    rest: u64,
    cheating_deals: u64,
    withhold: bool,
    fakes: f64,
    smear: f64,
    bad_reviews: u64,
    open: f64,
}

/// A spell of this many cheats outlasts a class.
const FOR_GOOD: u64 = 1_000;

/// What such shops do, as one or two sentences that begin with "They". None if these are no schemer's parameters.
pub fn in_words(params: &Params, catalog: &[Item], lang: Lang) -> Option<String> {
    let settings: Settings = params.read().ok()?;
    let steps = [settings.opening(lang), settings.waiting(lang), Some(settings.cheating(catalog, lang))];
    let steps = Vec::from_iter(steps.into_iter().flatten()).join(lang.pick(", then ", " "));
    let cover = settings.cover(lang).join(lang.pick(", and ", ", "));
    Some(if cover.is_empty() {
        tr!(lang, "They {steps}.", "{steps}.")
    } else {
        tr!(lang, "They {steps}. They also {cover}.", "{steps}. 곁들이는 수법: {cover}.")
    })
}

impl Settings {
    fn opening(&self, lang: Lang) -> Option<String> {
        (self.open == 1.0).then(|| tr!(lang, "ask the lowest price there is", "최저가를 부르며"))
    }

    fn waiting(&self, lang: Lang) -> Option<String> {
        match (self.record, self.patient) {
            (0, false) => None,
            (0, true) => Some(tr!(
                lang,
                "stay honest until receipts must be signed",
                "영수증에 서명이 필요해질 때까지 정직하다가"
            )),
            (record, false) => Some(tr!(
                lang,
                "stay honest until they have {record} reviews",
                "후기 {record}개가 쌓일 때까지 정직하다가"
            )),
            (record, true) => Some(tr!(
                lang,
                "stay honest until they have {record} reviews and receipts must be signed",
                "후기 {record}개가 쌓이고 영수증에 서명이 필요해질 때까지 정직하다가"
            )),
        }
    }

    fn cheating(&self, catalog: &[Item], lang: Lang) -> String {
        let how = if self.cheat == "quality" {
            let worth = decimal(self.poor_quality * 100.0, 0);
            tr!(lang, "sell goods worth {worth}% of good ones", "값어치가 {worth}%인 물건을 내줍니다")
        } else {
            tr!(lang, "bill {}% more than was agreed", "합의보다 {}% 더 청구합니다", self.percent)
        };
        let large = catalog.iter().filter(|item| Ware::new(item, catalog, 1.0).size >= self.large);
        let names = Vec::from_iter(large.map(|item| item.name.as_str()));
        let deal = if names.len() == catalog.len() {
            tr!(lang, "deal", "거래")
        } else {
            tr!(lang, "{} deal", "{} 거래", names.join(lang.pick(" or ", ", ")))
        };
        match (self.rest, self.cheating_deals) {
            (0, _) => tr!(lang, "{how} on every {deal}", "모든 {deal}에서 {how}"),
            (rest, FOR_GOOD..) => tr!(
                lang,
                "{how} on every {deal}, once they have made {rest} honest deals",
                "정직한 거래 {rest}건 뒤로는 모든 {deal}에서 {how}"
            ),
            (rest, 1) => {
                tr!(
                    lang,
                    "{how} on one {deal} after every {rest} honest",
                    "정직한 거래 {rest}건마다 {deal} 한 건에서 {how}"
                )
            }
            (rest, cheats) => tr!(
                lang,
                "{how} on {cheats} {deal}s after every {rest} honest",
                "정직한 거래 {rest}건마다 {deal} {cheats}건에서 {how}"
            ),
        }
    }

    /// What it does so as not to be found out.
    fn cover(&self, lang: Lang) -> Vec<String> {
        let mut cover = Vec::new();
        if self.withhold {
            cover.push(tr!(lang, "leave those receipts unsigned", "속인 영수증에 서명하지 않기"));
        }
        if self.fakes > 0.0 {
            let kind = match self.smear {
                0.0 => tr!(lang, "praise", "칭찬"),
                1.0 => tr!(lang, "smears on the leading rival", "선두 경쟁 가게 비방"),
                _ => tr!(lang, "praise and smears", "칭찬과 비방"),
            };
            cover.push(tr!(
                lang,
                "post fake {kind}, {} a minute each",
                "가게마다 1분에 {}개씩 가짜 {kind} 올리기",
                self.fakes
            ));
        }
        if self.bad_reviews > 0 {
            cover.push(tr!(
                lang,
                "take a new name once {} of their listed reviews give one star",
                "별 1개 후기가 {}개 보이면 이름 바꾸기",
                self.bad_reviews
            ));
        }
        cover
    }
}
