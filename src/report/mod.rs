//! Charts, pages and tables, in English and Korean, as strings and bytes.

mod advice;
pub mod attack_page;
pub mod batch_page;
pub mod chart;

pub mod compare_page;
pub mod fit_page;
pub mod numbers;
pub mod own_page;
pub mod page;
pub mod plan_page;
pub mod probe_page;
mod scheme;
mod score_charts;
pub mod score_page;
pub mod scoreboard;
mod signed_steps;
pub mod story;
pub mod study;
pub mod suspects;
pub mod sweep_page;
pub mod tables;
pub mod tournament_page;
pub mod trace;
pub mod viewer;
pub mod watch;
mod watch_beyond;

use std::collections::BTreeMap;

/// The contents of some files, by their paths within a result folder.
pub type Files = BTreeMap<String, Vec<u8>>;

pub const PAGE_FILE: &str = "report.html";

pub fn json_file(value: &impl serde::Serialize) -> Vec<u8> {
    (serde_json::to_string_pretty(value).expect("every key is a text") + "\n").into_bytes()
}
