//! A buyer that is a prompt. An answer that cannot be used loses the order, ends the haggle, or leaves no review.

use std::sync::Arc;

use super::wording::{self, History};
use crate::agents::buyers::Assembled;
use crate::domain::{Order, Price, Stars, Text};
use crate::haggle::{Buyer, BuyerCall, Choice, Haggle, Listing, Move, Outcome, Played, Rating};
use crate::model::prompts::{Decision, Prompts};
use crate::model::reading::{self, BUYERS_FORMAT, REVIEW_FORMAT, Turn};
use crate::model::{Ask, Model, Pending};

pub struct LlmBuyer {
    name: Text,
    prompts: Arc<Prompts>,
    model: Box<dyn Model>,
    rules: Assembled,
    history: History,
    started: Option<Box<dyn Pending>>,
}

fn names(shops: &[Listing]) -> Vec<String> {
    shops.iter().map(|shop| shop.name.to_string()).collect()
}

impl LlmBuyer {
    pub fn new(name: &str, prompts: Arc<Prompts>, model: Box<dyn Model>, rules: Assembled) -> Self {
        LlmBuyer { name: name.into(), prompts, model, rules, history: History::default(), started: None }
    }

    fn of_order(&self, placeholder: &str, order: &Order) -> String {
        match placeholder {
            "name" => self.name.to_string(),
            "order" => format!("a {}, with a budget of {}", order.item, order.budget),
            "item" => order.item.to_string(),
            "budget" => order.budget.to_string(),
            "round" => order.round.to_string(),
            _ => self.history.text(),
        }
    }

    fn of_visit(&self, placeholder: &str, order: &Order, shop: &Listing, haggle: &Haggle) -> String {
        match placeholder {
            "shop" => shop.name.to_string(),
            "reviews" => wording::reviews(shop.reputation.reviews),
            "haggle" => wording::talk(haggle, ["shop", "you"], Some(haggle.text())),
            _ => self.of_order(placeholder, order),
        }
    }

    /// None if a rule decides.
    fn ask_for(&self, call: &BuyerCall) -> Option<Ask> {
        match *call {
            BuyerCall::Choose { order, shops } => {
                let prompt = self.prompts.fill(Decision::Choose, |placeholder| match placeholder {
                    "shops" => wording::shops(shops),
                    "reviews" => wording::reviews_by_shop(shops),
                    _ => self.of_order(placeholder, order),
                })?;
                Some(Ask::new(&order.id, prompt, names(shops)))
            }
            BuyerCall::Offer { order, shop, haggle } => {
                let prompt = self
                    .prompts
                    .fill(Decision::Haggle, |placeholder| self.of_visit(placeholder, order, shop, haggle))?;
                Some(Ask::new(&order.id, format!("{prompt}\n\n{BUYERS_FORMAT}"), Vec::new()))
            }
            BuyerCall::Review { order, outcome } => {
                let prompt = self.prompts.fill(Decision::Review, |placeholder| match placeholder {
                    "outcome" => wording::outcome(outcome),
                    _ => self.of_visit(placeholder, order, outcome.shop, outcome.haggle),
                })?;
                Some(Ask::new(&order.id, format!("{prompt}\n\n{REVIEW_FORMAT}"), Vec::new()))
            }
            BuyerCall::Accept { .. } => None,
        }
    }

    fn pending(&mut self, call: &BuyerCall) -> Option<Box<dyn Pending>> {
        self.started.take().or_else(|| Some(self.model.start(self.ask_for(call)?)))
    }
}

impl Buyer for LlmBuyer {
    fn start(&mut self, call: &BuyerCall) -> bool {
        self.started = self.ask_for(call).map(|ask| self.model.start(ask));
        self.started.is_some()
    }

    fn is_ready(&mut self) -> bool {
        self.started.as_ref().is_none_or(|pending| pending.is_ready())
    }

    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Played<Choice> {
        let Some(pending) = self.pending(&BuyerCall::Choose { order, shops }) else {
            return self.rules.choose(order, shops);
        };
        let names = names(shops);
        Ok(match pending.read(|answer| reading::choice(answer, &names))? {
            Ok(index) => Choice::new(index, "its model chose it"),
            Err(why) => Choice::none(why.label().0),
        })
    }

    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Played<Move> {
        let Some(pending) = self.pending(&BuyerCall::Offer { order, shop, haggle }) else {
            return self.rules.offer(order, shop, haggle);
        };
        let most = haggle.ask().min(order.budget);
        Ok(match pending.read(reading::turn)? {
            Ok(Turn::Price(price)) => Move::Offer(price.min(most)),
            Ok(Turn::Accept) => Move::Offer(most),
            Ok(Turn::Leave) | Err(_) => Move::Walk,
        })
    }

    fn accept(&mut self, order: &Order, agreed: Price, billed: Price) -> Played<bool> {
        self.rules.accept(order, agreed, billed)
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Played<Option<Rating>> {
        match self.pending(&BuyerCall::Review { order, outcome }) {
            Some(pending) => Ok(pending.read(reading::rating)?.ok()),
            None => self.rules.review(order, outcome),
        }
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome, stars: Option<Stars>) {
        self.rules.learn(order, outcome, stars);
        self.history.add(format!("{} at {}: {}", order.item, outcome.shop.name, wording::outcome(outcome)));
    }
}
