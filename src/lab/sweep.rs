//! A grid of runs.

use anyhow::{Context, ensure};
use serde_json::Value;

use super::batch::{Batch, Probe};
use crate::config::{Config, Scenario, parse_value};
use crate::domain::{Role, Text, limits};
use crate::market::{Effect, Entry, Market};
use crate::metrics::{Mean, Tally, ratio};
use crate::sim::{Observer, Truth};

/// The figures that every sweep has. A mean price for each item and a share for each shop entry follow.
pub const FIXED_COLUMNS: [&str; 8] =
    ["results", "deals", "walkaways", "hhi", "top_share", "walkaway_rate", "surplus", "lost_to_cheats"];

/// One `--vary`.
pub struct Axis {
    pub key: String,
    pub values: Vec<Value>,
}

impl Axis {
    /// `list` has commas between its values. Lists and tables among them have commas of their own.
    pub fn parse(key: &str, list: &str) -> anyhow::Result<Self> {
        let values = match parse_value(&format!("[{list}]")) {
            Value::Array(values) => values,
            _ => list.split(',').map(parse_value).collect(),
        };
        ensure!(
            !values.is_empty() && !values.contains(&"".into()),
            "--vary {key}={list}: expected values with commas between them"
        );
        Ok(Axis { key: key.trim().to_owned(), values })
    }
}

/// A value as a person would write it.
pub fn label(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub struct Cell {
    /// A value from each axis.
    pub labels: Vec<String>,
    pub scenario: Scenario,
    /// By round, then by column.
    pub means: Vec<Vec<Mean>>,
}

pub struct Sweep {
    pub axes: Vec<Axis>,
    /// The last axis changes fastest.
    pub cells: Vec<Cell>,
    pub items: Vec<Text>,
    pub shops: Vec<Text>,
}

/// Each way to take one value from every axis.
pub fn grid(axes: &[Axis]) -> anyhow::Result<Vec<Vec<&Value>>> {
    let size = axes.iter().fold(1_usize, |size, axis| size.saturating_mul(axis.values.len()));
    ensure!(size <= limits::CELLS, "a grid of {size} cells is over the limit of {}", limits::CELLS);
    Ok(axes.iter().fold(vec![vec![]], |cells, axis| {
        cells.iter().flat_map(|cell| axis.values.iter().map(move |value| [&cell[..], &[value]].concat())).collect()
    }))
}

impl Sweep {
    /// Checks every cell before any is played.
    pub fn plan(config: &Config, axes: Vec<Axis>) -> anyhow::Result<Self> {
        for (index, axis) in axes.iter().enumerate() {
            ensure!(axis.key != "seed", "--vary seed: use --seed and --seeds to choose the seeds");
            ensure!(axes[..index].iter().all(|earlier| earlier.key != axis.key), "--vary {} is given twice", axis.key);
        }
        let cell = |values: Vec<&Value>| {
            let mut config = config.clone();
            axes.iter().zip(&values).try_for_each(|(axis, value)| config.set(&axis.key, (*value).clone()))?;
            Ok(Cell {
                labels: values.into_iter().map(label).collect(),
                scenario: config.scenario()?,
                means: Vec::new(),
            })
        };
        let cells = grid(&axes)?
            .into_iter()
            .map(cell)
            .collect::<anyhow::Result<Vec<_>>>()
            .context("a cell of the grid is not valid")?;
        let names = |of: fn(&Scenario) -> Vec<Text>| {
            cells.iter().flat_map(|cell| of(&cell.scenario)).collect::<indexmap::IndexSet<_>>().into_iter().collect()
        };
        let items = names(|scenario| scenario.items.iter().map(|item| item.name.clone()).collect());
        let shops = names(|scenario| scenario.shops.iter().map(|group| group.name.clone()).collect());
        Ok(Sweep { axes, cells, items, shops })
    }

    pub fn columns(&self) -> Vec<String> {
        let (prices, shares) = (
            self.items.iter().map(|item| format!("price_{item}")),
            self.shops.iter().map(|shop| format!("share_{shop}")),
        );
        FIXED_COLUMNS.map(str::to_owned).into_iter().chain(prices).chain(shares).collect()
    }

    /// Gives `row` each cell's number, seed, round and figures, in that order of nesting.
    pub fn run(
        &mut self,
        batch: &mut Batch,
        seeds: std::ops::Range<u64>,
        mut row: impl FnMut(usize, &Cell, u64, usize, &[Option<f64>]) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let scenarios: Vec<&Scenario> = self.cells.iter().map(|cell| &cell.scenario).collect();
        let mut means: Vec<_> =
            scenarios.iter().map(|cell| vec![vec![Mean::default(); self.columns().len()]; cell.rounds.len()]).collect();
        let probe = |cell: usize| {
            let scenario = scenarios[cell];
            SweepProbe {
                sweep: (&self.items, &self.shops),
                scenario,
                tally: Tally::new(&scenario.items),
                groups: vec![],
                truth: vec![[0.0; 3]; scenario.rounds.len()],
            }
        };
        batch.run("the sweep", &scenarios, seeds, probe, |cell, seed, rounds| {
            rounds.iter().enumerate().try_for_each(|(round, figures)| {
                means[cell][round].iter_mut().zip(figures).for_each(|(mean, figure)| mean.add(*figure));
                row(cell, &self.cells[cell], seed, round, figures)
            })
        })?;
        self.cells.iter_mut().zip(means).for_each(|(cell, means)| cell.means = means);
        Ok(())
    }
}

struct SweepProbe<'a> {
    /// The items and the shop entries that have columns.
    sweep: (&'a [Text], &'a [Text]),
    scenario: &'a Scenario,
    tally: Tally,
    /// The entry behind each row of the tally.
    groups: Vec<usize>,
    /// By round: orders, the buyers' surplus, and what they lost to cheats.
    truth: Vec<[f64; 3]>,
}

impl Observer for SweepProbe<'_> {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.tally.record(market, &entry, effect);
        match truth {
            Truth::Joined(member) if member.owner == Role::Shop && !member.is_sybil => self.groups.push(member.group),
            Truth::Trade(trade) if trade.buyer_group.is_some() => {
                let [orders, surplus, lost] = self.truth[entry.round];
                self.truth[entry.round] = [orders + 1.0, surplus + trade.surplus(), lost + trade.loss];
            }
            _ => {}
        }
    }
}

impl Probe for SweepProbe<'_> {
    type Figures = Vec<Vec<Option<f64>>>;

    fn figures(self) -> Self::Figures {
        let rounds = self.tally.rounds.values().zip(&self.truth).map(|(round, [orders, surplus, lost])| {
            let counts = [round.results, round.deals, round.walkaways].map(|count| Some(count as f64));
            let per_order = [surplus, lost].map(|total| (*orders > 0.0).then(|| total / orders));
            let prices = self.sweep.0.iter().map(|item| round.items.get(item).map(|prices| prices.mean()));
            let mut deals = vec![0; self.scenario.shops.len()];
            self.groups.iter().enumerate().for_each(|(row, group)| deals[*group] += round.counts(row).deals);
            let share = |name: &Text| {
                ratio(deals[self.scenario.shops.iter().position(|group| group.name == *name)?], round.deals)
            };
            let rates = [round.hhi(), round.top_share(), ratio(round.walkaways, round.results)];
            counts
                .into_iter()
                .chain(rates)
                .chain(per_order)
                .chain(prices)
                .chain(self.sweep.1.iter().map(share))
                .collect()
        });
        rounds.collect()
    }
}
