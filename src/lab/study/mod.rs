//! A study: one question, a few arms that differ by one change, and claims judged by criteria set beforehand.

pub mod criteria;
pub mod file;
pub mod measure;
mod plan;
mod play;
pub mod probe;
mod range;

pub use plan::{Cell, Study};
pub use play::{FEWEST_SEEDS, Findings, Judged, Verdict};
