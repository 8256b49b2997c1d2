//! From a study file to its cells.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{bail, ensure};
use serde_json::{Map, Value};

use super::file::{Arm, Best, Claim, Quantity, StudyFile};
use super::study_measure::StudyMeasure;
use crate::config::{CLASS, Change, Config, Document, Location, Scenario, Shelf, overridden};
use crate::domain::{limits, unknown_name};
use crate::lab::batch::{check_size, seeds};
use crate::lab::sweep::{Axis, grid, label};
use crate::lang::{Message, Phrase, msg};
use crate::schema::Problem;

/// A study keeps every run's readings, for its paired differences.
const MOST_RUNS: u64 = 100_000;

pub struct Study {
    pub name: String,
    pub file: StudyFile,
    pub seeds: Range<u64>,
    pub cells: Vec<Cell>,
    /// What was asked of the base scenario, beyond the file.
    pub changes: Vec<Change>,
}

/// An arm, or one step of an arm that varies.
#[derive(Clone)]
pub struct Cell {
    pub arm: usize,
    /// The value of its step.
    pub at: Option<String>,
    pub config: Config,
    pub scenario: Scenario,
    pub best: Option<Best>,
}

/// A measure in a cell, each by its number.
#[derive(Clone, Copy)]
pub struct Place {
    pub measure: usize,
    pub cell: usize,
    pub round: Option<usize>,
}

impl Place {
    pub fn new(measure: usize, cell: usize) -> Self {
        Place { measure, cell, round: None }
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

impl Study {
    /// Checks all of it before any run starts. `seed` and `count` take the place of the file's.
    pub fn open(
        from: &Location,
        name_or_path: &str,
        seed: Option<u64>,
        count: Option<u64>,
        changes: Vec<Change>,
    ) -> anyhow::Result<Self> {
        let document = Shelf::Studies.open(name_or_path, from)?;
        let file: StudyFile = document.read().map_err(|problem| document.explain(problem))?;
        let mut base = base(&file, &document)?;
        base.change(&changes)?;
        base.scenario()?;
        let seed = seed.or(changes.iter().rfind(|(key, _)| key == "seed").and_then(|(_, seed)| seed.as_u64()));
        let count = count.unwrap_or(file.seeds);
        let seeds = seeds(seed.unwrap_or(file.seed), count)?;
        let cells = cells(&file.arms, &base).map_err(|problem| document.explain(problem))?;
        let study = Study { name: document.name.clone(), file, seeds, cells, changes };
        study.check().map_err(|problem| document.explain(problem))?;

        let mut configs: Vec<&Config> =
            study.cells_in(&study.file.claims).map(|cell| &study.cells[cell].config).collect();
        if configs.is_empty() {
            configs = study.cells.iter().map(|cell| &cell.config).collect();
        }
        if let Some((key, value)) = overridden(&study.changes, &base, &configs) {
            bail!(msg!(
                "--set {key}={value} would change no verdict: every arm that `{}` judges sets that for itself",
                "--set {key}={value}: `{}` 연구가 판정하는 모든 조건이 이 값을 따로 정하고 있어 달라지는 것이 없습니다",
                study.name
            ));
        }
        let runs = (study.cells.len() as u64).saturating_mul(count);
        ensure!(
            runs <= MOST_RUNS,
            msg!(
                "{runs} runs is over a study's limit of {MOST_RUNS}; use fewer seeds",
                "실행 {runs}번은 연구의 한도 {MOST_RUNS}번을 넘습니다. 시드를 줄이세요"
            )
        );
        check_size(study.cells.iter().map(|cell| &cell.scenario), count)?;
        Ok(study)
    }

    /// `ARM`, or `ARM@VALUE`.
    pub fn cell_name(&self, cell: &Cell) -> String {
        let arm = &self.file.arms[cell.arm].name;
        cell.at.as_ref().map_or_else(|| arm.clone(), |at| format!("{arm}@{at}"))
    }

    /// The arms that set for themselves, or pick, what `change` asks for. None if that is all of them.
    pub fn arms_without(&self, (key, value): &Change) -> Vec<&str> {
        let plays =
            |cell: &Cell| cell.config.plays(key, value) && cell.best.iter().all(|best| !best.over.contains_key(key));
        let uses = |arm: usize| self.cells.iter().any(|cell| cell.arm == arm && plays(cell));
        let without: Vec<_> = (0..self.file.arms.len()).filter(|arm| !uses(*arm)).collect();
        if without.len() == self.file.arms.len() {
            return Vec::new();
        }
        without.into_iter().map(|arm| self.file.arms[arm].name.as_str()).collect()
    }

    pub fn measure_at(&self, index: usize) -> &StudyMeasure {
        self.file.measures.values().nth(index).expect("measures were checked")
    }

    pub fn measure(&self, name: &str) -> Result<usize, Message> {
        let names = self.file.measures.keys().map(String::as_str);
        let place = names.clone().position(|known| known.eq_ignore_ascii_case(name));
        place.ok_or_else(|| unknown_name(Phrase("measure", "지표"), name, names))
    }

    pub fn cell(&self, name: &str) -> Result<usize, Message> {
        let names: Vec<String> = self.cells.iter().map(|cell| self.cell_name(cell)).collect();
        let place = names.iter().position(|known| known.eq_ignore_ascii_case(name));
        place.ok_or_else(|| unknown_name(Phrase("arm", "조건"), name, names.iter().map(String::as_str)))
    }

    /// One cell, or all those of an arm that varies.
    pub fn cells_of(&self, name: &str) -> Result<Vec<usize>, Message> {
        let is_of_arm = |cell: &usize| self.file.arms[self.cells[*cell].arm].name.eq_ignore_ascii_case(name);
        let of_arm: Vec<usize> = (0..self.cells.len()).filter(is_of_arm).collect();
        if of_arm.is_empty() { self.cell(name).map(|cell| vec![cell]) } else { Ok(of_arm) }
    }

    pub(super) fn place(&self, measure: &str, arm: &str, round: Option<usize>) -> Result<Place, Problem> {
        let cell = self.cell(arm).map_err(|why| Problem::at("arm", why))?;
        let has_round = round.is_none_or(|round| round < self.cells[cell].scenario.rounds.len());
        Problem::unless(has_round, "round", msg!("that arm has no such round", "그 조건에는 그런 라운드가 없습니다"))?;
        Ok(Place { measure: self.measure(measure).map_err(|why| Problem::at("measure", why))?, cell, round })
    }

    /// What a claim is about, and what is taken from that.
    pub(super) fn places(&self, claim: &Claim) -> Result<(Place, Option<Place>), Problem> {
        let own = self.place(&claim.measure, &claim.arm, claim.round)?;
        let Some(Quantity { measure, arm, round }) = &claim.minus else { return Ok((own, None)) };
        let measure = measure.as_ref().unwrap_or(&claim.measure);
        let arm = arm.as_ref().unwrap_or(&claim.arm);
        let minus = self.place(measure, arm, round.or(claim.round)).map_err(|problem| problem.under("minus"))?;
        Ok((own, Some(minus)))
    }

    /// The claims to judge again at other values of the main assumption, and the cells that they need.
    pub(super) fn sensitive(&self) -> (Vec<&Claim>, Vec<usize>) {
        let is_listed = |claim: &&Claim| self.file.sensitivity.iter().any(|listed| listed.claims.contains(&claim.id));
        let claims: Vec<&Claim> = self.file.claims.iter().filter(is_listed).collect();
        let cells = self.cells_in(claims.iter().copied()).collect();
        (claims, cells)
    }

    /// The cells that `claims` are about, in order.
    fn cells_in<'a>(&self, claims: impl IntoIterator<Item = &'a Claim>) -> impl Iterator<Item = usize> {
        let places =
            claims.into_iter().flat_map(|claim| self.places(claim)).flat_map(|(own, minus)| [Some(own), minus]);
        BTreeSet::from_iter(places.flatten().map(|place| place.cell)).into_iter()
    }
}

impl Cell {
    pub(super) fn with(&self, changes: &[Change]) -> anyhow::Result<Cell> {
        let mut config = self.config.clone();
        config.change(changes)?;
        Ok(Cell { arm: self.arm, at: self.at.clone(), scenario: config.scenario()?, config, best: self.best.clone() })
    }
}

impl Best {
    /// Each set of settings to pick from.
    pub(super) fn options(&self) -> anyhow::Result<Vec<Vec<Change>>> {
        let axis = |(key, values): (&String, &Vec<Value>)| Axis { key: key.clone(), values: values.clone() };
        let axes: Vec<Axis> = self.over.iter().map(axis).collect();
        let changes = |values: Vec<&Value>| self.over.keys().cloned().zip(values.into_iter().cloned()).collect();
        Ok(grid(&axes)?.into_iter().map(changes).collect())
    }
}

fn base(file: &StudyFile, document: &Document) -> anyhow::Result<Config> {
    match (&file.base, &file.scenario) {
        (Some(_), Some(_)) => {
            let why = msg!("give either `base` or [scenario], not both", "`base`와 [scenario] 가운데 하나만 쓰세요");
            Err(document.explain(Problem::at("base", why)))
        }
        (None, Some(_)) => Ok(Config::new(document.section("scenario"))),
        (base, None) => Config::open_from(&document.location, base.as_deref().unwrap_or(CLASS)),
    }
}

/// An arm before its `vary`.
struct Start<'a> {
    name: &'a str,
    config: Config,
    best: Option<Best>,
}

