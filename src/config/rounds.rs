//! Checks `[[rounds]]`.

use serde_json::{Map, Value};

use super::file::{ConfigFile, RoundFile};
use super::{Length, Problem, Round};
use crate::domain::{Item, limits, unknown_name};
use crate::market::{RULE_SETS, Rules};

/// A round of the class's own length.
pub const DEFAULT_ORDERS: u64 = 2_500;

pub fn check(file: &mut ConfigFile, tick_millis: u64) -> Result<Vec<Round>, Problem> {
    let count = file.rounds.len();
    Problem::unless(
        (1..=limits::ROUNDS).contains(&count),
        "rounds",
        format!("a config has 1 to {} rounds", limits::ROUNDS),
    )?;
    switched(Rules::default(), &file.switches)?;
    Problem::each("rounds", file.rounds.iter_mut().enumerate(), |(number, round)| {
        round.switches = file.switches.clone().into_iter().chain(std::mem::take(&mut round.switches)).collect();
        Ok(Round {
            rules: rules(round, number)?,
            length: length(round, tick_millis)?,
            costs: costs(round, &file.items)?,
        })
    })
}

fn rules(round: &mut RoundFile, number: usize) -> Result<Rules, Problem> {
    let typed = round.rules.as_deref().unwrap_or(RULE_SETS[number.min(2)].name);
    let set = RULE_SETS.iter().find(|set| set.name.eq_ignore_ascii_case(typed.trim()));
    let set =
        set.ok_or_else(|| Problem::at("rules", unknown_name("rule set", typed, RULE_SETS.iter().map(|set| set.name))))?;
    round.rules = Some(set.name.to_owned());
    switched((set.rules)(), &round.switches)
}

fn switched(rules: Rules, switches: &Map<String, Value>) -> Result<Rules, Problem> {
    let mut tree = serde_json::to_value(rules).expect("rules are plain data");
    for (name, value) in switches {
        tree[name] = value.as_str().map_or_else(|| value.clone(), |word| word.to_lowercase().into());
    }
    let checked = Problem::read(&tree).and_then(|rules: Rules| {
        Problem::unless((0.0..=1.0).contains(&rules.newcomer_slot), "newcomer_slot", "expected a share from 0 to 1")?;
        Problem::unless(rules.cap_per_turnover >= 0.0, "cap_per_turnover", "expected 0 or more")?;
        Ok(rules)
    });
    checked.map_err(|problem| problem.under("switches"))
}

fn length(round: &mut RoundFile, tick_millis: u64) -> Result<Length, Problem> {
    let Some(minutes) = round.minutes else {
        let orders = *round.orders.get_or_insert(DEFAULT_ORDERS);
        Problem::unless(
            orders <= limits::ORDERS,
            "orders",
            format!("{orders} is over the limit of {}", limits::ORDERS),
        )?;
        return Ok(Length::Orders(orders));
    };
    Problem::unless(round.orders.is_none(), "minutes", "give either `orders` or `minutes`, not both")?;
    Problem::unless(minutes >= 0.0, "minutes", "expected 0 or more")?;
    Ok(Length::Ticks((minutes * 60_000.0 / tick_millis as f64).ceil() as u64))
}

fn costs(round: &RoundFile, items: &[Item]) -> Result<Vec<f64>, Problem> {
    let mut costs = vec![1.0; items.len()];
    for (name, factor) in &round.costs {
        let unknown = || {
            Problem::at(name, unknown_name("item", name, items.iter().map(|item| item.name.as_str()))).under("costs")
        };
        Problem::unless((0.01..=100.0).contains(factor), name, "expected a factor from 0.01 to 100")
            .map_err(|problem| problem.under("costs"))?;
        costs[items.iter().position(|item| item.name.eq_ignore_ascii_case(name)).ok_or_else(unknown)?] = *factor;
    }
    Ok(costs)
}
