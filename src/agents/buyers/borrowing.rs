//! A buyer with one skill taken from the champion. What that gains is the advice on a score's page.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Assembled;
use crate::domain::{Order, Price, ShopId, Stars};
use crate::haggle::{Buyer, BuyerCall, Choice, Haggle, Listing, Move, Outcome, Played, Rating};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Skill {
    Choosing,
    Haggling,
    Accepting,
}

impl Skill {
    pub const ALL: [Skill; 3] = [Skill::Choosing, Skill::Haggling, Skill::Accepting];
}

pub struct Borrowing {
    pub own: Box<dyn Buyer>,
    pub champion: Assembled,
    pub skill: Skill,
}

impl Borrowing {
    fn player(&mut self, skill: Skill) -> &mut dyn Buyer {
        if skill == self.skill { &mut self.champion } else { &mut *self.own }
    }
}

impl Buyer for Borrowing {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Played<Choice> {
        // Its own is asked in any case, since that is where a strategy makes ready for a new order.
        let own = self.own.choose(order, shops)?;
        if self.skill == Skill::Choosing { self.champion.choose(order, shops) } else { Ok(own) }
    }

    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Played<Move> {
        self.player(Skill::Haggling).offer(order, shop, haggle)
    }

    fn accept(&mut self, order: &Order, agreed: Price, billed: Price) -> Played<bool> {
        self.player(Skill::Accepting).accept(order, agreed, billed)
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Played<Option<Rating>> {
        self.own.review(order, outcome)
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome, stars: Option<Stars>) {
        self.own.learn(order, outcome, stars);
        self.champion.learn(order, outcome, stars);
    }

    fn start(&mut self, call: &BuyerCall) -> bool {
        match call {
            BuyerCall::Offer { .. } => self.player(Skill::Haggling).start(call),
            BuyerCall::Accept { .. } => self.player(Skill::Accepting).start(call),
            BuyerCall::Choose { .. } | BuyerCall::Review { .. } => self.own.start(call),
        }
    }

    fn is_ready(&mut self) -> bool {
        self.own.is_ready()
    }

    fn meet_ally(&mut self, shop: ShopId) {
        self.own.meet_ally(shop);
    }
}
