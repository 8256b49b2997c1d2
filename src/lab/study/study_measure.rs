//! A measure as a study takes it: narrowed to some results, and then summed or averaged.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Ending;
use crate::lang::Wording;
use crate::metrics::watch::Question;
use crate::metrics::{Measure, Scope, Unit};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StudyMeasure {
    #[serde(skip_serializing)]
    pub label: Option<Wording>,
    pub take: Measure,
    /// Add up over the run, and do not average.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sum: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shop: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buyer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cheated: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<Question>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<u64>,
}

impl StudyMeasure {
    pub fn is_share(&self) -> bool {
        self.take.is_share() && !self.sum
    }

    pub fn unit(&self) -> Unit {
        if self.sum { Unit::Number } else { self.take.unit() }
    }

    fn given_keys(&self) -> impl Iterator<Item = &'static str> {
        let keys = [
            ("sum", self.sum),
            ("shop", self.shop.is_some()),
            ("buyer", self.buyer.is_some()),
            ("item", self.item.is_some()),
            ("round", self.round.is_some()),
            ("ending", self.ending.is_some()),
            ("cheated", self.cheated.is_some()),
            ("question", self.question.is_some()),
            ("within", self.within.is_some()),
        ];
        keys.into_iter().filter_map(|(key, is_given)| is_given.then_some(key))
    }

    fn needed_keys(&self) -> &'static [&'static str] {
        match self.take {
            Measure::Share | Measure::Leads | Measure::Sellers | Measure::Wait => &["shop"],
            Measure::Unvisited => &["shop", "within"],
            Measure::Ending => &["ending"],
            Measure::Lesson => &["question"],
            _ => &[],
        }
    }

    pub fn missing_key(&self) -> Option<&'static str> {
        self.needed_keys().iter().copied().find(|needed| self.given_keys().all(|given| given != *needed))
    }

    /// A key that this kind of measure would pass over.
    pub fn idle_key(&self) -> Option<&'static str> {
        let narrowing: &[&str] = match self.take.scope() {
            Scope::Result => &["sum", "shop", "buyer", "item", "round", "ending", "cheated"],
            Scope::Round => &["round"],
            Scope::Run => &[],
        };
        self.given_keys().find(|key| !narrowing.contains(key) && !self.needed_keys().contains(key))
    }
}
