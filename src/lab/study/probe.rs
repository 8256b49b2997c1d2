//! Takes a study's measures in one run.

use super::measure::{Measure, Take};
use crate::config::Scenario;
use crate::domain::{Role, ShopId};
use crate::lab::batch::Probe;
use crate::market::{Effect, Entry, Event, Market, Verdict};
use crate::metrics::watch::Watch;
use crate::metrics::{Tally, ratio};
use crate::sim::{Ending, Observer, Trade, Truth};

/// A run's orders are cut into this many equal stretches.
pub const STRETCHES: usize = 20;

/// One measure in one run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub value: Option<f64>,
    /// The run ended first, so the true value is larger.
    pub censored: bool,
    pub by_round: Vec<Option<f64>>,
    /// A sum runs on from stretch to stretch.
    pub over_time: Vec<Option<f64>>,
}

#[derive(Clone, Copy, Default)]
struct Total {
    sum: f64,
    count: f64,
}

/// A measure with its names looked up in one scenario, and its totals so far.
struct Gauge<'a> {
    measure: &'a Measure,
    /// A name that this scenario lacks matches nothing.
    shop: Option<usize>,
    buyer: Option<usize>,
    item: Option<usize>,
    by_round: Vec<Total>,
    over_time: [Total; STRETCHES],
}

impl Gauge<'_> {
    fn figure(&self, trade: &Trade, verdict: &Verdict, effect: Effect) -> Option<f64> {
        let Measure { take, ending, cheated, .. } = *self.measure;
        let fits = |wanted: Option<usize>, found: Option<usize>| wanted.is_none() || wanted == found;
        let (at_shop, ended_so) =
            (fits(self.shop, trade.shop_group), ending.is_none_or(|ending| ending == trade.ending));
        let passes = fits(self.buyer, trade.buyer_group)
            && fits(self.item, Some(trade.item))
            && cheated.is_none_or(|cheated| cheated == trade.cheated)
            && (ended_so || take == Take::Ending)
            && (take == Take::Share || (at_shop && trade.ending != Ending::Phantom));
        let yes = |holds: bool| Some(f64::from(holds));
        match passes.then_some(take)? {
            Take::Deal => yes(trade.paid().is_some()),
            Take::Walkaway => yes(verdict.receipt.is_none()),
            Take::Ending => yes(ended_so),
            Take::Cheated => yes(trade.cheated),
            Take::Verified => yes(verdict.verified),
            Take::ReviewShown => verdict.stars.and(yes(effect.review_accepted)),
            Take::Stars => verdict.stars.map(f64::from),
            Take::Quality => trade.quality,
            Take::Price => trade.paid().map(f64::from),
            Take::Offer => trade.haggle.offers.last().map(|offer| f64::from(*offer)),
            Take::Surplus => Some(trade.surplus()),
            Take::Loss => Some(trade.loss - f64::from(trade.refund).min(trade.loss)),
            Take::Profit => Some(trade.profit()),
            Take::Gains => Some(trade.surplus() + trade.profit()),
            Take::Diverted => yes(trade.is_diverted && trade.paid().is_some()),
            Take::Duplicate => Some(trade.paid().filter(|_| trade.is_duplicate).unwrap_or(0).into()),
            Take::OverCap => Some(trade.over_cap.into()),
            Take::Share => yes(at_shop).filter(|_| effect.counted),
            _ => None,
        }
    }

    fn add(&mut self, round: usize, stretch: usize, figure: f64, count: f64) {
        if self.measure.round.is_none_or(|wanted| wanted == round) {
            for total in [&mut self.by_round[round], &mut self.over_time[stretch]] {
                *total = Total { sum: total.sum + figure, count: total.count + count };
            }
        }
    }

    fn reading(&self) -> Reading {
        let value = |total: Total| {
            if self.measure.sum { Some(total.sum) } else { (total.count > 0.0).then(|| total.sum / total.count) }
        };
        let plus = |a: Total, b: &Total| Total { sum: a.sum + b.sum, count: a.count + b.count };
        let so_far = |stretch: usize| {
            self.over_time[if self.measure.sum { 0 } else { stretch }..=stretch].iter().fold(Total::default(), plus)
        };
        Reading {
            value: value(self.by_round.iter().fold(Total::default(), plus)),
            censored: false,
            by_round: self.by_round.iter().copied().map(value).collect(),
            over_time: (0..STRETCHES).map(|stretch| value(so_far(stretch))).collect(),
        }
    }
}

/// One shop name.
struct Name {
    group: usize,
    orders_at_join: u64,
    first_visit: Option<u64>,
}

pub struct StudyProbe<'a> {
    scenario: &'a Scenario,
    gauges: Vec<Gauge<'a>>,
    tally: Tally,
    /// By `ShopId`.
    names: Vec<Name>,
    orders: u64,
    all_orders: u64,
    last_cheat: u64,
}

