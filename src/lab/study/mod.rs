//! A study: one question, a few arms that differ by one change, and claims judged by criteria set beforehand.

pub mod criteria;
pub mod file;
pub mod measure;
mod plan;
mod play;
mod range;

pub use plan::{Cell, Study};
pub use play::{Findings, Judged, Verdict};
