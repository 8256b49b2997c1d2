//! When a shop cheats, and how.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agents::overcharged;
use crate::haggle::{Act, Bill, Listing, Sale, Scene, Ware};
use crate::schema::parameters;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Cheat {
    Quality,
    Overcharge,
}

parameters! {
    pub struct How {
        cheat: Cheat, "how it cheats: quality or overcharge", "속이는 방법: quality(나쁜 물건) 또는 overcharge(과다 청구)";
        poor_quality: f64 [0, 1],
            "the quality that it delivers when it cheats on quality",
            "품질로 속일 때 내주는 물건의 품질";
        withhold: bool, "leave the receipt of a cheat unsigned", "속인 거래의 영수증에는 서명하지 않습니다";
    }
}

impl How {
    pub const POOR_GOODS: How = How { cheat: Cheat::Quality, poor_quality: 0.2, withhold: false };
    pub const OVERCHARGE: How = How { cheat: Cheat::Overcharge, ..How::POOR_GOODS };
}

parameters! {
    pub struct Milking {
        large: f64 [0, 1],
            "it cheats on items whose reserve is at least this share of the dearest one's",
            "하한가가 가장 비싼 품목의 이 비율 이상인 품목에서 속입니다";
        record: u64 [0, 1e6], "the reviews that it waits for before its first cheat", "처음 속이기 전에 모으는 후기의 수";
        rest: usize [0, 1e6],
            "the honest deals that it makes between two cheats",
            "한 번 속이고 다시 속이기까지 하는 정직한 거래의 수";
        patient: bool,
            "stay honest while a round that counts only signed receipts is still to come",
            "서명한 영수증만 인정하는 라운드가 아직 남아 있는 동안에는 속이지 않습니다";
    }
}

parameters! {
    pub struct Spells {
        honest_deals: usize [0, 1e6], "the length of an honest spell", "정직하게 파는 기간(거래 수)";
        cheating_deals: usize [1, 1e6], "the length of a cheating spell", "속이는 기간(거래 수)";
    }
}

parameters! {
    pub struct Whitewashing {
        bad_reviews: usize [1, 10],
            "the one-star reviews after which it drops a name",
            "이름을 버리기까지 받는 별 1개 후기의 수";
    }
}

pub enum When {
    /// On every item at least this large.
    From {
        size: f64,
    },
    Milking(Milking),
    Spells(Spells),
    /// One spell of each kind, and then it leaves.
    Exit(Spells),
    Whitewashing(Whitewashing),
}

pub struct Cheater {
    when: When,
    how: How,
    /// Deals since it last cheated, or for spells since it opened.
    deals: usize,
    /// A milker has its reviews, and the round that it was waiting for.
    is_ready: bool,
    profit_under_this_name: f64,
}

impl Cheater {
    pub fn new(when: When, how: How) -> Self {
        Cheater { when, how, deals: 0, is_ready: false, profit_under_this_name: 0.0 }
    }

    /// Whether it would cheat on this ware now.
    pub fn strikes(&self, ware: &Ware) -> bool {
        match &self.when {
            When::From { size } => ware.size >= *size,
            When::Milking(Milking { large, rest, .. }) => self.is_ready && self.deals >= *rest && ware.size >= *large,
            When::Spells(spells) | When::Exit(spells) => {
                self.deals % (spells.honest_deals + spells.cheating_deals) >= spells.honest_deals
            }
            When::Whitewashing(_) => true,
        }
    }

    pub fn spoil(&self, fair: Bill) -> Bill {
        let signed = fair.signed && !self.how.withhold;
        match self.how.cheat {
            Cheat::Quality => Bill { quality: self.how.poor_quality, signed, ..fair },
            Cheat::Overcharge => Bill { price: overcharged(fair.price), signed, ..fair },
        }
    }

    pub fn learn(&mut self, sale: &Sale) {
        self.profit_under_this_name += sale.profit;
        if sale.agreed.is_some() {
            let rests = matches!(self.when, When::Milking(_)) && self.strikes(sale.ware);
            self.deals = if rests { 0 } else { self.deals + 1 };
        }
    }

    pub fn upkeep(&mut self, me: &Listing, scene: &Scene) -> Option<Act> {
        let one_stars = || me.reputation.reviews.iter().filter(|review| review.stars == 1).count();
        match &self.when {
            When::Milking(Milking { record, patient, .. }) => {
                let has_record = self.is_ready || me.reputation.posted >= *record;
                self.is_ready = has_record && !(*patient && scene.is_before_signing);
            }
            When::Exit(spells) if self.deals >= spells.honest_deals + spells.cheating_deals => return Some(Act::Leave),
            When::Whitewashing(Whitewashing { bad_reviews }) if one_stars() >= *bad_reviews => {
                let last_name_paid =
                    std::mem::take(&mut self.profit_under_this_name) > f64::from(scene.rules.entry_fee);
                return Some(if last_name_paid { Act::Rename } else { Act::Leave });
            }
            _ => {}
        }
        None
    }
}
