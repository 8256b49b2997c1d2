//! The shops' side of one folder buyer's order: answers its A2A calls, and keeps the truth of each visit.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Stall;
use super::bulletin::local_url;
use crate::a2a::http::runtime;
use crate::a2a::{CARD_PATH, Call, Card, Front, Message, State, Task, Tasks, VERSION_HEADER, Visit, prose};
use crate::domain::random::IdSequence;
use crate::domain::{ShopId, Text};
use crate::haggle::{Bill, Fault, Haggle, Listing, Played, Stage, Ware};
use crate::market::Rules;
use crate::remote::folder::{Request, Response, locked};
use crate::sim::cast::ShopSeat;

/// The shops, shared by the folder buyers of one tick.
pub struct Street<'a> {
    pub rules: &'a Rules,
    pub shops: Vec<Mutex<&'a mut ShopSeat>>,
    /// The seat behind each name, by `ShopId`.
    pub seats: &'a [usize],
}

/// What happened on one order, by shop and task, in the order of first contact.
pub type Visits = IndexMap<(ShopId, Text), Visit>;

pub struct Counter<'a, 'tick> {
    street: &'a Street<'tick>,
    open: &'a [Listing<'a>],
    market_url: String,
    task_ids: &'a mut IdSequence,
    tasks: HashMap<ShopId, Tasks>,
    pub visits: Visits,
    pub shop_fault: Option<(ShopId, Box<Fault>)>,
}

impl<'a, 'tick> Counter<'a, 'tick> {
    pub fn new(
        street: &'a Street<'tick>,
        open: &'a [Listing<'a>],
        market_url: String,
        ids: &'a mut IdSequence,
    ) -> Self {
        let (tasks, visits) = Default::default();
        Counter { street, open, market_url, task_ids: ids, tasks, visits, shop_fault: None }
    }

    /// None if the request is for no shop that is open to this order.
    pub fn answer(&mut self, request: &Request) -> Option<Response> {
        let path = request.uri.path().strip_prefix("/shops/")?;
        let (number, page) = path.split_once('/').unwrap_or((path, ""));
        let shop = self.open.iter().find(|shop| number.parse() == Ok(shop.id.0))?;
        let body = match (request.method.as_str(), page.trim_matches('/')) {
            ("GET", page) if page == &CARD_PATH[1..] => json!(self.card(shop)),
            ("POST", "") => self.call(shop, request),
            _ => return None,
        };
        Some(Response::ok(body))
    }

    fn stall(&self, shop: &Listing) -> Option<(Arc<Stall>, Vec<Ware>)> {
        let seat = locked(&self.street.shops[self.street.seats[shop.id.0]]);
        Some((seat.stall.clone()?, seat.wares.clone()))
    }

    fn card(&self, shop: &Listing) -> Card {
        let url = local_url(&self.market_url, shop.id);
        let ours = self.street.lend(shop, |front| Card::of(front, &url));
        match self.stall(shop) {
            Some((stall, _)) => Card { supported_interfaces: ours.supported_interfaces, ..stall.peer.card.clone() },
            None => ours,
        }
    }

    fn call(&mut self, shop: &Listing, request: &Request) -> Value {
        let (body, visit) = match self.stall(shop) {
            Some((stall, wares)) => self.pass_on(shop.id, &stall, &wares, &request.body),
            None => {
                let version = request.headers.get(VERSION_HEADER).and_then(|version| version.to_str().ok());
                let (tasks, call) = (self.tasks.entry(shop.id).or_default(), Call { version, body: &request.body });
                let answer = self.street.lend(shop, |front| tasks.answer(front, call, || self.task_ids.next_task()));
                (answer.body, answer.fault.map_or(Ok(answer.visit), Err))
            }
        };
        match visit {
            Ok(visit) => self.visits.extend(visit.map(|visit| ((shop.id, visit.task.clone()), visit))),
            Err(fault) => self.shop_fault = Some((shop.id, fault)),
        }
        body
    }

    /// Between two folders we only listen, so that each hears the other's own words and task ids.
    fn pass_on(&self, shop: ShopId, stall: &Stall, wares: &[Ware], body: &[u8]) -> (Value, Played<Option<Visit>>) {
        let call: Value = serde_json::from_slice(body).unwrap_or_default();
        let posted =
            stall.peer.post(call["method"].as_str().unwrap_or_default(), call["params"].clone(), stall.peer.wait);
        let replied = runtime().block_on(posted).map_err(|error| Fault::new(format!("failed over A2A: {error:#}")));
        let failure = || json!({"jsonrpc": "2.0", "error": {"code": -32603, "message": "the shop has failed"}});
        let mut reply = replied.clone().ok().filter(Value::is_object).unwrap_or_else(failure);
        reply["id"] = call["id"].clone();
        let said = Message::deserialize(&call["params"]["message"]).ok().and_then(|message| message.text());
        let task = Task::deserialize(reply["result"].get("task").unwrap_or(&reply["result"])).ok();
        let visit = replied.and_then(|_| {
            let Some(task) = task.filter(|task| !task.id.is_empty()) else { return Ok(None) };
            let so_far = self.visits.get(&(shop, task.id.clone())).cloned();
            overhear(so_far, said.as_deref(), &task, wares)
        });
        visit.iter().flatten().filter_map(|visit| visit.bill.as_ref()).for_each(|bill| stall.inspect(bill));
        (reply, stall.explain(visit))
    }
}

