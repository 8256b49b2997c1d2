//! A study that is ready to play, and the names in it.

use std::collections::BTreeSet;
use std::ops::Range;

use super::cells::{Cell, cells};
use super::file::{Claim, Depends, Quantity, StudyFile};
use super::study_measure::StudyMeasure;
use crate::config::{CLASS, Change, Config, Document, Location, Shelf, overridden};
use crate::domain::unknown_name;
use crate::lab::batch::{check_size, seeds};
use anyhow::{bail, ensure};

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
    /// The base scenario, with those changes.
    pub base: Config,
    /// The file's `sensitivity`, in its long form.
    sensitivity: Option<Depends>,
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
        let unchanged = base(&file, &document)?;
        let mut base = unchanged.clone();
        base.change(&changes)?;
        base.scenario()?;
        let seed = seed.or(changes.iter().rfind(|(key, _)| key == "seed").and_then(|(_, seed)| seed.as_u64()));
        let count = count.unwrap_or(file.seeds);
        let seeds = seeds(seed.unwrap_or(file.seed), count)?;
        let cells = cells(&file, &base, &unchanged).map_err(|problem| document.explain(problem))?;
        let sensitivity = file.sensitivity.clone().map(Depends::from);
        let study = Study { name: document.name.clone(), file, seeds, cells, changes, base, sensitivity };
        study.check().map_err(|problem| document.explain(problem))?;

        let mut configs: Vec<&Config> =
            study.cells_in(&study.file.claims).map(|cell| &study.cells[cell].config).collect();
        if configs.is_empty() {
            configs = study.cells.iter().map(|cell| &cell.config).collect();
        }
        if let Some((key, value)) = overridden(&study.changes, &study.base, &configs) {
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

    pub fn seeds_of(&self, cell: &Cell) -> Range<u64> {
        self.file.arms[cell.arm].fixed_seeds.map_or(self.seeds.clone(), |count| 1..count + 1)
    }

    /// `ARM`, or `ARM@VALUE`.
    pub fn cell_name(&self, cell: &Cell) -> String {
        let arm = &self.file.arms[cell.arm].name;
        cell.at.as_ref().map_or_else(|| arm.clone(), |(at, _)| format!("{arm}@{at}"))
    }

    /// The arms that set for themselves, or pick, what `change` asks for. None if that is all of them.
    pub fn arms_without(&self, (key, value): &Change) -> Vec<&str> {
        let plays = |cell: &Cell| {
            cell.config.plays(key, value) && cell.best.iter().flat_map(|best| best.axes()).all(|axis| axis.key != *key)
        };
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

    pub fn claim(&self, id: &str) -> Result<&Claim, Message> {
        let ids = self.file.claims.iter().map(|claim| claim.id.as_str());
        let claim = self.file.claims.iter().find(|claim| claim.id == id);
        claim.ok_or_else(|| unknown_name(Phrase("claim", "주장"), id, ids))
    }

    /// The claims that the answer rests on, in the file's order.
    pub fn headline_claims(&self) -> impl Iterator<Item = &Claim> {
        self.file
            .claims
            .iter()
            .filter(|claim| self.file.answer.iter().any(|answer| answer.given.contains_key(&claim.id)))
    }

    pub fn depends(&self) -> impl Iterator<Item = &Depends> {
        self.file.depends.iter().chain(&self.sensitivity)
    }

    /// The claims that are judged again under these other conditions.
    pub fn claims_of(&self, depends: &Depends) -> Vec<&Claim> {
        if depends.claims.is_empty() {
            self.headline_claims().filter(|claim| claim.restates.is_none()).collect()
        } else {
            self.file.claims.iter().filter(|claim| depends.claims.contains(&claim.id)).collect()
        }
    }

    pub(super) fn place(&self, measure: &str, arm: &str, round: Option<usize>) -> Result<Place, Problem> {
        let cell = self.cell(arm).map_err(|why| Problem::at("arm", why))?;
        let has_round = round.is_none_or(|round| round < self.cells[cell].scenario.rounds.len());
        Problem::unless(has_round, "round", msg!("that arm has no such round", "그 조건에는 그런 라운드가 없습니다"))?;
        Ok(Place { measure: self.measure(measure).map_err(|why| Problem::at("measure", why))?, cell, round })
    }

    /// What a claim is about, and what is taken from that.
    pub fn places(&self, claim: &Claim) -> Result<(Place, Option<Place>), Problem> {
        self.places_in(claim, &claim.arm, claim.minus.as_ref().and_then(|minus| minus.arm.as_deref()))
    }

    /// The same for its placebo, if it has one.
    pub fn placebo_places(&self, claim: &Claim) -> Result<Option<(Place, Option<Place>)>, Problem> {
        let places = claim.placebo.as_ref().map(|placebo| {
            let own_minus = claim.minus.as_ref().and_then(|minus| minus.arm.as_deref());
            self.places_in(claim, &placebo.arm, placebo.minus.as_deref().or(own_minus))
        });
        places.transpose().map_err(|problem| problem.under("placebo"))
    }

    fn places_in(&self, claim: &Claim, arm: &str, other: Option<&str>) -> Result<(Place, Option<Place>), Problem> {
        let own = self.place(&claim.measure, arm, claim.round)?;
        let Some(Quantity { measure, round, .. }) = &claim.minus else { return Ok((own, None)) };
        let measure = measure.as_ref().unwrap_or(&claim.measure);
        let minus = self.place(measure, other.unwrap_or(arm), round.or(claim.round));
        Ok((own, Some(minus.map_err(|problem| problem.under("minus"))?)))
    }

    /// The cells that `claims` are about, in order.
    pub(super) fn cells_in<'a>(&self, claims: impl IntoIterator<Item = &'a Claim>) -> impl Iterator<Item = usize> {
        let places =
            claims.into_iter().flat_map(|claim| self.places(claim)).flat_map(|(own, minus)| [Some(own), minus]);
        BTreeSet::from_iter(places.flatten().map(|place| place.cell)).into_iter()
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
