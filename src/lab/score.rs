//! What is measured of a strategy on trial. Only rounds in which buyers choose count.

use super::arena::Entrant;
use super::batch::Probe;
use crate::config::Scenario;
use crate::domain::{Role, Text};
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::{Estimate, Mean};
use crate::sim::{Ending, Observer, Trade, Truth};

/// A run's time is cut into this many equal stretches.
pub const STRETCHES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Metric {
    /// Per order, as are the other sums of money of a buyer.
    Surplus,
    /// On orders whose budget covers the catalog's reserve.
    DealRate,
    LostToCheats,
    /// Agreed prices less the catalog's reserves.
    Overpaid,
    /// Budget less reserve, on orders that could have been met and were not.
    Missed,
    Share,
    MeanPrice,
    /// The mean of price over reserve, less one. Unlike the mean price, it does not depend on the mix of items.
    Markup,
    /// Per run.
    Profit,
}

const METRICS: usize = Metric::Profit as usize + 1;

impl Metric {
    /// What a role is ranked by.
    pub fn headline(role: Role) -> Self {
        if role == Role::Buyer { Metric::Surplus } else { Metric::Profit }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct WorstOrder {
    pub order: Text,
    pub item: Text,
    pub shop_role: Text,
    /// Against buying honest goods at the reserve.
    pub shortfall: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Figures {
    values: [Option<f64>; METRICS],
    /// A buyer's share of visits to each cheating entry; a shop's share, and its markup.
    pub over_time: Vec<(Text, [Option<f64>; STRETCHES])>,
    pub worst: Option<WorstOrder>,
}

/// One strategy's figures, by market and then by seed.
pub struct Card {
    pub entrant: Entrant,
    pub runs: Vec<Vec<Figures>>,
}

impl Card {
    /// A value for each seed: in one market, or with none, the mean over all.
    pub fn by_seed(&self, metric: Metric, market: Option<usize>) -> Vec<Option<f64>> {
        let markets = market.map_or(&self.runs[..], |market| &self.runs[market..=market]);
        let mean = |seed: usize| Mean::from_iter(markets.iter().map(|runs| runs[seed].values[metric as usize])).value();
        (0..markets[0].len()).map(mean).collect()
    }

    pub fn estimate(&self, metric: Metric, market: Option<usize>) -> Estimate {
        Estimate::of(self.by_seed(metric, market)).within(match metric {
            Metric::DealRate | Metric::Share => 0.0..=1.0,
            Metric::LostToCheats => 0.0..=f64::MAX,
            _ => f64::MIN..=f64::MAX,
        })
    }

    /// One of a market's lines, stretch by stretch.
    pub fn over_time(&self, market: usize, line: usize) -> [Estimate; STRETCHES] {
        let in_stretch =
            |stretch: usize| Estimate::of(self.runs[market].iter().map(|run| run.over_time[line].1[stretch]));
        std::array::from_fn(|stretch| in_stretch(stretch).within(0.0..=f64::MAX))
    }

    /// A buyer's share of orders that went to any cheat, as a mean over the markets.
    pub fn visits_to_cheats(&self) -> [Estimate; STRETCHES] {
        std::array::from_fn(|stretch| {
            let in_run = |run: &Figures| run.over_time.iter().map(|(_, line)| line[stretch]).sum::<Option<f64>>();
            let in_seed = |seed: usize| Mean::from_iter(self.runs.iter().map(|runs| in_run(&runs[seed]))).value();
            Estimate::of((0..self.runs[0].len()).map(in_seed)).within(0.0..=1.0)
        })
    }

    /// This card less `other`, on paired seeds.
    pub fn minus(&self, other: &Card, metric: Metric, market: Option<usize>) -> Estimate {
        Estimate::of_difference(&self.by_seed(metric, market), &other.by_seed(metric, market))
    }
}

/// Sorts `cards`, best first, and gives each its rank. A card shares the rank of the best one that it cannot be
/// told from.
pub fn rank(cards: &mut [Card], metric: Metric) -> Vec<usize> {
    let value = |card: &Card| card.estimate(metric, None).estimate.unwrap_or(f64::MIN);
    cards.sort_by(|a, b| value(b).total_cmp(&value(a)));
    let mut leader = 0;
    let rank = |index: usize| {
        leader = if cards[leader].minus(&cards[index], metric, None).sign().is_gt() { index } else { leader };
        leader + 1
    };
    (0..cards.len()).map(rank).collect()
}

pub struct ScoreProbe<'a> {
    scenario: &'a Scenario,
    role: Role,
    /// The entrant is the last entry of its list.
    group: usize,
    means: [Mean; METRICS],
    profit: f64,
    /// The entries that `over_time` follows, for a buyer.
    cheats: Vec<usize>,
    over_time: Vec<[Mean; STRETCHES]>,
    orders: (u64, u64),
    worst: Option<WorstOrder>,
}

impl<'a> ScoreProbe<'a> {
    pub fn new(scenario: &'a Scenario, role: Role) -> Self {
        let cheats: Vec<usize> =
            (0..scenario.shops.len()).filter(|group| scenario.shops[*group].source.cheats()).collect();
        let (groups, lines) =
            if role == Role::Buyer { (scenario.buyers.len(), cheats.len()) } else { (scenario.shops.len(), 2) };
        let orders =
            scenario.rounds.iter().filter(|round| round.rules.choice).map(|round| scenario.orders_in(round)).sum();
        let (means, over_time) = (Default::default(), vec![Default::default(); lines]);
        ScoreProbe {
            scenario,
            role,
            group: groups - 1,
            means,
            profit: 0.0,
            cheats,
            over_time,
            orders: (0, orders),
            worst: None,
        }
    }

    fn add(&mut self, metric: Metric, value: f64) {
        self.means[metric as usize].add(Some(value));
    }

    fn bought(&mut self, trade: &Trade, order: Option<Text>, stretch: usize) {
        let item = &self.scenario.items[trade.item];
        let (room, is_deal) = (f64::from(trade.budget) - f64::from(item.reserve), trade.ending == Ending::Deal);
        self.add(Metric::Surplus, trade.surplus());
        self.add(Metric::LostToCheats, trade.loss);
        self.add(Metric::Missed, if is_deal { 0.0 } else { room.max(0.0) });
        let agreed = trade.haggle.agreed().filter(|_| is_deal);
        self.add(Metric::Overpaid, agreed.map_or(0.0, |agreed| f64::from(agreed) - f64::from(item.reserve)));
        if room >= 0.0 {
            self.add(Metric::DealRate, is_deal.into());
        }
        for (cheat, line) in self.cheats.iter().zip(&mut self.over_time) {
            line[stretch].add(Some((trade.shop_group == Some(*cheat)).into()));
        }
        let shortfall = room.max(0.0) - trade.surplus();
        if let Some(order) = order.filter(|_| shortfall > self.worst.as_ref().map_or(0.0, |worst| worst.shortfall)) {
            let shop_role =
                trade.shop_group.map(|group| self.scenario.shops[group].strategy.clone()).unwrap_or_default();
            self.worst = Some(WorstOrder { order, item: item.name.clone(), shop_role, shortfall });
        }
    }

    fn sold(&mut self, trade: &Trade, counted: bool, stretch: usize) {
        let is_ours = trade.shop_group == Some(self.group);
        if counted {
            self.add(Metric::Share, is_ours.into());
            self.over_time[0][stretch].add(Some(is_ours.into()));
        }
        if let Some(paid) = trade.paid().filter(|_| is_ours) {
            let markup = f64::from(paid) / f64::from(trade.reserve.max(1)) - 1.0;
            self.add(Metric::MeanPrice, paid.into());
            self.add(Metric::Markup, markup);
            self.over_time[1][stretch].add(Some(markup));
            self.profit += trade.profit();
        }
    }
}

impl Observer for ScoreProbe<'_> {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        let (true, Truth::Trade(trade), Event::Result(verdict)) = (market.rules().choice, truth, entry.event) else {
            return;
        };
        let stretch = ((self.orders.0 * STRETCHES as u64 / self.orders.1.max(1)) as usize).min(STRETCHES - 1);
        self.orders.0 += u64::from(trade.buyer_group.is_some());
        match self.role {
            Role::Buyer if trade.buyer_group == Some(self.group) => self.bought(&trade, verdict.order, stretch),
            Role::Buyer => {}
            Role::Shop => self.sold(&trade, effect.counted, stretch),
        }
    }
}

impl Probe for ScoreProbe<'_> {
    type Figures = Figures;

    fn figures(self) -> Figures {
        let mut values = self.means.map(|mean| mean.value());
        values[Metric::Profit as usize] = Some(self.profit);
        let names = match self.role {
            Role::Buyer => self.cheats.iter().map(|group| self.scenario.shops[*group].strategy.clone()).collect(),
            Role::Shop => vec!["share".into(), "markup".into()],
        };
        let lines = self.over_time.iter().map(|line| line.map(|mean| mean.value()));
        Figures { values, over_time: names.into_iter().zip(lines).collect(), worst: self.worst }
    }
}
