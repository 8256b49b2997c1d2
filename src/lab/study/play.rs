//! Plays a study's cells.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::best::Picks;
use super::cells::{Cell, steps_of};
use super::file::{ChartKind, Depends, StudyFile};
use super::findings::{Findings, Retried};
use super::plan::{Place, Study};
use super::probe::{Run, StudyProbe};
use super::study_measure::StudyMeasure;
use super::timeline::Timeline;
use crate::config::{Change, Scenario};
use crate::lab::batch::{Batch, Grid};
use crate::lab::sweep::label;
use crate::lang::Wording;

impl Study {
    /// Every cell, and then the claims that are tried again under other conditions.
    pub fn play(&self, batch: &mut Batch) -> anyhow::Result<Findings<'_>> {
        let mut findings = self.play_once(batch)?;
        for depends in self.depends() {
            let retried = self.retry(batch, depends, &findings)?;
            findings.retried.push(retried);
        }
        Ok(findings)
    }

    pub fn play_once(&self, batch: &mut Batch) -> anyhow::Result<Findings<'_>> {
        self.play_with_timelines(batch, 0..self.cells.len())
    }

    /// Keeps only the headline claims and the chart for the slide.
    pub fn narrow_to_answer(&mut self) {
        let StudyFile { answer: Some(answer), claims, charts, .. } = &mut self.file else { return };
        claims.retain(|claim| answer.given.contains_key(&claim.id));
        charts.retain(|chart| chart.name == answer.chart);
    }

    /// Only the cells that its claims, its controls and its charts are about.
    pub fn play_needed(&self, batch: &mut Batch) -> anyhow::Result<Findings<'_>> {
        let file = &self.file;
        let mut cells = BTreeSet::from_iter(self.cells_in(&file.claims));
        let placebos = file.claims.iter().flat_map(|claim| self.placebo_places(claim)).flatten();
        cells.extend(placebos.flat_map(|(own, minus)| [Some(own), minus]).flatten().map(|place| place.cell));
        let charted = file.charts.iter().flat_map(|chart| &chart.arms);
        for arm in file.controls.iter().map(|control| &control.arm).chain(charted) {
            cells.extend(self.cells_of(arm)?);
        }
        self.play_with_timelines(batch, cells.into_iter())
    }

    fn play_with_timelines(
        &self,
        batch: &mut Batch,
        cells: impl Iterator<Item = usize>,
    ) -> anyhow::Result<Findings<'_>> {
        let mut findings = self.play_cells(batch, cells, &[], &Picks::new())?;
        for chart in self.file.charts.iter().filter(|chart| chart.kind == ChartKind::Timeline) {
            let place = Place::new(self.measure(&chart.measures[0])?, self.cells_of(&chart.arms[0])?[0]);
            let shop = self.measure_at(place.measure).shop.as_deref().unwrap_or_default();
            let timeline = Timeline::of(batch, &findings.played[&place.cell], shop, findings.median_seed(place))?;
            findings.timelines.insert(chart.name.clone(), timeline);
        }
        Ok(findings)
    }

    /// One cell as the study plays it, with the settings that it picks.
    pub fn cell_as_played(&self, batch: &mut Batch, number: usize) -> anyhow::Result<Cell> {
        let cell = &self.cells[number];
        let alike =
            self.cells.iter().cloned().enumerate().filter(|(_, other)| cell.best.is_some() && other.best == cell.best);
        let picks = self.pick_best(batch, &alike.collect(), &Picks::new())?;
        cell.with(picks.get(&number).map_or(&[], Vec::as_slice))
    }

    fn retry<'a>(&'a self, batch: &mut Batch, depends: &'a Depends, first: &Findings) -> anyhow::Result<Retried<'a>> {
        let claims = self.claims_of(depends);
        let judged = claims.iter().map(|claim| (*claim, Vec::new())).collect();
        let mut retried = Retried { label: &depends.label, steps: Vec::new(), judged };
        for (step, changes) in steps_of(&depends.vary).expect("it was checked").into_iter().enumerate() {
            let again = self.play_cells(batch, self.cells_in(claims.iter().copied()), &changes, &first.picks)?;
            let value = || Wording::Same(changes.first().map(|(_, value)| label(value)).unwrap_or_default());
            retried.steps.push(depends.names.get(step).cloned().unwrap_or_else(value));
            for (claim, judged) in &mut retried.judged {
                judged.push(again.judge(claim, first.is_clean()));
            }
        }
        Ok(retried)
    }

    /// Plays the cells with these numbers, each with `changes`.
    fn play_cells(
        &self,
        batch: &mut Batch,
        numbers: impl Iterator<Item = usize>,
        changes: &[Change],
        known: &Picks,
    ) -> anyhow::Result<Findings<'_>> {
        let cells = numbers.map(|number| Ok((number, self.cells[number].with(changes)?)));
        let cells: BTreeMap<usize, Cell> = cells.collect::<anyhow::Result<_>>()?;
        let picks = self.pick_best(batch, &cells, known)?;
        let as_played = |(number, cell): (&usize, &Cell)| match picks.get(number) {
            Some(settings) => Ok(cell.with(settings)?.scenario),
            None => Ok(cell.scenario.clone()),
        };
        let scenarios = cells.iter().map(as_played).collect::<anyhow::Result<Vec<_>>>()?;
        let measures = Vec::from_iter(self.file.measures.values());
        let seeds = Vec::from_iter(cells.values().map(|cell| self.seeds_of(cell)));
        let mut runs = Vec::new();
        for alike in seeds.chunk_by(PartialEq::eq) {
            runs.extend(self.read(batch, &scenarios[runs.len()..][..alike.len()], alike[0].clone(), &measures)?);
        }
        Ok(Findings {
            study: self,
            runs: cells.keys().copied().zip(runs).collect(),
            played: cells.keys().copied().zip(scenarios).collect(),
            cells,
            picks,
            retried: Vec::new(),
            timelines: BTreeMap::new(),
        })
    }

    /// By scenario, and then by seed.
    pub(super) fn read(
        &self,
        batch: &mut Batch,
        scenarios: &[Scenario],
        seeds: Range<u64>,
        measures: &[&StudyMeasure],
    ) -> anyhow::Result<Vec<Vec<Run>>> {
        let grid = Grid { label: &self.name, cells: &Vec::from_iter(scenarios), seeds };
        batch.collect(&grid, |cell| StudyProbe::new(&scenarios[cell], measures))
    }
}
