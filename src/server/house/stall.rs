//! A house shop as its customers meet it, under one name and in one round.

use std::sync::{Arc, Mutex};

use axum::Router;
use rand::RngExt;
use serde_json::Value;

use super::shared_shop::SharedShop;
use crate::a2a::http::{Address, Host, router};
use crate::a2a::{Call, Card, Front, Tasks, Visit};
use crate::domain::Text;
use crate::domain::random::hex_digits;
use crate::haggle::{Sale, Shop, Ware};
use crate::market::Rules;
use crate::server::folder::from_the_system;
use crate::server::{Server, Shared, held};
use crate::sim::cast::Seat;

#[derive(Clone)]
pub struct Stall {
    pub path: Text,
    pub seat: Seat,
    pub shop: SharedShop,
    pub wares: Vec<Ware>,
    pub can_sign: bool,
    pub tasks: Arc<Mutex<Tasks>>,
}

pub fn routes(server: Shared) -> Router {
    router("/shops/{path}", server)
}

pub fn new_task_id() -> Text {
    hex_digits(from_the_system().random())
}

impl Stall {
    fn front<'a>(&'a mut self, rules: &'a Rules) -> Front<'a> {
        let Stall { seat: Seat { identity, .. }, shop, wares, can_sign, .. } = self;
        Front { name: &identity.name, shop, wares, key: can_sign.then_some(&identity.key), rules }
    }

    /// A2A does not say whether a bill was paid, so the shop takes it that it was.
    fn learn(&mut self, visit: &Visit, round: usize) {
        let (ware, bill) = (&self.wares[visit.item], visit.bill.as_ref());
        let cost = |quality: f64| f64::from(ware.reserve) * quality / self.shop.usual_quality();
        let profit = bill.map_or(0.0, |bill| f64::from(bill.price) - cost(bill.quality));
        self.shop.learn(&Sale {
            ware,
            round,
            agreed: visit.haggle.agreed(),
            paid: bill.map(|bill| bill.price),
            profit,
        });
    }
}

impl Server {
    fn stall_at(&self, address: &Address) -> Option<Stall> {
        held(self.house.stalls.read()).values().find(|stall| address.params == [stall.path.as_str()]).cloned()
    }
}

impl Host for Server {
    fn card(&self, address: &Address) -> Option<Card> {
        let (mut stall, rules) = (self.stall_at(address)?, Rules::default());
        // The kit refuses an interface on another host than the one that it was listed under.
        let url =
            self.options.public_url.as_ref().map_or(address.url.clone(), |url| format!("{url}/shops/{}", stall.path));
        Some(Card::of(&stall.front(&rules), &url))
    }

    fn call(&self, address: &Address, call: Call) -> Option<Value> {
        let mut stall = self.stall_at(address)?;
        let (round, rules) = {
            let market = &self.exchange.read().market;
            (market.round(), *market.rules())
        };
        let tasks = stall.tasks.clone();
        let answer = held(tasks.lock()).answer(&mut stall.front(&rules), call, new_task_id);
        if let Some(visit) = answer.ended() {
            stall.learn(visit, round);
        }
        Some(answer.body)
    }
}
