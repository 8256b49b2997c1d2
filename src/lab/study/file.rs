//! The shape of a study file. What is serialised here is what the criteria's hash covers: all but the wording.

use std::collections::BTreeMap;

use indexmap::IndexMap;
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
    pub answer: Option<Answer>,
    #[serde(default)]
    pub terms: Vec<Term>,
    #[serde(default)]
    pub assumptions: Vec<Wording>,
    #[serde(default = "first_seed")]
    pub seed: u64,
    #[serde(default = "seeds")]
    pub seeds: u64,
    /// A config's name or path. Otherwise `scenario` holds the config itself.
    pub base: Option<String>,
    pub scenario: Option<Value>,
    /// The model's answers that are replayed unless `--harness` is given: a file, or a shipped recording's name.
    pub recording: Option<String>,
    pub arms: Vec<Arm>,
    /// Named lists, with each of which an arm can be crossed.
    #[serde(default)]
    pub cases: BTreeMap<String, Vec<Case>>,
    pub measures: BTreeMap<String, StudyMeasure>,
    pub controls: Vec<Control>,
    pub claims: Vec<Claim>,
    #[serde(default)]
    pub charts: Vec<ChartFile>,
    #[serde(default)]
    pub depends: Vec<Depends>,
    /// The short form of one `depends`.
    pub sensitivity: Option<Sensitivity>,
    /// The controls on its page in the workbench.
    #[serde(default)]
    pub what_if: Vec<WhatIf>,
    /// The arm for which to name the most typical seed.
    pub typical_seed: Option<String>,
    /// The hash that the criteria had when they were frozen.
    pub criteria_sha256: Option<String>,
}

/// A key of the scenario, and the values that a reader can try in place of the study's own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhatIf {
    pub label: Wording,
    pub key: String,
    pub values: Vec<Value>,
}

/// What stands under the question.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub says: Wording,
    /// The headline claims, each with the outcome that the words were written for.
    #[schemars(with = "BTreeMap<String, Outcome>")]
    pub given: IndexMap<String, Outcome>,
    /// The chart for the slide.
    pub chart: String,
}

/// A verdict, once the claim has been tried under other conditions too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Supported,
    Refuted,
    Inconclusive,
    Depends,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Term {
    pub term: Wording,
    pub means: Wording,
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
    /// A list of `cases`. Each gives a cell, named `ARM@CASE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cross: Option<String>,
    /// It plays seeds 1 to this, on the file's own scenario, whatever the command line says. A recording then fits it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1_000))]
    pub fixed_seeds: Option<u64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    #[serde(skip_serializing)]
    pub label: Option<Wording>,
    #[serde(default)]
    pub set: Map<String, Value>,
    pub best: Option<Best>,
}

/// Settings that an agent picks for itself: those that give the most of `measure`.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Best {
    pub measure: String,
    /// A `schemer` entry, which picks among all that `attack` searches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cheat: Option<String>,
    /// Keys, each with the values to pick from.
    #[serde(default)]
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
    /// Its arms differ in several things on purpose, and it credits no single one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub package: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restates: Option<Restates>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placebo: Option<Placebo>,
    /// Why its effect is exactly zero, should it be.
    #[serde(skip_serializing)]
    pub why_zero: Option<Wording>,
}

/// What a claim follows from, if it is no finding.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Restates {
    Rule,
    Assumption,
}

/// Arms without the claim's cause, in which its test must fail.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Placebo {
    pub arm: String,
    /// In place of the arm of the claim's `minus`.
    pub minus: Option<String>,
}

/// Other conditions under which to judge some claims again.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Depends {
    #[serde(skip_serializing)]
    pub label: Wording,
    pub on: Option<Condition>,
    /// Keys that step through their values together.
    pub vary: BTreeMap<String, Vec<Value>>,
    /// A name for each step, in place of its first value.
    #[serde(default, skip_serializing)]
    pub names: Vec<Wording>,
    /// With none, the headline claims.
    #[serde(default)]
    pub claims: Vec<String>,
}

/// What every headline claim must be tried again on.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    Buyers,
    Size,
}

impl From<Sensitivity> for Depends {
    fn from(Sensitivity { label, key, values, claims }: Sensitivity) -> Self {
        Depends { label, on: None, vary: BTreeMap::from([(key, values)]), names: Vec::new(), claims }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChartFile {
    pub name: String,
    pub kind: ChartKind,
    pub title: Wording,
    /// The title in its place, as long as the answer's words hold.
    pub finding: Option<Wording>,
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
    Grid,
    Timeline,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sensitivity {
    pub label: Wording,
    pub key: String,
    pub values: Vec<Value>,
    pub claims: Vec<String>,
}
