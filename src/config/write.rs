//! A config as a TOML file that a person would want to read and edit.

use serde_json::{Map, Value};

use super::{Config, is_built_in};
use crate::domain::Role;

/// Keys come in this order, and any others after them.
const KEY_ORDER: [&str; 20] = [
    "about",
    "about_ko",
    "seed",
    "seconds_per_order",
    "disguise",
    "redraw",
    "class_protocol",
    "name",
    "strategy",
    "count",
    "reserve",
    "rules",
    "joins",
    "joins_until",
    "items",
    "rounds",
    "shops",
    "buyers",
    "switches",
    "params",
];

impl Config {
    /// It plays the same from any folder. The `fitted` keys are marked so.
    pub fn to_toml(&self, fitted: &[String]) -> anyhow::Result<String> {
        let mut tree = self.document.tree.clone();
        if tree["memory"].is_string() {
            tree["memory"] = self.scenario()?.resolved["memory"].take();
        }
        for (list, role) in [("shops", Role::Shop), ("buyers", Role::Buyer)] {
            for entry in tree[list].as_array_mut().into_iter().flatten() {
                let from = &self.document.location;
                if let Some(typed) = entry["strategy"].as_str()
                    && !is_built_in(role, typed)
                    && let Some(found) = from.files.strategy(&from.join(typed))?
                {
                    entry["strategy"] = found.path().to_string_lossy().into();
                }
            }
        }
        let mut plain = String::new();
        let mut lists = String::new();
        for (key, value) in in_order(tree.as_object()) {
            match value.as_array() {
                Some(entries) if entries.first().is_some_and(Value::is_object) => {
                    for entry in entries {
                        lists += &format!("\n[[{key}]]\n{}", entry_lines(key, entry, fitted)?);
                    }
                }
                _ => plain += &format!("{key} = {}\n", toml::Value::try_from(value)?),
            }
        }
        Ok(plain + &lists)
    }
}

fn in_order(keys: Option<&Map<String, Value>>) -> Vec<(&String, &Value)> {
    let mut keys: Vec<_> = keys.into_iter().flatten().filter(|(_, value)| !value.is_null()).collect();
    keys.sort_by_key(|(key, _)| KEY_ORDER.iter().position(|known| known == key).unwrap_or(KEY_ORDER.len() - 2));
    keys
}

fn entry_lines(list: &str, entry: &Value, fitted: &[String]) -> anyhow::Result<String> {
    let name = entry["name"].as_str().unwrap_or_default();
    let line = |key: &str, value: &Value| {
        let mark = if fitted.contains(&format!("{list}.{name}.{key}")) { "  # fitted" } else { "" };
        anyhow::Ok(format!("{key} = {}{mark}\n", toml::Value::try_from(value)?))
    };
    let mut lines = String::new();
    for (key, value) in in_order(entry.as_object()) {
        if key == "params" && fitted.iter().any(|fitted| fitted.starts_with(&format!("{list}.{name}."))) {
            for (param, value) in in_order(value.as_object()) {
                lines += &line(&format!("params.{param}"), value)?;
            }
        } else {
            lines += &line(key, value)?;
        }
    }
    Ok(lines)
}
