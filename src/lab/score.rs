//! What is measured of a strategy on trial. Only rounds in which buyers choose count.

use super::batch::Probe;
use super::entrant::Entrant;
use crate::config::Scenario;
use crate::domain::{Role, Text};
use crate::engine::{Observer, Truth};
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::{Estimate, Mean, Measure, Observed, Total};

/// A run's time is cut into this many equal stretches.
pub const STRETCHES: usize = 10;

/// The first is what the role is ranked by.
fn measures_of(role: Role) -> &'static [Measure] {
    match role {
        Role::Buyer => &[Measure::Surplus, Measure::DealRate, Measure::Loss, Measure::Overpaid, Measure::Missed],
        Role::Shop => &[Measure::Profit, Measure::Share, Measure::Price, Measure::Markup],
    }
}

pub fn headline(role: Role) -> Measure {
    measures_of(role)[0]
}

/// The lines that a shop has over time.
pub const SHOP_LINES: [Measure; 2] = [Measure::Share, Measure::Markup];

#[derive(Clone, Debug, PartialEq)]
pub struct WorstOrder {
    pub order: Text,
    pub item: Text,
    pub shop_role: Text,
    /// Against buying honest goods at the reserve.
    pub shortfall: f64,
}

/// Of one run.
pub struct Figures {
    /// Profit is a sum, and the others are means.
    values: Vec<Option<f64>>,
    /// For a buyer, the strategies of the cheating entries.
    pub cheats: Vec<Text>,
    /// A buyer's share of visits to each of those, or a shop's [`SHOP_LINES`].
    over_time: Vec<[Option<f64>; STRETCHES]>,
    pub worst: Option<WorstOrder>,
}

/// One strategy's figures, by market and then by seed.
pub struct Scorecard {
    pub entrant: Entrant,
    pub runs: Vec<Vec<Figures>>,
}

impl Scorecard {
    /// A value for each seed: in one market, or with none, the mean over all.
    pub fn by_seed(&self, measure: Measure, market: Option<usize>) -> Vec<Option<f64>> {
        let place = measures_of(self.entrant.role).iter().position(|known| *known == measure);
        let markets = market.map_or(&self.runs[..], |market| &self.runs[market..=market]);
        let mean = |seed: usize| Mean::from_iter(markets.iter().map(|runs| runs[seed].values[place?])).value();
        (0..markets[0].len()).map(mean).collect()
    }

    pub fn estimate(&self, measure: Measure, market: Option<usize>) -> Estimate {
        let found = Estimate::of(self.by_seed(measure, market));
        if measure.is_share() {
            found.within(0.0..=1.0)
        } else if measure == Measure::Loss {
            found.within(0.0..=f64::MAX)
        } else {
            found
        }
    }

    /// One of a market's lines, stretch by stretch.
    pub fn over_time(&self, market: usize, line: usize) -> [Estimate; STRETCHES] {
        let in_stretch =
            |stretch: usize| Estimate::of(self.runs[market].iter().map(|run| run.over_time[line][stretch]));
        std::array::from_fn(|stretch| in_stretch(stretch).within(0.0..=f64::MAX))
    }

    /// A buyer's share of orders that went to any cheat, as a mean over the markets.
    pub fn visits_to_cheats(&self) -> [Estimate; STRETCHES] {
        std::array::from_fn(|stretch| {
            let in_run = |run: &Figures| run.over_time.iter().map(|line| line[stretch]).sum::<Option<f64>>();
            let in_seed = |seed: usize| Mean::from_iter(self.runs.iter().map(|runs| in_run(&runs[seed]))).value();
            Estimate::of((0..self.runs[0].len()).map(in_seed)).within(0.0..=1.0)
        })
    }

    /// This card less `other`, on paired seeds.
    pub fn minus(&self, other: &Scorecard, measure: Measure, market: Option<usize>) -> Estimate {
        Estimate::of_difference(&self.by_seed(measure, market), &other.by_seed(measure, market))
    }
}

/// Sorts `cards`, best first, and gives each its rank. A card shares the rank of the best one that it cannot be
/// told from.
pub fn rank(cards: &mut [Scorecard], measure: Measure) -> Vec<usize> {
    let value = |card: &Scorecard| card.estimate(measure, None).estimate.unwrap_or(f64::MIN);
    cards.sort_by(|a, b| value(b).total_cmp(&value(a)));
    let mut leader = 0;
    let rank = |index: usize| {
        if cards[leader].minus(&cards[index], measure, None).sign().is_gt() {
            leader = index;
        }
        leader + 1
    };
    (0..cards.len()).map(rank).collect()
}

