//! The champion, which needs only the class view.
//!
//! Stars mix three things: price, walk-aways that were nobody's fault, and cheating. Anyone can add more. So the
//! champion learns prices from its own haggles, reads only one-star reviews and only as a hint, and lets its own
//! deals settle who cheats.

use foldhash::HashMap;

use super::{Choosing, Haggling};
use crate::agents::{PerShop, Setup};
use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, Price, Stars, Text};
use crate::haggle::{Choice, Haggle, Listing, Move, Outcome, Stage};

/// The lowest price seen for each item, asked or agreed.
#[derive(Default)]
struct Floors(HashMap<Text, Price>);

impl Floors {
    /// Takes in the best price of a haggle, and gives it with the floor as it now stands.
    fn note(&mut self, haggle: &Haggle) -> Option<(Price, Price)> {
        let price = haggle.agreed().or(haggle.asks.last().copied())?;
        let floor = self.0.entry(haggle.item.clone()).or_insert(price);
        *floor = price.min(*floor);
        Some((price, *floor))
    }
}

#[derive(Default)]
struct Dossier {
    /// Its best price for each item.
    prices: Vec<(Text, Price)>,
    fair_deals: f64,
    cheats: f64,
    /// Reviews read over time, which outlast the list of ten: how many, and how many gave one star.
    reviews: f64,
    accusations: f64,
    read: (usize, u64),
}

/// What a cheat is taken to cost, as a share of the budget.
const CHEAT_LOSS: f64 = 0.8;
/// The markup over the floor that is expected of a shop not yet visited.
const UNKNOWN_MARKUP: f64 = 1.02;
/// Before any evidence, a shop counts as having made this many deals, at this rate of cheating.
const PRIOR_DEALS: f64 = 3.0;
const PRIOR_RISK: f64 = 0.1;

pub struct Champion {
    floors: Floors,
    dossiers: PerShop<Dossier>,
    rng: Stream,
}

impl Champion {
    pub fn new(setup: &Setup) -> Self {
        Champion { floors: Floors::default(), dossiers: PerShop::default(), rng: setup.stream("choose") }
    }

    fn expected_surplus(&mut self, order: &Order, shop: &Listing) -> f64 {
        let (dossier, budget) = (self.dossiers.at(shop.id), f64::from(order.budget));
        let seen = if dossier.read.0 == order.round { dossier.read.1 } else { 0 };
        for review in shop.reputation.since(seen) {
            dossier.reviews += 1.0;
            dossier.accusations += f64::from(review.stars == 1);
        }
        dossier.read = (order.round, shop.reputation.posted);

        // Praise is cheap, so a clean record only halves the prior. Accusations can raise it far.
        let hearsay = (dossier.accusations + PRIOR_RISK * PRIOR_DEALS) / (dossier.reviews + PRIOR_DEALS);
        let prior = hearsay + PRIOR_RISK / 2.0;
        // One cheat on itself outweighs any number of fair deals: that is how a milker looks.
        let risk = (prior * PRIOR_DEALS / (PRIOR_DEALS + dossier.fair_deals) + dossier.cheats / 2.0).min(1.0);

        let floor = |item: &Text| self.floors.0.get(item).map_or(0.8 * budget, |floor| f64::from(*floor).max(1.0));
        let markups = dossier.prices.iter().map(|(item, price)| f64::from(*price) / floor(item));
        let markup = markups.reduce(f64::min).unwrap_or(UNKNOWN_MARKUP);
        budget * (1.0 - CHEAT_LOSS * risk) - floor(&order.item) * markup
    }
}

impl Choosing for Champion {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Choice {
        // An order that cannot be met costs nothing to spend on learning a stranger's prices.
        if self.floors.0.get(&order.item).is_some_and(|floor| order.budget < *floor) {
            let start = self.rng.index(shops.len());
            let mut from_start = (0..shops.len()).map(|offset| (start + offset) % shops.len());
            if let Some(index) = from_start.find(|index| self.dossiers.at(shops[*index].id).prices.is_empty()) {
                return Choice::new(index, "a budget under every known price, spent on a stranger's asks");
            }
        }
        Choice::best(shops.iter().map(|shop| self.expected_surplus(order, shop)), "best expected surplus")
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome, _stars: Stars) {
        let dossier = self.dossiers.at(outcome.shop.id);
        if let Some((price, _)) = self.floors.note(outcome.haggle) {
            dossier.prices.retain(|(item, _)| *item != order.item);
            dossier.prices.push((order.item.clone(), price));
        }
        dossier.cheats += f64::from(outcome.was_cheated());
        dossier.fair_deals += f64::from(outcome.deal && !outcome.was_cheated());
    }
}

/// Offers cost nothing, so it holds low until the asks stop falling or the shop's patience is about to end.
#[derive(Default)]
pub struct Patient {
    floors: Floors,
    /// For each item, the price at which some shop stopped conceding.
    stalls: HashMap<Text, Price>,
    /// The offers after which each shop was seen to end the haggle.
    limits: PerShop<Option<usize>>,
}

/// The test shop hears five offers, and house shops seven.
const ASSUMED_OFFER_LIMIT: usize = 5;

fn has_stalled(haggle: &Haggle) -> bool {
    matches!(haggle.asks[..], [.., before, last] if last >= before)
}

impl Haggling for Patient {
    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Move {
        let (ask, made) = (haggle.ask(), haggle.offers.len());
        let limit = haggle.offer_limit.or(*self.limits.at(shop.id)).unwrap_or(ASSUMED_OFFER_LIMIT);
        let floor = self.stalls.get(&order.item).filter(|stall| self.floors.0.get(&order.item) == Some(*stall));
        let low = floor.copied().unwrap_or(order.budget / 2);
        let last_chance = made + 1 >= limit || has_stalled(haggle);
        match haggle.offers.last() {
            Some(&offer) if offer == order.budget && has_stalled(haggle) => Move::Walk,
            _ => Move::Offer(if last_chance { ask } else { low.min(ask) }.min(order.budget)),
        }
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome) {
        let haggle = outcome.haggle;
        if let Some((price, floor)) = self.floors.note(haggle)
            && price == floor
            && has_stalled(haggle)
        {
            self.stalls.insert(order.item.clone(), price);
        }
        if haggle.stage == Stage::ShopEnded && !haggle.offers.is_empty() {
            *self.limits.at(outcome.shop.id) = Some(haggle.offers.len());
        }
    }
}
