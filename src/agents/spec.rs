//! A line of the catalog, and what an agent is built from.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::domain::random::{Stream, stream};
use crate::lang::Phrase;
use crate::model::prompts::Prompts;
use crate::schema::{Parameter, parameters};

pub struct Spec<T> {
    pub name: &'static str,
    pub about: Phrase,
    pub params: fn() -> Vec<Parameter>,
    pub build: fn(&Setup) -> T,
}

/// Makes a [`Spec`] from a name, what it does in English and in Korean, its default parameters, and a function from
/// parameters of that type and a [`Setup`] to the strategy.
macro_rules! spec {
    ($name:expr, $english:literal, $korean:literal, $defaults:expr, $build:expr $(,)?) => {
        $crate::agents::Spec {
            name: $name,
            about: $crate::lang::Phrase($english, $korean),
            params: || $crate::schema::fields_of(&$defaults),
            build: |setup| setup.build(|| $defaults, $build),
        }
    };
}

pub(super) use spec;

parameters! {
    pub struct NoParams {}
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params {
    /// Checked, with every default filled in.
    pub values: Map<String, Value>,
    /// Just what the config says, for a strategy that has defaults of its own.
    pub given: Map<String, Value>,
    /// What `prompt` names, for an `llm`.
    pub prompts: Option<Arc<Prompts>>,
}

impl Params {
    pub fn defaults(declared: &[Parameter]) -> Self {
        let values = declared.iter().map(|param| (param.name.clone(), param.default().clone())).collect();
        Params { values, given: Map::new(), prompts: None }
    }

    /// The values as a struct of the strategy's own.
    pub fn read<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        T::deserialize(&self.values)
    }
}

/// What one agent is built from.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub seed: u64,
    /// The agent's name in the config, which keys its random streams.
    pub name: &'a str,
    /// Its number among the agents of its config entry, from 0, and how many they are.
    pub member: usize,
    pub count: usize,
    pub params: &'a Params,
}

impl Setup<'_> {
    pub fn stream(&self, purpose: &str) -> Stream {
        stream(self.seed, purpose, self.name)
    }

    /// `_defaults` only ties the type that a strategy reads to the type that it declared.
    pub(super) fn build<P: DeserializeOwned, T>(&self, _defaults: fn() -> P, build: fn(P, &Setup) -> T) -> T {
        build(self.params.read().expect("the config was held to this type's schema"), self)
    }
}
