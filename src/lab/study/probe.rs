//! Takes a study's measures in one run.

use super::firing::Firing;
use super::study_measure::StudyMeasure;
use crate::config::Scenario;
use crate::domain::{ShopId, Text};
use crate::engine::{Ending, Observer, Truth};
use crate::haggle::Listing;
use crate::lab::batch::Probe;
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::watch::Watch;
use crate::metrics::{Measure, Observed, Scope, Tally, Total, ratio};

/// A run's orders are cut into this many equal stretches.
pub const STRETCHES: usize = 20;

/// One measure in one run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub value: Option<f64>,
    /// The run ended first, so the true value is larger.
    pub is_cut_short: bool,
    pub by_round: Vec<Option<f64>>,
    /// A sum runs on from stretch to stretch.
    pub over_time: Vec<Option<f64>>,
}

impl Reading {
    fn of(value: Option<f64>) -> Self {
        Reading { value, ..Reading::default() }
    }
}

pub struct Run {
    /// By measure.
    pub readings: Vec<Reading>,
    pub firing: Firing,
}

/// A measure with its names looked up in one scenario, and its totals so far.
struct Totals<'a> {
    measure: &'a StudyMeasure,
    shop: Option<usize>,
    buyer: Option<usize>,
    item: Option<usize>,
    by_round: Vec<Total>,
    over_time: [Total; STRETCHES],
}

/// A name that this scenario lacks matches nothing.
fn place_of<'a>(name: &Option<String>, mut names: impl Iterator<Item = &'a Text>) -> Option<usize> {
    name.as_ref().map(|name| names.position(|known| known.eq_ignore_ascii_case(name)).unwrap_or(usize::MAX))
}

impl<'a> Totals<'a> {
    fn new(measure: &'a StudyMeasure, scenario: &Scenario) -> Self {
        Totals {
            measure,
            shop: place_of(&measure.shop, scenario.shops.iter().map(|group| &group.name)),
            buyer: place_of(&measure.buyer, scenario.buyers.iter().map(|group| &group.name)),
            item: place_of(&measure.item, scenario.items.iter().map(|item| &item.name)),
            by_round: vec![Total::default(); scenario.rounds.len()],
            over_time: Default::default(),
        }
    }

    fn value_of(&self, observed: &Observed) -> Option<f64> {
        let StudyMeasure { take, ending, cheated, .. } = *self.measure;
        let trade = observed.trade;
        let is_wanted = self.buyer.is_none_or(|buyer| Some(buyer) == trade.buyer_group)
            && self.item.is_none_or(|item| item == trade.item)
            && cheated.is_none_or(|cheated| cheated == trade.cheated);
        let ended_so = ending.is_none_or(|ending| ending == trade.ending);
        if is_wanted && take == Measure::Ending {
            let is_at_shop = self.shop.is_none_or(|shop| Some(shop) == trade.shop_group);
            let counts = trade.ending != Ending::Phantom || ended_so;
            (is_at_shop && counts).then_some(ended_so.into())
        } else if is_wanted && ended_so {
            take.of_result(observed, self.shop)
        } else {
            None
        }
    }

    /// The totals that a value in this round and stretch goes into.
    fn at(&mut self, round: usize, stretch: usize) -> impl Iterator<Item = &mut Total> {
        let is_wanted = self.measure.round.is_none_or(|wanted| wanted == round);
        is_wanted.then(|| [&mut self.by_round[round], &mut self.over_time[stretch]]).into_iter().flatten()
    }

    fn reading(&self) -> Reading {
        let is_sum = self.measure.sum;
        let value = |total: Total| if is_sum { Some(total.sum) } else { total.mean() };
        let so_far = |stretch: usize| Total::of_all(&self.over_time[if is_sum { 0 } else { stretch }..=stretch]);
        Reading {
            value: value(Total::of_all(&self.by_round)),
            is_cut_short: false,
            by_round: self.by_round.iter().copied().map(value).collect(),
            over_time: (0..STRETCHES).map(|stretch| value(so_far(stretch))).collect(),
        }
    }
}

/// One name under which a shop joined.
struct JoinedShop {
    group: usize,
    orders_at_join: u64,
    first_visit: Option<u64>,
}

pub struct StudyProbe<'a> {
    scenario: &'a Scenario,
    totals: Vec<Totals<'a>>,
    tally: Tally,
    /// By `ShopId`.
    shops: Vec<JoinedShop>,
    orders_seen: u64,
    orders_in_all: u64,
    last_cheat: u64,
    firing: Firing,
    /// Most measures need none, and a search takes just one.
    needs_tally: bool,
}

