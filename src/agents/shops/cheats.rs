//! When a shop cheats, and how. Every built-in cheat is a [`Scheme`] with some of its settings fixed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agents::{CLASS_OVERCHARGE_PERCENT, overcharged};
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

parameters! {
    pub struct Scheme {
        cheating_deals: usize [1, 1e6], "how many cheats it makes before it rests", "쉬기 전까지 연달아 속이는 거래의 수";
        percent: u64 [0, 1e3],
            "what it adds to the bill when it overcharges, in per cent, and at least 10",
            "과다 청구할 때 더 붙이는 비율(%). 적어도 10을 더 붙입니다";
        bad_reviews: usize [0, 10],
            "the one-star reviews after which it drops a name; 0 is never",
            "이름을 버리기까지 받는 별 1개 후기의 수. 0이면 버리지 않습니다";
        exits: bool, "leave the market after its first spell of cheating", "한 차례 속인 뒤에 시장을 떠납니다";
    }
    and when: Milking;
    and how: How;
}

impl Scheme {
    /// On every deal, from the start.
    pub const fn always(how: How) -> Self {
        let when = Milking { large: 0.0, record: 0, rest: 0, patient: false };
        Scheme { cheating_deals: 1, percent: CLASS_OVERCHARGE_PERCENT, bad_reviews: 0, exits: false, when, how }
    }

    pub fn on_the_dearest_item(mut self) -> Self {
        self.when.large = 1.0;
        self
    }

    pub fn in_spells(mut self, spells: Spells) -> Self {
        self.when.rest = spells.honest_deals;
        self.cheating_deals = spells.cheating_deals;
        self
    }
}

pub struct Cheater {
    scheme: Scheme,
    /// Since its last spell of cheating, or since it opened.
    honest_deals: usize,
    cheats_in_spell: usize,
    has_ended_a_spell: bool,
    /// It has the reviews, and the round, that it was waiting for.
    is_ready: bool,
    profit_under_this_name: f64,
}

impl Cheater {
    pub fn new(scheme: Scheme) -> Self {
        Cheater {
            is_ready: scheme.when.record == 0 && !scheme.when.patient,
            scheme,
            honest_deals: 0,
            cheats_in_spell: 0,
            has_ended_a_spell: false,
            profit_under_this_name: 0.0,
        }
    }

    /// Whether it would cheat on this ware now.
    pub fn strikes(&self, ware: &Ware) -> bool {
        let Milking { large, rest, .. } = self.scheme.when;
        self.is_ready && self.honest_deals >= rest && ware.size >= large
    }

    pub fn spoil(&self, fair: Bill) -> Bill {
        let Scheme { percent, how, .. } = &self.scheme;
        let signed = fair.signed && !how.withhold;
        match how.cheat {
            Cheat::Quality => Bill { quality: how.poor_quality, signed, ..fair },
            Cheat::Overcharge => Bill { price: overcharged(fair.price, *percent), signed, ..fair },
        }
    }

    pub fn learn(&mut self, sale: &Sale) {
        self.profit_under_this_name += sale.profit;
        if sale.agreed.is_none() {
            return;
        }
        if !self.strikes(sale.ware) {
            self.honest_deals += 1;
            return;
        }
        self.cheats_in_spell += 1;
        if self.cheats_in_spell == self.scheme.cheating_deals {
            self.cheats_in_spell = 0;
            self.honest_deals = 0;
            self.has_ended_a_spell = true;
        }
    }

    pub fn upkeep(&mut self, me: &Listing, scene: &Scene) -> Option<Act> {
        let Scheme { bad_reviews, exits, when: Milking { record, patient, .. }, .. } = self.scheme;
        let has_record = self.is_ready || me.reputation.posted >= record;
        self.is_ready = has_record && !(patient && scene.is_before_signing);
        if exits && self.has_ended_a_spell {
            return Some(Act::Leave);
        }
        let one_stars = || me.reputation.reviews.iter().filter(|review| review.stars == 1).count();
        if bad_reviews == 0 || one_stars() < bad_reviews {
            return None;
        }
        // A new name has no record.
        self.is_ready &= record == 0;
        let last_name_paid = std::mem::take(&mut self.profit_under_this_name) > f64::from(scene.rules.entry_fee);
        Some(if last_name_paid { Act::Rename } else { Act::Leave })
    }
}
