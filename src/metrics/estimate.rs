//! Means over seeds, with 95% intervals.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::rounded;
use crate::agents::trust::Evidence;

/// A running mean and variance, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean {
    n: u64,
    mean: f64,
    squares: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Estimate {
    /// None when no run had a value.
    pub estimate: Option<f64>,
    /// None when the data set no bound.
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Mean {
    pub fn add(&mut self, value: Option<f64>) {
        let Some(value) = value else { return };
        self.n += 1;
        let step = value - self.mean;
        self.mean += step / self.n as f64;
        self.squares += step * (value - self.mean);
    }

    pub fn value(&self) -> Option<f64> {
        (self.n > 0).then_some(self.mean)
    }

    /// Student's t interval. One value gives none.
    pub fn estimate(&self) -> Estimate {
        let freedom = self.n as f64 - 1.0;
        // statrs uses the platform's maths, so its last digits are dropped.
        let t = StudentsT::new(0.0, 1.0, freedom).ok().map(|t| rounded(t.inverse_cdf(0.975), 4));
        let reach = t.map(|t| t * (self.squares / freedom / self.n as f64).sqrt());
        Estimate::new(self.value(), reach.map(|reach| self.mean - reach), reach.map(|reach| self.mean + reach))
    }
}

/// The value that this `share` of the `sorted` ones lie under.
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let place = share * sorted.len().checked_sub(1)? as f64;
    let below = sorted[place.floor() as usize];
    Some(below + (sorted[place.ceil() as usize] - below) * place.fract())
}

/// The lowest value that at least this `share` of the counted ones do not exceed.
pub fn counted_quantile<V: Copy>(counts: &BTreeMap<V, u64>, share: f64) -> Option<V> {
    let rank = (share * counts.values().sum::<u64>() as f64).ceil() as u64;
    let mut seen = 0;
    for (value, count) in counts {
        seen += count;
        if seen >= rank {
            return Some(*value);
        }
    }
    None
}

impl FromIterator<Option<f64>> for Mean {
    fn from_iter<I: IntoIterator<Item = Option<f64>>>(values: I) -> Self {
        let mut mean = Mean::default();
        values.into_iter().for_each(|value| mean.add(value));
        mean
    }
}

impl Estimate {
    pub fn new(estimate: Option<f64>, low: Option<f64>, high: Option<f64>) -> Self {
        let [estimate, low, high] =
            [estimate, low, high].map(|value| value.filter(|value| value.is_finite()).map(|value| rounded(value, 6)));
        Estimate { estimate, low, high }
    }

    pub fn of(values: impl IntoIterator<Item = Option<f64>>) -> Self {
        Mean::from_iter(values).estimate()
    }

    /// Of `first` less `second`, seed by seed.
    pub fn of_difference(first: &[Option<f64>], second: &[Option<f64>]) -> Self {
        Estimate::of(first.iter().zip(second).map(|(first, second)| Some((*first)? - (*second)?)))
    }

    /// Wilson's interval for a share of seeds. Unlike a t interval, it has width when every seed agrees.
    pub fn of_share(values: impl IntoIterator<Item = Option<f64>>) -> Self {
        let Mean { n, mean, .. } = Mean::from_iter(values);
        let hits = mean * n as f64;
        let misses = (1.0 - mean) * n as f64;
        let bound = |good, bad| Evidence::new(good, bad).wilson();
        if n == 0 {
            Estimate::default()
        } else {
            Estimate::new(Some(mean), Some(bound(hits, misses)), Some(1.0 - bound(misses, hits)))
        }
    }

    /// The median, and the range of the middle 90% of the values: what one run may show, and not how sure the mean is.
    pub fn band(values: impl IntoIterator<Item = Option<f64>>) -> Self {
        let mut values: Vec<f64> = values.into_iter().flatten().collect();
        values.sort_by(f64::total_cmp);
        Estimate::new(quantile(&values, 0.5), quantile(&values, 0.05), quantile(&values, 0.95))
    }

    /// For a figure that cannot leave `range`: with few seeds, a t interval would.
    pub fn within(self, range: RangeInclusive<f64>) -> Self {
        let [low, high] = [self.low, self.high].map(|end| end.map(|end| end.clamp(*range.start(), *range.end())));
        Estimate { low, high, ..self }
    }

    /// By a factor above zero.
    pub fn times(self, factor: f64) -> Self {
        let [estimate, low, high] = [self.estimate, self.low, self.high].map(|value| value.map(|value| value * factor));
        Estimate { estimate, low, high }
    }

    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    /// Whether a difference is surely above zero, surely below, or neither: only noise.
    pub fn sign(&self) -> std::cmp::Ordering {
        (self.low > Some(0.0)).cmp(&self.high.is_some_and(|high| high < 0.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_t_interval_matches_the_table() {
        // The mean is 3, its standard error 0.7071, and t with four degrees of freedom 2.7764.
        let found = Estimate::of([1.0, 2.0, 3.0, 4.0, 5.0].map(Some));
        assert_eq!((found.estimate, found.high.map(|high| rounded(high, 3))), (Some(3.0), Some(4.963)));
        assert_eq!(Estimate::of([Some(1.0), None]), Estimate::new(Some(1.0), None, None));
    }
}
