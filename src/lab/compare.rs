//! Two configs on the same seeds, so that what differs is the config and not the luck.

use std::ops::Range;

use super::batch::Batch;
use super::sweep::{Column, Sweep};
use crate::config::Config;
use crate::metrics::{Estimate, Measure};

/// [`Measure::Share`] is that of all the shops that cheat.
pub const COMPARED: [Measure; 5] =
    [Measure::Loss, Measure::Surplus, Measure::Share, Measure::TopShare, Measure::WalkawayRate];

/// By round, then by measure, then by seed.
pub struct Figures(Vec<[Vec<Option<f64>>; COMPARED.len()]>);

impl Figures {
    pub fn of(config: &Config, batch: &mut Batch, seeds: Range<u64>) -> anyhow::Result<Self> {
        let mut sweep = Sweep::plan(config, Vec::new())?;
        let scenario = &sweep.cells[0].scenario;
        let is_of = |column: &Column, measure: Measure| match column {
            Column::Market(_, own) => *own == measure,
            Column::Share(name) => {
                measure == Measure::Share
                    && scenario.shops.iter().any(|group| group.name == *name && group.source.cheats())
            }
            Column::Price(_) => false,
        };
        let columns = COMPARED.map(|measure| {
            Vec::from_iter((0..sweep.columns.len()).filter(|column| is_of(&sweep.columns[*column], measure)))
        });
        let mut figures = Figures(scenario.rounds.iter().map(|_| Default::default()).collect());
        sweep.run(batch, seeds, |row| {
            for (by_seed, columns) in figures.0[row.round].iter_mut().zip(&columns) {
                by_seed.push(columns.iter().map(|column| row.figures[*column]).sum());
            }
            Ok(())
        })?;
        sweep.cells[0].fault.take().map_or(Ok(figures), |fault| Err(fault.into()))
    }

    pub fn rounds(&self) -> usize {
        self.0.len()
    }

    /// `measure` is a place in [`COMPARED`].
    pub fn estimate(&self, round: usize, measure: usize) -> Estimate {
        let found = Estimate::of(self.0[round][measure].iter().copied());
        if COMPARED[measure] == Measure::Surplus { found } else { found.within(0.0..=f64::MAX) }
    }

    pub fn minus(&self, other: &Figures, round: usize, measure: usize) -> Estimate {
        Estimate::of_difference(&self.0[round][measure], &other.0[round][measure])
    }
}
