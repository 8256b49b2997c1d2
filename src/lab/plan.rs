//! Finds a schedule under which a class of a given size shows the lecture's nine WATCH lessons.

use std::ops::Range;

use anyhow::ensure;
use serde_json::{Value, json};

use super::batch::{Batch, FIRST_SEARCH_SEED, Grid, Probe};
use crate::config::{Config, Document, Scenario, class_list};
use crate::engine::{Observer, Truth};
use crate::lang::msg;
use crate::market::{Effect, Entry, Market};
use crate::metrics::watch::{Question, Watch};
use crate::metrics::{Estimate, Mean, Measure, Tally, rounded};

/// What a plan aims at: this many lessons, in this share of classes.
pub const ENOUGH_LESSONS: usize = 8;
pub const ENOUGH_CHANCE: f64 = 0.8;
pub const MOST_STUDENTS: u16 = 300;
pub const USUAL_MINUTES: u32 = 165;
pub const MOST_MINUTES: u32 = 600;
/// What the dashboard will show of each round.
pub const EXPECTED: [Measure; 4] = [Measure::Results, Measure::CountedDeals, Measure::WalkawayRate, Measure::TopShare];

const SHORTEST_ROUND_MINUTES: u32 = 10;
const STEP_MINUTES: u32 = 5;
/// The search plays about this many orders, and the check a third of that.
const WORK: u64 = 10_000_000;
/// About how many schedules the search tries.
const TRIES: u64 = 26;
/// A schedule must gain this many lessons a class to be preferred to a simpler or shorter one.
const WORTH_A_CHANGE: f64 = 0.08;

const HOUSE_BUYERS: &str = "regular";
const NEWCOMER: &str = "laurel";
/// The entries that stand for students, of which `serve` has real ones.
const STUDENTS: [(&str, &str); 5] =
    [("shops", "team"), ("shops", "pair"), ("buyers", "class"), ("buyers", "pair"), ("buyers", "guest")];

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub minutes: Vec<u32>,
    /// Those that explore. A market needs a buyer of its own, so with none there is one that does not.
    pub house_buyers: usize,
    /// How far into its round the newcomer joins.
    pub newcomer_share: f64,
}

/// What a schedule gave, by seed.
pub struct Rehearsal {
    pub schedule: Schedule,
    runs: Vec<Shown>,
}

pub struct Plan {
    pub config: Config,
    pub scenario: Scenario,
    pub best: Rehearsal,
    /// The same schedule with other numbers of house buyers.
    pub house_buyers: Vec<Rehearsal>,
    /// The same with every round half as long, unless that is too short.
    pub halved: Option<Rehearsal>,
    pub seeds: Range<u64>,
}

/// The first round in which the lecture asks `question`.
pub fn round_of(scenario: &Scenario, question: Question) -> Option<usize> {
    scenario.rounds.iter().position(|round| Question::under(&round.rules).contains(&question))
}

fn has_entry(config: &Config, list: &str, name: &str) -> bool {
    config.document().entries(list).iter().any(|entry| Document::is_named(entry, name))
}

/// `config` with a shop and a buyer for each student. An entry that it lacks is taken from the class.
fn with_students(mut config: Config, students: usize) -> anyhow::Result<Config> {
    for (list, name) in [("shops", "team"), ("shops", NEWCOMER), ("buyers", "class"), ("buyers", HOUSE_BUYERS)] {
        if !has_entry(&config, list, name) {
            let mut entries = config.document().entries(list).to_vec();
            entries
                .extend(class_list(list).as_array().into_iter().flatten().find(|entry| entry["name"] == name).cloned());
            config.set(list, entries.into())?;
        }
    }
    let has_pair = students >= 6 && has_entry(&config, "shops", "pair") && has_entry(&config, "buyers", "pair");
    let pair = if has_pair { 2 } else { 0 };
    for (list, name) in STUDENTS {
        let count = match name {
            "team" | "class" => students - pair,
            "pair" => pair,
            _ => 0,
        };
        if has_entry(&config, list, name) {
            config.set(&format!("{list}.{name}.count"), count.into())?;
        }
    }
    Ok(config)
}

impl Schedule {
    /// In rounds, as a config has it.
    pub fn newcomer_joins(&self, scenario: &Scenario) -> f64 {
        let round = round_of(scenario, Question::Newcomer).unwrap_or(self.minutes.len() - 1);
        rounded(round as f64 + self.newcomer_share, 2)
    }

