//! A study: one question, a few arms that differ by one change, and claims judged by criteria set beforehand.

mod check;
pub mod criteria;
pub mod file;
mod findings;
mod plan;
mod play;
pub mod probe;
mod range;
mod study_measure;

pub use findings::{Findings, Judged, Verdict};
pub use plan::{Cell, Place, Study};
pub use study_measure::StudyMeasure;
