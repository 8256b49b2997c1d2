//! When a shop cheats, and how.

use crate::agents::{Param, Setup};
use crate::domain::{Price, limits};
use crate::haggle::{Act, Bill, Listing, Sale, Scene, Ware};

pub struct Cheater {
    when: When,
    /// The quality that it delivers when it cheats. With none, it overcharges.
    poor_quality: Option<f64>,
    withholds_signature: bool,
    /// Deals since it last cheated, or for spells since it opened.
    deals: usize,
    has_record: bool,
    /// Profit under its current name.
    loot: f64,
}

pub enum When {
    /// On every item at least this large.
    From {
        size: f64,
    },
    Milking {
        size: f64,
        record: u64,
        rest: usize,
    },
    Spells {
        honest: usize,
        cheating: usize,
        then_leaves: bool,
    },
    Whitewashing {
        reviews: usize,
    },
}

impl When {
    pub fn milking_params() -> Vec<Param> {
        vec![
            Param::share("large", 1.0, "it cheats on items whose reserve is at least this share of the dearest one's"),
            Param::count("record", 10, 0..=1_000_000, "the reviews that it waits for before its first cheat"),
            Param::count("rest", 5, 0..=1_000_000, "the honest deals that it makes between two cheats"),
        ]
    }

    pub fn milking(Setup { params, .. }: &Setup) -> Self {
        When::Milking {
            size: params.number("large"),
            record: params.count("record") as u64,
            rest: params.count("rest"),
        }
    }

    pub fn spell_params(honest: u64, cheating: u64) -> Vec<Param> {
        vec![
            Param::count("honest_deals", honest, 0..=1_000_000, "the length of an honest spell"),
            Param::count("cheating_deals", cheating, 1..=1_000_000, "the length of a cheating spell"),
        ]
    }

    pub fn spells(Setup { params, .. }: &Setup, then_leaves: bool) -> Self {
        When::Spells { honest: params.count("honest_deals"), cheating: params.count("cheating_deals"), then_leaves }
    }

    pub fn whitewashing_params() -> Vec<Param> {
        vec![Param::count("bad_reviews", 3, 1..=10, "the one-star reviews after which it drops a name")]
    }

    pub fn whitewashing(setup: &Setup) -> Self {
        When::Whitewashing { reviews: setup.params.count("bad_reviews") }
    }
}

impl Cheater {
    pub fn params(mut when: Vec<Param>, withholds: bool) -> Vec<Param> {
        when.extend([
            Param::word("cheat", &["quality", "overcharge"], "how it cheats"),
            Param::share("poor_quality", 0.2, "the quality that it delivers when it cheats on quality"),
            Param::flag("withhold", withholds, "leave the receipt of a cheat unsigned"),
        ]);
        when
    }

    pub fn overcharging(when: When) -> Self {
        Cheater { when, poor_quality: None, withholds_signature: false, deals: 0, has_record: false, loot: 0.0 }
    }

    pub fn new(Setup { params, .. }: &Setup, when: When) -> Self {
        let poor_quality = (params.word("cheat") == "quality").then(|| params.number("poor_quality"));
        Cheater { poor_quality, withholds_signature: params.flag("withhold"), ..Cheater::overcharging(when) }
    }

    /// Whether it would cheat on this ware now.
    pub fn strikes(&self, ware: &Ware) -> bool {
        match self.when {
            When::From { size } => ware.size >= size,
            When::Milking { size, rest, .. } => self.has_record && self.deals >= rest && ware.size >= size,
            When::Spells { honest, cheating, .. } => self.deals % (honest + cheating) >= honest,
            When::Whitewashing { .. } => true,
        }
    }

    pub fn spoil(&self, fair: Bill) -> Bill {
        let signed = fair.signed && !self.withholds_signature;
        match self.poor_quality {
            Some(quality) => Bill { quality, signed, ..fair },
            None => Bill { price: overcharged(fair.price), signed, ..fair },
        }
    }

    pub fn learn(&mut self, sale: &Sale) {
        self.loot += sale.profit;
        if sale.agreed.is_some() {
            let rests = matches!(self.when, When::Milking { .. }) && self.strikes(sale.ware);
            self.deals = if rests { 0 } else { self.deals + 1 };
        }
    }

    pub fn upkeep(&mut self, me: &Listing, scene: &Scene) -> Option<Act> {
        match self.when {
            When::Milking { record, .. } => self.has_record |= me.reputation.posted >= record,
            When::Spells { honest, cheating, then_leaves: true } if self.deals >= honest + cheating => {
                return Some(Act::Leave);
            }
            When::Whitewashing { reviews }
                if me.reputation.reviews.iter().filter(|r| r.stars == 1).count() >= reviews =>
            {
                let last_name_paid = std::mem::take(&mut self.loot) > f64::from(scene.rules.entry_fee);
                return Some(if last_name_paid { Act::Rename } else { Act::Leave });
            }
            _ => {}
        }
        None
    }
}

/// The class's overcharge: 15% floored to a multiple of 5, and at least 10.
fn overcharged(agreed: Price) -> Price {
    let extra = (u64::from(agreed) * 15 / 100 / 5 * 5).max(10);
    (u64::from(agreed) + extra).min(limits::PRICE.into()) as Price
}