    fn applied_to(&self, base: &Config, scenario: &Scenario) -> anyhow::Result<Config> {
        let mut config = base.clone();
        for (round, minutes) in self.minutes.iter().enumerate() {
            config.set(&format!("rounds.{round}.minutes"), (*minutes).into())?;
        }
        config.set(&format!("shops.{NEWCOMER}.joins"), self.newcomer_joins(scenario).into())?;
        config.set(&format!("shops.{NEWCOMER}.joins_until"), Value::Null)?;
        config.set(&format!("buyers.{HOUSE_BUYERS}.count"), self.house_buyers.max(1).into())?;
        if self.house_buyers == 0 {
            config.set(&format!("buyers.{HOUSE_BUYERS}.params.explore"), 0.into())?;
        }
        Ok(config)
    }

    fn with_round(&self, round: usize, minutes: u32) -> Self {
        let mut changed = self.clone();
        changed.minutes[round] = (minutes / STEP_MINUTES * STEP_MINUTES).max(SHORTEST_ROUND_MINUTES);
        changed
    }

    /// Each way to give a third of one round's time to another.
    fn shifts(&self) -> Vec<Schedule> {
        let rounds = 0..self.minutes.len().min(3);
        let pairs = rounds.clone().flat_map(|from| rounds.clone().map(move |to| (from, to)));
        let shift = |(from, to): (usize, usize)| {
            let mut shifted = self.with_round(from, self.minutes[from] * 2 / 3);
            shifted.minutes[to] += self.minutes[from] - shifted.minutes[from];
            shifted
        };
        pairs.filter(|(from, to)| from != to).map(shift).collect()
    }
}

impl Rehearsal {
    /// The share of classes in which the lesson shows.
    pub fn chance(&self, question: Question) -> Estimate {
        Estimate::of_share(self.runs.iter().map(|run| Some(run.lessons.contains(&question).into())))
    }

    pub fn chance_of_enough(&self) -> Estimate {
        Estimate::of_share(self.runs.iter().map(|run| Some((run.lessons.len() >= ENOUGH_LESSONS).into())))
    }

    pub fn mean_lessons(&self) -> f64 {
        Mean::from_iter(self.runs.iter().map(|run| Some(run.lessons.len() as f64))).value().unwrap_or(0.0)
    }

    /// What one class may show for each of [`EXPECTED`], and then for the mean price of each item.
    pub fn expected(&self, round: usize) -> Vec<Estimate> {
        let figures = self.runs[0].rounds[round].len();
        (0..figures).map(|figure| Estimate::band(self.runs.iter().map(|run| run.rounds[round][figure]))).collect()
    }
}

struct Planner<'a, 'b> {
    base: Config,
    scenario: Scenario,
    batch: &'a mut Batch<'b>,
}

impl Planner<'_, '_> {
    fn rehearse(&mut self, schedules: Vec<Schedule>, seeds: Range<u64>) -> anyhow::Result<Vec<Rehearsal>> {
        let scenarios = schedules.iter().map(|schedule| schedule.applied_to(&self.base, &self.scenario)?.scenario());
        let scenarios = scenarios.collect::<anyhow::Result<Vec<_>>>()?;
        let grid = Grid { label: "plan", cells: &Vec::from_iter(&scenarios), seeds };
        let probe = |cell: usize| LessonProbe { scenario: &scenarios[cell], tally: Tally::new(&scenarios[cell].items) };
        let cells = self.batch.collect(&grid, probe)?;
        Ok(schedules.into_iter().zip(cells).map(|(schedule, runs)| Rehearsal { schedule, runs }).collect())
    }

    /// The first of `tried` that shows nearly as many lessons as any.
    fn first_good(tried: Vec<Rehearsal>) -> Rehearsal {
        let most = tried.iter().map(Rehearsal::mean_lessons).fold(0.0, f64::max);
        tried.into_iter().find(|one| one.mean_lessons() >= most - WORTH_A_CHANGE).expect("the best is among them")
    }

    /// One setting at a time, always on the same seeds.
    fn search(&mut self, even: Schedule, seeds: Range<u64>) -> anyhow::Result<Schedule> {
        let with_buyers = [3, 2, 1, 0, 6].map(|house_buyers| Schedule { house_buyers, ..even.clone() });
        let mut best = Self::first_good(self.rehearse(with_buyers.into(), seeds.clone())?);
        let joins = [0.25, 0.75].map(|newcomer_share| Schedule { newcomer_share, ..best.schedule.clone() });
        let mut tried = self.rehearse(joins.into(), seeds.clone())?;
        tried.insert(0, best);
        best = Self::first_good(tried);
        tried = self.rehearse(best.schedule.shifts(), seeds.clone())?;
        tried.insert(0, best);
        best = Self::first_good(tried);
        // The time that is not needed goes back to the lecture.
        let needed = best.mean_lessons() - WORTH_A_CHANGE;
        let mut schedule = best.schedule;
        for round in 0..schedule.minutes.len() {
            let mut shorter =
                Vec::from([1, 2, 3].map(|quarters| schedule.with_round(round, schedule.minutes[round] * quarters / 4)));
            shorter.dedup();
            // A length counts only if the longer ones do too, or luck would pick it.
            let tried = self.rehearse(shorter, seeds.clone())?;
            if let Some(shortest) = tried.into_iter().rev().take_while(|one| one.mean_lessons() >= needed).last() {
                schedule = shortest.schedule;
            }
        }
        Ok(schedule)
    }
}

