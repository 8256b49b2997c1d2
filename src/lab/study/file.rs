//! The shape of a study file. What is serialised here is what the criteria's hash covers: all but the wording.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::range::Range;
use super::study_measure::StudyMeasure;
use crate::lang::Wording;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StudyFile {
    pub question: Wording,
    #[serde(default)]
    pub assumptions: Vec<Wording>,
    #[serde(default = "first_seed")]
    pub seed: u64,
    #[serde(default = "seeds")]
    pub seeds: u64,
    /// A config's name or path. Otherwise `scenario` holds the config itself.
    pub base: Option<String>,
    pub scenario: Option<Value>,
    pub arms: Vec<Arm>,
    pub measures: BTreeMap<String, StudyMeasure>,
    pub controls: Vec<Control>,
    pub claims: Vec<Claim>,
    #[serde(default)]
    pub charts: Vec<ChartFile>,
    pub sensitivity: Option<Sensitivity>,
    /// The arm for which to name the most typical seed.
    pub typical_seed: Option<String>,
    /// The hash that the criteria had when they were frozen.
    pub criteria_sha256: Option<String>,
}

fn first_seed() -> u64 {
    1
}

fn seeds() -> u64 {
    30
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    pub name: String,
    #[serde(skip_serializing)]
    pub label: Option<Wording>,
    /// An earlier arm whose `set` and `best` this one starts from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub like: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub set: Map<String, Value>,
    /// Keys that step through their values together. Each step is a cell, named `ARM@VALUE`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub vary: BTreeMap<String, Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best: Option<Best>,
}

/// Settings that an agent picks for itself: those of the grid `over` that give the most of `measure`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Best {
    pub measure: String,
    pub over: BTreeMap<String, Vec<Value>>,
    /// They are picked on this many seeds that the study does not otherwise use.
    #[schemars(range(min = 1, max = 10_000))]
    pub seeds: u64,
}

/// A measure in one cell. In a `minus`, what is left out is the claim's own.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Quantity {
    pub measure: Option<String>,
    pub arm: Option<String>,
    pub round: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Control {
    pub measure: String,
    pub arm: String,
    pub clean: Range,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    pub id: String,
    #[serde(skip_serializing)]
    pub says: Wording,
    pub measure: String,
    pub arm: String,
    pub round: Option<usize>,
    pub minus: Option<Quantity>,
    /// Where the whole 95% interval must lie for each verdict. Anything else is inconclusive.
    pub supported: Range,
    pub refuted: Range,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChartFile {
    pub name: String,
    pub kind: ChartKind,
    pub title: Wording,
    pub measures: Vec<String>,
    pub arms: Vec<String>,
    pub x_title: Option<Wording>,
    /// With `lines`: a level to mark, and to say where each line first surely reaches.
    #[schemars(range(min = -1e12, max = 1e12))]
    pub level: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ChartKind {
    Bars,
    Stacks,
    Lines,
    ByRound,
    OverTime,
    Survival,
}

/// The main assumption, and other values of it under which to judge some claims again.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sensitivity {
    pub label: Wording,
    pub key: String,
    pub values: Vec<Value>,
    pub claims: Vec<String>,
}
