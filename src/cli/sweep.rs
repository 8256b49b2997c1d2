use anyhow::Context;
use serde_json::{Value, json};

use super::Finding;
use super::flags::{Output, Runs, key_and_value};
use super::run::Additions;
use crate::config::CLASS;
use crate::lab::batch::{check_size, seeds};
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
}

pub fn run(Args { config, vary, runs, cast, output }: Args) -> anyhow::Result<Finding> {
    let config = cast.config(&config)?;
    let axes = vary.iter().map(|(key, list)| Axis::parse(key, list)).collect::<anyhow::Result<_>>()?;
    let (mut sweep, mut batch) = (Sweep::plan(&config, axes)?, runs.batch());
    let seeds = seeds(sweep.cells[0].scenario.seed, runs.seeds.unwrap_or(30))?;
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
    let summary = json!({"config": sweep.cells[0].scenario.resolved, "seed": seeds.start, "seeds": seeds.end - seeds.start, "cells": cells.collect::<Value>()});
    output.publish(out, &page, &batch, summary).map(|()| Finding::Sound)
}
