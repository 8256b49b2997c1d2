use std::collections::BTreeMap;

use super::counted_quantile;
use super::ratio;
use crate::domain::Price;

/// The prices of one item's counted deals.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    /// The lowest and the highest of those that had an order of their own, and were within its budget.
    pub sound_range: Option<(Price, Price)>,
    /// How many deals were made at each price.
    pub counts: BTreeMap<Price, u64>,
    pub n: u64,
    pub sum: u64,
}

impl Prices {
    pub fn add_deal(&mut self, price: Price, is_sound: bool) {
        self.add(price);
        if is_sound {
            let (lowest, highest) = self.sound_range.unwrap_or((price, price));
            self.sound_range = Some((lowest.min(price), highest.max(price)));
        }
    }
    pub fn add(&mut self, price: Price) {
        *self.counts.entry(price).or_default() += 1;
        self.n += 1;
        self.sum += u64::from(price);
    }

    pub fn mean(&self) -> f64 {
        ratio(self.sum, self.n).unwrap_or_default()
    }

    /// The lowest price that at least this share of the deals did not exceed.
    pub fn quantile(&self, share: f64) -> Price {
        counted_quantile(&self.counts, share).unwrap_or(0)
    }

    pub fn min(&self) -> Price {
        self.quantile(0.0)
    }

    pub fn max(&self) -> Price {
        self.quantile(1.0)
    }

    /// The dearest less the cheapest. It grows with the number of deals.
    pub fn spread(&self) -> Price {
        self.max() - self.min()
    }

    /// The width of the middle half of the deals.
    pub fn middle_half(&self) -> Price {
        self.quantile(0.75) - self.quantile(0.25)
    }
}
