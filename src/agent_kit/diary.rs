//! A buyer's past. The kit starts a new process for each order, so a built-in strategy is shown its past again
//! before each. A Python strategy is not: that would repeat its side effects, and its host keeps its state.

use std::collections::VecDeque;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::ListedShop;
use super::memory::VISITS_KEPT;
use crate::agents::Setup;
use crate::agents::buyers::Assembled;
use crate::config::BuyerRecipe;
use crate::domain::{Order, Price, ShopId, Stars, Text};
use crate::haggle::{Buyer, Haggle, Listing, Outcome, Stage};
use crate::market::{Reputation, Review};

/// How many visits keep the shop list that they began with, which is most of their size.
const LISTS_KEPT: usize = 200;

#[derive(Default, Serialize, Deserialize)]
pub struct Diary {
    pub seed: Option<u64>,
    /// A shop's id is its place here. It goes by name, since a student's URL changes with each tunnel.
    names: IndexSet<Text>,
    written: u64,
    entries: VecDeque<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    order: Order,
    /// Each listed shop and its stars, oldest first.
    list: Vec<(usize, Vec<Stars>)>,
    /// None if the chosen shop did not answer.
    visit: Option<Visit>,
}

#[derive(Serialize, Deserialize)]
struct Visit {
    shop: usize,
    asks: Vec<Price>,
    offers: Vec<Price>,
    walked: bool,
    agreed: Option<Price>,
    billed: Option<Price>,
    deal: bool,
    stars: Option<Stars>,
}

impl Diary {
    pub fn ids(&mut self, shops: &[ListedShop]) -> Vec<ShopId> {
        let mut ids = Vec::with_capacity(shops.len());
        for shop in shops {
            let mut id = ShopId(self.names.insert_full(shop.name.clone()).0);
            if ids.contains(&id) {
                id = ShopId(self.names.insert_full(format!("{} at {}", shop.name, shop.url).into()).0);
            }
            ids.push(id);
        }
        ids
    }

    pub fn write(&mut self, order: &Order, shops: &[Listing], visit: Option<(&Outcome, Option<Stars>)>) {
        let stars = |shop: &Listing| shop.reputation.reviews.iter().map(|review| review.stars).collect();
        let visit = visit.map(|(&Outcome { shop, haggle, deal, agreed, billed, .. }, stars)| {
            let (asks, offers) = (haggle.asks.to_vec(), haggle.offers.to_vec());
            let walked = haggle.stage == Stage::BuyerWalked;
            Visit { shop: shop.id.0, asks, offers, walked, agreed, billed, deal, stars }
        });
        let list = shops.iter().map(|shop| (shop.id.0, stars(shop))).collect();
        self.entries.push_back(Entry { order: order.clone(), list, visit });
        self.written += 1;
        self.entries.drain(..self.entries.len().saturating_sub(VISITS_KEPT));
        self.entries.iter_mut().rev().skip(LISTS_KEPT).for_each(|entry| entry.list.clear());
    }

    /// The recipe's built-in buyer, as its past has left it.
    pub fn recall(&self, recipe: &BuyerRecipe, setup: Setup) -> Assembled {
        // Once choices drop out of the replay, a fixed seed would give every order the same draws.
        let seed = setup.seed.wrapping_add(self.written.saturating_sub(LISTS_KEPT as u64));
        let mut buyer = recipe.assemble(&Setup { seed, ..setup });
        self.replay(&mut buyer);
        buyer
    }

    fn replay(&self, buyer: &mut Assembled) {
        for Entry { order, list, visit } in &self.entries {
            let review = |stars: &Stars| Review::anonymous(*stars, Text::default(), order.round);
            let records: Vec<Vec<Review>> = list.iter().map(|(_, stars)| stars.iter().map(review).collect()).collect();
            let shops: Vec<Listing> =
                list.iter().zip(&records).filter_map(|((id, _), record)| self.listing(*id, record)).collect();
            if !shops.is_empty() {
                buyer.choosing.choose(order, &shops);
            }
            let Some(visit) = visit else { continue };
            let listed = shops.into_iter().find(|shop| shop.id.0 == visit.shop);
            if let Some(shop) = listed.or_else(|| self.listing(visit.shop, &[])) {
                visit.replay(order, &shop, buyer);
            }
        }
    }

    fn listing<'a>(&'a self, id: usize, record: &'a [Review]) -> Option<Listing<'a>> {
        let name = self.names.get_index(id)?;
        Some(Listing::new(ShopId(id), name, name, Reputation::from_list(record)))
    }
}

impl Visit {
    fn replay(&self, order: &Order, shop: &Listing, buyer: &mut Assembled) {
        let mut haggle = Haggle { item: order.item.clone(), ..Haggle::default() };
        for (turn, ask) in self.asks.iter().enumerate() {
            haggle.asks.push(*ask);
            buyer.haggling.offer(order, shop, &haggle);
            haggle.offers.extend(self.offers.get(turn).copied());
        }
        let Visit { agreed, billed, deal, .. } = *self;
        haggle.stage = agreed.map_or(if self.walked { Stage::BuyerWalked } else { Stage::ShopEnded }, Stage::Agreed);
        let outcome = Outcome { shop, haggle: &haggle, deal, agreed, billed, quality: None };
        buyer.reviewing.review(order, &outcome);
        buyer.learn(order, &outcome, self.stars);
    }
}
