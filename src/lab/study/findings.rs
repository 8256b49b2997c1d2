//! What a study's runs showed.

use std::collections::BTreeMap;

use super::best::Picks;
use super::cells::Cell;
use super::file::{Claim, Control};
use super::judge::Judged;
use super::plan::{Place, Study};
use super::probe::{Reading, Run};
use super::timeline::Timeline;
use crate::config::Scenario;
use crate::lab::batch::FEWEST_SEEDS;
use crate::lang::Wording;
use crate::metrics::{Estimate, Mean, Measure};

/// The maps go by the number of a cell.
pub struct Findings<'a> {
    pub study: &'a Study,
    /// Before their picks, and as they were played.
    pub(super) cells: BTreeMap<usize, Cell>,
    pub played: BTreeMap<usize, Scenario>,
    /// By seed.
    pub(super) runs: BTreeMap<usize, Vec<Run>>,
    pub picks: Picks,
    pub retried: Vec<Retried<'a>>,
    /// By the name of a chart.
    pub timelines: BTreeMap<String, Timeline>,
}

/// Some claims, judged again at each step of one condition.
pub struct Retried<'a> {
    pub label: &'a Wording,
    pub steps: Vec<Wording>,
    pub judged: Vec<(&'a Claim, Vec<Judged>)>,
}

impl Findings<'_> {
    /// A measure in each run of a cell.
    pub fn runs(&self, measure: usize, cell: usize) -> impl Iterator<Item = &Reading> + Clone {
        self.runs[&cell].iter().map(move |run| &run.readings[measure])
    }

    fn by_seed(&self, Place { measure, cell, round }: Place) -> Vec<Option<f64>> {
        let value = |run: &Reading| round.map_or(run.value, |round| run.by_round.get(round).copied().flatten());
        let values: Vec<Option<f64>> = self.runs(measure, cell).map(value).collect();
        if self.study.measure_at(measure).take == Measure::WinnerVaries { disagreement(&values) } else { values }
    }

    pub fn estimate(&self, place: Place) -> Estimate {
        let measure = self.study.measure_at(place.measure);
        let values = self.by_seed(place);
        let mut found = if measure.take.is_yes_or_no() { Estimate::of_share(values) } else { Estimate::of(values) };
        if measure.is_share() {
            found = found.within(0.0..=1.0);
        }
        if self.is_cut_short(place) {
            found.high = None;
        }
        found
    }

    /// A claim's figure on each seed.
    pub fn claim_by_seed(&self, claim: &Claim) -> Vec<Option<f64>> {
        let (own, minus) = self.study.places(claim).expect("claims were checked");
        let Some(minus) = minus else { return self.by_seed(own) };
        self.by_seed(own).into_iter().zip(self.by_seed(minus)).map(|(own, minus)| Some(own? - minus?)).collect()
    }

    /// The seed on which a measure has its middle value.
    pub(super) fn median_seed(&self, place: Place) -> u64 {
        let mut values: Vec<_> = self.study.seeds.clone().zip(self.by_seed(place)).collect();
        values.sort_by(|a, b| a.1.unwrap_or(f64::MIN).total_cmp(&b.1.unwrap_or(f64::MIN)));
        values[values.len() / 2].0
    }

    pub(super) fn difference(&self, own: Place, minus: Place) -> Estimate {
        let mut found = Estimate::of_difference(&self.by_seed(own), &self.by_seed(minus));
        if self.is_cut_short(own) {
            found.high = None;
        }
        if self.is_cut_short(minus) {
            found.low = None;
        }
        found
    }

    /// A wait that some run cut short has no upper bound.
    fn is_cut_short(&self, place: Place) -> bool {
        self.runs(place.measure, place.cell).any(|run| run.is_cut_short)
    }

    /// A control's figure, and whether it is clean.
    pub fn control(&self, control: &Control) -> (Estimate, bool) {
        let place = self.study.place(&control.measure, &control.arm, None).expect("controls were checked");
        let found = self.estimate(place);
        (found, found.estimate.is_some() && control.clean.holds(found.estimate, found.estimate))
    }

    pub fn is_clean(&self) -> bool {
        self.study.file.controls.iter().all(|control| self.control(control).1)
    }

    pub fn has_enough_seeds(&self) -> bool {
        self.study.seeds.end - self.study.seeds.start >= FEWEST_SEEDS
    }

    /// The seed whose measures lie nearest their means, each counted in its own standard deviations.
    pub fn typical_seed(&self) -> Option<u64> {
        let cell = self.study.cell(self.study.file.typical_seed.as_ref()?).ok()?;
        let mut distances = vec![0.0; self.runs[&cell].len()];
        for measure in 0..self.study.file.measures.len() {
            let values = self.by_seed(Place::new(measure, cell));
            let mean = Mean::from_iter(values.iter().copied()).value().unwrap_or(0.0);
            let squares: Vec<f64> =
                values.iter().map(|value| value.map_or(0.0, |value| (value - mean) * (value - mean))).collect();
            let total = squares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            distances.iter_mut().zip(squares).for_each(|(distance, square)| *distance += square / total);
        }
        let nearest = self.study.seeds.clone().zip(distances).min_by(|a, b| a.1.total_cmp(&b.1));
        nearest.map(|(seed, _)| seed)
    }
}

/// Jackknife pseudo-values of the chance that two seeds have different winners. Their mean is that chance, and
/// their spread gives its interval.
fn disagreement(winners: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut wins = BTreeMap::<u64, f64>::new();
    winners.iter().flatten().for_each(|winner| *wins.entry(*winner as u64).or_default() += 1.0);
    let n: f64 = wins.values().sum();
    if n <= 2.0 {
        return vec![None; winners.len()];
    }
    let agreeing: f64 = wins.values().map(|wins| wins * (wins - 1.0)).sum();
    let pseudo =
        |winner: f64| 1.0 - agreeing / (n - 1.0) + (agreeing - 2.0 * (wins[&(winner as u64)] - 1.0)) / (n - 2.0);
    winners.iter().map(|winner| winner.map(pseudo)).collect()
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
