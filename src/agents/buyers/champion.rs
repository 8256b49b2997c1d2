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
use crate::market::{LISTED_REVIEWS, Review, count_new};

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
struct ShopNotes {
    /// Its best price for each item.
    prices: Vec<(Text, Price)>,
    fair_deals: f64,
    cheats: f64,
    /// Reviews read over time, which outlast the list of ten: how many, and how many gave one star.
    reviews: f64,
    accusations: f64,
    /// The newest reviews that it last saw, and the round and the shop's review count at the time.
    last_seen: Vec<Review>,
    last_look: (usize, u64),
}

impl ShopNotes {
    /// Tells new reviews from old by what they say, as it must in class, where the list has no count.
    fn read(&mut self, shop: &Listing, round: usize) {
        let look = (round, shop.reputation.posted);
        if self.last_look == look {
            return;
        }
        if self.last_look.0 != round {
            self.last_seen.clear();
        }
        let all = shop.reputation.reviews;
        let newest = &all[all.len().saturating_sub(LISTED_REVIEWS)..];
        for review in &newest[newest.len() - count_new(&self.last_seen, newest)..] {
            self.reviews += 1.0;
            self.accusations += f64::from(review.stars == 1);
        }
        newest.clone_into(&mut self.last_seen);
        self.last_look = look;
    }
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
    shops: PerShop<ShopNotes>,
    rng: Stream,
}

impl Champion {
    pub fn new(setup: &Setup) -> Self {
        Champion { floors: Floors::default(), shops: PerShop::default(), rng: setup.stream("choose") }
    }

    fn expected_surplus(&mut self, order: &Order, shop: &Listing) -> f64 {
        let budget = f64::from(order.budget);
        let notes = self.shops.at(shop.id);
        notes.read(shop, order.round);
        // Praise is cheap, so a clean record only halves the prior. Accusations can raise it far.
        let hearsay = (notes.accusations + PRIOR_RISK * PRIOR_DEALS) / (notes.reviews + PRIOR_DEALS);
        let prior = hearsay + PRIOR_RISK / 2.0;
        // One cheat on itself outweighs any number of fair deals: that is how a milker looks.
        let risk = (prior * PRIOR_DEALS / (PRIOR_DEALS + notes.fair_deals) + notes.cheats / 2.0).min(1.0);

        let floor = |item: &Text| self.floors.0.get(item).map_or(0.8 * budget, |floor| f64::from(*floor).max(1.0));
        let markups = notes.prices.iter().map(|(item, price)| f64::from(*price) / floor(item));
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
            if let Some(index) = from_start.find(|index| self.shops.at(shops[*index].id).prices.is_empty()) {
                return Choice::new(index, "a budget under every known price, spent on a stranger's asks");
            }
        }
        Choice::best(shops.iter().map(|shop| self.expected_surplus(order, shop)), "best expected surplus")
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome, _stars: Stars) {
        let notes = self.shops.at(outcome.shop.id);
        if let Some((price, _)) = self.floors.note(outcome.haggle) {
            notes.prices.retain(|(item, _)| *item != order.item);
            notes.prices.push((order.item.clone(), price));
        }
        let went_badly = outcome.was_cheated() || outcome.got_poor_goods();
        notes.cheats += f64::from(went_badly);
        notes.fair_deals += f64::from(outcome.deal && !went_badly);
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
        let ask = haggle.ask();
        let made = haggle.offers.len();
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
