//! Charts, pages and CSV files, in English and Korean.

pub mod batch_page;
pub mod chart;
pub mod class_charts;
pub mod class_page;
pub mod csv;
mod lang;
pub mod numbers;
pub mod page;
mod refusals;
pub mod run_folder;
pub mod score_page;
mod scribe;
pub mod story;
mod study_charts;
pub mod study_page;
pub mod sweep_page;
pub mod tables;
pub mod tournament_page;
mod trace;
mod watch;

pub use lang::Lang;
pub(crate) use lang::tr;
