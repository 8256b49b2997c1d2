//! From a study file to its cells, with every name in it checked before any run starts.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use serde_json::{Map, Value};

use super::file::{Arm, Best, Claim, Quantity, StudyFile};
use crate::config::{CLASS, Config, Document, Problem, Scenario, Shelf};
use crate::domain::{limits, unknown_name};
use crate::lab::batch::{check_size, seeds};
use crate::lab::sweep::label;

/// A study keeps every run's readings, for its paired differences.
const MOST_RUNS: u64 = 100_000;

pub struct Study {
    pub name: String,
    pub file: StudyFile,
    pub seeds: Range<u64>,
    pub cells: Vec<Cell>,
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

/// A measure's place, a cell's, and perhaps a round.
pub type Place = (usize, usize, Option<usize>);

/// TOML reads `a.b = 1` as nested tables, and a study means it as one key.
fn dotted(prefix: &str, keys: &Map<String, Value>) -> Vec<(String, Value)> {
    let flatten = |(key, value): (&String, &Value)| match value {
        Value::Object(inner) if !inner.is_empty() && !key.contains('.') => dotted(&format!("{prefix}{key}."), inner),
        _ => vec![(format!("{prefix}{key}"), value.clone())],
    };
    keys.iter().flat_map(flatten).collect()
}

impl Study {
    /// `change` is what the command line asks of the base scenario.
    pub fn open(
        name_or_path: &str,
        seed: Option<u64>,
        count: Option<u64>,
        change: impl Fn(&mut Config) -> anyhow::Result<()>,
    ) -> anyhow::Result<Self> {
        let document = Shelf::Studies.open(name_or_path, Path::new(""))?;
        let file: StudyFile = document.read().map_err(|problem| document.explain(problem))?;
        let mut base = base(&file, &document)?;
        change(&mut base)?;
        base.scenario()?;
        let seeds = seeds(seed.unwrap_or(file.seed), count.unwrap_or(file.seeds))?;
        let cells = cells(&file.arms, &base).map_err(|problem| document.explain(problem))?;
        let study = Study { name: document.name.clone(), file, seeds, cells };
        study.check().map_err(|problem| document.explain(problem))?;
        let runs = (study.cells.len() as u64).saturating_mul(study.seeds.end - study.seeds.start);
        anyhow::ensure!(runs <= MOST_RUNS, "{runs} runs is over a study's limit of {MOST_RUNS}; use fewer seeds");
        check_size(study.cells.iter().map(|cell| &cell.scenario), study.seeds.end - study.seeds.start)?;
        Ok(study)
    }

    /// `ARM`, or `ARM@VALUE`.
    pub fn cell_name(&self, cell: &Cell) -> String {
        cell.at.iter().fold(self.file.arms[cell.arm].name.clone(), |arm, at| format!("{arm}@{at}"))
    }

    pub fn measure(&self, name: &str) -> Result<usize, String> {
        let names = self.file.measures.keys().map(String::as_str);
        names
            .clone()
            .position(|known| known.eq_ignore_ascii_case(name))
            .ok_or_else(|| unknown_name("measure", name, names))
    }

    pub fn cell(&self, name: &str) -> Result<usize, String> {
        let names: Vec<String> = self.cells.iter().map(|cell| self.cell_name(cell)).collect();
        names
            .iter()
            .position(|known| known.eq_ignore_ascii_case(name))
            .ok_or_else(|| unknown_name("arm", name, names.iter().map(String::as_str)))
    }

    /// One cell, or all those of an arm that varies.
    pub fn cells_of(&self, name: &str) -> Result<Vec<usize>, String> {
        let of_arm: Vec<usize> = (0..self.cells.len())
            .filter(|cell| self.file.arms[self.cells[*cell].arm].name.eq_ignore_ascii_case(name))
            .collect();
        if of_arm.is_empty() { self.cell(name).map(|cell| vec![cell]) } else { Ok(of_arm) }
    }

    pub(super) fn place(&self, measure: &str, arm: &str, round: Option<usize>) -> Result<Place, Problem> {
        let cell = self.cell(arm).map_err(|why| Problem::at("arm", why))?;
        Problem::unless(
            round.is_none_or(|round| round < self.cells[cell].scenario.rounds.len()),
            "round",
            "that arm has no such round",
        )?;
        Ok((self.measure(measure).map_err(|why| Problem::at("measure", why))?, cell, round))
    }

    /// What a claim is about, and what is taken from that.
    pub(super) fn places(&self, claim: &Claim) -> Result<(Place, Option<Place>), Problem> {
        let minus = claim.minus.as_ref().map(|Quantity { measure, arm, round }| {
            let place = self.place(
                measure.as_ref().unwrap_or(&claim.measure),
                arm.as_ref().unwrap_or(&claim.arm),
                round.or(claim.round),
            );
            place.map_err(|problem| problem.under("minus"))
        });
        Ok((self.place(&claim.measure, &claim.arm, claim.round)?, minus.transpose()?))
    }

