//! The built-in buyers. Each is a way to choose, a way to haggle and a way to review, and a config can mix them.

mod attackers;
mod borrowing;
mod catalog;
mod champion;
mod haggling;
mod house;
mod only_choosing;
mod patient;
mod reviewing;
mod students;
mod textbook;
mod witnesses;

pub(super) use attackers::{Ally, ReviewBot, ReviewBotParams};
pub use borrowing::{Borrowing, Skill};
pub use catalog::{ALL_KNOWING, BOTS, BUYERS, BuyerSpec, CHAMPION, Family, HAGGLERS, REVIEWERS};

pub use only_choosing::OnlyChoosing;

use super::Setup;
use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, Price, ShopId, Stars};
use crate::haggle::{Buyer, Choice, Haggle, Listing, Move, Outcome, Played, Rating};
use crate::schema::parameters;

pub trait Choosing: Send {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Choice;

    fn learn(&mut self, _order: &Order, _outcome: &Outcome, _stars: Stars) {}

    fn meet_ally(&mut self, _shop: ShopId) {}
}

pub trait Haggling: Send {
    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Move;

    fn learn(&mut self, _order: &Order, _outcome: &Outcome) {}
}

pub trait Reviewing: Send {
    fn accept(&self, _agreed: Price, _billed: Price) -> bool {
        true
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating>;

    fn meet_ally(&mut self, _shop: ShopId) {}
}

/// A buyer put together from its three parts.
pub struct Assembled {
    pub choosing: Box<dyn Choosing>,
    pub haggling: Box<dyn Haggling>,
    pub reviewing: Box<dyn Reviewing>,
}

impl Assembled {
    pub fn champion(setup: &Setup) -> Self {
        Assembled {
            choosing: Box::new(champion::Champion::new(setup)),
            haggling: Box::<patient::Patient>::default(),
            reviewing: Box::new(reviewing::Wary(reviewing::Writer::new(setup))),
        }
    }
}

impl Buyer for Assembled {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Played<Choice> {
        Ok(self.choosing.choose(order, shops))
    }

    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Played<Move> {
        Ok(self.haggling.offer(order, shop, haggle))
    }

    fn accept(&mut self, _order: &Order, agreed: Price, billed: Price) -> Played<bool> {
        Ok(self.reviewing.accept(agreed, billed))
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Played<Option<Rating>> {
        Ok(self.reviewing.review(order, outcome))
    }

    /// A buyer that posts no review still has its own opinion.
    fn learn(&mut self, order: &Order, outcome: &Outcome, stars: Option<Stars>) {
        let stars = stars.unwrap_or_else(|| reviewing::house_opinion(order, outcome).0);
        self.choosing.learn(order, outcome, stars);
        self.haggling.learn(order, outcome);
    }

    fn meet_ally(&mut self, shop: ShopId) {
        self.choosing.meet_ally(shop);
        self.reviewing.meet_ally(shop);
    }
}

parameters! {
    pub struct Exploring {
        explore: f64 [0, 1], "the share of orders spent on exploring", "새 가게를 가 보는 데 쓰는 주문의 비율";
    }
}

/// The share of its choices that a buyer leaves to chance.
struct Explorer {
    share: f64,
    rng: Stream,
}

impl Explorer {
    fn new(params: Exploring, setup: &Setup) -> Self {
        Explorer { share: params.explore, rng: setup.stream("choose") }
    }

    /// Any shop, when it is time to explore.
    fn wander(&mut self, shops: &[Listing]) -> Option<Choice> {
        self.rng.chance(self.share).then(|| Choice::new(self.rng.index(shops.len()), "exploring at random"))
    }
}

/// One of the shops that `fits`, each as likely.
fn any_of(shops: &[Listing], rng: &mut Stream, fits: impl Fn(&Listing) -> bool) -> Option<usize> {
    let mut fitting = shops.iter().enumerate().filter(|(_, shop)| fits(shop)).map(|(index, _)| index);
    let count = fitting.clone().count();
    (count > 0).then(|| fitting.nth(rng.index(count))).flatten()
}
