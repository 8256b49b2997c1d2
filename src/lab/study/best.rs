//! The settings that an agent picks for itself in each cell.

use std::collections::BTreeMap;
use std::ops::Range;

use super::cells::Cell;
use super::file::Best;
use super::plan::Study;
use crate::config::Change;
use crate::lab::batch::{Batch, seeds};
use crate::lab::best_response::{Search, cheat_axes};
use crate::lab::sweep::Axis;
use crate::metrics::Mean;

/// The settings in a generation of each search. A study has many searches, and half a minute.
const BREADTH: usize = 18;

/// By cell.
pub type Picks = BTreeMap<usize, Vec<Change>>;

impl Best {
    pub fn axes(&self) -> Vec<Axis> {
        let listed = self.over.iter().map(|(key, values)| Axis { key: key.clone(), values: values.clone() });
        let of_cheat = self.cheat.iter().flat_map(|entry| cheat_axes(entry));
        of_cheat.filter(|axis| !self.over.contains_key(&axis.key)).chain(listed).collect()
    }
}

impl Study {
    /// Picks for each of `cells` that has a `best`. `known` are picks that were found elsewhere.
    ///
    /// A search is partly luck. So each cell also tries what every other found, or a lucky one would pass for an effect.
    pub fn pick_best(&self, batch: &mut Batch, cells: &BTreeMap<usize, Cell>, known: &Picks) -> anyhow::Result<Picks> {
        let searching = || cells.iter().filter_map(|(number, cell)| Some((*number, cell, cell.best.as_ref()?)));
        let mut found = Vec::from_iter(known.clone());
        for (number, cell, best) in searching() {
            let search = Search { axes: &best.axes(), breadth: BREADTH, final_seeds: self.picking_seeds(best)? };
            found.push((number, search.best(&mut |options, seeds| self.gains(batch, cell, best, options, seeds))?));
        }
        let mut picks = Picks::new();
        for (number, cell, best) in searching() {
            let mut options = Vec::new();
            for (_, settings) in found.iter().filter(|(other, _)| self.cells[*other].best.as_ref() == Some(best)) {
                if !options.contains(settings) {
                    options.push(settings.clone());
                }
            }
            let gains = self.gains(batch, cell, best, &options, self.picking_seeds(best)?)?;
            let means = gains.into_iter().map(|gains| Mean::from_iter(gains).value().unwrap_or(f64::MIN));
            let (winner, _) = means.enumerate().min_by(|a, b| b.1.total_cmp(&a.1)).expect("its own pick is there");
            picks.insert(number, options.swap_remove(winner));
        }
        Ok(picks)
    }

    /// Those after the study's own, so that luck in the picking does not count twice.
    fn picking_seeds(&self, best: &Best) -> anyhow::Result<Range<u64>> {
        seeds(self.seeds.end, best.seeds)
    }

    /// What each of `options` brings, by seed.
    fn gains(
        &self,
        batch: &mut Batch,
        cell: &Cell,
        best: &Best,
        options: &[Vec<Change>],
        seeds: Range<u64>,
    ) -> anyhow::Result<Vec<Vec<Option<f64>>>> {
        let scenarios = options.iter().map(|settings| Ok(cell.with(settings)?.scenario));
        let scenarios = scenarios.collect::<anyhow::Result<Vec<_>>>()?;
        let played = self.read(batch, &scenarios, seeds, &[self.measure_at(self.measure(&best.measure)?)])?;
        Ok(played.iter().map(|runs| runs.iter().map(|run| run.readings[0].value).collect()).collect())
    }
}
