//! The batch runner. Results come out in the order of cells and seeds, whatever the thread count.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, bail, ensure};
use serde::Serialize;

use super::repeat::{Fingerprint, stretch_of};
use crate::config::{External, Scenario};
use crate::domain::{Scheme, limits};
use crate::engine::{Factory, Observer, Options, simulate};
use crate::haggle::Fault;
use crate::lang::msg;
use crate::market::Rules;

/// Runs are handed on after each window of this many, so memory does not grow with the batch.
const WINDOW: usize = 1_024;

/// Watches one run, and gives a few figures of it.
pub trait Probe: Observer {
    type Figures: Send;

    fn figures(self) -> Self::Figures;
}

/// Is told what is about to be played and in how many runs. It gives what to call after each of them.
pub type Progress = dyn Fn(&str, u64) -> Box<dyn Fn() + Sync> + Sync;

/// How a command's runs were signed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signing {
    /// With the cheap tag. A stretch of each rule set was repeated with Ed25519, and came out the same.
    Tag,
    Ed25519,
    /// With Ed25519 wherever a strategy does not repeat itself.
    #[serde(rename = "ed25519-not-reproducible")]
    Unrepeatable,
}

/// What a run's fault ends.
#[derive(Clone, Copy, PartialEq)]
pub enum FaultEnds {
    Batch,
    Cell,
}

/// What to play: each of `cells` on each of `seeds`.
pub struct Grid<'a> {
    pub label: &'a str,
    pub cells: &'a [&'a Scenario],
    pub seeds: Range<u64>,
}

pub struct Batch<'a> {
    pub runs: u64,
    pub orders: u64,
    factory: &'a dyn Factory,
    progress: &'a Progress,
    scheme: Scheme,
    /// The rule sets under which the tag has come out as Ed25519 does.
    checked_rules: Vec<Rules>,
    has_unrepeatable: bool,
}

/// With fewer seeds, an interval of no width may well be luck.
pub const FEWEST_SEEDS: u64 = 5;

/// A search plays seeds from here up, so that its answer can be checked on the usual ones.
pub const FIRST_SEARCH_SEED: u64 = 1_000_000;

/// `count` seeds from `first` up.
pub fn seeds(first: u64, count: u64) -> anyhow::Result<Range<u64>> {
    ensure!(count > 0, msg!("a batch needs at least one seed", "시드가 하나는 있어야 합니다"));
    let too_large = || {
        msg!(
            "{count} seeds from {first} go past the largest seed",
            "{first}부터 시드 {count}개는 가장 큰 시드를 넘습니다"
        )
    };
    Ok(first..first.checked_add(count).with_context(too_large)?)
}

/// Refuses a batch that would not end, before any of it starts.
pub fn check_size<'a>(cells: impl IntoIterator<Item = &'a Scenario>, seeds: u64) -> anyhow::Result<()> {
    let sizes: Vec<u64> = cells.into_iter().map(Scenario::size).collect();
    let runs = seeds.saturating_mul(sizes.len() as u64);
    let orders = seeds.saturating_mul(sizes.iter().sum());
    ensure!(
        runs <= limits::RUNS as u64,
        msg!(
            "{runs} runs is over the limit of {}; use fewer seeds or values",
            "실행 {runs}번은 한도 {}번을 넘습니다. 시드나 값을 줄이세요",
            limits::RUNS
        )
    );
    ensure!(
        orders <= limits::BATCH_ORDERS,
        msg!(
            "{orders} orders in all is over the limit of {}",
            "주문이 모두 {orders}건으로 한도 {}건을 넘습니다",
            limits::BATCH_ORDERS
        )
    );
    Ok(())
}

/// Does each job on the next free thread, and gives the results in order. Jobs are no rayon tasks, or one could start
/// inside another's wait.
fn on_every_core<T: Send>(jobs: Range<usize>, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(jobs.start);
    let work = |_: rayon::BroadcastContext| {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|index| *index < jobs.end);
        taken.map(|index| (index, job(index))).collect::<Vec<_>>()
    };
    let mut done: Vec<_> = rayon::broadcast(work).into_iter().flatten().collect();
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

impl<'a> Batch<'a> {
    pub fn new(scheme: Scheme, factory: &'a dyn Factory, progress: &'a Progress) -> Self {
        Batch { runs: 0, orders: 0, factory, progress, scheme, checked_rules: Vec::new(), has_unrepeatable: false }
    }

    pub fn signing(&self) -> Signing {
        if self.has_unrepeatable {
            Signing::Unrepeatable
        } else if self.checked_rules.is_empty() {
            Signing::Ed25519
        } else {
            Signing::Tag
        }
    }

    /// Whether the same seeds are known to give the same figures again.
    pub fn is_reproducible(&self) -> bool {
        !self.has_unrepeatable && !self.factory.saw_side_effects()
    }

    /// Counts the runs of a student's folder that an earlier command played.
    pub fn count_as_played(&mut self, cells: &[Scenario], seeds: u64) {
        self.runs += cells.len() as u64 * seeds;
        self.orders += cells.iter().map(Scenario::orders).sum::<u64>() * seeds;
        self.has_unrepeatable = true;
    }

    /// Gives each cell's figures, by seed. The first fault is the error.
    pub fn collect<P: Probe>(
        &mut self,
        grid: &Grid,
        probe: impl Fn(usize) -> P + Sync,
    ) -> anyhow::Result<Vec<Vec<P::Figures>>> {
        let mut cells: Vec<_> = grid.cells.iter().map(|_| Vec::new()).collect();
        self.run(grid, FaultEnds::Batch, probe, |cell, _, figures| {
            cells[cell].push(figures?);
            Ok(())
        })?;
        Ok(cells)
    }