impl Plan {
    /// The check starts at `first_seed`, and has `seeds` or as many as the work allows.
    pub fn search(
        config: Config,
        students: usize,
        minutes: u32,
        batch: &mut Batch,
        first_seed: u64,
        seeds: Option<u64>,
    ) -> anyhow::Result<Self> {
        let base = with_students(config, students)?;
        let scenario = base.scenario()?;
        let rounds = scenario.rounds.len() as u32;
        let least = rounds * SHORTEST_ROUND_MINUTES;
        ensure!(
            minutes >= least,
            msg!(
                "{rounds} rounds need at least {least} minutes, and --minutes is {minutes}",
                "라운드 {rounds}개에는 적어도 {least}분이 필요한데 --minutes가 {minutes}입니다"
            )
        );
        let each = minutes / rounds / STEP_MINUTES * STEP_MINUTES;
        let even = Schedule { minutes: vec![each; rounds as usize], house_buyers: 3, newcomer_share: 0.5 };
        let orders = even.applied_to(&base, &scenario)?.scenario()?.orders().max(1);
        let seeds = super::batch::seeds(first_seed, seeds.unwrap_or((WORK / 3 / orders).clamp(30, 300)))?;
        let mut planner = Planner { base, scenario, batch };
        let search_seeds = FIRST_SEARCH_SEED..FIRST_SEARCH_SEED + (WORK / TRIES / orders).clamp(8, 100);
        let schedule = planner.search(even, search_seeds)?;

        let best = planner.rehearse(vec![schedule.clone()], seeds.clone())?.swap_remove(0);
        let fewer_seeds = seeds.start..seeds.start + (seeds.end - seeds.start).div_ceil(3);
        let others = [0, 1, 3, 6].map(|house_buyers| Schedule { house_buyers, ..schedule.clone() });
        let house_buyers = planner.rehearse(others.into(), fewer_seeds.clone())?;
        let halved = (0..schedule.minutes.len())
            .fold(schedule.clone(), |half, round| half.with_round(round, half.minutes[round] / 2));
        let halved = if halved == schedule { None } else { planner.rehearse(vec![halved], fewer_seeds)?.pop() };
        let mut config = schedule.applied_to(&planner.base, &planner.scenario)?;
        config.set("about", format!("A plan for {students} students").into())?;
        config.set("about_ko", format!("학생 {students}명을 위한 계획").into())?;
        Ok(Plan { scenario: config.scenario()?, config, best, house_buyers, halved, seeds })
    }

    /// The same schedule with no simulated students, for the class itself.
    pub fn house_only(&self) -> anyhow::Result<Config> {
        let mut config = self.config.clone();
        for list in ["shops", "buyers"] {
            let is_student =
                |entry: &Value| STUDENTS.iter().any(|(of, name)| *of == list && Document::is_named(entry, name));
            let entries = config.document().entries(list).iter();
            config.set(list, json!(Vec::from_iter(entries.filter(|entry| !is_student(entry)))))?;
        }
        Ok(config)
    }
}

/// What one class showed.
struct Shown {
    lessons: Vec<Question>,
    rounds: Vec<Vec<Option<f64>>>,
}

struct LessonProbe<'a> {
    scenario: &'a Scenario,
    tally: Tally,
}

impl Observer for LessonProbe<'_> {
    #[inline]
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, _truth: Truth) {
        self.tally.record(market, &entry, effect);
    }
}

impl Probe for LessonProbe<'_> {
    type Figures = Shown;

    fn figures(self) -> Shown {
        let shows = |question: &Question| {
            let watch = round_of(self.scenario, *question).and_then(|round| Watch::new(&self.tally, round));
            watch.is_some_and(|watch| watch.lesson_shows(*question))
        };
        let rounds = self.tally.rounds.values().map(|round| {
            let prices = self.scenario.items.iter().map(|item| round.items.get(&item.name).map(|prices| prices.mean()));
            EXPECTED.iter().map(|measure| measure.of_round(round)).chain(prices).collect()
        });
        Shown { lessons: Question::ALL.into_iter().filter(shows).collect(), rounds: rounds.collect() }
    }
}
