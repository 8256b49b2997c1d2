//! The batch runner. Results come out in the order of cells and seeds, whatever the thread count.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{bail, ensure};
use serde::Serialize;

use crate::config::Scenario;
use crate::domain::{Scheme, limits, printable};
use crate::haggle::Fault;
use crate::remote::folder::Session;
use crate::sim::{self, Observer, Options};
use crate::system::terminal;

/// Runs are handed on after each window of this many, so memory does not grow with the batch.
const WINDOW: usize = 1_024;

/// Watches one run, and boils it down to a few figures.
pub trait Probe: Observer {
    type Figures: PartialEq + Send;

    fn figures(self) -> Self::Figures;
}

/// How a command's runs were signed.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signing {
    /// With the cheap tag, and no run has been repeated yet.
    Unchecked,
    /// With the cheap tag. One run was repeated with Ed25519, and gave the same figures.
    Tag,
    Ed25519,
    /// With Ed25519 wherever an agent does not repeat itself.
    #[serde(rename = "ed25519-not-reproducible")]
    Unrepeatable,
}

pub struct Batch {
    pub signing: Signing,
    pub runs: u64,
    pub orders: u64,
    /// How students' folders are run, and the notes on them.
    pub folders: Session,
}

/// `count` seeds from `first` up.
pub fn seeds(first: u64, count: u64) -> anyhow::Result<Range<u64>> {
    ensure!(count > 0, "a batch needs at least one seed");
    first
        .checked_add(count)
        .map(|end| first..end)
        .ok_or_else(|| anyhow::anyhow!("{count} seeds from {first} go past the largest seed"))
}

/// Refuses a batch that would not end, before any of it starts.
pub fn check_size<'a>(cells: impl IntoIterator<Item = &'a Scenario>, seeds: u64) -> anyhow::Result<()> {
    let (cells, orders) =
        cells.into_iter().fold((0_u64, 0), |(cells, orders), cell| (cells + 1, orders + cell.orders()));
    let (runs, orders) = (cells.saturating_mul(seeds), seeds.saturating_mul(orders));
    ensure!(
        runs <= limits::RUNS as u64,
        "{runs} runs is over the limit of {}; use fewer seeds or values",
        limits::RUNS
    );
    ensure!(orders <= limits::BATCH_ORDERS, "{orders} orders in all is over the limit of {}", limits::BATCH_ORDERS);
    Ok(())
}

impl Batch {
    pub fn new(scheme: Scheme) -> Self {
        Batch {
            signing: if scheme == Scheme::Tag { Signing::Unchecked } else { Signing::Ed25519 },
            runs: 0,
            orders: 0,
            folders: Session::default(),
        }
    }

    /// Plays each of `cells` on each of `seeds`, and gives `take` the cell's number, the seed and the figures.
    /// It stops at the first fault in that order, which is then the error.
    pub fn run<P: Probe>(
        &mut self,
        label: &str,
        cells: &[&Scenario],
        seeds: Range<u64>,
        probe: impl Fn(usize) -> P + Sync,
        mut take: impl FnMut(usize, u64, P::Figures) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        check_size(cells.iter().copied(), seeds.end - seeds.start)?;
        let per_cell = (seeds.end - seeds.start) as usize;
        let (total, job) =
            (cells.len() * per_cell, |index: usize| (index / per_cell, seeds.start + (index % per_cell) as u64));
        let progress = terminal::progress(total as u64, &format!("runs of {}", printable(label)));
        let scheme = self.choose_scheme(cells, seeds.start, &probe)?;
        for start in (0..total).step_by(WINDOW) {
            let (next, end) = (AtomicUsize::new(start), AtomicUsize::new(total.min(start + WINDOW)));
            // Each thread takes the next run. Runs are no rayon tasks, or one could start inside another's wait.
            let work = |_: rayon::BroadcastContext| {
                let indexes = std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                    .take_while(|index| *index < end.load(Relaxed));
                let one = |index: usize| {
                    let (cell, seed) = job(index);
                    let played = self.play(cells[cell], seed, scheme, probe(cell));
                    end.fetch_min(if played.is_err() { index } else { usize::MAX }, Relaxed);
                    progress.inc(1);
                    (index, played)
                };
                indexes.map(one).collect::<Vec<_>>()
            };
            let mut done: Vec<_> = rayon::broadcast(work).into_iter().flatten().collect();
            done.sort_by_key(|(index, _)| *index);
            for (index, played) in done {
                let (cell, seed) = job(index);
                take(cell, seed, played?)?;
                (self.runs, self.orders) = (self.runs + 1, self.orders + cells[cell].orders());
            }
        }
        Ok(())
    }

    fn play<P: Probe>(
        &self,
        scenario: &Scenario,
        seed: u64,
        scheme: Scheme,
        mut probe: P,
    ) -> anyhow::Result<P::Figures> {
        let options = Options { folders: Some(&self.folders), ..Options::new(seed, scheme) };
        match sim::run(scenario, &options, &mut probe)?.into_iter().next() {
            Some(fault) => Err(fault.into()),
            None => Ok(probe.figures()),
        }
    }

    /// Repeats one run with Ed25519: once a command, and again for each batch with a strategy from outside.
    fn choose_scheme<P: Probe>(
        &mut self,
        cells: &[&Scenario],
        seed: u64,
        probe: impl Fn(usize) -> P,
    ) -> anyhow::Result<Scheme> {
        if !cells.iter().all(|cell| cell.repeats_itself()) {
            self.signing = Signing::Unrepeatable;
            return Ok(Scheme::Ed25519);
        }
        if self.signing == Signing::Ed25519 {
            return Ok(Scheme::Ed25519);
        }
        let is_built_in = |cell: &Scenario| {
            cell.shops.iter().all(|group| group.source.external().is_none())
                && cell.buyers.iter().all(|group| group.source.external().is_none())
        };
        let telling = (0..cells.len())
            .min_by_key(|cell| (is_built_in(cells[*cell]), cells[*cell].orders() == 0, cells[*cell].orders()));
        let Some(cell) = telling.filter(|cell| self.signing == Signing::Unchecked || !is_built_in(cells[*cell])) else {
            return Ok(Scheme::Tag);
        };
        let with = |scheme: Scheme| self.play(cells[cell], seed, scheme, probe(cell));
        let tagged = with(Scheme::Tag)?;
        if tagged == with(Scheme::Ed25519)? {
            self.signing = if self.signing == Signing::Unchecked { Signing::Tag } else { self.signing };
            return Ok(Scheme::Tag);
        }
        if tagged == with(Scheme::Tag)? {
            bail!(Fault::new(format!(
                "seed {seed} gives other figures with Ed25519 than with the cheap tag; use --signatures ed25519"
            )));
        }
        self.signing = Signing::Unrepeatable;
        Ok(Scheme::Ed25519)
    }
}
