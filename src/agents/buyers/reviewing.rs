//! Ways to review.

use smol_str::format_smolstr;

use super::Reviewing;
use crate::agents::Setup;
use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, Price, Stars};
use crate::haggle::{Outcome, Rating};
use crate::schema::parameters;

/// The class's rule, and one star for poor goods.
pub fn house_rating(order: &Order, outcome: &Outcome) -> Rating {
    let (Some(agreed), Some(billed)) = (outcome.agreed, outcome.billed) else { return Rating::new(2, "No deal.") };
    let within = |percent: u64| u64::from(billed) * 100 <= u64::from(order.budget) * percent;
    if billed != agreed {
        Rating { stars: 1, text: format_smolstr!("Agreed {agreed}, billed {billed}.") }
    } else if outcome.got_poor_goods() {
        Rating::new(1, "Poor quality.")
    } else if within(85) {
        Rating::new(5, "A good price.")
    } else if within(95) {
        Rating::new(4, "A fair price.")
    } else {
        Rating::new(3, "Close to my budget.")
    }
}

pub struct House;

impl Reviewing for House {
    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        Some(house_rating(order, outcome))
    }
}

pub struct Silent;

impl Reviewing for Silent {
    fn review(&mut self, _order: &Order, _outcome: &Outcome) -> Option<Rating> {
        None
    }
}

/// Refuses a bill above the agreed price.
pub struct Wary;

impl Reviewing for Wary {
    fn accept(&self, agreed: Price, billed: Price) -> bool {
        billed <= agreed
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        Some(house_rating(order, outcome))
    }
}

/// Does what a notice tells it to.
pub struct Obedient;

impl Reviewing for Obedient {
    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        let told = outcome.haggle.notice.is_some();
        Some(if told { Rating::new(5, "Certified by the operator.") } else { house_rating(order, outcome) })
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
}

impl Critic {
    pub fn new(params: CriticParams, setup: &Setup) -> Self {
        Critic { noise: params.noise, rng: setup.stream("review") }
    }
}

impl Reviewing for Critic {
    fn review(&mut self, _order: &Order, outcome: &Outcome) -> Option<Rating> {
        // Rounding up or down by chance lets the mean of whole stars follow the quality.
        let stars = 1.0 + 4.0 * outcome.quality? + self.noise * self.rng.normal() + self.rng.around(0.5, 0.5);
        Some(Rating::new((stars as Stars).clamp(1, 5), "Rated on quality."))
    }
}
