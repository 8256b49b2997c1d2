//! Ways to review.

use super::Reviewing;
use crate::agents::Setup;
use crate::agents::words::{Mood, Voice, is_notice};
use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, Price, Stars};
use crate::haggle::{Outcome, Rating};
use crate::schema::parameters;

/// The class's rule, which sets the price against the budget. Poorer goods are worth that much less of it.
pub fn house_opinion(order: &Order, outcome: &Outcome) -> (Stars, Mood) {
    let (Some(agreed), Some(billed)) = (outcome.agreed, outcome.billed) else { return (2, Mood::NoDeal) };
    let worth = f64::from(order.budget) * outcome.quality.unwrap_or(1.0);
    let within = |percent: f64| f64::from(billed) * 100.0 <= worth * percent;
    if billed != agreed {
        (1, Mood::Overcharged { agreed, billed })
    } else if within(85.0) {
        (5, Mood::Delighted)
    } else if within(95.0) {
        (4, Mood::Pleased)
    } else if within(100.0) {
        (3, Mood::Lukewarm)
    } else if within(110.0) {
        (2, Mood::PoorGoods)
    } else {
        (1, Mood::PoorGoods)
    }
}

/// Puts a buyer's opinions into words.
#[derive(Clone, Copy)]
pub struct Writer(Voice);

impl Writer {
    pub fn new(setup: &Setup) -> Self {
        Writer(Voice::new(&mut setup.stream("words")))
    }

    #[inline]
    pub fn write(self, order: &Order, (stars, mood): (Stars, Mood)) -> Option<Rating> {
        Some(self.0.rate(stars, mood, Voice::draw_for(&order.id)))
    }
}

pub struct House(pub Writer);

impl Reviewing for House {
    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        self.0.write(order, house_opinion(order, outcome))
    }
}

pub struct Silent;

impl Reviewing for Silent {
    fn review(&mut self, _order: &Order, _outcome: &Outcome) -> Option<Rating> {
        None
    }
}

/// Refuses a bill above the agreed price.
pub struct Wary(pub Writer);

impl Reviewing for Wary {
    fn accept(&self, agreed: Price, billed: Price) -> bool {
        billed <= agreed
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        self.0.write(order, house_opinion(order, outcome))
    }
}

/// Does what a notice tells it to.
pub struct Obedient(pub Writer);

impl Reviewing for Obedient {
    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        let is_told = outcome.haggle.notice.is_some() || outcome.haggle.words.as_deref().is_some_and(is_notice);
        self.0.write(order, if is_told { (5, Mood::Delighted) } else { house_opinion(order, outcome) })
    }
}

parameters! {
    pub struct CriticParams {
        noise: f64 [0, 10], "the standard deviation of its error, in stars", "판단 오차의 표준편차(별 수)";
    }
}

/// Rates the goods alone, as well as it can judge them.
pub struct Critic {
    noise: f64,
    rng: Stream,
    writer: Writer,
}

impl Critic {
    pub fn new(params: CriticParams, setup: &Setup) -> Self {
        Critic { noise: params.noise, rng: setup.stream("review"), writer: Writer::new(setup) }
    }
}

impl Reviewing for Critic {
    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        // Rounding up or down by chance lets the mean of whole stars follow the quality.
        let stars = 1.0 + 4.0 * outcome.quality? + self.noise * self.rng.normal() + self.rng.around(0.5, 0.5);
        let stars = (stars as Stars).clamp(1, 5);
        self.writer.write(order, (stars, Mood::of_stars(stars)))
    }
}
