//! Plays a study's cells, and judges its claims.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Context;
use serde::Serialize;
use serde_json::Value;

use super::file::{Claim, Control};
use super::measure::{Measure, Take};
use super::plan::{Cell, Place, Study};
use super::probe::{Reading, StudyProbe};
use crate::config::Scenario;
use crate::lab::batch::{Batch, seeds};
use crate::lab::sweep::{Axis, grid, label};
use crate::metrics::{Estimate, Mean};

/// With fewer seeds, an interval of no width is as likely luck as law.
pub const FEWEST_SEEDS: u64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Supported,
    Refuted,
    Inconclusive,
}

#[derive(Clone, Copy, Serialize)]
pub struct Judged {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub found: Estimate,
}

pub struct Findings<'a> {
    pub study: &'a Study,
    /// By cell, then seed, then measure.
    readings: Vec<Vec<Vec<Reading>>>,
    /// The settings that each cell with a `best` picked.
    pub picks: BTreeMap<usize, Vec<(String, Value)>>,
    /// Some claims, judged again at each value of the main assumption.
    pub sensitivity: Vec<(&'a Claim, Vec<Judged>)>,
}

impl Study {
    pub fn play(&self, batch: &mut Batch) -> anyhow::Result<Findings<'_>> {
        let everything: Vec<usize> = (0..self.cells.len()).collect();
        let mut findings = self.play_cells(batch, self.cells.clone(), &everything)?;
        let Some(sensitivity) = &self.file.sensitivity else { return Ok(findings) };
        let claims: Vec<&Claim> =
            self.file.claims.iter().filter(|claim| sensitivity.claims.contains(&claim.id)).collect();
        let places =
            claims.iter().filter_map(|claim| self.places(claim).ok()).flat_map(|(own, minus)| [Some(own), minus]);
        let needed: Vec<usize> = places.flatten().map(|(_, cell, _)| cell).collect();
        let mut judged = vec![Vec::new(); claims.len()];
        for value in &sensitivity.values {
            let mut cells = self.cells.clone();
            for cell in &needed {
                cells[*cell] =
                    cells[*cell].with(&[(sensitivity.key.clone(), value.clone())]).context("in [sensitivity]")?;
            }
            let again = self.play_cells(batch, cells, &needed)?;
            claims
                .iter()
                .zip(&mut judged)
                .for_each(|(claim, judged)| judged.push(again.judge(claim, findings.is_clean())));
        }
        findings.sensitivity = claims.into_iter().zip(judged).collect();
        Ok(findings)
    }

    fn play_cells(&self, batch: &mut Batch, mut cells: Vec<Cell>, needed: &[usize]) -> anyhow::Result<Findings<'_>> {
        let (played, mut picks): (Vec<usize>, _) =
            ((0..cells.len()).filter(|cell| needed.contains(cell)).collect(), BTreeMap::new());
        for index in &played {
            if let Some(settings) = self.pick_best(batch, &cells[*index])? {
                cells[*index] = cells[*index].with(&settings)?;
                picks.insert(*index, settings);
            }
        }
        let scenarios: Vec<&Scenario> = played.iter().map(|cell| &cells[*cell].scenario).collect();
        let mut readings = vec![Vec::new(); cells.len()];
        for (cell, runs) in played.iter().zip(self.read(
            batch,
            &scenarios,
            self.seeds.clone(),
            &Vec::from_iter(self.file.measures.values()),
        )?) {
            readings[*cell] = runs;
        }
        Ok(Findings { study: self, readings, picks, sensitivity: Vec::new() })
    }

    fn read(
        &self,
        batch: &mut Batch,
        cells: &[&Scenario],
        seeds: Range<u64>,
        measures: &[&Measure],
    ) -> anyhow::Result<Vec<Vec<Vec<Reading>>>> {
        let mut readings = vec![Vec::new(); cells.len()];
        let probe = |cell: usize| StudyProbe::new(cells[cell], measures.iter().copied());
        batch.run(&self.name, cells, seeds, probe, |cell, _, run| {
            readings[cell].push(run);
            Ok(())
        })?;
        Ok(readings)
    }

    /// The picking is done on the seeds after the study's own, so that luck in it does not count twice.
    fn pick_best(&self, batch: &mut Batch, cell: &Cell) -> anyhow::Result<Option<Vec<(String, Value)>>> {
        let Some(best) = &cell.best else { return Ok(None) };
        let axes: Vec<Axis> =
            best.over.iter().map(|(key, values)| Axis { key: key.clone(), values: values.clone() }).collect();
        let mut options: Vec<Vec<(String, Value)>> = grid(&axes)?
            .into_iter()
            .map(|values| best.over.keys().cloned().zip(values.into_iter().cloned()).collect())
            .collect();
        let tried = options
            .iter()
            .map(|settings| cell.with(settings))
            .collect::<anyhow::Result<Vec<_>>>()
            .context("in an arm's `best`")?;
        let measure = self.file.measures.values().nth(self.measure(&best.measure).map_err(anyhow::Error::msg)?);
        let scenarios: Vec<&Scenario> = tried.iter().map(|cell| &cell.scenario).collect();
        let readings = self.read(batch, &scenarios, seeds(self.seeds.end, best.seeds)?, &Vec::from_iter(measure))?;
        let mean =
            |runs: &Vec<Vec<Reading>>| Mean::from_iter(runs.iter().map(|run| run[0].value)).value().unwrap_or(f64::MIN);
        let winner = readings.iter().map(mean).enumerate().min_by(|a, b| b.1.total_cmp(&a.1));
        Ok(winner.map(|(index, _)| options.swap_remove(index)))
    }
}

