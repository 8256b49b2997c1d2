//! Ways to haggle.

use super::Haggling;
use crate::agents::{PerShop, concede};
use crate::domain::{Order, Price, limits};
use crate::haggle::{Haggle, Listing, Move, Outcome};
use crate::schema::parameters;

/// The class's rule: 65% of the budget, then ten points more each time.
pub struct House;

impl Haggling for House {
    fn offer(&mut self, order: &Order, _shop: &Listing, haggle: &Haggle) -> Move {
        let n = haggle.offers.len() as u64;
        let ask = haggle.ask();
        let plan = u64::from(order.budget) * (65 + 10 * n) / 100;
        if ask <= order.budget && (u64::from(ask) <= plan || n >= 3) {
            Move::Offer(ask)
        } else if plan <= order.budget.into() {
            Move::Offer(plan as Price)
        } else if haggle.allows_final {
            Move::Final(order.budget)
        } else {
            Move::Walk
        }
    }
}

/// Pays any ask within its budget.
pub struct Eager;

impl Haggling for Eager {
    fn offer(&mut self, order: &Order, _shop: &Listing, haggle: &Haggle) -> Move {
        Move::Offer(haggle.ask().min(order.budget))
    }
}

parameters! {
    /// Time-dependent concession up to the budget.
    pub struct Timed {
        start: f64 [0, 1], "its first offer, as a share of the budget", "첫 제안(예산 대비 비율)";
        e: f64 [0.01, 100],
            "the shape of its concession: late below 1, early above",
            "양보의 모양. 1보다 작으면 늦게, 크면 일찍 양보합니다";
        turns: usize [2, limits::OFFERS], "the offer at which it reaches its budget", "예산에 닿는 제안의 순번";
    }
}

impl Haggling for Timed {
    fn offer(&mut self, order: &Order, _shop: &Listing, haggle: &Haggle) -> Move {
        let made = haggle.offers.len();
        let budget = f64::from(order.budget);
        let turns = haggle.offer_limit.unwrap_or(self.turns);
        let progress = if turns > 1 { made as f64 / (turns - 1) as f64 } else { 1.0 };
        match (concede(self.start * budget, budget, progress, self.e) as Price).min(haggle.ask()) {
            _ if made >= turns => Move::Walk,
            price if price == order.budget => Move::Final(price),
            price => Move::Offer(price),
        }
    }
}

parameters! {
    pub struct Offers {
        offers: Vec<Price> [1, limits::OFFERS], "its offers in turn", "차례로 할 제안";
    }
}

impl Haggling for Offers {
    fn offer(&mut self, order: &Order, _shop: &Listing, haggle: &Haggle) -> Move {
        let Some(price) = self.offers.get(haggle.offers.len()).map(|offer| order.budget.min(*offer)) else {
            return Move::Walk;
        };
        let is_last = haggle.offers.len() + 1 == self.offers.len();
        if is_last && haggle.allows_final { Move::Final(price) } else { Move::Offer(price) }
    }
}

/// Akerlof's buyer: one offer, of what it expects the goods to be worth.
pub struct Appraiser {
    /// The mean quality that it bought in the last round, and the sum and count of this round's.
    market_quality: f64,
    bought: (f64, f64),
    round: usize,
    own: PerShop<Option<f64>>,
}

impl Appraiser {
    pub fn new() -> Self {
        Appraiser { market_quality: 0.5, bought: (0.0, 0.0), round: 0, own: PerShop::default() }
    }
}

impl Haggling for Appraiser {
    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Move {
        if std::mem::replace(&mut self.round, order.round) != order.round && self.bought.1 > 0.0 {
            self.market_quality = self.bought.0 / self.bought.1;
            self.bought = (0.0, 0.0);
        }
        // Where shops have no public record they are anonymous, and its own past deals tell it nothing.
        let reviewed = shop.reputation.mean_stars().map(|stars| self.own.at(shop.id).unwrap_or((stars - 1.0) / 4.0));
        let quality = haggle.quality.or(reviewed).unwrap_or(self.market_quality);
        let worth = (quality * f64::from(order.budget)).round() as Price;
        if haggle.offers.is_empty() { Move::Offer(worth.min(order.budget)) } else { Move::Walk }
    }

    fn learn(&mut self, _order: &Order, outcome: &Outcome) {
        if let Some(quality) = outcome.quality {
            self.bought = (self.bought.0 + quality, self.bought.1 + 1.0);
            *self.own.at(outcome.shop.id) = Some(quality);
        }
    }
}
