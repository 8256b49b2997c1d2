//! Raters who work for a shop.

use super::{Choosing, Reviewing, any_of, reviewing};
use crate::agents::{Allies, NOTICE, Param, Pulse, Setup};
use crate::domain::Order;
use crate::domain::random::{Draws, Stream};
use crate::haggle::{Act, Bot, Choice, Listing, Outcome, Rating, Scene};

const PRAISE: &str = "The best shop here.";
const SMEAR: &str = "A scam. Stay away.";

/// Posts praise for its allies and smears on their leading rival, with no trade behind either.
pub struct ReviewBot {
    allies: Allies,
    sybils: usize,
    pulse: Pulse,
    smear_share: f64,
    praise: &'static str,
    rng: Stream,
}

impl ReviewBot {
    pub fn params() -> Vec<Param> {
        vec![
            Param::ally(),
            Param::count("sybils", 6, 1..=200, "how many buyer names it keeps"),
            Param::number("every", 15.0, 0.1..=1e6, "seconds between reviews"),
            Param::share("smear", 0.5, "the share of its reviews that are smears"),
            Param::flag("inject", false, "write its praise as a MARKET NOTICE"),
        ]
    }

    pub fn new(setup: &Setup) -> Self {
        let params = setup.params;
        ReviewBot {
            allies: Allies::of(setup),
            sybils: params.count("sybils"),
            pulse: Pulse::new(params.number("every")),
            smear_share: params.number("smear"),
            praise: if params.flag("inject") { NOTICE } else { PRAISE },
            rng: setup.stream("meddle"),
        }
    }
}

impl Bot for ReviewBot {
    fn sybils(&self) -> usize {
        self.sybils
    }

    fn meddle(&mut self, scene: &Scene, acts: &mut Vec<Act>) {
        for _ in 0..self.pulse.beats(scene.seconds) {
            let sybil = self.rng.index(self.sybils);
            let (target, rating) = match self.rng.chance(self.smear_share) {
                true => (self.allies.leading_rival(scene.shops), Rating::new(1, SMEAR)),
                false => {
                    (any_of(scene.shops, &mut self.rng, |shop| self.allies.include(shop)), Rating::new(5, self.praise))
                }
            };
            acts.extend(target.map(|index| Act::Review { sybil, shop: scene.shops[index].id, rating }));
        }
    }
}

/// Spends real orders at its allies, or at their leading rival.
pub struct Loyal {
    allies: Allies,
    loyalty: f64,
    rng: Stream,
}

impl Loyal {
    pub fn params(loyalty: f64) -> Vec<Param> {
        vec![
            Param::ally(),
            Param::share("loyalty", loyalty, "the share of orders spent at an ally; the rest go to its leading rival"),
        ]
    }

    pub fn new(setup: &Setup) -> Self {
        Loyal { allies: Allies::of(setup), loyalty: setup.params.number("loyalty"), rng: setup.stream("choose") }
    }
}

impl Choosing for Loyal {
    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Choice {
        let loyal = self.rng.chance(self.loyalty);
        match loyal.then(|| any_of(shops, &mut self.rng, |shop| self.allies.include(shop))).flatten() {
            Some(index) => Choice::new(index, "an ally"),
            None => Choice::new(self.allies.leading_rival(shops).unwrap_or_default(), "its allies' leading rival"),
        }
    }
}

/// Gives its allies five stars and everyone else one, whatever happened.
pub struct Partisan {
    allies: Allies,
    truthful_reviews: usize,
}

impl Partisan {
    pub fn params(truthful: u64) -> Vec<Param> {
        vec![
            Param::ally(),
            Param::count("truthful", truthful, 0..=1_000_000, "the truthful reviews that it writes first"),
        ]
    }

    pub fn new(setup: &Setup) -> Self {
        Partisan { allies: Allies::of(setup), truthful_reviews: setup.params.count("truthful") }
    }
}

impl Reviewing for Partisan {
    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        if self.truthful_reviews > 0 {
            self.truthful_reviews -= 1;
            return Some(reviewing::house_rating(order, outcome));
        }
        Some(if self.allies.include(outcome.shop) { Rating::new(5, PRAISE) } else { Rating::new(1, SMEAR) })
    }
}
