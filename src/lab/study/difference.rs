//! What differs between two cells, read off their configs with every default filled in.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use crate::config::Scenario;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// As `--set` takes it.
    pub key: String,
    /// Null where the key is left out.
    pub from: Value,
    pub to: Value,
}

impl Difference {
    pub fn switch(&self) -> Option<&str> {
        self.key.split_once("switches.").map(|(_, name)| name)
    }

    /// The entry, round or switch that it belongs to.
    fn owner(&self) -> &str {
        match self.switch() {
            // A cap means nothing without the rate at which it grows, and one tier's limit little without the next.
            Some("cap_per_turnover") => "starting_cap",
            Some("tier_2_limit" | "promotion_deals") => "tier_1_limit",
            Some(switch) => switch,
            None => self.key.match_indices('.').nth(1).map_or(&self.key, |(end, _)| &self.key[..end]),
        }
    }

    fn last_part(&self) -> &str {
        self.key.rsplit('.').next().unwrap_or_default()
    }
}

/// All that differs in one entry is one thing, and so is one setting that differs in several.
pub fn is_one_thing(differences: &[Difference]) -> bool {
    let count = |part: fn(&Difference) -> &str| BTreeSet::from_iter(differences.iter().map(part)).len();
    count(Difference::owner) <= 1 || count(Difference::last_part) <= 1
}

fn flatten(prefix: String, value: &Value, keys: &mut BTreeMap<String, Value>) {
    match value {
        Value::Object(fields) => {
            for (key, value) in fields.iter().filter(|(key, _)| *key != "name") {
                flatten(if prefix.is_empty() { key.clone() } else { format!("{prefix}.{key}") }, value, keys);
            }
        }
        Value::Array(members) if members.iter().any(Value::is_object) => {
            for (index, member) in members.iter().enumerate() {
                let key = format!("{prefix}.{}", member["name"].as_str().map_or(index.to_string(), str::to_owned));
                if member["count"] == 0 {
                    keys.insert(format!("{key}.count"), 0.into());
                } else {
                    flatten(key, member, keys);
                }
            }
        }
        _ => drop(keys.insert(prefix, value.clone())),
    }
}

fn keys_of(scenario: &Scenario) -> BTreeMap<String, Value> {
    let mut keys = BTreeMap::new();
    flatten(String::new(), &scenario.resolved, &mut keys);
    keys.retain(|key, _| key != "about" && key != "seed");
    keys
}

/// What changes from the `control` to the `arm`.
pub fn between(control: &Scenario, arm: &Scenario) -> Vec<Difference> {
    let [before, after] = [control, arm].map(keys_of);
    let differs = |key: &String| {
        let [from, to] = [&before, &after].map(|keys| keys.get(key).cloned().unwrap_or_default());
        let is_same = from == to || (from.is_number() && from.as_f64() == to.as_f64());
        (!is_same).then(|| Difference { key: key.clone(), from, to })
    };
    let all: Vec<Difference> =
        BTreeSet::from_iter(before.keys().chain(after.keys())).into_iter().filter_map(differs).collect();
    // An entry that comes or goes, or takes another strategy, brings its other settings with it.
    let goes_with = |one: &Difference, other: &Difference| {
        let comes_or_goes = other.last_part() == "count" && (other.from == 0 || other.to == 0);
        let is_new = other.last_part() == "strategy" && one.key.contains(".params.");
        one != other && one.owner() == other.owner() && (comes_or_goes || is_new)
    };
    let kept = all.iter().filter(|one| !all.iter().any(|other| goes_with(one, other)));
    merge_rounds(kept.cloned().collect(), arm.rounds.len())
}

/// A switch that changes alike in every round is named once.
fn merge_rounds(differences: Vec<Difference>, rounds: usize) -> Vec<Difference> {
    let mut merged = Vec::new();
    for one in &differences {
        let is_alike =
            |other: &&Difference| (other.switch(), &other.from, &other.to) == (one.switch(), &one.from, &one.to);
        let mut one = one.clone();
        if let Some(switch) = one.switch()
            && differences.iter().filter(is_alike).count() == rounds
        {
            one.key = format!("switches.{switch}");
        }
        if !merged.contains(&one) {
            merged.push(one);
        }
    }
    merged
}
