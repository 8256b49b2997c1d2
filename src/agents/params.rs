//! The parameters that a built-in declares, and the values that a config gives them.

use std::ops::RangeInclusive;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::domain::{Price, limits, unknown_name};

pub struct Param {
    pub name: &'static str,
    pub default: Value,
    pub kind: Kind,
    pub about: &'static str,
}

pub enum Kind {
    Number(RangeInclusive<f64>),
    Count(RangeInclusive<u64>),
    Flag,
    Word(&'static [&'static str]),
    Prices,
    /// The name of a `[[shops]]` entry.
    Shops,
}

impl Param {
    pub fn number(name: &'static str, default: f64, range: RangeInclusive<f64>, about: &'static str) -> Self {
        Param { name, default: default.into(), kind: Kind::Number(range), about }
    }

    pub fn share(name: &'static str, default: f64, about: &'static str) -> Self {
        Param::number(name, default, 0.0..=1.0, about)
    }

    pub fn count(name: &'static str, default: u64, range: RangeInclusive<u64>, about: &'static str) -> Self {
        Param { name, default: default.into(), kind: Kind::Count(range), about }
    }

    pub fn flag(name: &'static str, default: bool, about: &'static str) -> Self {
        Param { name, default: default.into(), kind: Kind::Flag, about }
    }

    /// The first of `words` is the default.
    pub fn word(name: &'static str, words: &'static [&'static str], about: &'static str) -> Self {
        Param { name, default: words[0].into(), kind: Kind::Word(words), about }
    }

    pub fn prices(name: &'static str, default: &[Price], about: &'static str) -> Self {
        Param { name, default: default.into(), kind: Kind::Prices, about }
    }

    pub fn ally() -> Self {
        let about = "the [[shops]] entry that it works for; empty means every cheating shop";
        Param { name: "ally", default: "".into(), kind: Kind::Shops, about }
    }

    /// `value` as the strategy will read it, or what is wrong with it.
    pub fn check(&self, value: &Value) -> Result<Value, String> {
        let is_price = |price: &Value| price.as_u64().is_some_and(|price| price <= limits::PRICE.into());
        let (fits, wanted) = match &self.kind {
            Kind::Number(range) => {
                let fits = value.as_f64().is_some_and(|number| range.contains(&number));
                (fits, format!("a number from {} to {}", range.start(), range.end()))
            }
            Kind::Count(range) => {
                let fits = value.as_u64().is_some_and(|count| range.contains(&count));
                (fits, format!("a whole number from {} to {}", range.start(), range.end()))
            }
            Kind::Flag => (value.is_boolean(), "true or false".into()),
            Kind::Prices => {
                let fits =
                    |prices: &Vec<Value>| (1..=limits::OFFERS).contains(&prices.len()) && prices.iter().all(is_price);
                (value.as_array().is_some_and(fits), format!("a list of 1 to {} whole prices", limits::OFFERS))
            }
            Kind::Shops => (value.is_string(), "the name of a [[shops]] entry".into()),
            Kind::Word(words) => {
                let typed = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
                let word = words.iter().find(|word| **word == typed);
                return word
                    .map(|word| (*word).into())
                    .ok_or_else(|| unknown_name("value", &typed, words.iter().copied()));
            }
        };
        if fits { Ok(value.clone()) } else { Err(format!("expected {wanted}, found {value}")) }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params {
    /// Checked, with every default filled in. A built-in asks only for what it declared.
    pub values: Map<String, Value>,
    /// Just what the config says, for a strategy that has defaults of its own.
    pub given: Map<String, Value>,
}

impl Params {
    pub fn defaults(declared: &[Param]) -> Self {
        let values = declared.iter().map(|param| (param.name.to_owned(), param.default.clone())).collect();
        Params { values, given: Map::new() }
    }

    pub fn number(&self, name: &str) -> f64 {
        self.values[name].as_f64().expect("declared as a number")
    }

    pub fn count(&self, name: &str) -> usize {
        self.number(name) as usize
    }

    pub fn flag(&self, name: &str) -> bool {
        self.values[name] == true
    }

    pub fn word(&self, name: &str) -> &str {
        self.values[name].as_str().expect("declared as a word")
    }

    pub fn prices(&self, name: &str) -> Vec<Price> {
        Vec::deserialize(&self.values[name]).expect("declared as prices")
    }
}
