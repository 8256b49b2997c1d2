//! Plays a study's cells.

use std::collections::BTreeMap;
use std::ops::Range;

use super::findings::Findings;
use super::plan::{Cell, Study};
use super::probe::{Reading, StudyProbe};
use super::study_measure::StudyMeasure;
use crate::config::{Change, Scenario};
use crate::lab::batch::{Batch, Grid, seeds};
use crate::metrics::Mean;

impl Study {
    pub fn play(&self, batch: &mut Batch) -> anyhow::Result<Findings<'_>> {
        let everything: Vec<usize> = (0..self.cells.len()).collect();
        let mut findings = self.play_cells(batch, &everything, &[])?;
        let Some(sensitivity) = &self.file.sensitivity else { return Ok(findings) };
        let (claims, cells) = self.sensitive();
        let is_clean = findings.is_clean();
        findings.sensitivity = claims.into_iter().map(|claim| (claim, Vec::new())).collect();
        for value in &sensitivity.values {
            let again = self.play_cells(batch, &cells, &[(sensitivity.key.clone(), value.clone())])?;
            for (claim, judged) in &mut findings.sensitivity {
                judged.push(again.judge(claim, is_clean));
            }
        }
        Ok(findings)
    }

    /// Plays the cells with these numbers, each with `changes`.
    fn play_cells(&self, batch: &mut Batch, numbers: &[usize], changes: &[Change]) -> anyhow::Result<Findings<'_>> {
        let mut picks = BTreeMap::new();
        let mut scenarios = Vec::new();
        for number in numbers {
            let mut cell = self.cells[*number].with(changes)?;
            if let Some(settings) = self.pick_best(batch, &cell)? {
                cell = cell.with(&settings)?;
                picks.insert(*number, settings);
            }
            scenarios.push(cell.scenario);
        }
        let measures = Vec::from_iter(self.file.measures.values());
        let played = self.read(batch, &scenarios, self.seeds.clone(), &measures)?;
        let readings = numbers.iter().copied().zip(played).collect();
        Ok(Findings { study: self, readings, picks, sensitivity: Vec::new() })
    }

    /// By scenario, then seed, then measure.
    fn read(
        &self,
        batch: &mut Batch,
        scenarios: &[Scenario],
        seeds: Range<u64>,
        measures: &[&StudyMeasure],
    ) -> anyhow::Result<Vec<Vec<Vec<Reading>>>> {
        let grid = Grid { label: &self.name, cells: &Vec::from_iter(scenarios), seeds };
        batch.collect(&grid, |cell| StudyProbe::new(&scenarios[cell], measures))
    }

    /// The picking is done on the seeds after the study's own, so that luck in it does not count twice.
    fn pick_best(&self, batch: &mut Batch, cell: &Cell) -> anyhow::Result<Option<Vec<Change>>> {
        let Some(best) = &cell.best else { return Ok(None) };
        let mut options = best.options()?;
        let scenarios = options.iter().map(|settings| Ok(cell.with(settings)?.scenario));
        let scenarios = scenarios.collect::<anyhow::Result<Vec<_>>>()?;
        let measure = self.measure_at(self.measure(&best.measure)?);
        let readings = self.read(batch, &scenarios, seeds(self.seeds.end, best.seeds)?, &[measure])?;
        let mean =
            |runs: &Vec<Vec<Reading>>| Mean::from_iter(runs.iter().map(|run| run[0].value)).value().unwrap_or(f64::MIN);
        let winner = readings.iter().map(mean).enumerate().min_by(|a, b| b.1.total_cmp(&a.1));
        Ok(winner.map(|(index, _)| options.swap_remove(index)))
    }
}
