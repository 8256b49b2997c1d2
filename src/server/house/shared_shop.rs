//! One shop strategy that many threads call, a move at a time.

use std::sync::{Arc, Mutex, OnceLock};

use crate::domain::{Price, Text};
use crate::haggle::{Act, Bill, Fault, Forecast, Haggle, Listing, Played, Reply, Sale, Scene, Shop, Ware};
use crate::server::held;

#[derive(Clone)]
pub struct SharedShop {
    shop: Arc<Mutex<Box<dyn Shop>>>,
    fault: Arc<OnceLock<Box<Fault>>>,
    // What never changes is read once, so that listing a busy shop does not wait for it.
    notice: Option<Text>,
    offer_limit: Option<usize>,
    usual_quality: f64,
    signs: bool,
    /// Of the last answer that this handle got.
    words: Option<Text>,
}

impl SharedShop {
    pub fn new(shop: Box<dyn Shop>) -> Self {
        let (notice, offer_limit, usual_quality) = (shop.notice(), shop.offer_limit(), shop.usual_quality());
        SharedShop {
            signs: shop.signs(),
            shop: Arc::new(Mutex::new(shop)),
            fault: Arc::default(),
            notice,
            offer_limit,
            usual_quality,
            words: None,
        }
    }

    /// The first fault of its strategy, whoever met it.
    pub fn fault(&self) -> Option<&Fault> {
        self.fault.get().map(|fault| &**fault)
    }

    fn noting<T>(&self, played: Played<T>) -> Played<T> {
        played.inspect_err(|fault| drop(self.fault.set(fault.clone())))
    }
}

impl Shop for SharedShop {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        let mut shop = held(self.shop.lock());
        let reply = shop.answer(ware, haggle);
        self.words = shop.words();
        self.noting(reply)
    }

    fn bill(&mut self, ware: &Ware, agreed: Price) -> Played<Bill> {
        self.noting(held(self.shop.lock()).bill(ware, agreed))
    }

    fn learn(&mut self, sale: &Sale) {
        held(self.shop.lock()).learn(sale);
    }

    /// A shop that is busy sits this one out, so that it cannot hold up the others.
    fn upkeep(&mut self, me: &Listing, scene: &Scene, acts: &mut Vec<Act>) {
        if let Ok(mut shop) = self.shop.try_lock() {
            shop.upkeep(me, scene, acts);
        }
    }

    fn notice(&self) -> Option<Text> {
        self.notice.clone()
    }

    fn words(&self) -> Option<Text> {
        self.words.clone()
    }

    fn offer_limit(&self) -> Option<usize> {
        self.offer_limit
    }

    fn usual_quality(&self) -> f64 {
        self.usual_quality
    }

    fn signs(&self) -> bool {
        self.signs
    }

    fn forecast(&self, ware: &Ware) -> Option<Forecast> {
        held(self.shop.lock()).forecast(ware)
    }
}
