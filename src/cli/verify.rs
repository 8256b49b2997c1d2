use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::Finding;
use crate::domain::limits;
use crate::ledger;
use crate::market::Settings;
use crate::market::audit::{BadEntry, Depth, Replay};
use crate::report::numbers::count;
use crate::system::{read_text, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A result folder, a ledger.jsonl, or pages saved from /api/ledger (one JSON array, or a folder of them)
    path: PathBuf,
    /// The hash that the last entry must have [default: the head in a folder's run.json]
    #[arg(long, value_name = "HASH")]
    head: Option<String>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

/// A result folder's `run.json`.
pub fn run_record(folder: &Path) -> anyhow::Result<Option<Value>> {
    let path = folder.join("run.json");
    let read = || {
        serde_json::from_str(&read_text(&path, 64 * limits::CONFIG_BYTES)?)
            .with_context(|| format!("{} is damaged", path.display()))
    };
    path.is_file().then(read).transpose()
}

pub fn run(Args { path, head, json }: Args) -> anyhow::Result<Finding> {
    let record = run_record(&path)?;
    let recorded =
        record.as_ref().map(|record| record["head"].as_str().context("run.json has no `head`")).transpose()?;
    let head = head.as_deref().or(recorded).map(|head| head.trim().to_lowercase());
    ensure!(
        head.as_ref().is_none_or(|head| head.len() == 64 && const_hex::check_raw(head)),
        "a head is a hash of 64 hex digits"
    );

    let (mut replay, mut head_at) = (Replay::new(Settings::default(), Depth::Verdicts), None);
    let replayed = ledger::replay(&path, &mut replay, |_, sealed, _| {
        head_at = head_at.or((Some(&sealed.hash) == head.as_ref()).then_some(sealed.seq))
    });
    let (first, last) = (replay.first_seq.unwrap_or(1), replay.chain.seq);
    let (bad_entry, why) = match replayed.map_err(anyhow::Error::downcast::<BadEntry>) {
        Err(Err(other)) => return Err(other),
        Err(Ok(bad)) => (Some(bad.seq), Some(bad.to_string())),
        Ok(()) if record.is_some() && first > 1 => {
            (Some(first), Some(format!("it starts at entry {first}: its beginning was cut off")))
        }
        Ok(()) if head.is_none() || head_at == Some(last) => (None, None),
        Ok(()) => match head_at {
            Some(seq) => (
                Some(seq + 1),
                Some(format!("the expected head is entry {seq}, and entries up to {last} were added after it")),
            ),
            None => (
                None,
                Some(format!(
                    "it ends at entry {last}, whose hash is not the expected head: it was cut off, or edited and hashed again"
                )),
            ),
        },
    };

    if json {
        terminal::say_json(&json!({
            "ok": why.is_none(), "error": why, "bad_entry": bad_entry, "first": first, "last": last, "head": replay.chain.head,
            "head_checked": head.is_some(), "signatures": replay.signatures_verified, "unchecked": replay.unchecked,
        }));
    } else {
        terminal::say(why.as_ref().map_or_else(|| all_clear(&replay, head.is_some()), |why| format!("FAILED: {why}")));
    }
    Ok(Finding::unless(why.is_some()))
}

fn all_clear(replay: &Replay, head_checked: bool) -> String {
    let (first, last, signatures) =
        (replay.first_seq.unwrap_or(1), replay.chain.seq, count(replay.signatures_verified));
    let mut lines = vec![
        format!("OK: entries {first} to {last} follow from each other, and {signatures} signatures verify."),
        format!("Head: {}", replay.chain.head),
    ];
    if replay.is_excerpt() {
        lines.push(format!("This is an excerpt: the {} entries before it were not checked.", count(first - 1)));
    }
    lines
        .extend(replay.unchecked.iter().map(|(what, times)| format!("Not checked ({} times): {what}.", count(*times))));
    if !head_checked {
        lines.push("Without --head, a cut-off tail or a rewritten review would go unnoticed.".to_owned());
    }
    lines.join("\n")
}