    fn check(&self) -> Result<(), Problem> {
        let StudyFile { arms, controls, claims, charts, sensitivity, typical_seed, .. } = &self.file;
        self.check_measures()?;
        Problem::each("arms", arms, |arm| {
            arm.best
                .iter()
                .try_for_each(|best| self.measure(&best.measure).map(drop))
                .map_err(|why| Problem::at("best", why))
        })?;
        Problem::unless(
            !controls.is_empty(),
            "controls",
            "a study needs a control: an arm with no attack, and what must be true of it",
        )?;
        Problem::each("controls", controls, |control| self.place(&control.measure, &control.arm, None))?;
        let (mut ids, mut files) = (HashSet::new(), HashSet::new());
        Problem::each("claims", claims, |claim| {
            Problem::unless(ids.insert(&claim.id), "id", "another claim has this id")?;
            Problem::unless(!claim.supported.overlaps(claim.refuted), "refuted", "it overlaps `supported`")?;
            self.places(claim)
        })?;
        Problem::each("charts", charts, |chart| {
            let is_plain = (1..=60).contains(&chart.name.len())
                && chart.name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
            Problem::unless(
                is_plain && files.insert(chart.name.to_lowercase()),
                "name",
                "expected a file name of its own: letters, digits, - and _",
            )?;
            Problem::unless(
                !chart.measures.is_empty() && !chart.arms.is_empty(),
                "measures",
                "a chart needs at least one measure and one arm",
            )?;
            chart
                .measures
                .iter()
                .try_for_each(|name| self.measure(name).map(drop))
                .map_err(|why| Problem::at("measures", why))?;
            chart.arms.iter().try_for_each(|name| self.cells_of(name).map(drop)).map_err(|why| Problem::at("arms", why))
        })?;
        if let Some(id) = sensitivity.iter().flat_map(|sensitivity| &sensitivity.claims).find(|id| !ids.contains(id)) {
            Err(Problem::at("claims", unknown_name("claim", id, claims.iter().map(|claim| claim.id.as_str())))
                .under("sensitivity"))?;
        }
        typical_seed.iter().try_for_each(|arm| self.cell(arm).map(drop)).map_err(|why| Problem::at("typical_seed", why))
    }

    fn check_measures(&self) -> Result<(), Problem> {
        let scenarios = || self.cells.iter().map(|cell| &cell.scenario);
        let shops: Vec<&str> =
            scenarios().flat_map(|scenario| &scenario.shops).map(|group| group.name.as_str()).collect();
        let buyers: Vec<&str> =
            scenarios().flat_map(|scenario| &scenario.buyers).map(|group| group.name.as_str()).collect();
        let items: Vec<&str> =
            scenarios().flat_map(|scenario| &scenario.items).map(|item| item.name.as_str()).collect();
        self.file.measures.iter().try_for_each(|(name, measure)| {
            let known = |(key, typed, names): (&str, &Option<String>, &[&str])| match typed {
                Some(typed) if !names.iter().any(|name| name.eq_ignore_ascii_case(typed)) => {
                    Err(Problem::at(key, unknown_name(key, typed, names.iter().copied())))
                }
                _ => Ok(()),
            };
            let has_round = measure.round.is_none_or(|round| scenarios().any(|scenario| round < scenario.rounds.len()));
            [("shop", &measure.shop, &shops[..]), ("buyer", &measure.buyer, &buyers), ("item", &measure.item, &items)]
                .into_iter()
                .try_for_each(known)
                .and(Problem::unless(has_round, "round", "no arm has such a round"))
                .and(
                    measure
                        .missing_key()
                        .map_or(Ok(()), |key| Err(Problem::at("take", format!("this measure needs `{key}`")))),
                )
                .map_err(|problem| problem.under(name).under("measures"))
        })
    }
}

fn base(file: &StudyFile, document: &Document) -> anyhow::Result<Config> {
    match (&file.base, &file.scenario) {
        (Some(_), Some(_)) => Err(document.explain(Problem::at("base", "give either `base` or [scenario], not both"))),
        (None, Some(_)) => Ok(Config::new(document.section("scenario"))),
        (base, None) => Config::open_from(&document.folder, base.as_deref().unwrap_or(CLASS)),
    }
}

fn cells(arms: &[Arm], base: &Config) -> Result<Vec<Cell>, Problem> {
    let (mut cells, mut earlier) = (Vec::new(), Vec::<(&str, Config, Option<Best>)>::new());
    Problem::each("arms", arms.iter().enumerate(), |(index, arm)| {
        let named = |name: &str| earlier.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name));
        Problem::unless(named(&arm.name).is_none(), "name", "another arm has this name")?;
        let unknown =
            |like: &str| Problem::at("like", unknown_name("earlier arm", like, earlier.iter().map(|(name, ..)| *name)));
        let like = arm.like.as_deref().map(|like| named(like).ok_or_else(|| unknown(like))).transpose()?;
        let (mut config, best) =
            (like.map_or(base, |like| &like.1).clone(), arm.best.clone().or(like.and_then(|like| like.2.clone())));
        dotted("", &arm.set)
            .into_iter()
            .try_for_each(|(key, value)| config.set(&key, value))
            .map_err(|error| Problem::at("set", error))?;

        let steps = arm.vary.values().next().map_or(1, Vec::len);
        Problem::unless(
            steps > 0 && arm.vary.values().all(|values| values.len() == steps),
            "vary",
            "each key needs the same number of values",
        )?;
        Problem::unless(
            cells.len() + steps <= limits::CELLS,
            "vary",
            format!("a study has at most {} cells", limits::CELLS),
        )?;
        for step in 0..steps {
            let mut config = config.clone();
            let changed = arm.vary.iter().try_for_each(|(key, values)| config.set(key, values[step].clone()));
            let scenario = changed
                .and_then(|()| config.scenario())
                .map_err(|error| Problem::at(if arm.vary.is_empty() { "set" } else { "vary" }, error))?;
            cells.push(Cell {
                arm: index,
                at: arm.vary.values().next().map(|values| label(&values[step])),
                config,
                scenario,
                best: best.clone(),
            });
        }
        earlier.push((&arm.name, config, best));
        Ok(())
    })?;
    Ok(cells)
}
