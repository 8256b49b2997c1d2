//! Tables made from a ledger, and from the hidden truth beside it. No drawing.

pub mod board;
mod digest;
mod estimate;
pub mod excerpt;
mod measure;
pub mod moments;
pub mod own;
mod prices;
pub mod stats;
pub mod suspects;
mod tally;
pub mod watch;

pub use digest::Digest;
pub use estimate::{Estimate, Mean, counted_quantile, quantile};
pub use measure::{Measure, Observed, Scope, Total, Unit};
pub use prices::Prices;
pub use tally::{BuyerCounts, RoundTally, ShopCounts, ShopRow, Tally};

/// `part` over `whole`, or none of nothing.
pub fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// As Python's `round` does it: on the exact value, with ties to even.
pub fn rounded(value: f64, decimals: usize) -> f64 {
    format!("{value:.decimals$}").parse::<f64>().unwrap_or(value) + 0.0
}
