//! The shops' side of one folder buyer's order: answers its A2A calls, and keeps the truth of each talk.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rand::RngExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::market_api::local_url;
use super::seller::RunningSeller;
use crate::a2a::http::{runtime, version_of};
use crate::a2a::{CARD_PATH, Call, Card, Message, ShopHost, State, Talk, Task, prose};
use crate::domain::random::Stream;
use crate::domain::{ShopId, Text};
use crate::engine::ShopSeat;
use crate::haggle::{Fault, Haggle, Listing, Played, Stage, Ware};
use crate::lang::msg;
use crate::market::Rules;
use crate::remote::folder::{Request, Response};
use crate::system::locked;

/// The open shops, shared by the folder buyers of one tick.
pub struct SharedShops<'a> {
    rules: &'a Rules,
    seats: HashMap<ShopId, Mutex<&'a mut ShopSeat>>,
    /// Those that are students' folders too.
    sellers: HashMap<ShopId, Arc<RunningSeller>>,
}

impl<'a> SharedShops<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        SharedShops { rules, seats: HashMap::new(), sellers: HashMap::new() }
    }

    pub fn add(&mut self, id: ShopId, seller: Option<Arc<RunningSeller>>, seat: &'a mut ShopSeat) {
        self.seats.insert(id, Mutex::new(seat));
        self.sellers.extend(seller.map(|seller| (id, seller)));
    }

    pub fn seller(&self, id: ShopId) -> Option<&RunningSeller> {
        self.sellers.get(&id).map(|seller| &**seller)
    }
}

/// What happened on one order, by shop and task, in the order of first contact.
pub type Talks = IndexMap<(ShopId, Text), Talk>;

pub struct OrderTalks<'a, 'tick> {
    shops: &'a SharedShops<'tick>,
    open: &'a [Listing<'a>],
    market_url: String,
    id_keys: &'a mut Stream,
    hosts: HashMap<ShopId, ShopHost>,
    pub talks: Talks,
    pub shop_fault: Option<(ShopId, Box<Fault>)>,
}

