//! A shop that is a prompt. It bills honestly, never asks under its reserve, and ends a talk on an unusable answer.

use std::sync::Arc;

use super::wording::{self, History};
use crate::domain::{Text, limits};
use crate::haggle::{Act, Haggle, Listing, Played, Reply, Sale, Scene, Shop, ShopCall, Ware};
use crate::market::Review;
use crate::model::prompts::{Decision, Prompts};
use crate::model::reading::{self, FIRST_ASK_FORMAT, SHOPS_FORMAT, Turn};
use crate::model::{Ask, Model, Pending};

pub struct LlmShop {
    name: Text,
    prompts: Arc<Prompts>,
    model: Box<dyn Model>,
    /// For its quality and its limit of offers.
    house: Box<dyn Shop>,
    reviews: Vec<Review>,
    history: History,
    /// The customers who wait for an answer, in the order in which they came.
    started: Vec<(Haggle, Box<dyn Pending>)>,
}

impl LlmShop {
    pub fn new(name: &str, prompts: Arc<Prompts>, model: Box<dyn Model>, house: Box<dyn Shop>) -> Self {
        let history = History::default();
        LlmShop { name: name.into(), prompts, model, house, reviews: Vec::new(), history, started: Vec::new() }
    }

    fn ask(&self, order: &str, ware: &Ware, haggle: &Haggle) -> Box<dyn Pending> {
        let prompt = self.prompts.fill(Decision::Haggle, |placeholder| match placeholder {
            "name" => self.name.to_string(),
            "item" => ware.name.to_string(),
            "reserve" => ware.reserve.to_string(),
            "haggle" => wording::talk(haggle, ["you", "buyer"], None),
            "reviews" => wording::reviews(&self.reviews),
            _ => self.history.text(),
        });
        let format = if haggle.offers.is_empty() { FIRST_ASK_FORMAT } else { SHOPS_FORMAT };
        self.model.start(Ask::new(order, format!("{}\n\n{format}", prompt.unwrap_or_default()), Vec::new()))
    }
}

impl Shop for LlmShop {
    fn start(&mut self, call: &ShopCall) -> bool {
        let ShopCall::Answer { order, ware, haggle } = *call else { return false };
        self.started.push((haggle.clone(), self.ask(order, ware, haggle)));
        true
    }

    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        let pending = match self.started.iter().position(|(waiting, _)| waiting == haggle) {
            Some(place) => self.started.remove(place).1,
            None => self.ask("", ware, haggle),
        };
        let offer = haggle.offers.last().copied();
        let read = |answer: &str| reading::turn(answer).filter(|turn| offer.is_some() || *turn != Turn::Accept);
        let ask = match pending.read(read)? {
            Ok(Turn::Price(price)) => price.min(limits::PRICE).max(ware.reserve),
            Ok(Turn::Accept) => offer.unwrap_or_default().max(ware.reserve),
            Ok(Turn::Leave) | Err(_) => return Ok(Reply::End),
        };
        Ok(if Some(ask) <= offer {
            Reply::Accept
        } else if self.offer_limit().is_some_and(|limit| haggle.offers.len() >= limit) {
            Reply::End
        } else {
            Reply::Ask(ask)
        })
    }

    fn learn(&mut self, sale: &Sale) {
        self.history.add(wording::sale(&sale.ware.name, sale.paid));
    }

    fn upkeep(&mut self, me: &Listing, scene: &Scene, acts: &mut Vec<Act>) {
        self.house.upkeep(me, scene, acts);
        let newest = me.reputation.posted.saturating_sub(crate::market::LISTED_REVIEWS as u64);
        self.reviews = me.reputation.since(newest).to_vec();
    }

    fn offer_limit(&self) -> Option<usize> {
        self.house.offer_limit()
    }

    fn usual_quality(&self) -> f64 {
        self.house.usual_quality()
    }
}
