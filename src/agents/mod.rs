//! The built-in buyers, shops and attackers, and the catalog that names them.

pub mod buyers;
pub mod llm;
mod per_shop;
mod reasons;
pub mod shops;
mod spec;
pub mod trust;
pub mod words;

use per_shop::PerShop;
pub use reasons::reason_in_words;
use spec::{NoParams, spec};
pub use spec::{Params, Setup, Spec};

use crate::domain::{Price, ShopId, limits};
use crate::haggle::Listing;

/// The parameter that names the shops an attacker works for.
pub const ALLY: &str = "ally";
/// The buyer whose ally is the shop entry of its own name.
pub const PARTNER: &str = "partner";
/// The parameter of an attacker that posts a fake every so many seconds.
pub const FAKES_EVERY: &str = "every";
/// The parameter of one that posts so many fakes a minute.
pub const FAKES: &str = "fakes";

/// The shops that an attacker works for, in join order.
#[derive(Default)]
struct Allies(Vec<ShopId>);

impl Allies {
    fn add(&mut self, shop: ShopId) {
        if let Err(place) = self.0.binary_search(&shop) {
            self.0.insert(place, shop);
        }
    }

    fn include(&self, shop: &Listing) -> bool {
        self.0.binary_search(&shop.id).is_ok()
    }

    /// The best-reviewed shop that is no ally.
    fn leading_rival(&self, shops: &[Listing]) -> Option<usize> {
        let stars = |shop: &Listing| shop.reputation.mean_stars().unwrap_or(3.0);
        let rivals = shops.iter().enumerate().filter(|(_, shop)| !self.include(shop));
        rivals.min_by(|a, b| stars(b.1).total_cmp(&stars(a.1))).map(|(index, _)| index)
    }
}

/// Something that happens every so many seconds.
struct Timer {
    every_seconds: f64,
    owed: f64,
}

impl Timer {
    fn new(every_seconds: f64) -> Self {
        Timer { every_seconds, owed: 0.0 }
    }

    /// How many times it falls due in the next `seconds`.
    fn times_due(&mut self, seconds: f64) -> usize {
        self.owed += seconds / self.every_seconds;
        let times = self.owed.floor();
        self.owed -= times;
        times as usize
    }
}

/// Time-dependent concession from `from` to `to`: Boulware below `e` = 1, linear at 1, Conceder above.
pub fn concede(from: f64, to: f64, progress: f64, e: f64) -> f64 {
    from + (to - from) * libm::pow(progress.min(1.0), 1.0 / e)
}

const CLASS_OVERCHARGE_PERCENT: u64 = 15;

/// As in class, the extra is floored to a multiple of 5, and is at least 10.
fn overcharged(agreed: Price, percent: u64) -> Price {
    let extra = (u64::from(agreed) * percent / 100 / 5 * 5).max(10);
    (u64::from(agreed) + extra).min(limits::PRICE.into()) as Price
}