    /// Gives `take` each run's cell, its seed, and its figures or its fault.
    pub fn run<P: Probe>(
        &mut self,
        grid: &Grid,
        fault_ends: FaultEnds,
        probe: impl Fn(usize) -> P + Sync,
        mut take: impl FnMut(usize, u64, anyhow::Result<P::Figures>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let Grid { label, cells, seeds } = grid;
        check_size(cells.iter().copied(), seeds.end - seeds.start)?;
        let per_cell = (seeds.end - seeds.start) as usize;
        let total = cells.len() * per_cell;
        let seed_of = |run: usize| seeds.start + (run % per_cell) as u64;
        let first_faults: Vec<_> = cells.iter().map(|_| AtomicUsize::new(usize::MAX)).collect();
        let first_fault = |run: usize| &first_faults[if fault_ends == FaultEnds::Cell { run / per_cell } else { 0 }];
        let is_due = |run: usize| run <= first_fault(run).load(Relaxed);

        self.factory.expect_prompts(cells.iter().map(|cell| cell.prompts().saturating_mul(per_cell as u64)).sum());
        let step = (self.progress)(label, total as u64);
        let scheme = self.choose_scheme(cells, seeds.start)?;
        let factory = self.factory;
        let play = |run: usize| {
            let cell = run / per_cell;
            let played = play(cells[cell], &Options::new(seed_of(run), scheme), factory, probe(cell));
            if played.is_err() {
                first_fault(run).fetch_min(run, Relaxed);
            }
            step();
            played
        };
        for start in (0..total).step_by(WINDOW) {
            let window = start..total.min(start + WINDOW);
            for (run, played) in window.clone().zip(on_every_core(window, |run| is_due(run).then(|| play(run)))) {
                // Another thread may have played it before the fault was known.
                if let Some(played) = played
                    && is_due(run)
                {
                    self.runs += 1;
                    self.orders += cells[run / per_cell].orders();
                    take(run / per_cell, seed_of(run), played)?;
                }
            }
        }
        Ok(())
    }

    /// The tag is used only where it has been seen to make no difference.
    fn choose_scheme(&mut self, cells: &[&Scenario], seed: u64) -> anyhow::Result<Scheme> {
        let mut rules = self.checked_rules.clone();
        let mut externals: Vec<&External> = Vec::new();
        let mut to_check = Vec::new();
        for cell in cells {
            let has_new_rules = add_new(&mut rules, cell.rounds.iter().map(|round| round.rules));
            let has_new_external = add_new(&mut externals, cell.externals());
            let is_paid = self.factory.has_real_model() && cell.may_ask_a_model();
            if is_paid || has_new_external || (has_new_rules && self.scheme == Scheme::Tag) {
                to_check.push((*cell, has_new_external));
            }
        }
        let mut scheme = self.scheme;
        let check = |index: usize| self.check(to_check[index].0, seed, to_check[index].1);
        for outcome in on_every_core(0..to_check.len(), check) {
            match outcome {
                Repeat::Same => {}
                Repeat::Faulted | Repeat::NotTried => scheme = Scheme::Ed25519,
                Repeat::Different => {
                    self.has_unrepeatable = true;
                    scheme = Scheme::Ed25519;
                }
                Repeat::DependsOnScheme => bail!(Fault::new(msg!(
                    "seed {seed} gives other figures with Ed25519 than with the cheap tag; use --signatures ed25519",
                    "시드 {seed}의 결과가 Ed25519와 간이 서명에서 서로 다릅니다. --signatures ed25519 옵션을 쓰세요"
                ))),
            }
        }
        if scheme == Scheme::Tag {
            self.checked_rules = rules;
        }
        Ok(scheme)
    }

    fn check(&self, cell: &Scenario, seed: u64, has_new_external: bool) -> Repeat {
        if cell.has_folders() {
            return Repeat::Different;
        }
        if self.factory.has_real_model() && cell.may_ask_a_model() {
            return Repeat::NotTried;
        }
        let play = |scenario: &Scenario, scheme| Fingerprint::of(scenario, &Options::new(seed, scheme), self.factory);
        let stretch = stretch_of(cell);
        let tagged = play(&stretch, Scheme::Tag);
        if tagged.is_none() {
            return Repeat::Faulted;
        }
        if tagged != play(&stretch, Scheme::Ed25519) {
            let is_repeated = tagged == play(&stretch, Scheme::Tag);
            return if is_repeated && !cell.has_externals() { Repeat::DependsOnScheme } else { Repeat::Different };
        }
        if !has_new_external || self.factory.saw_side_effects() {
            return Repeat::Same;
        }
        // A strategy may draw on the clock or the system's dice only now and then, which a stretch would miss.
        let (first, second) = rayon::join(|| play(cell, Scheme::Tag), || play(cell, Scheme::Tag));
        if first == second { Repeat::Same } else { Repeat::Different }
    }
}

/// How a run came out when it was played again.
enum Repeat {
    Same,
    Different,
    DependsOnScheme,
    Faulted,
    /// Its prompts would have to be paid for, or are in no recording.
    NotTried,
}

/// Gives whether any of `found` was not yet `known`.
fn add_new<T: PartialEq>(known: &mut Vec<T>, found: impl Iterator<Item = T>) -> bool {
    let before = known.len();
    for one in found {
        if !known.contains(&one) {
            known.push(one);
        }
    }
    known.len() > before
}

fn play<P: Probe>(
    scenario: &Scenario,
    options: &Options,
    factory: &dyn Factory,
    mut probe: P,
) -> anyhow::Result<P::Figures> {
    match simulate(scenario, options, factory, &mut probe)?.into_iter().next() {
        Some(fault) => Err(fault.into()),
        None => Ok(probe.figures()),
    }
}
