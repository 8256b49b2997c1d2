//! The champion's way to haggle.

use foldhash::HashMap;

use super::Haggling;
use crate::agents::PerShop;
use crate::domain::{Order, Price, Text};
use crate::haggle::{Haggle, Listing, Move, Outcome, Stage};

/// The lowest price seen for each item, asked or agreed, for goods of the best quality.
#[derive(Default)]
pub struct Floors(HashMap<Text, Price>);

impl Floors {
    pub fn of(&self, item: &Text) -> Option<Price> {
        self.0.get(item).copied()
    }

    /// Takes in the best price of a visit, and gives it.
    pub fn note(&mut self, outcome: &Outcome) -> Option<Price> {
        let price = outcome.agreed.or(outcome.haggle.asks.last().copied())?;
        let for_good_quality = outcome.price_for_good_quality().map_or(price, |dearer| dearer.max(price));
        let floor = self.0.entry(outcome.haggle.item.clone()).or_insert(for_good_quality);
        *floor = for_good_quality.min(*floor);
        Some(price)
    }
}

#[derive(Default)]
struct ShopNotes {
    /// The offers after which it was seen to end the haggle.
    offer_limit: Option<usize>,
    /// By how much its worst goods fell short of the best quality.
    shortfall: f64,
}

/// Offers cost nothing, so it holds low until the asks stop falling or the shop's patience is about to end.
#[derive(Default)]
pub struct Patient {
    floors: Floors,
    /// For each item, the price at which some shop stopped conceding.
    stalls: HashMap<Text, Price>,
    shops: PerShop<ShopNotes>,
}

/// The test shop hears five offers, and house shops seven.
const ASSUMED_OFFER_LIMIT: usize = 5;

fn has_stalled(haggle: &Haggle) -> bool {
    matches!(haggle.asks[..], [.., before, last] if last >= before)
}

impl Haggling for Patient {
    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Move {
        let notes = self.shops.at(shop.id);
        let worth = (f64::from(order.budget) * (1.0 - notes.shortfall)) as Price;
        let limit = haggle.offer_limit.or(notes.offer_limit).unwrap_or(ASSUMED_OFFER_LIMIT);
        let floor = self.stalls.get(&order.item).copied().filter(|stall| self.floors.of(&order.item) == Some(*stall));
        let low = floor.unwrap_or(order.budget / 2);
        let ask = haggle.ask();
        let last_chance = haggle.offers.len() + 1 >= limit || has_stalled(haggle);
        match haggle.offers.last() {
            Some(&offer) if offer == worth && has_stalled(haggle) => Move::Walk,
            _ => Move::Offer(if last_chance { ask } else { low.min(ask) }.min(worth)),
        }
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome) {
        let haggle = outcome.haggle;
        if let Some(price) = self.floors.note(outcome)
            && Some(price) == self.floors.of(&order.item)
            && has_stalled(haggle)
        {
            self.stalls.insert(order.item.clone(), price);
        }
        let notes = self.shops.at(outcome.shop.id);
        notes.shortfall = notes.shortfall.max(1.0 - outcome.quality.unwrap_or(1.0));
        if haggle.stage == Stage::ShopEnded && !haggle.offers.is_empty() {
            notes.offer_limit = Some(haggle.offers.len());
        }
    }
}
