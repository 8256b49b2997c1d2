use std::ops::Range;

use anyhow::{Context, bail};
use serde_json::{Value, json};

use super::flags::{Output, Runs, key_and_value};
use super::run::Additions;
use super::{Finding, folders};
use crate::config::{CLASS, Config, overridden};
use crate::lab::batch::{Batch, check_size, seeds};
use crate::lab::sweep::{Axis, Cell, Column, Row, Sweep};
use crate::lang::{msg, tr};
use crate::metrics::rounded;

use crate::remote::Programs;
use crate::report::batch_page::BatchPage;
use crate::report::sweep_page;
use crate::results::csv;
use crate::system::out_dir::OutDir;
use crate::system::terminal;

const RUNS: &str = "runs.csv";

#[derive(clap::Args)]
pub struct Args {
    /// A config file, or the name of an embedded one
    /// ko: 설정 파일 또는 내장 설정의 이름
    #[arg(default_value = CLASS)]
    config: String,
    /// Try each of these values for a config key; more keys make a grid
    /// ko: 설정 키에 이 값들을 하나씩 넣어 봅니다. 키가 여럿이면 모든 조합을 돌립니다
    #[arg(long, value_name = "KEY=A,B,C", value_parser = key_and_value)]
    vary: Vec<(String, String)>,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    cast: Additions,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    folders: folders::Flags,
}

/// Plays the sweep, and writes its rows as they come.
fn play(sweep: &mut Sweep, batch: &mut Batch, seeds: Range<u64>, out: &OutDir) -> anyhow::Result<()> {
    let mut header = vec!["cell".to_owned()];
    header.extend(sweep.axes.iter().map(|axis| axis.key.clone()));
    header.extend(["seed", "round"].map(str::to_owned));
    header.extend(sweep.columns.iter().map(Column::name));
    let mut rows = csv::start(out.create(RUNS)?, header)?;
    sweep.run(batch, seeds, |Row { cell, labels, seed, round, figures }| {
        let mut row = vec![cell.to_string()];
        row.extend(labels.iter().map(|label| csv::text(label).into_owned()));
        row.extend([seed.to_string(), round.to_string()]);
        row.extend(figures.iter().map(|figure| figure.map_or(String::new(), |figure| rounded(figure, 6).to_string())));
        rows.write_record(row).with_context(|| out.cannot_write(RUNS))
    })?;
    rows.flush().with_context(|| out.cannot_write(RUNS))
}

fn cell_summary(sweep: &Sweep, cell: &Cell) -> Value {
    let rounds = cell.means.iter().map(|means| {
        sweep.columns.iter().zip(means).map(|(column, mean)| (column.name(), json!(mean.estimate()))).collect::<Value>()
    });
    let values: Value = sweep.axes.iter().map(|axis| &axis.key).zip(cell.labels.clone()).collect();
    json!({"values": values, "rounds": rounds.collect::<Value>(), "fault": cell.fault})
}

pub fn run(Args { config, vary, runs, cast, output, folders }: Args) -> anyhow::Result<Finding> {
    let lang = terminal::lang();
    let programs = Programs::new(folders.session()?);
    let config = cast.config_for_folders(&config, &programs.session)?;
    let axes = vary.iter().map(|(key, list)| Axis::parse(key, list)).collect::<anyhow::Result<_>>()?;
    let mut sweep = Sweep::plan(&config, axes)?;
    let configs: Vec<&Config> = sweep.cells.iter().map(|cell| &cell.config).collect();
    if let Some((key, value)) = overridden(&cast.changes.parsed()?, &config, &configs) {
        bail!(msg!(
            "--set {key}={value} would change nothing: --vary takes its place in every cell",
            "--set {key}={value}: 모든 조합에서 --vary가 이 값을 대신하므로 달라지는 것이 없습니다"
        ));
    }
    let first = &sweep.cells[0].scenario;
    let is_slow = first.has_folders() || (programs.session.has_real_model() && first.may_ask_a_model());
    let count = runs.seeds.unwrap_or(if is_slow { folders::SEEDS } else { 30 });
    let seeds = seeds(first.seed, count)?;
    check_size(sweep.cells.iter().map(|cell| &cell.scenario), count)?;
    let name = config.name();
    let out = output.open("sweep", &format!("sweep-{name}"))?;

    let mut batch = runs.batch(&programs);
    play(&mut sweep, &mut batch, seeds.clone(), &out)?;

    let mut page =
        BatchPage::new(lang, tr!(lang, "A sweep of {name}", "{name} 설정의 조합별 결과"), name, &seeds, &batch);
    page.add_to_stamps(&cast.stamp());
    sweep_page::fill(&mut page, &sweep);
    let resolved = &sweep.cells[0].scenario.resolved;
    let cells: Value = sweep.cells.iter().map(|cell| cell_summary(&sweep, cell)).collect();
    let summary = json!({"config": resolved, "seed": seeds.start, "seeds": count, "cells": cells});
    output.publish_batch(out, page, (&batch, &programs.session), summary, json!([resolved, vary]))?;
    for cell in &sweep.cells {
        if let Some(fault) = &cell.fault {
            terminal::error(format_args!("{}: {fault}", sweep.name_of(cell)));
        }
    }
    Ok(Finding::unless(sweep.cells.iter().any(|cell| cell.fault.is_some())))
}
