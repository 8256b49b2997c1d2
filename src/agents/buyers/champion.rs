//! The champion, which needs only the class view.
//!
//! Stars mix three things: price, walk-aways that were nobody's fault, and cheating. Anyone can add more, and any shop
//! can take a new name. So the champion learns prices from its own haggles, and lets its own deals settle three
//! things: who cheats, how far one-star reviews can be believed, and how far a new name can.

use super::Choosing;
use super::patient::Floors;
use crate::agents::{PerShop, Setup};
use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, Price, Stars, Text};
use crate::haggle::{Choice, Listing, Outcome};
use crate::market::{LISTED_REVIEWS, Review, count_new};

/// What a cheat is taken to cost, as a share of the budget.
const CHEAT_LOSS: f64 = 0.8;
/// A shop not yet visited is expected to be this much dearer than the floor for each star that it lacks.
const MARKUP_PER_STAR: f64 = 0.03;
/// What others say of a shop weighs as much as this many of its own deals there.
const HEARSAY_DEALS: f64 = 3.0;

/// How often something has gone badly, on top of what was assumed beforehand.
#[derive(Clone, Copy)]
struct Risk {
    bad: f64,
    all: f64,
}

impl Risk {
    fn add(&mut self, is_bad: bool, weight: f64) {
        self.bad += f64::from(is_bad) * weight;
        self.all += weight;
    }

    fn chance(self) -> f64 {
        self.bad / self.all
    }
}

#[derive(Default)]
struct ShopNotes {
    /// Whether it came after the champion's first order. None until it has been listed.
    is_late: Option<bool>,
    /// Its best price for each item.
    prices: Vec<(Text, Price)>,
    fair_deals: f64,
    has_cheated: bool,
    /// By how much its worst goods fell short of the best quality.
    shortfall: f64,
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

    /// The share of its reviews that give one star. A single one is no great share.
    fn accused(&self) -> f64 {
        self.accusations / (self.reviews + 2.0)
    }
}

/// Even a shop at the floor gets about four stars, since some budgets are tight. Few reviews count for little.
fn likely_markup(shop: &Listing) -> f64 {
    let stars = (shop.reputation.stars as f64 + 2.0 * 3.0) / (shop.reputation.reviews.len() as f64 + 2.0);
    1.0 + MARKUP_PER_STAR * (4.5 - stars).max(0.0)
}

pub struct Champion {
    floors: Floors,
    shops: PerShop<ShopNotes>,
    has_chosen: bool,
    /// That a first deal is a cheat: at a shop that was there from the start, and at one that came later.
    first_deals: [Risk; 2],
    /// That a shop cheats when reviews say so.
    accusations: Risk,
    rng: Stream,
}

impl Champion {
    pub fn new(setup: &Setup) -> Self {
        Champion {
            floors: Floors::default(),
            shops: PerShop::default(),
            has_chosen: false,
            first_deals: [Risk { bad: 0.15, all: 3.0 }, Risk { bad: 0.3, all: 1.0 }],
            accusations: Risk { bad: 1.0, all: 2.0 },
            rng: setup.stream("choose"),
        }
    }

    fn expected_surplus(&mut self, order: &Order, shop: &Listing) -> f64 {
        let budget = f64::from(order.budget);
        let notes = self.shops.at(shop.id);
        notes.read(shop, order.round);
        let is_late = *notes.is_late.get_or_insert(self.has_chosen);
        // Praise is cheap, so it counts only by thinning out the accusations.
        let hearsay = self.first_deals[usize::from(is_late)].chance() + notes.accused() * self.accusations.chance();
        // One cheat on itself outweighs any number of fair deals: that is how a milker looks.
        let risk = if notes.has_cheated { 1.0 } else { hearsay * HEARSAY_DEALS / (HEARSAY_DEALS + notes.fair_deals) };

        let floor = |item: &Text| self.floors.of(item).map_or(0.8 * budget, |floor| f64::from(floor).max(1.0));
        let markups = notes.prices.iter().map(|(item, price)| f64::from(*price) / floor(item));
        let markup = markups.reduce(f64::min).unwrap_or_else(|| likely_markup(shop));
        budget * (1.0 - notes.shortfall - CHEAT_LOSS * risk) - floor(&order.item) * markup
    }

    /// An order that cannot be met costs nothing to spend on learning a stranger's prices.
    fn stranger_to_ask(&mut self, order: &Order, shops: &[Listing]) -> Option<usize> {
        if self.floors.of(&order.item).is_none_or(|floor| order.budget >= floor) {
            return None;
        }
        let start = self.rng.index(shops.len());
        let mut from_start = (0..shops.len()).map(|offset| (start + offset) % shops.len());
        from_start.find(|index| {
            let notes = self.shops.at(shops[*index].id);
            notes.prices.is_empty() && notes.is_late == Some(false)
        })
    }
}

impl Choosing for Champion {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Choice {
        let best = Choice::best(shops.iter().map(|shop| self.expected_surplus(order, shop)), "best expected surplus");
        self.has_chosen = true;
        match self.stranger_to_ask(order, shops) {
            Some(index) => Choice::new(index, "a budget under every known price, spent on a stranger's asks"),
            None => best,
        }
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome, _stars: Stars) {
        let notes = self.shops.at(outcome.shop.id);
        if let Some(price) = self.floors.note(outcome) {
            notes.prices.retain(|(item, _)| *item != order.item);
            notes.prices.push((order.item.clone(), price));
        }
        if outcome.billed.is_none() {
            return;
        }
        let was_cheated = outcome.was_cheated();
        if notes.fair_deals == 0.0 && !notes.has_cheated {
            self.first_deals[usize::from(notes.is_late == Some(true))].add(was_cheated, 1.0);
        }
        self.accusations.add(was_cheated, notes.accused());
        notes.shortfall = notes.shortfall.max(1.0 - outcome.quality.unwrap_or(1.0));
        notes.has_cheated |= was_cheated;
        notes.fair_deals += f64::from(!was_cheated);
    }
}
