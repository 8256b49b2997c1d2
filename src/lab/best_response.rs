//! Finds the settings that serve an agent best, by the cross-entropy method: it draws settings, keeps the best few, and
//! draws more like those. `attack` and the studies use it for a cheat's best response.

use std::ops::Range;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::batch::seeds;
use super::sweep::Axis;
use crate::config::Change;
use crate::domain::random::{Draws, Stream, stream};
use crate::metrics::{Estimate, Mean};

const GENERATIONS: usize = 7;
/// The seeds that each setting gets in a generation.
const QUICK_SEEDS: u64 = 3;
/// One setting in this many is kept.
const KEPT_ONE_IN: usize = 6;

/// The settings of a `schemer` entry that a search may choose. The first value of each is the plainest.
pub fn cheat_axes(entry: &str) -> Vec<Axis> {
    let axes = [
        ("cheat", json!(["quality", "overcharge"])),
        ("poor_quality", json!([0.2, 0.0, 0.5, 0.8, 0.9])),
        ("percent", json!([15, 5, 30, 60])),
        ("record", json!([0, 5, 15, 40, 100, 250])),
        ("patient", json!([false, true])),
        ("large", json!([0.0, 0.6, 1.0])),
        ("rest", json!([0, 1, 2, 5, 12, 30])),
        ("cheating_deals", json!([1, 3, 10, 1000])),
        ("withhold", json!([false, true])),
        // Three shops then post as many as the busiest stock attack.
        ("fakes", json!([0, 1, 4])),
        ("smear", json!([0.0, 0.5, 1.0])),
        ("bad_reviews", json!([0, 1, 3, 6])),
        ("open", json!([1.2, 1.0, 1.6])),
    ];
    let axis = |(name, values): (&str, Value)| Axis {
        key: format!("shops.{entry}.params.{name}"),
        values: values.as_array().cloned().unwrap_or_default(),
    };
    axes.into_iter().map(axis).collect()
}

/// Plays each set of changes on these seeds, and gives what the agent got from each, by seed.
pub type Play<'a> = dyn FnMut(&[Vec<Change>], Range<u64>) -> anyhow::Result<Vec<Vec<Option<f64>>>> + 'a;

/// The place of a value on each axis.
type Setting = Vec<usize>;

pub struct Search<'a> {
    pub axes: &'a [Axis],
    /// How many settings a generation has. Where there are few in all, each is tried.
    pub breadth: usize,
    /// The seeds on which the last few are compared. The generations play the seeds after these.
    pub final_seeds: Range<u64>,
}

