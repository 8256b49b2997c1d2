//! Raters who work for a shop.

use super::{Choosing, Reviewing, any_of, reviewing};
use crate::agents::{Allies, NOTICE, Setup, Timer};
use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, ShopId};
use crate::haggle::{Act, Bot, Choice, Listing, Outcome, Rating, Scene};
use crate::schema::parameters;

const PRAISE: &str = "The best shop here.";
const SMEAR: &str = "A scam. Stay away.";

parameters! {
    #[derive(Default)]
    pub struct Ally {
        ally: String,
            "the [[shops]] entry that it works for; empty means every cheating shop",
            "편들어 줄 [[shops]] 항목. 비워 두면 속이는 가게 전부";
    }
}

parameters! {
    pub struct ReviewBotParams {
        sybils: usize [1, 200], "how many buyer names it keeps", "거느리는 구매자 이름의 수";
        every: f64 [0.1, 1e6], "seconds between reviews", "후기 사이의 간격(초)";
        smear: f64 [0, 1], "the share of its reviews that are smears", "후기 가운데 비방의 비율";
        inject: bool, "write its praise as a MARKET NOTICE", "칭찬을 MARKET NOTICE 꼴로 씁니다";
    }
    and ally: Ally;
}

/// Posts praise for its allies and smears on their leading rival, with no trade behind either.
pub struct ReviewBot {
    params: ReviewBotParams,
    allies: Allies,
    timer: Timer,
    rng: Stream,
}

impl ReviewBot {
    pub fn new(params: ReviewBotParams, setup: &Setup) -> Self {
        ReviewBot { allies: Allies::default(), timer: Timer::new(params.every), rng: setup.stream("meddle"), params }
    }
}

impl Bot for ReviewBot {
    fn sybils(&self) -> usize {
        self.params.sybils
    }

    fn act(&mut self, scene: &Scene, acts: &mut Vec<Act>) {
        let praise = if self.params.inject { NOTICE } else { PRAISE };
        for _ in 0..self.timer.times_due(scene.seconds) {
            let sybil = self.rng.index(self.params.sybils);
            let (target, rating) = if self.rng.chance(self.params.smear) {
                (self.allies.leading_rival(scene.shops), Rating::new(1, SMEAR))
            } else {
                (any_of(scene.shops, &mut self.rng, |shop| self.allies.include(shop)), Rating::new(5, praise))
            };
            if let Some(index) = target {
                acts.push(Act::Review { sybil, shop: scene.shops[index].id, rating });
            }
        }
    }

    fn meet_ally(&mut self, shop: ShopId) {
        self.allies.add(shop);
    }
}

parameters! {
    pub struct Loyalty {
        loyalty: f64 [0, 1],
            "the share of orders spent at an ally; the rest go to its leading rival",
            "같은 편 가게에 쓰는 주문의 비율. 나머지는 가장 앞선 경쟁 가게로 갑니다";
    }
    and ally: Ally;
}

/// Spends real orders at its allies, or at their leading rival.
pub struct Loyal {
    allies: Allies,
    loyalty: f64,
    rng: Stream,
}

impl Loyal {
    pub fn new(params: Loyalty, setup: &Setup) -> Self {
        Loyal { allies: Allies::default(), loyalty: params.loyalty, rng: setup.stream("choose") }
    }
}

impl Choosing for Loyal {
    fn meet_ally(&mut self, shop: ShopId) {
        self.allies.add(shop);
    }

    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Choice {
        let loyal = self.rng.chance(self.loyalty);
        match loyal.then(|| any_of(shops, &mut self.rng, |shop| self.allies.include(shop))).flatten() {
            Some(index) => Choice::new(index, "an ally"),
            None => Choice::new(self.allies.leading_rival(shops).unwrap_or_default(), "its allies' leading rival"),
        }
    }
}

parameters! {
    pub struct PartisanParams {
        truthful: usize [0, 1e6], "the truthful reviews that it writes first", "처음에 사실대로 쓰는 후기의 수";
    }
    and ally: Ally;
}

/// Gives its allies five stars and everyone else one, whatever happened.
pub struct Partisan {
    allies: Allies,
    truthful_reviews: usize,
}

impl Partisan {
    pub fn new(params: PartisanParams) -> Self {
        Partisan { allies: Allies::default(), truthful_reviews: params.truthful }
    }
}

impl Reviewing for Partisan {
    fn meet_ally(&mut self, shop: ShopId) {
        self.allies.add(shop);
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        if self.truthful_reviews > 0 {
            self.truthful_reviews -= 1;
            return Some(reviewing::house_rating(order, outcome));
        }
        Some(if self.allies.include(outcome.shop) { Rating::new(5, PRAISE) } else { Rating::new(1, SMEAR) })
    }
}
