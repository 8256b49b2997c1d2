//! A study: one question, a few arms that differ by one change, and claims judged by criteria set beforehand.

mod best;
mod cells;
mod check;
pub mod criteria;
pub mod difference;
pub mod file;
mod findings;
pub mod firing;
mod judge;
pub mod placeholders;
mod plan;
mod play;
pub mod probe;
mod range;
mod study_measure;
pub mod timeline;

pub use cells::Cell;
pub use findings::{Findings, Retried};
pub use judge::{Doubt, Judged, Treatment, Verdict};
pub use plan::{Place, Study};
pub use range::Range;
pub use study_measure::StudyMeasure;
