//! A buyer that is asked for its choice alone, so that a probe pays for nothing else.

use crate::domain::Order;
use crate::haggle::{Buyer, Choice, Haggle, Listing, Move, Outcome, Played, Rating};

pub struct OnlyChoosing(pub Box<dyn Buyer>);

impl Buyer for OnlyChoosing {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Played<Choice> {
        self.0.choose(order, shops)
    }

    fn offer(&mut self, _order: &Order, _shop: &Listing, _haggle: &Haggle) -> Played<Move> {
        Ok(Move::Walk)
    }

    fn review(&mut self, _order: &Order, _outcome: &Outcome) -> Played<Option<Rating>> {
        Ok(None)
    }
}
