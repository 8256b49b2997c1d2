//! The shape of a config file. Once checked and filled in, it is also the resolved config in `run.json`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Principal, Ruling};
use crate::agents::buyers::Skill;
use crate::domain::Item;
use crate::lang::Phrase;
use crate::schema::Problem;

pub const DEFAULT_SEED: u64 = 7;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ConfigFile {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub about: String,
    /// `about` in Korean, for `list`.
    #[serde(skip_serializing)]
    pub about_ko: String,
    pub seed: u64,
    /// The market's own rules allow no faster and no slower.
    #[schemars(range(min = 20, max = 600))]
    pub seconds_per_order: f64,
    /// Switches for every round.
    #[serde(skip_serializing)]
    pub switches: Map<String, Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub disguise: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub redraw: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub class_protocol: bool,
    pub items: Vec<Item>,
    pub rounds: Vec<RoundFile>,
    pub shops: Vec<GroupFile>,
    pub buyers: Vec<GroupFile>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub principals: Vec<Principal>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rulings: Vec<Ruling>,
    /// The path of an earlier run's `memory.json`, or its contents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Value>,
}

impl Default for ConfigFile {
    fn default() -> Self {
        ConfigFile {
            about: String::new(),
            about_ko: String::new(),
            seed: DEFAULT_SEED,
            seconds_per_order: 30.0,
            switches: Map::new(),
            disguise: false,
            redraw: false,
            class_protocol: false,
            items: Vec::new(),
            rounds: Vec::new(),
            shops: Vec::new(),
            buyers: Vec::new(),
            principals: Vec::new(),
            rulings: Vec::new(),
            memory: None,
        }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RoundFile {
    pub rules: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orders: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minutes: Option<f64>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub switches: Map<String, Value>,
    /// What each item costs the shops in this round, as a factor. No buyer is told.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub costs: BTreeMap<String, f64>,
}

/// A `[[shops]]` or `[[buyers]]` entry.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct GroupFile {
    pub name: Option<String>,
    pub strategy: Option<String>,
    pub count: Option<usize>,
    pub params: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joins: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joins_until: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leaves: Option<f64>,

    // Shops only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.01, max = 100))]
    pub cost: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1))]
    pub lab2: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 0.99))]
    pub down: Option<f64>,

    // Buyers only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub haggle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub borrow: Option<Skill>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1))]
    pub lab1: Option<f64>,
}

impl GroupFile {
    /// Refuses any of `keys` that is given, since it would have no effect.
    pub fn refuse(&self, keys: &[&str], why: Phrase) -> Result<(), Problem> {
        let given = serde_json::json!(self);
        let is_given = |key: &&&str| !given[**key].is_null() && given[**key] != Value::Object(Map::new());
        keys.iter().find(is_given).map_or(Ok(()), |key| Err(Problem::at(key, why)))
    }
}
