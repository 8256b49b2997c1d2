//! What really happened at each shop entry of a run, for the report's Reveal.

use super::class_page::ShopRole;
use super::numbers::{count, decimal};
use super::tables::Table;
use crate::config::Scenario;
use crate::engine::{Ending, Truth};
use crate::lang::{Lang, tr};
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::{Measure, Observed, Total};

const MEASURES: [Measure; 4] = [Measure::Deal, Measure::Cheated, Measure::Loss, Measure::Profit];

/// Of one `[[shops]]` entry, over all rounds.
#[derive(Clone, Default)]
struct Totals {
    measures: [Total; MEASURES.len()],
    verified_cheats: u64,
    phantoms: u64,
}

pub struct RunTruth<'a> {
    scenario: &'a Scenario,
    lang: Lang,
    /// In join order.
    pub roles: Vec<ShopRole>,
    totals: Vec<Totals>,
}

impl<'a> RunTruth<'a> {
    pub fn new(scenario: &'a Scenario, lang: Lang) -> Self {
        RunTruth { scenario, lang, roles: Vec::new(), totals: vec![Totals::default(); scenario.shops.len()] }
    }

    pub fn record(&mut self, market: &Market, entry: &Entry, effect: Effect, truth: &Truth) {
        match (truth, &entry.event) {
            (Truth::Joined(member), _) => {
                let Some(shop) = member.shop() else { return };
                let group = &self.scenario.shops[shop];
                let lab = if member.skipped_lab {
                    tr!(self.lang, ", missed Lab 2", ", Lab 2 미완료")
                } else {
                    String::new()
                };
                self.roles.push(ShopRole { label: format!("{}{lab}", group.strategy), cheats: group.source.cheats() });
                for (total, measure) in self.totals[shop].measures.iter_mut().zip(MEASURES) {
                    total.sum += measure.of_joining(market.rules());
                }
            }
            (Truth::Trade(trade), Event::Result(verdict)) => {
                let Some(totals) = trade.shop_group.map(|shop| &mut self.totals[shop]) else { return };
                let observed = Observed::new(self.scenario, trade, verdict, effect);
                for (total, measure) in totals.measures.iter_mut().zip(MEASURES) {
                    total.add(measure.of_result(&observed, None));
                }
                totals.verified_cheats += u64::from(trade.cheated && verdict.verified);
                totals.phantoms += u64::from(trade.ending == Ending::Phantom);
            }
            _ => {}
        }
    }

    pub fn table(&self) -> Table {
        let entries = self.scenario.shops.iter().zip(&self.totals).filter(|(group, _)| group.count > 0);
        let rows = entries.map(|(group, totals)| {
            let mut row = vec![group.name.to_string(), group.strategy.to_string(), count(group.count as u64)];
            row.extend(totals.measures.map(|total| decimal(total.sum, 0)));
            row.extend([totals.verified_cheats, totals.phantoms].map(count));
            row
        });
        let measures = MEASURES.map(|measure| self.lang.show(measure.label())).join("|");
        let header = tr!(
            self.lang,
            "Entry|Role|Shops|{measures}|Cheats that verified|Phantom receipts",
            "항목|역할|가게 수|{measures}|검증을 통과한 속임|가짜 영수증"
        );
        Table::new(header, rows)
    }
}
