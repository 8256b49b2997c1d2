//! The house shops as students meet them, over A2A.

use std::collections::HashMap;

use rand::RngExt;
use serde_json::Value;

use super::history::History;
use crate::a2a::{Call, Card, ShopHost};
use crate::domain::{SecretKey, ShopId};
use crate::engine::history::PastSale;
use crate::engine::{Presence, World};
use crate::market::Rules;
use crate::server::data_folder::from_the_system;
use crate::server::operator_keys::OperatorKeys;

pub struct Hosts {
    keys: OperatorKeys,
    /// By the last part of the shop's URL.
    open: HashMap<String, Hosted>,
}

/// One house shop under one name.
struct Hosted {
    id: ShopId,
    /// Its place in the world's list.
    seat: usize,
    host: ShopHost,
}

impl Hosted {
    fn is_open(&self, world: &World) -> bool {
        world.shops[self.seat].seat.presence == Presence::Here(self.id.0)
    }
}

impl Hosts {
    pub fn new(keys: OperatorKeys) -> Self {
        Hosts { keys, open: HashMap::new() }
    }

    /// Opens a host for each shop that has joined, and closes those of names that are gone.
    pub fn update(&mut self, world: &World) {
        self.open.retain(|_, hosted| hosted.is_open(world));
        for (seat, shop) in world.shops.iter().enumerate() {
            let Presence::Here(place) = shop.seat.presence else { continue };
            self.open.entry(self.keys.path(&shop.seat.label, shop.life)).or_insert_with(|| {
                let name = shop.seat.identity.name.clone();
                let host = ShopHost::new(name, shop.wares.clone(), None, from_the_system().random());
                Hosted { id: ShopId(place), seat, host }
            });
        }
    }

    pub fn find(&self, world: &World, path: &str) -> Option<(ShopId, SecretKey)> {
        let hosted = self.open.get(path).filter(|hosted| hosted.is_open(world))?;
        Some((hosted.id, world.shops[hosted.seat].seat.identity.key.clone()))
    }

    pub fn card(&self, world: &World, path: &str, url: &str) -> Option<Card> {
        let hosted = self.open.get(path).filter(|hosted| hosted.is_open(world))?;
        let shop = &world.shops[hosted.seat];
        Some(hosted.host.card(&*shop.shop, &shop.about, url))
    }

    /// A shop that faults leaves, as in the simulator.
    pub fn answer(
        &mut self,
        world: &mut World,
        history: &mut History,
        path: &str,
        call: Call,
        round: usize,
        rules: &Rules,
    ) -> Option<Value> {
        let Hosted { seat, host, .. } = self.open.get_mut(path).filter(|hosted| hosted.is_open(world))?;
        world.restock(round);
        let shop = &mut world.shops[*seat];
        host.wares.clone_from(&shop.wares);
        host.key = shop.can_sign.then(|| shop.seat.identity.key.clone());
        let served = host.answer(&mut *shop.shop, rules, call);
        if let Some(sale) = host.sale(&served, round, shop.shop.usual_quality()) {
            shop.shop.learn(&sale);
            history.note_sale(&shop.seat.label, PastSale::new(&sale));
        }
        if let Some(fault) = served.fault {
            shop.seat.presence = Presence::Gone;
            let task = served.body["result"]["task"]["id"].as_str().map(Into::into);
            world.faults.push(shop.seat.fault(world.scenario.seed, task, *fault));
        }
        Some(served.body)
    }
}