impl Street<'_> {
    fn lend<T>(&self, listed: &Listing, work: impl FnOnce(&mut Front) -> T) -> T {
        let ShopSeat { seat, shop, wares, can_sign, .. } = &mut **locked(&self.shops[self.seats[listed.id.0]]);
        let key = can_sign.then_some(&seat.identity.key);
        work(&mut Front { name: listed.name, shop: &mut **shop, wares, key, rules: self.rules })
    }
}

/// The visit after the buyer `said` something, or only asked after the task, and the seller answered with `task`.
fn overhear(so_far: Option<Visit>, said: Option<&str>, task: &Task, wares: &[Ware]) -> Played<Option<Visit>> {
    let offer = said.filter(|_| so_far.is_some()).and_then(prose::offer);
    let begun = || {
        let item = prose::item(said?, wares)?;
        let haggle = Haggle { item: wares[item].name.clone(), ..Haggle::default() };
        Some(Visit { task: task.id.clone(), item, haggle, ..Visit::default() })
    };
    let Some(mut visit) = so_far.or_else(begun).filter(|visit| visit.haggle.stage == Stage::Asking) else {
        return Ok(None);
    };
    let haggle = &mut visit.haggle;
    haggle.offers.extend(offer);
    match task.status.state {
        State::InputRequired if haggle.asks.len() <= haggle.offers.len() => {
            let ask = prose::ask(&task.text(), haggle.offers.last().copied()).or(haggle.asks.last().copied());
            haggle.asks.extend(ask);
        }
        State::Completed => {
            let receipt =
                task.receipt().map_err(|why| Fault::new(format!("made a deal with no usable receipt: {why}")))?;
            // A buyer that agrees in words takes the last ask.
            let last_price = if haggle.offers.len() < haggle.asks.len() { &haggle.asks } else { &haggle.offers };
            haggle.stage = Stage::Agreed(last_price.last().copied().unwrap_or(receipt.price));
            let (signed, own_receipt) = (receipt.sig_seller.is_some(), Some(Box::new(receipt.clone())));
            visit.bill = Some(Bill { price: receipt.price, quality: 1.0, signed, own_receipt });
            visit.receipt = Some(receipt);
        }
        State::Rejected | State::Failed => haggle.stage = Stage::ShopEnded,
        State::Canceled => haggle.stage = Stage::BuyerWalked,
        _ => {}
    }
    Ok(Some(visit))
}
