//! An agent's prompts and their answers, in the `logs` of a result folder.

use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Context;
use walkdir::WalkDir;

pub use crate::model::Exchange;
use crate::system::{damaged, open_text};

pub const ENDING: &str = "model.jsonl";

/// Those about one order: the buyer's, and then the shop's.
pub fn of_order(logs: &Path, order: &str) -> anyhow::Result<Vec<Exchange>> {
    let files = WalkDir::new(logs).max_depth(1).sort_by_file_name().into_iter().flatten();
    let mut exchanges = Vec::new();
    for file in files.filter(|file| file.file_name().to_string_lossy().ends_with(ENDING)) {
        for line in BufReader::new(open_text(file.path())?).lines() {
            let line = line?;
            if line.contains(order) {
                let exchange: Exchange = serde_json::from_str(&line).with_context(|| damaged(file.path()))?;
                exchanges.extend((exchange.order == order).then_some(exchange));
            }
        }
    }
    Ok(exchanges)
}
