//! A copy of the shop list, so that strategies can take their time over it while the market goes on.

use crate::domain::ShopId;
use crate::engine::{Tick, World};
use crate::haggle::Listing;
use crate::market::{Reputation, Review, Rules, ShopRecord};
use crate::server::clock::now;
use crate::server::live_market::State;

pub struct ShopListCopy {
    round: usize,
    rules: Rules,
    /// In join order.
    shops: Vec<ShopCopy>,
}

struct ShopCopy {
    id: ShopId,
    record: ShopRecord,
    counts: Reputation<'static>,
    reviews: Vec<Review>,
}

impl ShopListCopy {
    pub fn of(State { market, records, .. }: &State) -> Self {
        let copy = |id: ShopId| {
            let reputation = market.reputation(id);
            let record = market.registry().shops()[id.0].clone();
            ShopCopy { id, record, counts: reputation.with_reviews(&[]), reviews: reputation.reviews.to_vec() }
        };
        ShopListCopy { round: market.round(), rules: *market.rules(), shops: records.listed(now()).map(copy).collect() }
    }

    pub fn ids(&self) -> Vec<ShopId> {
        self.shops.iter().map(|shop| shop.id).collect()
    }

    pub fn listings(&self, world: &World) -> Vec<Listing<'_>> {
        self.shops
            .iter()
            .map(|shop| world.listing(shop.id, &shop.record, shop.counts.with_reviews(&shop.reviews)))
            .collect()
    }

    pub fn tick<'a>(&'a self, shops: &'a [Listing<'a>]) -> Tick<'a> {
        Tick { round: self.round, rules: &self.rules, shops, listed: shops }
    }
}
