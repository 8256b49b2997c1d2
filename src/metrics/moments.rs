//! Each round as it went: how things stood at a few dozen moments, and what happened that a class would point at.

use std::collections::BTreeMap;

use super::{RoundTally, Tally};
use crate::domain::{Role, ShopId};
use crate::market::{Check, Effect, Entry, Event, Market};

/// A round keeps between half this many and this many moments.
const MOMENTS: usize = 48;
/// Of each kind, in one round.
const MOST_EVENTS: usize = 6;
/// Before this many deals, the lead means nothing.
const DEALS_FOR_A_LEAD: u64 = 100;

#[derive(Clone, Default)]
pub struct Moments(BTreeMap<usize, RoundMoments>);

#[derive(Clone, Default)]
struct RoundMoments {
    kept: Vec<Moment>,
    /// How often the results between two moments have doubled.
    doublings: u32,
    last_entry: u64,
    leader: Option<usize>,
    events: Vec<Notable>,
}

/// Counts go from the start of the round.
#[derive(Clone)]
pub struct Moment {
    pub entry: u64,
    pub deals: u64,
    /// Both by the tally's rows. The stars are the mean of the listed reviews.
    shop_deals: Vec<u32>,
    stars: Vec<Option<f32>>,
    /// By item of the catalog: its deals, and the sum of their prices.
    pub sales: Vec<(u64, u64)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Happening {
    Joins,
    FirstSale,
    TakesTheLead,
    BillsOverBudget,
    ReceiptWithNoOrder,
    ReviewWithNoOrder,
    ReceiptRejected,
}

/// The first time in a round that something happened to a shop.
#[derive(Clone, Copy)]
pub struct Notable {
    pub entry: u64,
    pub shop: usize,
    pub what: Happening,
}

impl Moment {
    fn of(entry: u64, tally: &Tally, round: &RoundTally) -> Self {
        let sales = tally.catalog.iter().map(|item| round.items.get(&item.name).map_or((0, 0), |it| (it.n, it.sum)));
        let shop_deals = round.shops.iter().map(|shop| shop.deals as u32).collect();
        Moment { entry, deals: round.deals, shop_deals, stars: Vec::new(), sales: sales.collect() }
    }

    pub fn share(&self, row: usize) -> f64 {
        self.shop_deals.get(row).map_or(0.0, |deals| f64::from(*deals) / self.deals.max(1) as f64)
    }

    pub fn stars(&self, row: usize) -> Option<f32> {
        self.stars.get(row).copied().flatten()
    }
}

impl RoundMoments {
    fn note(&mut self, shop: usize, what: Happening) {
        let alike = || self.events.iter().filter(|event| event.what == what);
        if alike().count() < MOST_EVENTS && alike().all(|event| event.shop != shop) {
            self.events.push(Notable { entry: self.last_entry, shop, what });
        }
    }

    fn keep(&mut self, market: &Market, tally: &Tally, round: &RoundTally) {
        let mut stars = vec![None; tally.shops.len()];
        for shop in (0..market.registry().shops().len()).map(ShopId) {
            stars[tally.row_of(shop)] = market.reputation(shop).mean_stars().map(|stars| stars as f32);
        }
        self.kept.push(Moment { stars, ..Moment::of(self.last_entry, tally, round) });
        if self.kept.len() == MOMENTS {
            self.kept = std::mem::take(&mut self.kept).into_iter().skip(1).step_by(2).collect();
            self.doublings += 1;
        }
        if round.rules.choice
            && round.deals >= DEALS_FOR_A_LEAD
            && let Some(leader) = round.leader()
            && self.leader.replace(leader) != Some(leader)
        {
            self.note(leader, Happening::TakesTheLead);
        }
    }
}

impl Moments {
    /// `tally` has counted the entry.
    pub(super) fn record(&mut self, market: &Market, tally: &Tally, entry: &Entry, effect: Effect) {
        let own = self.0.entry(market.round()).or_default();
        own.last_entry = market.entries();
        // Students trickle in all through the first round, which is no news.
        let is_newcomer = |row: usize| tally.shops[row].joined_late.is_some_and(|round| round > 0);
        match &entry.event {
            Event::Join(join) if join.role == Role::Shop => {
                let row = market.registry().shop_named(&join.name).map(|shop| tally.row_of(shop));
                if let Some(row) = row.filter(|row| is_newcomer(*row)) {
                    own.note(row, Happening::Joins);
                }
            }
            Event::Review(review) => {
                if let Some(row) = tally.row_in(effect, &review.shop) {
                    own.note(row, Happening::ReviewWithNoOrder);
                }
            }
            Event::Result(verdict) => {
                let round = &tally.rounds[&market.round()];
                if verdict.receipt.is_some()
                    && let Some(row) = tally.row_in(effect, &verdict.shop)
                {
                    if verdict.order.is_none() {
                        own.note(row, Happening::ReceiptWithNoOrder);
                    } else if effect.closed_budget().is_some() && !verdict.checks.passed(Check::PriceWithinBudget) {
                        own.note(row, Happening::BillsOverBudget);
                    } else if !effect.counted {
                        own.note(row, Happening::ReceiptRejected);
                    } else if is_newcomer(row) && tally.shops[row].joined_late == Some(market.round()) {
                        own.note(row, Happening::FirstSale);
                    }
                }
                if round.results.is_multiple_of(1 << own.doublings) {
                    own.keep(market, tally, round);
                }
            }
            _ => {}
        }
    }

    /// A round's moments, up to how it stands now.
    pub fn of_round(&self, number: usize, tally: &Tally) -> Vec<Moment> {
        let (Some(own), Some(round)) = (self.0.get(&number), tally.rounds.get(&number)) else { return Vec::new() };
        let mut moments = own.kept.clone();
        if moments.last().is_none_or(|last| last.entry < own.last_entry) {
            moments.push(Moment::of(own.last_entry, tally, round));
        }
        moments
    }

    pub fn events(&self, round: usize) -> &[Notable] {
        self.0.get(&round).map_or(&[], |own| &own.events)
    }
}