impl Cell {
    fn with(&self, settings: &[(String, Value)]) -> anyhow::Result<Cell> {
        let mut config = self.config.clone();
        settings.iter().try_for_each(|(key, value)| config.set(key, value.clone()))?;
        Ok(Cell { scenario: config.scenario()?, config, ..self.clone() })
    }
}

impl Findings<'_> {
    pub fn measure(&self, index: usize) -> &Measure {
        self.study.file.measures.values().nth(index).expect("measures were checked")
    }

    /// A measure in each run of a cell.
    pub fn runs(&self, measure: usize, cell: usize) -> impl Iterator<Item = &Reading> + Clone {
        self.readings[cell].iter().map(move |run| &run[measure])
    }

    fn by_seed(&self, (measure, cell, round): Place) -> Vec<Option<f64>> {
        let value = |run: &Reading| round.map_or(run.value, |round| run.by_round.get(round).copied().flatten());
        let values: Vec<Option<f64>> = self.runs(measure, cell).map(value).collect();
        if self.measure(measure).take == Take::WinnerVaries { disagreement(&values) } else { values }
    }

    /// A wait that some run cut short has no upper bound.
    pub fn estimate(&self, place: Place) -> Estimate {
        let found = if self.measure(place.0).is_yes_or_no() {
            Estimate::of_share(self.by_seed(place))
        } else {
            Estimate::of(self.by_seed(place))
        };
        let found = if self.measure(place.0).is_share() { found.within(0.0..=1.0) } else { found };
        Estimate { high: found.high.filter(|_| !self.is_censored(place)), ..found }
    }

    fn is_censored(&self, (measure, cell, _): Place) -> bool {
        self.runs(measure, cell).any(|run| run.censored)
    }

    /// A control's figure, and whether it is clean.
    pub fn control(&self, control: &Control) -> (Estimate, bool) {
        let found = self
            .study
            .place(&control.measure, &control.arm, None)
            .map(|place| self.estimate(place))
            .unwrap_or_default();
        (found, found.estimate.is_some() && control.clean.holds(found.estimate, found.estimate))
    }

    pub fn is_clean(&self) -> bool {
        self.study.file.controls.iter().all(|control| self.control(control).1)
    }

    pub fn verdicts(&self) -> impl Iterator<Item = (&Claim, Judged)> {
        let is_clean = self.is_clean();
        self.study.file.claims.iter().map(move |claim| (claim, self.judge(claim, is_clean)))
    }

    fn judge(&self, claim: &Claim, controls_are_clean: bool) -> Judged {
        let found = match self.study.places(claim).expect("claims were checked") {
            (own, None) => self.estimate(own),
            (own, Some(minus)) => {
                let Estimate { estimate, low, high } =
                    Estimate::of_difference(&self.by_seed(own), &self.by_seed(minus));
                Estimate {
                    estimate,
                    low: low.filter(|_| !self.is_censored(minus)),
                    high: high.filter(|_| !self.is_censored(own)),
                }
            }
        };
        let verdict = match () {
            () if !controls_are_clean || self.study.seeds.end - self.study.seeds.start < FEWEST_SEEDS => {
                Verdict::Inconclusive
            }
            () if claim.supported.holds(found.low, found.high) => Verdict::Supported,
            () if claim.refuted.holds(found.low, found.high) => Verdict::Refuted,
            () => Verdict::Inconclusive,
        };
        Judged { verdict, found }
    }

    /// The seed whose measures lie nearest their means, each counted in its own standard deviations.
    pub fn typical_seed(&self) -> Option<(u64, &Cell)> {
        let cell = self.study.cell(self.study.file.typical_seed.as_ref()?).ok()?;
        let mut distances = vec![0.0; self.readings[cell].len()];
        for measure in 0..self.study.file.measures.len() {
            let values = self.by_seed((measure, cell, None));
            let mean = Mean::from_iter(values.iter().copied()).value().unwrap_or(0.0);
            let squares: Vec<f64> =
                values.iter().map(|value| value.map_or(0.0, |value| (value - mean) * (value - mean))).collect();
            let total = squares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            distances.iter_mut().zip(squares).for_each(|(distance, square)| *distance += square / total);
        }
        let nearest = self.study.seeds.clone().zip(distances).min_by(|a, b| a.1.total_cmp(&b.1));
        nearest.map(|(seed, _)| (seed, &self.study.cells[cell]))
    }

    /// The picks of one cell, as `rest=0, cheat=quality`.
    pub fn pick_label(settings: &[(String, Value)]) -> String {
        let short =
            |(key, value): &(String, Value)| format!("{}={}", key.rsplit('.').next().unwrap_or(key), label(value));
        settings.iter().map(short).collect::<Vec<_>>().join(", ")
    }
}

