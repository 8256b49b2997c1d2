//! The shape of a config file. Once checked and filled in, it is also the resolved config in `run.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Principal, Ruling};
use crate::domain::Item;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ConfigFile {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub about: String,
    pub seed: u64,
    pub seconds_per_order: f64,
    /// Switches for every round.
    #[serde(skip_serializing)]
    pub switches: Map<String, Value>,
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
        let (about, switches, items, rounds, shops, buyers, principals, rulings, memory) = Default::default();
        ConfigFile {
            about,
            seed: 7,
            seconds_per_order: 30.0,
            switches,
            items,
            rounds,
            shops,
            buyers,
            principals,
            rulings,
            memory,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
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
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct GroupFile {
    pub name: Option<String>,
    pub strategy: Option<String>,
    pub count: Option<usize>,
    pub params: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joins: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leaves: Option<f64>,

    // Shops only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lab2: Option<f64>,

    // Buyers only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub haggle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lab1: Option<f64>,
}