fn cells(arms: &[Arm], base: &Config) -> Result<Vec<Cell>, Problem> {
    let mut cells = Vec::new();
    let mut earlier = Vec::new();
    Problem::each("arms", arms.iter().enumerate(), |(index, arm)| {
        let start = start_of(arm, base, &earlier)?;
        let steps = arm.vary.values().next().map_or(1, Vec::len);
        Problem::unless(
            steps > 0 && arm.vary.values().all(|values| values.len() == steps),
            "vary",
            msg!("each key needs the same number of values", "키마다 값의 개수가 같아야 합니다"),
        )?;
        Problem::unless(
            cells.len() + steps <= limits::CELLS,
            "vary",
            msg!("a study has at most {} cells", "연구 하나의 조건은 {}개까지입니다", limits::CELLS),
        )?;
        for step in 0..steps {
            let mut config = start.config.clone();
            let changed = config.set_all(arm.vary.iter().map(|(key, values)| (key.clone(), values[step].clone())));
            let key = if arm.vary.is_empty() { "set" } else { "vary" };
            let scenario = changed.and_then(|()| config.scenario()).map_err(|error| Problem::at(key, error))?;
            let at = arm.vary.values().next().map(|values| label(&values[step]));
            cells.push(Cell { arm: index, at, config, scenario, best: start.best.clone() });
        }
        earlier.push(start);
        Ok(())
    })?;
    Ok(cells)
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
    let mut config = like.map_or(base, |like| &like.config).clone();
    config.set_all(dotted("", &arm.set)).map_err(|error| Problem::at("set", error))?;
    let best = arm.best.clone().or_else(|| like?.best.clone());
    Ok(Start { name: &arm.name, config, best })
}
