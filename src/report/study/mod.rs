//! A study's one-page report, and its `verdict.json`.

mod charts;
mod claims;
mod method;
mod page;
mod verdict;
mod what_if;
mod words;

pub use page::StudyPage;
pub use verdict::VERDICT_FILE;
pub use what_if::short_page;
