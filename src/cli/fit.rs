use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Finding;
use super::flags::{Changes, Output, Runs};
use crate::lab::fit::{Fit, LedgerReader, Source, Start};
use crate::lang::{msg, tr};
use crate::ledger;
use crate::market::Settings;
use crate::market::audit::{Depth, Replay};
use crate::remote::Programs;
use crate::report::batch_page::BatchPage;
use crate::report::fit_page;
use crate::results::record::Record;
use crate::system::{disk, open_text, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A past class: its ledger, a result folder, or a saved reply of /api/stats
    /// ko: 지난 수업의 원장, 결과 폴더, 또는 저장해 둔 /api/stats 응답
    source: PathBuf,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    output: Output,
}

/// Statistics have this key, and no ledger does.
#[derive(Deserialize)]
struct HasRounds {
    rounds: Map<String, Value>,
}

fn read(path: &Path) -> anyhow::Result<Source> {
    if path.is_file()
        && let Ok(HasRounds { rounds }) = serde_json::from_reader(BufReader::new(open_text(path)?))
    {
        let stats = serde_path_to_error::deserialize(json!({"rounds": rounds}));
        return Source::of_stats(
            stats.with_context(|| msg!("it is no reply of /api/stats", "/api/stats의 응답이 아닙니다"))?,
        );
    }
    let mut reader = LedgerReader::default();
    let mut replay = Replay::new(Settings::default(), Depth::Chain);
    ledger::replay(path, &mut replay, |market, sealed, effect| reader.read(market, &sealed.entry, effect))?;
    reader.finish(Record::read(path)?.and_then(|record| record.items))
}

pub fn run(Args { source: path, runs, changes, output }: Args) -> anyhow::Result<Finding> {
    let lang = terminal::lang();
    let source = read(&path).with_context(|| msg!("cannot fit to {}", "{}에 맞출 수 없습니다", path.display()))?;
    let name = dunce::canonicalize(&path)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut start = Start::of(&source, &name, &disk::here())?;
    let given = changes.parsed()?;
    start.config.change(&given)?;
    start.knobs.retain(|knob| given.iter().all(|(key, _)| *key != knob.key));
    let settings = json!([
        start.config.scenario()?.resolved,
        source.rounds.iter().map(|round| round.stats.deals).collect::<Value>()
    ]);
    let out = output.open("fit", "fit")?;

    let programs = Programs::default();
    let mut batch = runs.batch(&programs);
    let fit = Fit::search(source, start, &mut batch, changes.seed.unwrap_or(1), runs.seeds)?;

    let fitted: Vec<String> = fit.fitted.iter().map(|(knob, _)| knob.key.clone()).collect();
    out.write("config.toml", fit.config.to_toml(&fitted)?)?;
    let title = tr!(lang, "A config fitted to {name}", "{name}에 맞춘 설정");
    let mut page = BatchPage::new(lang, title, &format!("fit {name}"), &fit.seeds, &batch);
    page.add_to_stamps(&changes.stamp());
    fit_page::fill(&mut page, &fit, &fit.config.scenario()?);
    page.notes.push(tr!(
        lang,
        "The config is config.toml, beside the report.",
        "설정은 보고서 옆의 config.toml입니다."
    ));
    output.publish_batch(out, page, (&batch, &programs.session), fit_page::summary(&fit), settings)?;
    Ok(Finding::Sound)
}
