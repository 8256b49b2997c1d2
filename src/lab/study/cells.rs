//! From a study's arms to its cells.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::file::{Arm, Best, StudyFile};
use crate::config::{Change, Config, Scenario};
use crate::domain::{limits, unknown_name};
use crate::lab::sweep::label;
use crate::lang::{Phrase, Wording, msg};
use crate::schema::Problem;

/// An arm, or one step of an arm that varies or is crossed.
#[derive(Clone)]
pub struct Cell {
    pub arm: usize,
    /// The name of its step, and what readers are shown for that.
    pub at: Option<(String, Wording)>,
    pub config: Config,
    pub scenario: Scenario,
    pub best: Option<Best>,
}

impl Cell {
    pub fn with(&self, changes: &[Change]) -> anyhow::Result<Cell> {
        let mut config = self.config.clone();
        config.change(&config.without_idle(changes))?;
        Ok(Cell { arm: self.arm, at: self.at.clone(), scenario: config.scenario()?, config, best: self.best.clone() })
    }
}

/// TOML reads `a.b = 1` as nested tables, and a study means it as one key.
fn dotted(prefix: &str, keys: &Map<String, Value>) -> Vec<Change> {
    let flatten = |(key, value): (&String, &Value)| match value {
        Value::Object(inner) if !inner.is_empty() && !key.contains('.') => dotted(&format!("{prefix}{key}."), inner),
        _ => vec![(format!("{prefix}{key}"), value.clone())],
    };
    keys.iter().flat_map(flatten).collect()
}

/// The changes of each step, for keys that step through their values together.
pub fn steps_of(vary: &BTreeMap<String, Vec<Value>>) -> Result<Vec<Vec<Change>>, Problem> {
    let count = vary.values().next().map_or(1, Vec::len);
    Problem::unless(
        count > 0 && vary.values().all(|values| values.len() == count),
        "vary",
        msg!("each key needs the same number of values", "키마다 값의 개수가 같아야 합니다"),
    )?;
    Ok((0..count).map(|step| vary.iter().map(|(key, values)| (key.clone(), values[step].clone())).collect()).collect())
}

/// An arm before its steps.
struct Start<'a> {
    name: &'a str,
    config: Config,
    best: Option<Best>,
}

struct Step {
    at: Option<(String, Wording)>,
    changes: Vec<Change>,
    best: Option<Best>,
}

/// `unchanged` is `base` without the command line's changes.
pub fn cells(file: &StudyFile, base: &Config, unchanged: &Config) -> Result<Vec<Cell>, Problem> {
    let mut cells = Vec::new();
    let mut earlier = Vec::new();
    Problem::each("arms", file.arms.iter().enumerate(), |(index, arm)| {
        let start = start_of(arm, if arm.fixed_seeds.is_some() { unchanged } else { base }, &earlier)?;
        let (key, steps) = steps(arm, file)?;
        Problem::unless(
            cells.len() + steps.len() <= limits::CELLS,
            key,
            msg!("a study has at most {} cells", "연구 하나의 조건은 {}개까지입니다", limits::CELLS),
        )?;
        for Step { at, changes, best } in steps {
            let problem = |error| Problem::at(key, error);
            let config = start.config.with(&start.config.without_idle(&changes)).map_err(problem)?;
            let scenario = config.scenario().map_err(problem)?;
            cells.push(Cell { arm: index, at, config, scenario, best: best.or(start.best.clone()) });
        }
        earlier.push(start);
        Ok(())
    })?;
    Ok(cells)
}

/// With the key that they come from.
fn steps(arm: &Arm, file: &StudyFile) -> Result<(&'static str, Vec<Step>), Problem> {
    let Some(list) = &arm.cross else {
        let step = |changes: Vec<Change>| {
            let at = changes.first().map(|(_, value)| (label(value), Wording::Same(label(value))));
            Step { at, changes, best: None }
        };
        let key = if arm.vary.is_empty() { "set" } else { "vary" };
        return Ok((key, steps_of(&arm.vary)?.into_iter().map(step).collect()));
    };
    let both = msg!("give either `vary` or `cross`, not both", "`vary`와 `cross` 가운데 하나만 쓰세요");
    Problem::unless(arm.vary.is_empty(), "cross", both)?;
    let cases = file.cases.get(list).filter(|cases| !cases.is_empty()).ok_or_else(|| {
        let known = file.cases.keys().map(String::as_str);
        Problem::at("cross", unknown_name(Phrase("list of cases", "경우 목록"), list, known))
    })?;
    let steps = cases.iter().map(|case| Step {
        at: Some((case.name.clone(), case.label.clone().unwrap_or_else(|| Wording::Same(case.name.clone())))),
        changes: dotted("", &case.set),
        best: case.best.clone(),
    });
    Ok(("cross", steps.collect()))
}

fn start_of<'a>(arm: &'a Arm, base: &Config, earlier: &[Start]) -> Result<Start<'a>, Problem> {
    let named = |name: &str| earlier.iter().find(|start| start.name.eq_ignore_ascii_case(name));
    Problem::unless(
        named(&arm.name).is_none(),
        "name",
        msg!("another arm has this name", "다른 조건과 이름이 같습니다"),
    )?;
    let unknown = |like: &str| {
        let names = earlier.iter().map(|start| start.name);
        Problem::at("like", unknown_name(Phrase("earlier arm", "앞선 조건"), like, names))
    };
    let like = arm.like.as_deref().map(|like| named(like).ok_or_else(|| unknown(like))).transpose()?;
    let from = like.map_or(base, |like| &like.config);
    let config = from.with(&from.without_idle(&dotted("", &arm.set))).map_err(|error| Problem::at("set", error))?;
    let best = arm.best.clone().or_else(|| like?.best.clone());
    Ok(Start { name: &arm.name, config, best })
}
