//! Changes to a config that make it suit real students' agents, which are slow and cannot see quality.

use super::{Change, Config, ENTRANT, Length, Scenario};
use crate::domain::Role;
use crate::lang::Phrase;

pub const WHY_OVERCHARGES: Phrase = Phrase(
    "shops that cheat on quality overcharged instead, since the class protocol carries no quality",
    "수업의 프로토콜에는 품질이 없으므로, 품질로 속이는 가게는 대신 과다 청구했습니다",
);

impl Config {
    /// The scenario for customers that come over A2A.
    pub fn scenario_with_visible_cheats(&self) -> anyhow::Result<Scenario> {
        let mut config = self.clone();
        config.set_all(visible_cheats(&self.scenario()?))?;
        config.scenario()
    }
}

/// Makes every cheat one that shows on the receipt, unless the config chose it.
pub fn visible_cheats(scenario: &Scenario) -> Vec<Change> {
    let hidden = scenario.shops.iter().filter(|shop| {
        shop.params.values.get("cheat").is_some_and(|how| how == "quality") && !shop.params.given.contains_key("cheat")
    });
    hidden.map(|shop| (format!("shops.{}.params.cheat", shop.name), "overcharge".into())).collect()
}

/// The orders that a round has for each buyer while a folder in this role is on trial. A seller meets only its share.
pub fn usual_orders(role: Role) -> u64 {
    match role {
        Role::Buyer => 8,
        Role::Shop => 15,
    }
}

/// Spares a folder on trial in this `role` all but about `orders_each` orders for each buyer in a round.
pub fn lighter(scenario: &Scenario, role: Role, orders_each: Option<u64>) -> Vec<Change> {
    let longest = scenario.rounds.iter().map(|round| scenario.orders_in(round)).max().unwrap_or_default();
    let orders_each = orders_each.unwrap_or(usual_orders(role));
    let factor = longest.div_ceil(orders_each.max(1).saturating_mul(scenario.shoppers() as u64));
    let mut changes = match role {
        _ if factor <= 1 => Vec::new(),
        Role::Buyer => crowded(scenario, factor),
        Role::Shop => shortened(scenario, factor),
    };
    // The rounds before buyers choose are not scored.
    if let Some(first) = scenario.rounds.iter().position(|round| round.rules.choice)
        && role == Role::Buyer
    {
        changes.push((format!("buyers.{ENTRANT}.joins"), first.into()));
    }
    changes
}

/// More buyers, who each order less often. The market has as many orders and minutes as before, so a cheat that
/// waits for its reputation still gets to strike.
fn crowded(scenario: &Scenario, factor: u64) -> Vec<Change> {
    const SLOWEST_MILLIS: u64 = 600_000;
    let factor = factor.min(SLOWEST_MILLIS / scenario.tick_millis);
    let shoppers = scenario.buyers.iter().filter(|group| group.source.takes_orders());
    let counts = shoppers.map(|group| (format!("buyers.{}.count", group.name), (group.count as u64 * factor).into()));
    counts.chain([("seconds_per_order".to_owned(), (scenario.tick_millis * factor / 1000).into())]).collect()
}

/// A seller's work goes by the orders in all, so only shorter rounds help it.
fn shortened(scenario: &Scenario, factor: u64) -> Vec<Change> {
    let change = |(number, length)| match length {
        Length::Orders(orders) => (format!("rounds.{number}.orders"), orders.div_ceil(factor).into()),
        Length::Ticks(ticks) => (
            format!("rounds.{number}.minutes"),
            ((ticks.div_ceil(factor) * scenario.tick_millis) as f64 / 60_000.0).into(),
        ),
    };
    scenario.rounds.iter().map(|round| round.length).enumerate().map(change).collect()
}