impl<'a> StudyProbe<'a> {
    pub fn new(scenario: &'a Scenario, measures: &[&'a StudyMeasure]) -> Self {
        StudyProbe {
            scenario,
            totals: measures.iter().map(|measure| Totals::new(measure, scenario)).collect(),
            tally: Tally::new(&scenario.items),
            shops: Vec::new(),
            orders_seen: 0,
            orders_in_all: scenario.orders().max(1),
            last_cheat: 0,
            firing: Firing::default(),
            needs_tally: measures.iter().any(|measure| measure.take.scope() == Scope::Round),
        }
    }

    fn stretch(&self) -> usize {
        ((self.orders_seen * STRETCHES as u64 / self.orders_in_all) as usize).min(STRETCHES - 1)
    }

    fn of_round(&self, totals: &Totals, number: usize) -> Option<f64> {
        let round = self.tally.rounds.get(&number)?;
        let ids = (0..self.shops.len()).filter(|id| Some(self.shops[*id].group) == totals.shop);
        let mut rows = ids.map(|id| self.tally.row_of(ShopId(id)));
        match totals.measure.take {
            Measure::Leads => Some(rows.any(|row| Some(row) == round.leader()).into()),
            Measure::WinnerVaries => round.leader().map(|row| row as f64),
            Measure::Sellers => {
                let sellers = rows.filter(|row| round.counts(*row).receipts > 0).count();
                ratio(sellers as u64, self.scenario.shops.get(totals.shop?)?.count as u64)
            }
            Measure::Lesson => Some(Watch::new(&self.tally, number)?.lesson_shows(totals.measure.question?).into()),
            other => other.of_round(round),
        }
    }

    fn of_run(&self, totals: &Totals) -> Reading {
        if totals.measure.take == Measure::LastCheat {
            return Reading::of(Some(self.last_cheat as f64));
        }
        let Some(shop) = self.shops.iter().find(|shop| Some(shop.group) == totals.shop) else {
            return Reading::default();
        };
        let waited = shop.first_visit.unwrap_or(self.orders_seen) - shop.orders_at_join;
        let is_cut_short = shop.first_visit.is_none();
        match totals.measure.within {
            None => Reading { is_cut_short, ..Reading::of(Some(waited as f64)) },
            // A run that ends sooner than that cannot say.
            Some(within) if is_cut_short && waited < within => Reading::default(),
            Some(within) => Reading::of(Some((is_cut_short || waited > within).into())),
        }
    }

    fn reading(&self, totals: &Totals) -> Reading {
        match totals.measure.take.scope() {
            Scope::Result => totals.reading(),
            Scope::Round => {
                let by_round: Vec<_> =
                    (0..self.scenario.rounds.len()).map(|number| self.of_round(totals, number)).collect();
                let value = by_round.get(totals.measure.round.unwrap_or(by_round.len() - 1)).copied().flatten();
                Reading { by_round, ..Reading::of(value) }
            }
            Scope::Run => self.of_run(totals),
        }
    }

    fn shop_joined(&mut self, group: usize, market: &Market) {
        let stretch = self.stretch();
        self.firing.add_joining(market.rules());
        self.shops.push(JoinedShop { group, orders_at_join: self.orders_seen, first_visit: None });
        for totals in &mut self.totals {
            if totals.item.is_none() && totals.shop.is_none_or(|shop| shop == group) {
                let amount = totals.measure.take.of_joining(market.rules());
                totals.at(market.round(), stretch).for_each(|total| total.sum += amount);
            }
        }
    }

    fn result_came(&mut self, observed: &Observed, round: usize) {
        let stretch = self.stretch();
        if observed.trade.buyer_group.is_some() {
            self.orders_seen += 1;
            if let Some(shop) = observed.effect.shop {
                self.shops[shop.0].first_visit.get_or_insert(self.orders_seen);
            }
        }
        if observed.trade.cheated {
            self.last_cheat = self.orders_seen;
        }
        for totals in &mut self.totals {
            if let Some(value) = totals.value_of(observed) {
                totals.at(round, stretch).for_each(|total| total.add(Some(value)));
            }
        }
    }
}

impl Observer for StudyProbe<'_> {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        if self.needs_tally {
            self.tally.record(market, &entry, effect);
        }
        match (&truth, &entry.event) {
            (Truth::Joined(member), _) => member.shop().into_iter().for_each(|group| self.shop_joined(group, market)),
            (Truth::Trade(trade), Event::Result(verdict)) => {
                let observed = Observed::new(self.scenario, trade, verdict, effect);
                self.firing.add_result(&observed, market.rules());
                self.result_came(&observed, entry.round);
            }
            _ => {}
        }
    }

    fn listed(&mut self, shops: &[Listing]) {
        self.firing.set_listed(shops.len());
    }
}

impl Probe for StudyProbe<'_> {
    type Figures = Run;

    fn figures(self) -> Run {
        Run { readings: self.totals.iter().map(|totals| self.reading(totals)).collect(), firing: self.firing }
    }
}