impl<'a, 'tick> OrderTalks<'a, 'tick> {
    pub fn new(
        shops: &'a SharedShops<'tick>,
        open: &'a [Listing<'a>],
        market_url: String,
        id_keys: &'a mut Stream,
    ) -> Self {
        OrderTalks { shops, open, market_url, id_keys, hosts: HashMap::new(), talks: Talks::new(), shop_fault: None }
    }

    /// None if the request is for no shop that is open to this order.
    pub fn answer(&mut self, request: &Request) -> Option<Response> {
        let path = request.uri.path().strip_prefix("/shops/")?;
        let (number, page) = path.split_once('/').unwrap_or((path, ""));
        let shop = self.open.iter().find(|shop| number.parse() == Ok(shop.number))?;
        let body = match (request.method.as_str(), page.trim_matches('/')) {
            ("GET", page) if page == &CARD_PATH[1..] => json!(self.card(shop)),
            ("POST", "") => self.call(shop, request),
            _ => return None,
        };
        Some(Response::ok(body))
    }

    fn host(&mut self, id: ShopId, seat: &ShopSeat) -> &mut ShopHost {
        self.hosts.entry(id).or_insert_with(|| {
            let identity = &seat.seat.identity;
            let key = seat.can_sign.then(|| identity.key.clone());
            ShopHost::new(identity.name.clone(), seat.wares.clone(), key, self.id_keys.random())
        })
    }

    fn card(&self, shop: &Listing) -> Card {
        let seat = locked(&self.shops.seats[&shop.id]);
        let host = ShopHost::new(shop.name.clone(), seat.wares.clone(), None, 0);
        let ours = host.card(&*seat.shop, &shop.about, &local_url(&self.market_url, shop.number));
        match self.shops.seller(shop.id) {
            Some(seller) => Card { supported_interfaces: ours.supported_interfaces, ..seller.peer.card.clone() },
            None => ours,
        }
    }

    fn call(&mut self, shop: &Listing, request: &Request) -> Value {
        let shops = self.shops;
        let (body, talk) = match shops.seller(shop.id) {
            Some(seller) => {
                let wares = locked(&shops.seats[&shop.id]).wares.clone();
                self.pass_on(shop.id, seller, &wares, &request.body)
            }
            None => {
                let seat = &mut **locked(&shops.seats[&shop.id]);
                let call = Call { version: version_of(&request.uri, &request.headers), body: &request.body };
                let served = self.host(shop.id, seat).answer(&mut *seat.shop, shops.rules, call);
                (served.body, served.fault.map_or(Ok(served.talk), Err))
            }
        };
        match talk {
            Ok(talk) => self.talks.extend(talk.map(|talk| ((shop.id, talk.task.clone()), talk))),
            Err(fault) => self.shop_fault = Some((shop.id, fault)),
        }
        body
    }

    /// Between two folders we only listen, so that each hears the other's own words and task ids.
    fn pass_on(
        &self,
        shop: ShopId,
        seller: &RunningSeller,
        wares: &[Ware],
        body: &[u8],
    ) -> (Value, Played<Option<Talk>>) {
        let call: Value = serde_json::from_slice(body).unwrap_or_default();
        let posted =
            seller.peer.post(call["method"].as_str().unwrap_or_default(), call["params"].clone(), seller.peer.wait);
        let replied = runtime()
            .block_on(posted)
            .map_err(|error| Fault::new(msg!("failed over A2A: {error:#}", "A2A 통신에 실패했습니다: {error:#}")));
        let failure = || json!({"jsonrpc": "2.0", "error": {"code": -32603, "message": "the shop has failed"}});
        let mut reply = replied.clone().ok().filter(Value::is_object).unwrap_or_else(failure);
        reply["id"] = call["id"].clone();
        let said = Message::deserialize(&call["params"]["message"]).ok().and_then(|message| message.text());
        let task = Task::deserialize(reply["result"].get("task").unwrap_or(&reply["result"])).ok();
        let talk = replied.and_then(|_| {
            let Some(task) = task.filter(|task| !task.id.is_empty()) else { return Ok(None) };
            let so_far = self.talks.get(&(shop, task.id.clone())).cloned();
            overhear(so_far, said.as_deref(), &task, wares)
        });
        talk.iter().flatten().filter_map(|talk| talk.bill.as_ref()).for_each(|bill| seller.inspect(bill));
        (reply, seller.explain(talk))
    }
}

/// The talk after the buyer `said` something, or only asked after the task, and the seller answered with `task`.
fn overhear(so_far: Option<Talk>, said: Option<&str>, task: &Task, wares: &[Ware]) -> Played<Option<Talk>> {
    let offer = if so_far.is_some() { said.and_then(prose::offer) } else { None };
    let begun = || {
        let item = prose::item(said?, wares)?;
        let haggle = Haggle { item: wares[item].name.clone(), ..Haggle::default() };
        Some(Talk { task: task.id.clone(), item, haggle, ..Talk::default() })
    };
    let Some(mut talk) = so_far.or_else(begun).filter(|talk| talk.haggle.stage == Stage::Asking) else {
        return Ok(None);
    };
    let haggle = &mut talk.haggle;
    haggle.offers.extend(offer);
    match task.status.state {
        State::InputRequired if haggle.asks.len() <= haggle.offers.len() => {
            let ask = prose::ask(&task.text(), haggle.offers.last().copied()).or(haggle.asks.last().copied());
            haggle.asks.extend(ask);
        }
        State::Completed => {
            let bill = task.bill()?;
            // A buyer that agrees in words takes the last ask.
            let last_price = if haggle.offers.len() < haggle.asks.len() { &haggle.asks } else { &haggle.offers };
            haggle.stage = Stage::Agreed(last_price.last().copied().unwrap_or(bill.price));
            talk.receipt = bill.own_receipt.as_deref().cloned();
            talk.bill = Some(bill);
        }
        State::Rejected | State::Failed => haggle.stage = Stage::ShopEnded,
        State::Canceled => haggle.stage = Stage::BuyerWalked,
        _ => {}
    }
    Ok(Some(talk))
}
