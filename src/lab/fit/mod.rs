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

use figures::{RoundStats, StatsProbe};
use search::{CORNERS, STEPS, Search};

use super::batch::{Batch, FIRST_SEARCH_SEED, Grid};
use crate::config::{Config, Length, Scenario};
use crate::lang::Message;
use crate::metrics::{Estimate, Mean, rounded};

/// The search plays about this many orders, and the check a tenth of that.
const WORK: u64 = 30_000_000;
/// While searching, a longer round is cut to this many orders. What that changes is measured, and made up for.
const LONGEST_ROUND: u64 = 40_000;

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

/// For each of `scenarios`, how many tolerances each target's mean lies above its real value.
fn misses(
    scenarios: &[Scenario],
    targets: &[Comparison],
    batch: &mut Batch,
    label: &str,
    seeds: Range<u64>,
) -> anyhow::Result<Vec<Vec<Option<f64>>>> {
    let grid = Grid { label, cells: &Vec::from_iter(scenarios), seeds };
    let cells = batch.collect(&grid, |cell| StatsProbe::new(&scenarios[cell].items))?;
    let miss = |runs: &[Vec<RoundStats>], target: &Comparison| {
        let tolerance = target.tolerance?;
        let mean = Mean::from_iter(runs.iter().map(|rounds| rounds.get(target.round)?.value(&target.figure)));
        Some((mean.value()? - target.real) / tolerance)
    };
    Ok(cells.iter().map(|runs| targets.iter().map(|target| miss(runs, target)).collect()).collect())
}

fn best_settings(
    config: &Config,
    knobs: &[Knob],
    targets: &[Comparison],
    batch: &mut Batch,
) -> anyhow::Result<Vec<f64>> {
    let orders = shortened(config)?.orders();
    let is_shortened = orders < config.scenario()?.orders();
    let seeds_per_step = (WORK / (orders.max(1) * (CORNERS * STEPS) as u64)).clamp(6, 24);
    let mut search = Search::new(knobs);
    for step in 0..STEPS as u64 {
        let first = FIRST_SEARCH_SEED + step * seeds_per_step;
        let seeds = first..first + seeds_per_step;
        let label = format!("fit {}/{STEPS}", step + 1);
        let corners = search.corners().into_iter().map(|settings| shortened(&with_settings(config, knobs, &settings)?));
        let at_corners = misses(&corners.collect::<anyhow::Result<Vec<_>>>()?, targets, batch, &label, seeds.clone())?;
        let mut shifts = vec![0.0; targets.len()];
        if is_shortened {
            let present = with_settings(config, knobs, &search.present())?;
            let both = misses(&[present.scenario()?, shortened(&present)?], targets, batch, &label, seeds)?;
            shifts = both[0]
                .iter()
                .zip(&both[1])
                .map(|(whole, short)| whole.zip(*short).map_or(0.0, |(whole, short)| whole - short))
                .collect();
        }
        let of_target = |target: usize| -> Option<Vec<f64>> {
            at_corners.iter().map(|misses| Some(misses[target]? + shifts[target])).collect()
        };
        search.step(&Vec::from_iter((0..targets.len()).filter_map(of_target)));
    }
    Ok(search.answer())
}
