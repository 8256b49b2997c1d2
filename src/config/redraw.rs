//! Other cheats for each seed, so that a strategy cannot be fitted to one set of them.

use serde_json::Value;

use super::{Scenario, ShopGroup};
use crate::domain::random::{Draws, stream};

/// A setting is multiplied or divided by up to this.
const WIDEST_FACTOR: f64 = 1.5;

/// The settings that vary, each with the value that it is measured from and the most that it can be.
const SETTINGS: [(&str, f64, f64); 12] = [
    ("open", 1.0, 10.0),
    ("step", 0.0, 10.0),
    ("record", 0.0, 1e6),
    ("rest", 0.0, 1e6),
    ("honest_deals", 0.0, 1e6),
    ("cheating_deals", 0.0, 1e6),
    ("bad_reviews", 0.0, 10.0),
    ("poor_quality", 0.0, 1.0),
    ("percent", 0.0, 1e3),
    ("every", 1.0, 1e6),
    ("fakes", 0.0, 600.0),
    ("share", 0.0, 1.0),
];

impl Scenario {
    /// The scenario that `seed` plays under `redraw`. Each cheating entry has one shop more, one fewer or as many.
    pub fn redrawn(&self, seed: u64) -> Scenario {
        let mut drawn = self.clone();
        let mut left: usize = self.shops.iter().map(|group| group.count).sum();
        for group in drawn.shops.iter_mut().filter(|group| group.source.cheats() && group.count > 0) {
            let mut rng = stream(seed, &format!("redraw {}", group.strategy), &group.name);
            let more_or_fewer = rng.index(3);
            // A market needs a shop.
            if left > 1 || more_or_fewer > 0 {
                group.count = group.count + more_or_fewer - 1;
                left = left + more_or_fewer - 1;
            }
            for setting in SETTINGS {
                scale(group, setting, libm::pow(WIDEST_FACTOR, rng.around(0.0, 1.0)));
            }
        }
        drawn
    }
}

fn scale(group: &mut ShopGroup, (name, from, most): (&str, f64, f64), factor: f64) {
    let Some(value) = group.params.values.get_mut(name) else { return };
    let scaled = (from + (value.as_f64().unwrap_or(from) - from) * factor).min(most);
    // A config may give a fraction as a whole number, so only the name tells a count.
    let is_count = ["record", "rest", "honest_deals", "cheating_deals", "bad_reviews", "percent"].contains(&name);
    *value = if is_count { Value::from(scaled.round() as u64) } else { Value::from(scaled) };
}
