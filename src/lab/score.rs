//! A strategy's figures over the markets and seeds of a trial, and how strategies compare.

use super::arena::Ground;
use super::entrant::Entrant;
use super::score_probe::{Figures, STRETCHES, measures_of};
use crate::domain::Role;
use crate::metrics::{Estimate, Mean, Measure};

/// What a role is ranked by.
pub fn headline(role: Role) -> Measure {
    measures_of(role)[0]
}

/// The markets that a figure is a mean over.
#[derive(Clone, Copy, PartialEq)]
pub enum Over {
    /// Each headline result counts the same, however many markets it has.
    All,
    Ground(Ground),
    Market(usize),
}

pub struct Scorecard {
    pub entrant: Entrant,
    /// By market.
    pub grounds: Vec<Ground>,
    /// By market, and then by seed.
    pub runs: Vec<Vec<Figures>>,
}

impl Scorecard {
    fn mean(&self, over: Over, seed: usize, value: &impl Fn(&Figures) -> Option<f64>) -> Option<f64> {
        match over {
            Over::Market(market) => value(&self.runs[market][seed]),
            Over::Ground(ground) => {
                let markets = self.runs.iter().zip(&self.grounds).filter(|(_, own)| **own == ground);
                Mean::from_iter(markets.map(|(runs, _)| value(&runs[seed]))).value()
            }
            Over::All => {
                Mean::from_iter(Ground::ALL.map(|ground| self.mean(Over::Ground(ground), seed, value))).value()
            }
        }
    }

    fn each_seed(&self, over: Over, value: impl Fn(&Figures) -> Option<f64>) -> Vec<Option<f64>> {
        (0..self.runs[0].len()).map(|seed| self.mean(over, seed, &value)).collect()
    }

    pub fn by_seed(&self, measure: Measure, over: Over) -> Vec<Option<f64>> {
        self.each_seed(over, |run| run.value(self.entrant.role, measure))
    }

    pub fn estimate(&self, measure: Measure, over: Over) -> Estimate {
        let found = Estimate::of(self.by_seed(measure, over));
        match measure {
            Measure::Loss | Measure::Harm => found.within(0.0..=f64::MAX),
            Measure::Useful => found.within(-1.0..=1.0),
            _ if measure.is_share() => found.within(0.0..=1.0),
            _ => found,
        }
    }

    /// One of the lines in [`Figures::over_time`], stretch by stretch.
    pub fn over_time(&self, over: Over, line: usize) -> [Estimate; STRETCHES] {
        std::array::from_fn(|stretch| {
            Estimate::of(self.each_seed(over, |run| run.over_time[line][stretch])).within(0.0..=f64::MAX)
        })
    }

    /// This card less `other`, on paired seeds.
    pub fn minus(&self, other: &Scorecard, measure: Measure, over: Over) -> Estimate {
        Estimate::of_difference(&self.by_seed(measure, over), &other.by_seed(measure, over))
    }

    pub fn has_other_names(&self) -> bool {
        self.runs.iter().flatten().any(|run| run.has_other_names)
    }

    /// Whether it is ahead of `other` by more than noise.
    pub fn beats(&self, other: &Scorecard, over: Over) -> bool {
        self.minus(other, headline(self.entrant.role), over).sign().is_gt()
    }

    /// The mean that it is ranked by.
    pub fn score(&self, over: Over) -> f64 {
        self.estimate(headline(self.entrant.role), over).estimate.unwrap_or(f64::MIN)
    }
}

/// The rank of each of `cards`. A card shares the rank of the best one that it cannot be told from.
pub fn ranks(cards: &[Scorecard], over: Over) -> Vec<usize> {
    let scores: Vec<f64> = cards.iter().map(|card| card.score(over)).collect();
    let mut best_first: Vec<usize> = (0..cards.len()).collect();
    best_first.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    let mut ranks = vec![0; cards.len()];
    for (place, &card) in best_first.iter().enumerate() {
        let alike = best_first[..place].iter().find(|better| !cards[**better].beats(&cards[card], over));
        ranks[card] = alike.map_or(place + 1, |alike| ranks[*alike]);
    }
    ranks
}