impl<'a> StudyProbe<'a> {
    pub fn new(scenario: &'a Scenario, measures: impl IntoIterator<Item = &'a Measure>) -> Self {
        let gauge = |measure: &'a Measure| {
            let find = |name: &Option<String>, names: &mut dyn Iterator<Item = &str>| {
                name.as_ref().map(|name| {
                    names
                        .enumerate()
                        .find(|(_, known)| known.eq_ignore_ascii_case(name))
                        .map_or(usize::MAX, |(index, _)| index)
                })
            };
            Gauge {
                measure,
                shop: find(&measure.shop, &mut scenario.shops.iter().map(|group| group.name.as_str())),
                buyer: find(&measure.buyer, &mut scenario.buyers.iter().map(|group| group.name.as_str())),
                item: find(&measure.item, &mut scenario.items.iter().map(|item| item.name.as_str())),
                by_round: vec![Total::default(); scenario.rounds.len()],
                over_time: Default::default(),
            }
        };
        let (gauges, tally) = (measures.into_iter().map(gauge).collect(), Tally::new(&scenario.items));
        StudyProbe {
            scenario,
            gauges,
            tally,
            names: Vec::new(),
            orders: 0,
            last_cheat: 0,
            all_orders: scenario.orders().max(1),
        }
    }

    fn of_round(&self, gauge: &Gauge, number: usize) -> Option<f64> {
        let round = self.tally.rounds.get(&number)?;
        let members = || {
            (0..self.names.len())
                .filter(|id| Some(self.names[*id].group) == gauge.shop)
                .map(|id| self.tally.row_of(ShopId(id)))
        };
        match gauge.measure.take {
            Take::Hhi => round.hhi(),
            Take::Leads => Some(members().any(|row| Some(row) == round.leader()).into()),
            Take::WinnerVaries => round.leader().map(|row| row as f64),
            Take::Sellers => ratio(
                members().filter(|row| round.counts(*row).receipts > 0).count() as u64,
                self.scenario.shops.get(gauge.shop?)?.count as u64,
            ),
            _ => Some(Watch::new(&self.tally, number)?.lesson_shows(gauge.measure.question?).into()),
        }
    }

    fn reading(&self, gauge: &Gauge) -> Reading {
        let Measure { take, round, within, .. } = *gauge.measure;
        match take {
            Take::Hhi | Take::Leads | Take::WinnerVaries | Take::Sellers | Take::Lesson => {
                let by_round: Vec<_> =
                    (0..self.scenario.rounds.len()).map(|number| self.of_round(gauge, number)).collect();
                Reading {
                    value: by_round.get(round.unwrap_or(by_round.len() - 1)).copied().flatten(),
                    by_round,
                    ..Reading::default()
                }
            }
            Take::Wait | Take::Unvisited => {
                let Some(name) = self.names.iter().find(|name| Some(name.group) == gauge.shop) else {
                    return Reading::default();
                };
                let (waited, censored) =
                    (name.first_visit.unwrap_or(self.orders) - name.orders_at_join, name.first_visit.is_none());
                match within.filter(|_| take == Take::Unvisited) {
                    None => Reading { value: Some(waited as f64), censored, ..Reading::default() },
                    // A run that ends sooner than `within` cannot say.
                    Some(within) => Reading {
                        value: (!censored || waited >= within).then(|| (censored || waited > within).into()),
                        ..Reading::default()
                    },
                }
            }
            Take::LastCheat => Reading { value: Some(self.last_cheat as f64), ..Reading::default() },
            _ => gauge.reading(),
        }
    }
}

impl Observer for StudyProbe<'_> {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.tally.record(market, &entry, effect);
        let stretch = ((self.orders * STRETCHES as u64 / self.all_orders) as usize).min(STRETCHES - 1);
        match (&truth, &entry.event) {
            (Truth::Joined(member), _) if member.owner == Role::Shop && !member.is_sybil => {
                self.names.push(Name { group: member.group, orders_at_join: self.orders, first_visit: None });
                let pays = |gauge: &&mut Gauge| {
                    gauge.measure.take == Take::Profit
                        && gauge.item.is_none()
                        && gauge.shop.is_none_or(|shop| shop == member.group)
                };
                self.gauges
                    .iter_mut()
                    .filter(pays)
                    .for_each(|gauge| gauge.add(entry.round, stretch, -f64::from(market.rules().entry_fee), 0.0));
            }
            (Truth::Trade(trade), Event::Result(verdict)) => {
                self.orders += u64::from(trade.buyer_group.is_some());
                if trade.cheated {
                    self.last_cheat = self.orders;
                }
                if let Some(shop) = effect.shop.filter(|_| trade.buyer_group.is_some()) {
                    self.names[shop.0].first_visit.get_or_insert(self.orders);
                }
                for gauge in &mut self.gauges {
                    if let Some(figure) = gauge.figure(trade, verdict, effect) {
                        gauge.add(entry.round, stretch, figure, 1.0);
                    }
                }
            }
            _ => {}
        }
    }
}

impl Probe for StudyProbe<'_> {
    type Figures = Vec<Reading>;

    fn figures(self) -> Vec<Reading> {
        self.gauges.iter().map(|gauge| self.reading(gauge)).collect()
    }
}
