//! Reads one order's story from a result folder or a ledger.

use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Context;

use crate::engine::Ending;
use crate::lang::msg;
use crate::ledger;
use crate::market::audit::{Depth, Replay};
use crate::market::{Event, Settings};
use crate::remote::model::transcript;
use crate::report::story::Story;
use crate::report::trace::{self, Trace};
use crate::system::{damaged, open_text};

pub fn read(path: &Path, id: &str) -> anyhow::Result<Story> {
    let id = id.trim().to_lowercase();
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let (trace, story) = rayon::join(|| read_trace(&folder.join(trace::FILE_NAME), &id), || from_ledger(path, &id));
    let no_order = || {
        msg!(
            "there is no order `{id}`; trades.csv lists them",
            "`{id}` 주문이 없습니다. 주문 목록은 trades.csv에 있습니다"
        )
    };
    let mut story = story?.with_context(no_order)?;
    if let Some(trace) = trace? {
        story.add_trace(trace);
    }
    story.exchanges = transcript::of_order(&folder.join("logs"), &id)?;
    if story.steps.has_causes() {
        ledger::replay(path, &mut new_replay(), |_, sealed, _| story.steps.note_cause(sealed.seq, &sealed.entry))?;
    }
    Ok(story)
}

fn new_replay() -> Replay {
    Replay::new(Settings::default(), Depth::Excerpt)
}

fn from_ledger(path: &Path, id: &str) -> anyhow::Result<Option<Story>> {
    let mut story: Option<Story> = None;
    ledger::replay(path, &mut new_replay(), |market, sealed, effect| match (&mut story, &sealed.entry.event) {
        (Some(story), _) => story.note(market, &sealed.entry, effect),
        (None, Event::Order(order)) if order.id == id => story = Some(Story::new(order, market)),
        _ => {}
    })?;
    Ok(story)
}

/// The order's line, with the shop list that held at the time.
fn read_trace(path: &Path, id: &str) -> anyhow::Result<Option<Trace>> {
    if !path.exists() {
        return Ok(None);
    }
    let mut listed = None;
    for line in BufReader::new(open_text(path)?).lines() {
        let line = line?;
        if line.contains(id) || line.contains("\"listed\"") {
            let trace: Trace = serde_json::from_str(&line).with_context(|| damaged(path))?;
            listed = trace.listed.clone().or(listed);
            // A replayer's copy names the order too.
            if trace.order == id && (trace.ending != Ending::Phantom || !trace.reason.is_empty()) {
                return Ok(Some(Trace { listed, ..trace }));
            }
        }
    }
    Ok(None)
}
