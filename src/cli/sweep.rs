use anyhow::Context;
use serde_json::{Value, json};

use super::flags::{Output, Runs, key_and_value};
use super::run::Additions;
use super::{Finding, folders};
use crate::config::CLASS;
use crate::lab::batch::{Batch, check_size, seeds};
use crate::lab::sweep::{Axis, Sweep};
use crate::metrics::rounded;
use crate::report::batch_page::BatchPage;
use crate::report::{csv, sweep_page, tr};

const RUNS: &str = "runs.csv";

#[derive(clap::Args)]
pub struct Args {
    /// A config file, or the name of an embedded one
    #[arg(default_value = CLASS)]
    config: String,
    /// Try each of these values for a config key; more keys make a grid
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

pub fn run(Args { config, vary, runs, cast, output, folders }: Args) -> anyhow::Result<Finding> {
    let mut batch = Batch { folders: folders.session()?, ..runs.batch() };
    let config = cast.config_for_folders(&config, &batch.folders)?;
    let axes = vary.iter().map(|(key, list)| Axis::parse(key, list)).collect::<anyhow::Result<_>>()?;
    let mut sweep = Sweep::plan(&config, axes)?;
    let usual_seeds = if sweep.cells[0].scenario.has_folders() { folders::SEEDS } else { 30 };
    let seeds = seeds(sweep.cells[0].scenario.seed, runs.seeds.unwrap_or(usual_seeds))?;
    check_size(sweep.cells.iter().map(|cell| &cell.scenario), seeds.end - seeds.start)?;
    let out = output.open("sweep", &format!("sweep-{}", config.name()))?;

    let (keys, columns): (Vec<String>, _) = (sweep.axes.iter().map(|axis| axis.key.clone()).collect(), sweep.columns());
    let header = ["cell"]
        .into_iter()
        .chain(keys.iter().map(String::as_str))
        .chain(["seed", "round"])
        .chain(columns.iter().map(String::as_str));
    let mut rows = csv::create(&out, RUNS, header)?;
    sweep.run(&mut batch, seeds.clone(), |number, cell, seed, round, figures| {
        let labels = cell.labels.iter().map(|label| csv::text(label).into_owned());
        let figures =
            figures.iter().map(|figure| figure.map_or(String::new(), |figure| rounded(figure, 6).to_string()));
        let row =
            [number.to_string()].into_iter().chain(labels).chain([seed.to_string(), round.to_string()]).chain(figures);
        rows.write_record(row).with_context(|| out.cannot_write(RUNS))
    })?;
    rows.flush().with_context(|| out.cannot_write(RUNS))?;
    drop(rows);

    let mut page = BatchPage::new(
        output.lang,
        tr!(output.lang, "A sweep of {}", "{} sweep", config.name()),
        config.name(),
        &seeds,
        &batch,
    );
    sweep_page::fill(&mut page, &sweep);
    let cells = sweep.cells.iter().map(|cell| {
        let rounds = cell.means.iter().map(|means| {
            columns.iter().zip(means).map(|(column, mean)| (column, json!(mean.estimate()))).collect::<Value>()
        });
        json!({"values": keys.iter().zip(cell.labels.clone()).collect::<Value>(), "rounds": rounds.collect::<Value>()})
    });
    let mut summary = json!({"config": sweep.cells[0].scenario.resolved, "seed": seeds.start, "seeds": seeds.end - seeds.start, "cells": cells.collect::<Value>()});
    folders::disclose(&batch.folders, &mut page, &mut summary);
    output.publish(out, &page, &batch, summary).map(|()| Finding::Sound)
}