pub struct ScoreProbe<'a> {
    scenario: &'a Scenario,
    role: Role,
    /// The entrant is the last entry of its list.
    group: usize,
    totals: Vec<Total>,
    /// The entries that `over_time` follows, for a buyer.
    cheats: Vec<usize>,
    over_time: Vec<[Total; STRETCHES]>,
    orders_seen: u64,
    orders_in_all: u64,
    worst: Option<WorstOrder>,
}

impl<'a> ScoreProbe<'a> {
    pub fn new(scenario: &'a Scenario, role: Role) -> Self {
        let is_buyer = role == Role::Buyer;
        let cheats: Vec<usize> =
            (0..scenario.shops.len()).filter(|group| is_buyer && scenario.shops[*group].source.cheats()).collect();
        let with_choice = scenario.rounds.iter().filter(|round| round.rules.choice);
        ScoreProbe {
            scenario,
            role,
            group: if is_buyer { scenario.buyers.len() } else { scenario.shops.len() } - 1,
            totals: vec![Total::default(); measures_of(role).len()],
            over_time: vec![Default::default(); if is_buyer { cheats.len() } else { SHOP_LINES.len() }],
            cheats,
            orders_seen: 0,
            orders_in_all: with_choice.map(|round| scenario.orders_in(round)).sum(),
            worst: None,
        }
    }

    fn stretch(&self) -> usize {
        ((self.orders_seen * STRETCHES as u64 / self.orders_in_all.max(1)) as usize).min(STRETCHES - 1)
    }

    fn add(&mut self, observed: &Observed, shop: Option<usize>) {
        for (total, measure) in self.totals.iter_mut().zip(measures_of(self.role)) {
            total.add(measure.of_result(observed, shop));
        }
    }

    fn bought(&mut self, observed: &Observed) {
        let trade = observed.trade;
        let stretch = self.stretch();
        self.add(observed, None);
        for (cheat, line) in self.cheats.iter().zip(&mut self.over_time) {
            line[stretch].add(Some((trade.shop_group == Some(*cheat)).into()));
        }
        let shortfall = observed.room().max(0.0) - trade.surplus();
        if let Some(order) = &observed.verdict.order
            && shortfall > self.worst.as_ref().map_or(0.0, |worst| worst.shortfall)
        {
            self.worst = Some(WorstOrder {
                order: order.clone(),
                item: self.scenario.items[trade.item].name.clone(),
                shop_role: trade
                    .shop_group
                    .map(|group| self.scenario.shops[group].strategy.clone())
                    .unwrap_or_default(),
                shortfall,
            });
        }
    }

    fn sold(&mut self, observed: &Observed) {
        let stretch = self.stretch();
        self.add(observed, Some(self.group));
        for (line, measure) in self.over_time.iter_mut().zip(SHOP_LINES) {
            line[stretch].add(measure.of_result(observed, Some(self.group)));
        }
    }
}

impl Observer for ScoreProbe<'_> {
    #[inline]
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        match (&truth, &entry.event) {
            (Truth::Joined(member), _) if self.role == Role::Shop && member.shop() == Some(self.group) => {
                for (total, measure) in self.totals.iter_mut().zip(measures_of(self.role)) {
                    total.sum += measure.of_joining(market.rules());
                }
            }
            (Truth::Trade(trade), Event::Result(verdict)) if market.rules().choice => {
                let observed = Observed::new(self.scenario, trade, verdict, effect);
                match self.role {
                    Role::Buyer if trade.buyer_group == Some(self.group) => self.bought(&observed),
                    Role::Buyer => {}
                    Role::Shop => self.sold(&observed),
                }
                self.orders_seen += u64::from(trade.buyer_group.is_some());
            }
            _ => {}
        }
    }
}

impl Probe for ScoreProbe<'_> {
    type Figures = Figures;

    fn figures(self) -> Figures {
        let value = |(total, measure): (&Total, &Measure)| match measure {
            Measure::Profit => Some(total.sum),
            _ => total.mean(),
        };
        Figures {
            values: self.totals.iter().zip(measures_of(self.role)).map(value).collect(),
            cheats: self.cheats.iter().map(|group| self.scenario.shops[*group].strategy.clone()).collect(),
            over_time: self.over_time.iter().map(|line| line.map(|total| total.mean())).collect(),
            worst: self.worst,
        }
    }
}
