//! A role's figures, as `score` and `tournament` show them.

use serde_json::{Value, json};

use super::batch_page::with_interval;
use super::tables::Table;
use crate::domain::Role;
use crate::lab::score::Scorecard;
use crate::lang::{Lang, tr};
use crate::metrics::{Estimate, Measure, Unit};

/// The measures of a role's table, by their keys in JSON.
pub fn columns(role: Role) -> &'static [(&'static str, Measure)] {
    match role {
        Role::Buyer => {
            &[("surplus", Measure::Surplus), ("deal_rate", Measure::DealRate), ("lost_to_cheats", Measure::Loss)]
        }
        Role::Shop => &[
            ("profit", Measure::Profit),
            ("share", Measure::Share),
            ("mean_price", Measure::Price),
            ("markup", Measure::Markup),
        ],
    }
}

pub struct Scoreboard<'a> {
    pub role: Role,
    pub lang: Lang,
    /// A buyer is shown with its distance from this one.
    pub all_knowing: Option<&'a Scorecard>,
}

/// A card in one market, or with none, over all of them.
pub struct Line<'a> {
    pub name: String,
    pub card: &'a Scorecard,
    pub market: Option<usize>,
}

impl<'a> Line<'a> {
    pub fn overall(card: &'a Scorecard) -> Self {
        Line { name: card.entrant.label(), card, market: None }
    }
}

impl Scoreboard<'_> {
    fn figures(&self, card: &Scorecard, market: Option<usize>) -> Vec<(&'static str, Estimate, Unit)> {
        let own =
            columns(self.role).iter().map(|(key, measure)| (*key, card.estimate(*measure, market), measure.unit()));
        let behind =
            |best: &Scorecard| ("behind_all_knowing", best.minus(card, Measure::Surplus, market), Unit::Number);
        own.chain(self.all_knowing.map(behind)).collect()
    }

    pub fn headings(&self) -> impl Iterator<Item = String> {
        columns(self.role).iter().map(|(_, measure)| self.lang.show(measure.label()))
    }

    pub fn table<'c>(&self, first: String, lines: impl Iterator<Item = Line<'c>>) -> Table {
        let mut header = vec![first];
        header.extend(self.headings());
        if self.all_knowing.is_some() {
            header.push(tr!(self.lang, "Behind all-knowing", "모든 것을 아는 구매자와의 차이"));
        }
        let row = |Line { name, card, market }| {
            let figures = self.figures(card, market).into_iter().map(|(_, found, unit)| with_interval(found, unit));
            [name].into_iter().chain(figures).collect()
        };
        Table { header, rows: lines.map(row).collect() }
    }

    pub fn json(&self, card: &Scorecard, markets: &[String]) -> Value {
        let figures = |market| {
            self.figures(card, market).into_iter().map(|(key, found, _)| (key, json!(found))).collect::<Value>()
        };
        let by_market: Value = markets.iter().enumerate().map(|(index, name)| (name, figures(Some(index)))).collect();
        json!({"strategy": card.entrant.label(), "role": self.role, "overall": figures(None), "markets": by_market})
    }
}
