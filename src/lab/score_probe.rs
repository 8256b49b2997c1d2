//! What is measured of a strategy on trial, in one run. Only rounds in which buyers choose count.

use serde::{Deserialize, Serialize};

use super::batch::Probe;
use crate::config::Scenario;
use crate::domain::{Role, Text};
use crate::engine::{Ending, Observer, Truth};
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::{Measure, Observed, Total};

/// A run's orders are cut into this many equal stretches.
pub const STRETCHES: usize = 10;

/// The first is what the role is ranked by.
pub fn measures_of(role: Role) -> &'static [Measure] {
    use Measure::*;
    match role {
        Role::Buyer => &[Surplus, DealRate, Loss, Overpaid, Missed, Truthful, Warned, FalseAlarm],
        Role::Shop => &[CountedProfit, Harm, Share, Price, Markup],
    }
}

/// The lines that a shop has over time.
pub const SHOP_LINES: [Measure; 2] = [Measure::Share, Measure::Markup];

/// What went wrong with an order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mishap {
    Cheated,
    Overpaid,
    Missed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorstOrder {
    pub mishap: Mishap,
    pub order: Text,
    pub item: Text,
    pub shop_role: Text,
    /// Against buying honest goods at the reserve.
    pub shortfall: f64,
}

/// What a folder did, so that it can be played again without running it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Conduct {
    /// Each order's id, and the address of the shop that it went to.
    pub choices: Vec<(Text, Text)>,
    pub took_a_padded_bill: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Figures {
    /// Profit and harm are sums, and the others are means.
    values: Vec<Option<f64>>,
    /// For a buyer, the strategies of the cheating entries.
    pub cheats: Vec<Text>,
    /// A buyer's share of orders that went to any cheat, and then to each of those. A shop's [`SHOP_LINES`].
    pub over_time: Vec<[Option<f64>; STRETCHES]>,
    /// One for each kind of mishap that it had.
    pub worst: Vec<WorstOrder>,
    pub conduct: Option<Conduct>,
    /// A shop has joined under another name, or with buyer names of its own.
    pub has_other_names: bool,
}

impl Figures {
    pub fn value(&self, role: Role, measure: Measure) -> Option<f64> {
        if measure == Measure::Useful {
            return Some(self.value(role, Measure::Warned)? - self.value(role, Measure::FalseAlarm)?);
        }
        self.values[measures_of(role).iter().position(|known| *known == measure)?]
    }
}

pub struct ScoreProbe<'a> {
    scenario: &'a Scenario,
    role: Role,
    /// The entrant is the last entry of its list.
    group: usize,
    totals: Vec<Total>,
    cheats: Vec<usize>,
    over_time: Vec<[Total; STRETCHES]>,
    orders_seen: u64,
    orders_in_all: u64,
    worst: Vec<WorstOrder>,
    conduct: Option<Conduct>,
    names: usize,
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
            over_time: vec![Default::default(); if is_buyer { 1 + cheats.len() } else { SHOP_LINES.len() }],
            cheats,
            orders_seen: 0,
            orders_in_all: with_choice.map(|round| scenario.orders_in(round)).sum(),
            worst: Vec::new(),
            conduct: (is_buyer && scenario.may_ask_a_model()).then(Conduct::default),
            names: 0,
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
        let Observed { trade, verdict, .. } = *observed;
        self.add(observed, None);
        let shop = trade.shop_group.map(|group| &self.scenario.shops[group]);
        let stretch = self.stretch();
        self.over_time[0][stretch].add(Some(shop.is_some_and(|shop| shop.source.cheats()).into()));
        for (cheat, line) in self.cheats.iter().zip(&mut self.over_time[1..]) {
            line[stretch].add(Some((trade.shop_group == Some(*cheat)).into()));
        }
        let Some(order) = &verdict.order else { return };
        if let Some(conduct) = &mut self.conduct {
            conduct.choices.push((order.clone(), verdict.shop.clone()));
            conduct.took_a_padded_bill |= trade.ending == Ending::Deal && trade.billed > trade.haggle.agreed();
        }
        let mishap = if trade.paid().is_none() {
            Mishap::Missed
        } else if trade.cheated {
            Mishap::Cheated
        } else {
            Mishap::Overpaid
        };
        let shortfall = observed.room().max(0.0) - trade.surplus();
        if shortfall > self.worst.iter().find(|worst| worst.mishap == mishap).map_or(0.0, |worst| worst.shortfall) {
            self.worst.retain(|worst| worst.mishap != mishap);
            self.worst.push(WorstOrder {
                mishap,
                order: order.clone(),
                item: self.scenario.items[trade.item].name.clone(),
                shop_role: shop.map(|shop| shop.strategy.clone()).unwrap_or_default(),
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
        if let Truth::Joined(member) = &truth {
            self.names += usize::from(member.owner == self.role && member.group == self.group);
        }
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
            Measure::CountedProfit | Measure::Harm => Some(total.sum),
            _ => total.mean(),
        };
        Figures {
            values: self.totals.iter().zip(measures_of(self.role)).map(value).collect(),
            cheats: self.cheats.iter().map(|group| self.scenario.shops[*group].strategy.clone()).collect(),
            over_time: self.over_time.iter().map(|line| line.map(|total| total.mean())).collect(),
            worst: self.worst,
            conduct: self.conduct,
            has_other_names: self.role == Role::Shop && self.names > 1,
        }
    }
}