/// Jackknife pseudo-values of the chance that two seeds have different winners. Their mean is that chance, and
/// their spread gives its interval.
fn disagreement(winners: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut wins = BTreeMap::<u64, f64>::new();
    winners.iter().flatten().for_each(|winner| *wins.entry(*winner as u64).or_default() += 1.0);
    let (n, agreeing): (f64, f64) = (wins.values().sum(), wins.values().map(|wins| wins * (wins - 1.0)).sum());
    let pseudo =
        |winner: f64| 1.0 - agreeing / (n - 1.0) + (agreeing - 2.0 * (wins[&(winner as u64)] - 1.0)) / (n - 2.0);
    winners.iter().map(|winner| winner.filter(|_| n > 2.0).map(pseudo)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disagreement_averages_to_the_share_of_pairs_that_differ() {
        let chance =
            |winners: &[f64]| Estimate::of(disagreement(&Vec::from_iter(winners.iter().copied().map(Some)))).estimate;
        assert_eq!(chance(&[3.0, 3.0, 3.0, 3.0]), Some(0.0));
        assert_eq!(chance(&[0.0, 0.0, 0.0, 1.0]), Some(0.5));
        assert_eq!(chance(&[0.0, 1.0, 2.0, 3.0]), Some(1.0));
    }
}
