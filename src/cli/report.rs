use std::path::PathBuf;

use super::Finding;
use super::flags::Output;
use super::verify::run_record;
use crate::config::class_items;
use crate::domain::Item;
use crate::ledger;
use crate::market::Settings;
use crate::market::audit::{Depth, Replay};
use crate::metrics::Tally;
use crate::metrics::stats::stats;
use crate::report::class_page::ClassPage;
use crate::report::{page, tables, tr};

#[derive(clap::Args)]
pub struct Args {
    /// A result folder, a ledger.jsonl, or pages saved from /api/ledger
    ledger: PathBuf,
    #[command(flatten)]
    output: Output,
}

pub fn run(Args { ledger: path, output }: Args) -> anyhow::Result<Finding> {
    let lang = output.lang;
    // A ledger does not say what the reserves were. Its run's config does, and otherwise they are the class's.
    let record = run_record(if path.is_dir() { &path } else { path.parent().unwrap_or(&path) })?;
    let items = record
        .and_then(|mut record| serde_json::from_value::<Vec<Item>>(record.pointer_mut("/config/items")?.take()).ok());
    let out = output.open("report", "report")?;
    let (mut tally, mut replay) =
        (Tally::new(&items.unwrap_or_else(class_items)), Replay::new(Settings::default(), Depth::Chain));
    ledger::replay(&path, &mut replay, |market, sealed, effect| tally.record(market, &sealed.entry, effect))?;

    let (first, last) = (replay.first_seq.unwrap_or(1), replay.chain.seq);
    let excerpt = tr!(
        lang,
        "This is an excerpt: entries {first} to {last}. Shops that joined before it go by their URLs.",
        "ledger의 일부({first}~{last}번)입니다. 그 전에 들어온 가게는 URL로 표시합니다."
    );
    let notes = Vec::from_iter(replay.is_excerpt().then_some(excerpt));
    let stamp = page::stamp(&format!("ledger {first}–{last} · head {}", &replay.chain.head[..12]));
    ClassPage { tally: &tally, lang, stamp: &stamp, roles: &[], truth: None, notes: &notes }
        .write(&out, replay.market.round())?;
    let (table, report) = (tables::summary(&tally, lang).text(), out.path().join("report.html"));
    out.publish()?;
    output.summarise(
        &stats(&tally, replay.market.round()),
        tr!(lang, "{table}\n\nOpen {}", "{table}\n\n보고서: {}", report.display()),
    );
    Ok(Finding::Sound)
}
