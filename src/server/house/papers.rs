//! A house buyer's papers beyond Round 2: its claim, the shop's proof, the purchase and the attribution record.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::House;
use super::names::Guise;
use crate::a2a::http::runtime;
use crate::config::Memory;
use crate::domain::{Order, Role, SecretKey, ShopId, Signature, Text};
use crate::market::Denial;
use crate::market::identity::prove;
use crate::market::permits::Attribution;
use crate::server::{Server, held};
use crate::sim::beyond::{Clock, Counter, Wallet, paperwork};
use crate::sim::cast::{BuyerSeat, Identity, Seat};
use crate::sim::visit::{Answer, Errand};

/// The house buyers' principals. Its lock is taken before the market's, never after.
#[derive(Default)]
pub struct Principals {
    wallets: Vec<Wallet>,
    /// By a buyer's name in the config.
    places: HashMap<Text, usize>,
    memory: Memory,
}

impl House {
    pub fn memory(&self) -> Memory {
        held(self.principals.lock()).memory.clone()
    }
}

pub fn open_wallets(server: &Server, buyers: &[BuyerSeat]) {
    let name = |seat: &Seat| Guise { role: Role::Buyer, label: &seat.label, life: 1 }.name(server);
    let named = buyers.iter().map(|buyer| (&buyer.seat, name(&buyer.seat)));
    let identity = |name: &Text, _: &Text| Identity { name: name.clone(), key: server.key_for(&["principal", name]) };
    let (scenario, labels) = (&server.exchange.scenario, buyers.iter().map(|buyer| buyer.seat.label.clone()));
    let (wallets, places) = Wallet::of_buyers(scenario, named, identity);
    let memory = scenario.authorities.memory.clone();
    *held(server.house.principals.lock()) = Principals { wallets, places: labels.zip(places).collect(), memory };
}

/// The part of one buyer's kit that the class's lacks.
pub struct Papers<'a> {
    pub server: &'a Server,
    pub seat: Seat,
}

impl Papers<'_> {
    /// Claims the order as a purchase of its own, and gives it with the budget that the claim allows.
    pub fn prepare(&self, order: &Order, errand: &mut Errand) -> Result<Order, Denial> {
        let (moment, mut order) = (super::moment(self.server), order.clone());
        let Principals { wallets, places, memory } = &mut *held(self.server.house.principals.lock());
        let (wallet, mut pen) = (&mut wallets[places[&self.seat.label]], self.server.exchange.pen());
        if pen.market().rules().has_permits() {
            let clock = Clock { round_started: pen.state.books.round_started, moment };
            order.budget = wallet.claim(&mut pen, clock, (&order, &self.seat.identity), order.id.clone())?;
            errand.trade.limit = Some(order.budget);
        }
        let notes = wallet.notebook(pen.market().rules(), &self.seat.label).and_then(|name| memory.get(name));
        let listed: Vec<ShopId> = pen.state.books.listed(pen.now).collect();
        errand.barred = paperwork::barred(pen.market(), &listed, &order, notes);
        Ok(order)
    }

    /// Sends the shop its fingerprint, and the market the purchase with whatever came back.
    pub fn clear(&self, order: &Order, shop: ShopId) -> Result<Answer, Denial> {
        let fingerprint = paperwork::fingerprint(&self.server.exchange.read().market, shop);
        let proof = fingerprint.and_then(|fingerprint| self.proof(shop, &fingerprint, &order.id));
        let principals = held(self.server.house.principals.lock());
        let principal = &principals.wallets[principals.places[&self.seat.label]].key;
        let mut pen = self.server.exchange.pen();
        let purchase = paperwork::purchase(pen.market(), pen.now, (order, shop), proof, principal);
        purchase.map_or(Ok(()), |action| pen.act(action, &self.seat.identity.key)).map(|()| Answer::of(shop))
    }

    fn proof(&self, shop: ShopId, fingerprint: &str, order: &str) -> Option<Signature> {
        if let Some(key) = self.house_key(shop) {
            return Some(prove(&key, fingerprint, order));
        }
        let reply = self.ask(shop, "proof", json!({"fingerprint": fingerprint, "order": order}))?;
        Some(Signature::from(reply["proof"].clone())).filter(is_well_formed)
    }

    /// Gets the shop's attribution record, and notes how the shop behaved.
    pub fn finish(&self, errand: &mut Errand) {
        if let Some(attribution) = self.attribution(errand) {
            errand.submission.papers.get_or_insert_default().attribution = Some(attribution);
        }
        let Principals { wallets, places, memory } = &mut *held(self.server.house.principals.lock());
        let market = &self.server.exchange.read().market;
        let notebook = wallets[places[&self.seat.label]].notebook(market.rules(), &self.seat.label);
        paperwork::take_note(memory, notebook, market, &errand.submission, &errand.trade);
    }

    fn attribution(&self, Errand { submission, shop_signs, .. }: &Errand) -> Option<Attribution> {
        let (order, receipt) = submission.order.as_ref().zip(submission.receipt.as_ref())?;
        let (shop, record) = {
            let market = &self.server.exchange.read().market;
            (market.registry().shop_at(&submission.shop)?, market.attribution_due(order, &submission.shop, receipt)?)
        };
        if let Some(key) = self.house_key(shop) {
            return shop_signs.then(|| record.signed(&key));
        }
        let reply = self.ask(shop, "attribution", json!({"order": order, "receipt": receipt, "record": record}))?;
        Some(Attribution { record, sig: Some(Signature::from(reply["sig"].clone())).filter(is_well_formed)? })
    }

    fn house_key(&self, shop: ShopId) -> Option<SecretKey> {
        held(self.server.house.stalls.read()).get(&shop).map(|stall| stall.seat.identity.key.clone())
    }

    fn ask(&self, shop: ShopId, call: &str, body: Value) -> Option<Value> {
        let url = format!("{}/{call}", self.server.exchange.read().market.registry().shops()[shop.0].url);
        runtime().block_on(self.server.outside.post(&url, &body)).ok()
    }
}

/// Anything else that an outside shop sends has no bound that suits a ledger line.
fn is_well_formed(signature: &Signature) -> bool {
    matches!(signature, Signature::Ed25519(_))
}
