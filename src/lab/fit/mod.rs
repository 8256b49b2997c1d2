//! Makes a config that plays like a past class, and checks it on seeds that the search did not use.

mod figures;
mod search;
mod source;
mod start;

pub use figures::{Figure, TOP_SHARES};
pub use search::Knob;
pub use source::{LedgerReader, Source, Stats};
pub use start::Start;

use std::ops::Range;

use figures::StatsProbe;
use search::{CORNERS, STEPS, Search};

use super::batch::{Batch, Grid};
use crate::config::{Config, Length, Scenario};
use crate::lang::Message;
use crate::metrics::{Estimate, Mean, rounded};

/// The search plays about this many orders, and the check a tenth of that.
const WORK: u64 = 30_000_000;
/// While searching, a longer round is cut to this many orders. By then its figures have settled.
const LONGEST_ROUND: u64 = 40_000;
const FIRST_SEARCH_SEED: u64 = 1_000_000;

pub struct Fit {
    pub config: Config,
    /// Each fitted key, and its value.
    pub fitted: Vec<(Knob, f64)>,
    pub comparisons: Vec<Comparison>,
    pub seeds: Range<u64>,
    /// What the source cannot tell, and what was assumed.
    pub notes: Vec<Message>,
}

pub struct Comparison {
    pub round: usize,
    pub figure: Figure,
    pub real: f64,
    /// None for a figure that is only predicted.
    tolerance: Option<f64>,
    /// The median, and the middle 90% of the seeds.
    pub simulated: Estimate,
}

impl Comparison {
    pub fn is_fitted(&self) -> bool {
        self.tolerance.is_some()
    }

    pub fn is_inside(&self) -> bool {
        self.simulated.interval().is_some_and(|(low, high)| (low..=high).contains(&rounded(self.real, 6)))
    }
}

fn comparisons(source: &Source) -> Vec<Comparison> {
    let mut all = Vec::new();
    for (round, known) in source.rounds.iter().enumerate() {
        for figure in Figure::all(&known.rules, &source.catalog) {
            if let Some(real) = known.stats.value(&figure) {
                let tolerance = figure.tolerance(real, &known.rules);
                all.push(Comparison { round, figure, real, tolerance, simulated: Estimate::default() });
            }
        }
    }
    all
}

fn with_settings(config: &Config, knobs: &[Knob], settings: &[f64]) -> anyhow::Result<Config> {
    let mut config = config.clone();
    config.set_all(knobs.iter().zip(settings).map(|(knob, value)| (knob.key.clone(), rounded(*value, 3).into())))?;
    Ok(config)
}

fn shortened(config: &Config) -> anyhow::Result<Scenario> {
    let mut scenario = config.scenario()?;
    for round in 0..scenario.rounds.len() {
        if scenario.orders_in(&scenario.rounds[round]) > LONGEST_ROUND {
            scenario.rounds[round].length = Length::Orders(LONGEST_ROUND);
        }
    }
    Ok(scenario)
}

impl Fit {
    /// The check starts at `first_seed`, and has `seeds` or as many as the work allows.
    pub fn search(
        source: Source,
        start: Start,
        batch: &mut Batch,
        first_seed: u64,
        seeds: Option<u64>,
    ) -> anyhow::Result<Self> {
        let Start { config, knobs, notes } = start;
        let mut comparisons = comparisons(&source);
        let count = seeds.unwrap_or((WORK / 10 / config.scenario()?.orders().max(1)).clamp(40, 200));
        let seeds = super::batch::seeds(first_seed, count)?;
        let settings = best_settings(&config, &knobs, &comparisons, batch)?;
        let config = with_settings(&config, &knobs, &settings)?;

        let scenario = config.scenario()?;
        let grid = Grid { label: "check", cells: &[&scenario], seeds: seeds.clone() };
        let runs = batch.collect(&grid, |_| StatsProbe::new(&scenario.items))?.swap_remove(0);
        for comparison in &mut comparisons {
            let values = runs.iter().map(|rounds| rounds.get(comparison.round)?.value(&comparison.figure));
            comparison.simulated = Estimate::band(values);
        }
        let fitted = knobs.into_iter().zip(settings.into_iter().map(|value| rounded(value, 3))).collect();
        Ok(Fit { config, fitted, comparisons, seeds, notes: [notes, source.notes].concat() })
    }
}

fn best_settings(
    config: &Config,
    knobs: &[Knob],
    targets: &[Comparison],
    batch: &mut Batch,
) -> anyhow::Result<Vec<f64>> {
    let orders_per_seed = shortened(config)?.orders().max(1) * (CORNERS * STEPS) as u64;
    let seeds_per_step = (WORK / orders_per_seed).clamp(6, 24);
    let mut search = Search::new(knobs);
    for step in 0..STEPS as u64 {
        let scenarios =
            search.corners().into_iter().map(|settings| shortened(&with_settings(config, knobs, &settings)?));
        let scenarios = scenarios.collect::<anyhow::Result<Vec<_>>>()?;
        let first = FIRST_SEARCH_SEED + step * seeds_per_step;
        let label = format!("fit {}/{STEPS}", step + 1);
        let grid = Grid { label: &label, cells: &Vec::from_iter(&scenarios), seeds: first..first + seeds_per_step };
        let corners = batch.collect(&grid, |corner| StatsProbe::new(&scenarios[corner].items))?;
        let misses = |target: &Comparison| {
            let miss = |runs: &Vec<Vec<figures::RoundStats>>| {
                let mean = Mean::from_iter(runs.iter().map(|rounds| rounds.get(target.round)?.value(&target.figure)));
                Some((mean.value()? - target.real) / target.tolerance?)
            };
            corners.iter().map(miss).collect::<Option<Vec<f64>>>()
        };
        search.step(&Vec::from_iter(targets.iter().filter_map(misses)));
    }
    Ok(search.answer())
}
