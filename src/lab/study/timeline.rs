//! One shop's deals in one run, each with the stars that the list showed after it.

use crate::config::Scenario;
use crate::domain::Price;
use crate::engine::{Observer, Truth};
use crate::lab::batch::{Batch, Grid, Probe, seeds};
use crate::market::{Effect, Entry, Market};

pub struct Deal {
    pub price: Price,
    pub is_cheat: bool,
    pub listed_stars: Option<f64>,
    pub lists_one_star: bool,
}

pub struct Timeline {
    pub seed: u64,
    pub deals: Vec<Deal>,
}

struct TimelineProbe {
    group: Option<usize>,
    deals: Vec<Deal>,
}

impl Timeline {
    pub fn of(batch: &mut Batch, scenario: &Scenario, shop: &str, seed: u64) -> anyhow::Result<Self> {
        let group = scenario.shops.iter().position(|group| group.name.eq_ignore_ascii_case(shop));
        let grid = Grid { label: shop, cells: &[scenario], seeds: seeds(seed, 1)? };
        let played = batch.collect(&grid, |_| TimelineProbe { group, deals: Vec::new() })?;
        Ok(Timeline { seed, deals: played.into_iter().flatten().flatten().collect() })
    }

    pub fn first_strike(&self) -> Option<usize> {
        self.deals.iter().position(|deal| deal.is_cheat)
    }

    /// The deal after which the list no longer shows a bad review that came with a strike.
    pub fn first_forgotten(&self) -> Option<usize> {
        let slides_out = |deal: &usize| self.deals[deal - 1].lists_one_star && !self.deals[*deal].lists_one_star;
        (self.first_strike()? + 1..self.deals.len()).find(slides_out)
    }
}

impl Observer for TimelineProbe {
    fn record(&mut self, market: &Market, _entry: Entry, effect: Effect, truth: Truth) {
        if let Truth::Trade(trade) = truth
            && trade.shop_group == self.group
            && let Some((price, shop)) = trade.paid().zip(effect.shop)
        {
            let listed = market.reputation(shop);
            let lists_one_star = listed.reviews.iter().any(|review| review.stars == 1);
            self.deals.push(Deal { price, is_cheat: trade.cheated, listed_stars: listed.mean_stars(), lists_one_star });
        }
    }
}

impl Probe for TimelineProbe {
    type Figures = Vec<Deal>;

    fn figures(self) -> Vec<Deal> {
        self.deals
    }
}
