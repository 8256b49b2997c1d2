//! Trust models as pure functions of evidence. The buyers that use them are in `agents::buyers`.

mod beta_cdf;
pub mod eigentrust;
pub mod travos;
pub mod whitby;

use std::iter::Sum;
use std::ops::Add;

use crate::domain::Stars;

/// Good and bad evidence about one shop.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Evidence {
    pub good: f64,
    pub bad: f64,
}

impl Evidence {
    pub fn new(good: f64, bad: f64) -> Self {
        Evidence { good, bad }
    }

    /// One review: five stars are all good, one star all bad.
    pub fn of(stars: Stars) -> Self {
        let good = (f64::from(stars) - 1.0) / 4.0;
        Evidence { good, bad: 1.0 - good }
    }

    pub fn scaled(self, factor: f64) -> Self {
        Evidence { good: self.good * factor, bad: self.bad * factor }
    }

    pub fn total(self) -> f64 {
        self.good + self.bad
    }

    /// The mean of Beta(1 + good, 1 + bad).
    pub fn mean(self) -> f64 {
        (self.good + 1.0) / (self.total() + 2.0)
    }

    /// The mass of Beta(1 + good, 1 + bad) below `x`.
    pub fn mass_below(self, x: f64) -> f64 {
        beta_cdf::beta_cdf(self.good + 1.0, self.bad + 1.0, x)
    }

    /// The lower end of Wilson's 95% interval, and 0 with no evidence.
    pub fn wilson(self) -> f64 {
        const Z: f64 = 1.96;
        let n = self.total();
        if self.good == 0.0 {
            return 0.0;
        }
        (self.good + Z * Z / 2.0 - Z * (self.good * self.bad / n + Z * Z / 4.0).sqrt()) / (n + Z * Z)
    }
}

impl Add for Evidence {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Evidence { good: self.good + other.good, bad: self.bad + other.bad }
    }
}

impl Sum for Evidence {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Evidence::default(), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::concede;

    #[track_caller]
    fn check(found: f64, known: &str) {
        let decimals = known.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        assert_eq!(format!("{found:.decimals$}"), known);
    }

    #[test]
    fn beta_with_forgetting() {
        for (keep, known) in [(1.0, "0.9394"), (0.9, "0.8279")] {
            let stars = [5; 30].into_iter().chain([1]);
            check(
                stars.fold(Evidence::default(), |so_far, stars| so_far.scaled(keep) + Evidence::of(stars)).mean(),
                known,
            );
        }
    }

    #[test]
    fn wilson_lower_bound() {
        for (good, bad, known) in
            [(0.0, 0.0, "0.00000"), (1.0, 0.0, "0.20654"), (10.0, 0.0, "0.72246"), (90.0, 10.0, "0.82563")]
        {
            check(Evidence::new(good, bad).wilson(), known);
        }
    }

    #[test]
    fn whitby_drops_the_minority_and_keeps_a_tie() {
        let raters = |fans, foes| [vec![Evidence::new(10.0, 0.0); fans], vec![Evidence::new(0.0, 10.0); foes]].concat();
        check(whitby::filtered(&raters(7, 2), 0.01).mean(), "0.986111");
        assert_eq!(whitby::filtered(&raters(5, 5), 0.01), Evidence::new(50.0, 50.0));
    }

    #[test]
    fn travos_discounts_reports_by_their_witnesses_accuracy() {
        let cases = [
            ((15.0, 46.0), (11.0, 4.0), "0.004892"),
            ((4.0, 1.0), (22.0, 10.0), "0.780188"),
            ((3.0, 0.0), (18.0, 8.0), "0.742400"),
        ];
        let discounted = cases.map(|(report, history, known)| {
            let report = Evidence::new(report.0, report.1);
            let accuracy = travos::accuracy(travos::bin_of(report), Evidence::new(history.0, history.1));
            check(accuracy, known);
            travos::discounted(report, accuracy)
        });
        check(discounted.into_iter().sum::<Evidence>().mean(), "0.7419");
    }

    #[test]
    fn eigentrust_reaches_its_fixed_point() {
        let edges = [(0, 1, 1.0), (1, 0, 2.0), (1, 2, 1.0), (2, 0, 1.0), (2, 1, 7.0)];
        let trust = eigentrust::global_trust(&edges, &[1.0 / 3.0; 3], 0.5);
        for (found, known) in trust.into_iter().zip(["0.326437", "0.434483", "0.239080"]) {
            check(found, known);
        }
    }

    #[test]
    fn boulware_concedes_late() {
        for (step, known) in ["150", "149.98", "149.49", "146.11", "133.62", "100"].into_iter().enumerate() {
            check(concede(150.0, 100.0, step as f64 / 5.0, 0.2), known);
        }
    }
}
