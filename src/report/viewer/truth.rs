//! What really happened at each shop entry of a run, for the report's Reveal.

use super::roles::{FEW, ShopRole, role_name};
use crate::config::Scenario;
use crate::domain::Text;
use crate::engine::{Ending, Truth};
use crate::lang::{Lang, tr};
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::{Measure, Observed, Total};
use crate::report::numbers::{count, decimal};
use crate::report::tables::Table;

const MEASURES: [Measure; 4] = [Measure::Deal, Measure::Cheated, Measure::Loss, Measure::Profit];

/// Of one `[[shops]]` entry, over all rounds.
#[derive(Clone, Default)]
struct Totals {
    measures: [Total; MEASURES.len()],
    /// As students saw them.
    names: Vec<Text>,
    bills: u64,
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
            (Truth::Joined(member), Event::Join(join)) => {
                let Some(shop) = member.shop() else { return };
                self.roles.push(ShopRole::of(&self.scenario.shops[shop], *member, self.lang));
                self.totals[shop].names.push(join.name.clone());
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
                totals.bills += u64::from(trade.billed.is_some() && trade.ending != Ending::Phantom);
                totals.verified_cheats += u64::from(trade.cheated && verdict.verified);
                totals.phantoms += u64::from(trade.ending == Ending::Phantom);
            }
            _ => {}
        }
    }

    pub fn table(&self) -> Table {
        let lang = self.lang;
        let entries = self.scenario.shops.iter().zip(&self.totals).filter(|(_, totals)| !totals.names.is_empty());
        let rows = entries.map(|(group, totals)| {
            let mut names = totals.names[..totals.names.len().min(FEW)].join(", ");
            if totals.names.len() > FEW {
                names = tr!(lang, "{names} and {} more", "{names} 외 {}곳", totals.names.len() - FEW);
            }
            let [paid, cheats, loss, profit] = totals.measures.map(|total| decimal(total.sum, 0));
            let [bills, verified, phantoms] = [totals.bills, totals.verified_cheats, totals.phantoms].map(count);
            vec![names, role_name(&group.strategy, lang), bills, paid, cheats, verified, phantoms, loss, profit]
        });
        let header = tr!(
            lang,
            "Shops|Role|Bills|Paid|Cheats|Cheats that verified|Phantom receipts|Money that buyers lost|Profit, in money",
            "가게|역할|청구 건수|치른 건수|속인 건수|검증을 통과한 속임|가짜 영수증|구매자가 잃은 돈|이익(돈)"
        );
        let mut table = Table::new(header, rows);
        let cheats = tr!(
            lang,
            "Bills above the agreed price, or for poor goods. A buyer does not pay one above its budget, so there can be more cheats than paid bills.",
            "합의보다 많이 청구했거나 나쁜 물건을 준 건수. 예산을 넘는 청구는 치르지 않으므로 치른 건수보다 많을 수 있습니다."
        );
        let phantoms = tr!(lang, "Receipts with no trade behind them.", "실제 거래가 없는 영수증.");
        table.legend = vec![(table.header[4].clone(), cheats), (table.header[6].clone(), phantoms)];
        table
    }
}
