//! Textbook models that weigh reviews without asking who wrote them.

use super::{Choosing, Explorer, Exploring};
use crate::agents::trust::Evidence;
use crate::agents::{PerShop, Setup};
use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, Price, Stars};
use crate::haggle::{Choice, Listing, Outcome};
use crate::schema::parameters;

#[derive(Clone, Copy, PartialEq)]
pub enum Model {
    Beta,
    Wilson,
    Thompson,
    /// Beta, with each review counting for its deal's price over [`UNIT_PRICE`].
    ValueWeighted,
}

/// The price of a deal that counts as one observation: a lamp's reserve.
const UNIT_PRICE: f64 = 100.0;

#[derive(Default)]
struct Notes {
    own: Evidence,
    listed: Evidence,
    /// The round and the shop's review count when `listed` was summed.
    read: (usize, u64),
    /// How many reviews are in that sum.
    summed: usize,
}

parameters! {
    pub struct Forgetting {
        keep: f64 [0, 1],
            "what is kept of earlier evidence at each new review",
            "새 후기가 올 때마다 남겨 두는 이전 증거의 비율";
    }
    and exploring: Exploring;
}

/// Scores each shop on its listed reviews pooled with the buyer's own.
pub struct Textbook {
    model: Model,
    /// What is kept of earlier evidence at each new review.
    keep: f64,
    explorer: Explorer,
    notes: PerShop<Notes>,
}

impl Textbook {
    pub fn new(model: Model, Forgetting { keep, exploring }: Forgetting, setup: &Setup) -> Self {
        Textbook { model, keep, explorer: Explorer::new(exploring, setup), notes: PerShop::default() }
    }

    fn score(&mut self, shop: &Listing, round: usize) -> f64 {
        let model = self.model;
        let keep = self.keep;
        let notes = self.notes.at(shop.id);
        let record = &shop.reputation;
        if notes.read != (round, record.posted) {
            // While nothing has fallen off the list, only the new reviews need reading.
            let new = record.since(notes.read.1);
            let grew = notes.read.0 == round && notes.summed + new.len() == record.reviews.len();
            let start = if grew { notes.listed } else { Evidence::default() };
            let unread = if grew { new } else { record.reviews };
            notes.summed = record.reviews.len();
            notes.listed = unread.iter().fold(start, |so_far, review| {
                so_far.scaled(keep)
                    + weighed(model, review.stars, record.detailed(review).and_then(|details| details.price))
            });
            notes.read = (round, record.posted);
        }
        let evidence = notes.listed + notes.own;
        match model {
            Model::Beta | Model::ValueWeighted => evidence.mean(),
            Model::Wilson => evidence.wilson(),
            Model::Thompson => self.explorer.rng.beta(1.0 + evidence.good, 1.0 + evidence.bad),
        }
    }
}

fn weighed(model: Model, stars: Stars, price: Option<Price>) -> Evidence {
    let weight = if model == Model::ValueWeighted { f64::from(price.unwrap_or(0)) / UNIT_PRICE } else { 1.0 };
    Evidence::of(stars).scaled(weight)
}

impl Choosing for Textbook {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Choice {
        let reason = match self.model {
            Model::Beta => "best Beta mean",
            Model::Wilson => "best Wilson lower bound",
            Model::Thompson => "largest draw from its Beta",
            Model::ValueWeighted => "best Beta mean, by deal value",
        };
        let exploring = self.explorer.wander(shops);
        exploring.unwrap_or_else(|| Choice::best(shops.iter().map(|shop| self.score(shop, order.round)), reason))
    }

    fn learn(&mut self, _order: &Order, outcome: &Outcome, stars: Stars) {
        let own = &mut self.notes.at(outcome.shop.id).own;
        *own = own.scaled(self.keep) + weighed(self.model, stars, outcome.billed);
    }
}

/// UCB1 on the buyer's own visits.
pub struct Ucb1 {
    visits: f64,
    own: PerShop<Evidence>,
    rng: Stream,
}

impl Ucb1 {
    pub fn new(setup: &Setup) -> Self {
        Ucb1 { visits: 0.0, own: PerShop::default(), rng: setup.stream("choose") }
    }
}

impl Choosing for Ucb1 {
    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Choice {
        let untried: Vec<usize> =
            (0..shops.len()).filter(|index| self.own.at(shops[*index].id).total() == 0.0).collect();
        if !untried.is_empty() {
            return Choice::new(untried[self.rng.index(untried.len())], "not tried yet");
        }
        let doubt = 2.0 * libm::log(self.visits);
        let bound = |own: Evidence| own.good / own.total() + (doubt / own.total()).sqrt();
        Choice::best(shops.iter().map(|shop| bound(*self.own.at(shop.id))), "best upper confidence bound")
    }

    fn learn(&mut self, _order: &Order, outcome: &Outcome, stars: Stars) {
        self.visits += 1.0;
        let own = self.own.at(outcome.shop.id);
        *own = *own + Evidence::of(stars);
    }
}
