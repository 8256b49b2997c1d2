//! Checks `[[rounds]]`.

use serde_json::{Map, Value};

use super::file::{ConfigFile, RoundFile};
use super::{Length, Round};
use crate::domain::{Item, limits, unknown_name};
use crate::lang::{Phrase, msg};
use crate::market::{RULE_SETS, Rules};
use crate::schema::{self, Problem};

/// A round of the class's own length.
pub const DEFAULT_ORDERS: u64 = 2_500;

pub fn check(file: &mut ConfigFile, tick_millis: u64) -> Result<Vec<Round>, Problem> {
    let most = limits::ROUNDS;
    let fits = (1..=most).contains(&file.rounds.len());
    Problem::unless(fits, "rounds", msg!("a config has 1 to {most} rounds", "라운드는 1~{most}개여야 합니다"))?;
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

/// The class's for a round of this number, and after Round 2 that one's.
pub fn default_rules(number: usize) -> &'static str {
    RULE_SETS[number.min(2)].name
}

fn rules(round: &mut RoundFile, number: usize) -> Result<Rules, Problem> {
    let typed = round.rules.as_deref().unwrap_or(default_rules(number));
    let Some(set) = RULE_SETS.iter().find(|set| set.name.eq_ignore_ascii_case(typed.trim())) else {
        let known = RULE_SETS.iter().map(|set| set.name);
        return Err(Problem::at("rules", unknown_name(Phrase("rule set", "규칙"), typed, known)));
    };
    round.rules = Some(set.name.to_owned());
    switched((set.rules)(), &round.switches)
}

fn switched(rules: Rules, switches: &Map<String, Value>) -> Result<Rules, Problem> {
    if switches.is_empty() {
        return Ok(rules);
    }
    let mut tree = serde_json::json!(rules);
    for (name, value) in switches {
        tree[name] = value.clone();
    }
    schema::read(&tree).map_err(|problem| problem.under("switches"))
}

fn length(round: &mut RoundFile, tick_millis: u64) -> Result<Length, Problem> {
    let Some(minutes) = round.minutes else {
        let orders = *round.orders.get_or_insert(DEFAULT_ORDERS);
        let most = limits::ORDERS;
        Problem::unless(
            orders <= most,
            "orders",
            msg!("{orders} is over the limit of {most}", "{orders}건은 한도 {most}건을 넘습니다"),
        )?;
        return Ok(Length::Orders(orders));
    };
    let both = msg!("give either `orders` or `minutes`, not both", "`orders`와 `minutes` 가운데 하나만 적으세요");
    Problem::unless(round.orders.is_none(), "minutes", both)?;
    Problem::unless(minutes >= 0.0, "minutes", msg!("expected 0 or more", "0 이상이어야 합니다"))?;
    Ok(Length::Ticks((minutes * 60_000.0 / tick_millis as f64).ceil() as u64))
}

fn costs(round: &RoundFile, items: &[Item]) -> Result<Vec<f64>, Problem> {
    let mut costs = vec![1.0; items.len()];
    for (name, factor) in &round.costs {
        let problem = |why| Problem::at(name, why).under("costs");
        let Some(index) = items.iter().position(|item| item.name.eq_ignore_ascii_case(name)) else {
            return Err(problem(unknown_name(
                Phrase("item", "품목"),
                name,
                items.iter().map(|item| item.name.as_str()),
            )));
        };
        if !(0.01..=100.0).contains(factor) {
            return Err(problem(msg!("expected a factor from 0.01 to 100", "0.01~100의 배수여야 합니다")));
        }
        costs[index] = *factor;
    }
    Ok(costs)
}