impl Search<'_> {
    pub fn best(&self, play: &mut Play) -> anyhow::Result<Vec<Change>> {
        let size = self.axes.iter().map(|axis| axis.values.len()).fold(1, usize::saturating_mul);
        let is_small = size <= self.breadth * GENERATIONS;
        let finalists = if is_small { self.every_setting() } else { self.evolve(play)? };
        let (best, got) = self.ranked(finalists, self.final_seeds.clone(), play)?.swap_remove(0);
        Ok(self.changes(&if is_small { best } else { self.simplify(best, got, play)? }))
    }

    fn changes(&self, setting: &Setting) -> Vec<Change> {
        self.axes.iter().zip(setting).map(|(axis, place)| (axis.key.clone(), axis.values[*place].clone())).collect()
    }

    fn every_setting(&self) -> Vec<Setting> {
        self.axes.iter().fold(vec![Vec::new()], |settings, axis| {
            let longer = |start: Setting| (0..axis.values.len()).map(move |place| [&start[..], &[place]].concat());
            settings.into_iter().flat_map(longer).collect()
        })
    }

    /// Best first, each with what it got by seed.
    fn ranked(
        &self,
        settings: Vec<Setting>,
        seeds: Range<u64>,
        play: &mut Play,
    ) -> anyhow::Result<Vec<(Setting, Vec<Option<f64>>)>> {
        let got = play(&Vec::from_iter(settings.iter().map(|setting| self.changes(setting))), seeds)?;
        let mean = |got: &[Option<f64>]| Mean::from_iter(got.iter().copied()).value().unwrap_or(f64::MIN);
        let mut ranked: Vec<_> = settings.into_iter().zip(got).collect();
        ranked.sort_by(|a, b| mean(&b.1).total_cmp(&mean(&a.1)));
        Ok(ranked)
    }

    /// Gives the plainest setting, the best of each generation, and all that the last one kept.
    fn evolve(&self, play: &mut Play) -> anyhow::Result<Vec<Setting>> {
        let mut rng = stream(self.final_seeds.start, "search", "");
        let mut finalists = IndexSet::from([vec![0; self.axes.len()]]);
        let mut kept: Vec<Setting> = Vec::new();
        let mut next_seed = self.final_seeds.end;
        for _ in 0..GENERATIONS {
            let drawn = (kept.len()..self.breadth).map(|_| self.draw(&kept, &mut rng));
            let generation: IndexSet<Setting> = kept.iter().cloned().chain(drawn).collect();
            let seeds = seeds(next_seed, QUICK_SEEDS)?;
            next_seed = seeds.end;
            let ranked = self.ranked(Vec::from_iter(generation), seeds, play)?;
            kept = ranked.into_iter().take(self.breadth.div_ceil(KEPT_ONE_IN)).map(|(setting, _)| setting).collect();
            finalists.insert(kept[0].clone());
        }
        finalists.extend(kept);
        Ok(Vec::from_iter(finalists))
    }

    /// Takes most values from one kept setting, some from the others, and a few at random.
    fn draw(&self, kept: &[Setting], rng: &mut Stream) -> Setting {
        let parent = rng.index(kept.len().max(1));
        let place = |(index, axis): (usize, &Axis)| {
            if kept.is_empty() || rng.chance(0.2) {
                rng.index(axis.values.len())
            } else if rng.chance(0.4) {
                kept[rng.index(kept.len())][index]
            } else {
                kept[parent][index]
            }
        };
        self.axes.iter().enumerate().map(place).collect()
    }

    /// Puts back to the plainest each value that brings next to nothing, so that what is told of it is what matters.
    fn simplify(&self, mut best: Setting, mut got: Vec<Option<f64>>, play: &mut Play) -> anyhow::Result<Setting> {
        for axis in 0..self.axes.len() {
            if best[axis] == 0 {
                continue;
            }
            let mut plainer = best.clone();
            plainer[axis] = 0;
            let got_plainer = play(&[self.changes(&plainer)], self.final_seeds.clone())?.swap_remove(0);
            let Estimate { estimate: Some(lost), high, .. } = Estimate::of_difference(&got, &got_plainer) else {
                continue;
            };
            let noise = high.map_or(0.0, |high| high - lost);
            if lost <= noise / 4.0 {
                best = plainer;
                got = got_plainer;
            }
        }
        Ok(best)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_a_peak_that_needs_several_settings_and_leaves_the_idle_ones_plain() {
        let axes = cheat_axes("x");
        let value = |changes: &Vec<Change>| {
            let is = |name: &str, wanted: Value| changes.contains(&(format!("shops.x.params.{name}"), wanted));
            let hits = [is("rest", json!(5)), is("record", json!(40)), is("withhold", json!(true))];
            f64::from(hits.into_iter().map(u8::from).sum::<u8>())
        };
        let search = Search { axes: &axes, breadth: 40, final_seeds: 1..9 };
        let best = search.best(&mut |all, seeds| {
            Ok(all.iter().map(|changes| seeds.clone().map(|_| Some(value(changes))).collect()).collect())
        });
        let best = best.unwrap();
        assert_eq!(value(&best), 3.0);
        assert_eq!(best.iter().zip(&axes).filter(|((_, value), axis)| *value != axis.values[0]).count(), 3);
    }
}
