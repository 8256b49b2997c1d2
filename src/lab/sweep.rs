//! A grid of runs.

use std::ops::Range;

use anyhow::{Context, ensure};
use indexmap::IndexSet;
use serde_json::Value;

use super::batch::{Batch, FaultEnds, Grid, Probe};
use crate::config::{Config, Scenario, parse_value};
use crate::domain::{Text, limits};
use crate::engine::{Observer, Truth, is_fault};
use crate::lang::{Message, msg};
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::{Mean, Measure, Observed, Tally, Total, ratio};

/// The measures that every sweep has, by their names in `runs.csv`.
const MEASURES: [(&str, Measure); 8] = [
    ("results", Measure::Results),
    ("deals", Measure::CountedDeals),
    ("walkaways", Measure::Walkaways),
    ("hhi", Measure::Hhi),
    ("top_share", Measure::TopShare),
    ("walkaway_rate", Measure::WalkawayRate),
    ("surplus", Measure::Surplus),
    ("lost_to_cheats", Measure::Loss),
];

/// A figure of each round.
#[derive(Clone, PartialEq)]
pub enum Column {
    Market(&'static str, Measure),
    /// The mean price of an item's counted deals.
    Price(Text),
    /// A shop entry's [`Measure::Share`].
    Share(Text),
}

impl Column {
    pub fn name(&self) -> String {
        match self {
            Column::Market(name, _) => (*name).to_owned(),
            Column::Price(item) => format!("price_{item}"),
            Column::Share(shop) => format!("share_{shop}"),
        }
    }
}

/// One `--vary`.
pub struct Axis {
    pub key: String,
    pub values: Vec<Value>,
}

impl Axis {
    /// `list` has commas between its values. Lists and tables among them have commas of their own.
    pub fn parse(key: &str, list: &str) -> anyhow::Result<Self> {
        let values = match parse_value(key, &format!("[{list}]"))? {
            Value::Array(values) => values,
            _ => list.split(',').map(|typed| parse_value(key, typed)).collect::<anyhow::Result<_>>()?,
        };
        ensure!(
            !values.is_empty() && !values.contains(&"".into()),
            msg!(
                "--vary {key}={list}: expected values with commas between them",
                "--vary {key}={list}: 값을 쉼표로 나누어 적으세요"
            )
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
    pub config: Config,
    pub scenario: Scenario,
    /// By round, then by column. A cell with a fault has no values, since the seeds before it are no fair sample.
    pub means: Vec<Vec<Mean>>,
    pub fault: Option<Message>,
}

pub struct Sweep {
    pub axes: Vec<Axis>,
    /// The last axis changes fastest.
    pub cells: Vec<Cell>,
    pub columns: Vec<Column>,
}

/// The figures of one round of one run.
pub struct Row<'a> {
    pub cell: usize,
    pub labels: &'a [String],
    pub seed: u64,
    pub round: usize,
    pub figures: &'a [Option<f64>],
}

/// Each way to take one value from every axis.
pub fn grid(axes: &[Axis]) -> anyhow::Result<Vec<Vec<&Value>>> {
    let size = axes.iter().fold(1_usize, |size, axis| size.saturating_mul(axis.values.len()));
    ensure!(
        size <= limits::CELLS,
        msg!("a grid of {size} cells is over the limit of {}", "조합 {size}개는 한도 {}개를 넘습니다", limits::CELLS)
    );
    Ok(axes.iter().fold(vec![vec![]], |cells, axis| {
        cells.iter().flat_map(|cell| axis.values.iter().map(move |value| [&cell[..], &[value]].concat())).collect()
    }))
}

impl Sweep {
    /// Checks every cell before any is played.
    pub fn plan(config: &Config, axes: Vec<Axis>) -> anyhow::Result<Self> {
        for (index, Axis { key, .. }) in axes.iter().enumerate() {
            ensure!(
                key != "seed",
                msg!(
                    "--vary seed: use --seed and --seeds to choose the seeds",
                    "--vary seed: 시드는 --seed와 --seeds로 정하세요"
                )
            );
            let is_new = axes[..index].iter().all(|earlier| earlier.key != *key);
            ensure!(is_new, msg!("--vary {key} is given twice", "--vary {key} 옵션이 두 번 나옵니다"));
        }
        let cell = |values: Vec<&Value>| {
            let changes =
                Vec::from_iter(axes.iter().zip(&values).map(|(axis, value)| (axis.key.clone(), (*value).clone())));
            let mut config = config.clone();
            config.change(&changes)?;
            let scenario = config.scenario()?;
            Ok(Cell {
                labels: values.into_iter().map(label).collect(),
                config,
                scenario,
                means: Vec::new(),
                fault: None,
            })
        };
        let cells: anyhow::Result<Vec<Cell>> = grid(&axes)?.into_iter().map(cell).collect();
        let cells = cells.with_context(|| msg!("a cell of the grid is not valid", "올바르지 않은 조합이 있습니다"))?;
        let items: IndexSet<_> = cells.iter().flat_map(|cell| &cell.scenario.items).map(|item| &item.name).collect();
        let shops: IndexSet<_> = cells.iter().flat_map(|cell| &cell.scenario.shops).map(|shop| &shop.name).collect();
        let mut columns = Vec::from(MEASURES.map(|(name, measure)| Column::Market(name, measure)));
        columns.extend(items.into_iter().cloned().map(Column::Price));
        columns.extend(shops.into_iter().cloned().map(Column::Share));
        Ok(Sweep { axes, cells, columns })
    }

    /// Such as `buyers.class.count=4, rounds.1.rules=signed`.
    pub fn name_of(&self, cell: &Cell) -> String {
        let values = self.axes.iter().zip(&cell.labels).map(|(axis, label)| format!("{}={label}", axis.key));
        if self.axes.is_empty() { cell.scenario.name.clone() } else { values.collect::<Vec<_>>().join(", ") }
    }

    /// Gives `take` the rows by cell, seed and round. A strategy's fault ends only its own cell.
    pub fn run(
        &mut self,
        batch: &mut Batch,
        seeds: Range<u64>,
        mut take: impl FnMut(Row) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let scenarios: Vec<&Scenario> = self.cells.iter().map(|cell| &cell.scenario).collect();
        let no_means = |cell: &Scenario| vec![vec![Mean::default(); self.columns.len()]; cell.rounds.len()];
        let mut means: Vec<_> = scenarios.iter().copied().map(no_means).collect();
        let mut faults = vec![None; scenarios.len()];
        let grid = Grid { label: &scenarios[0].name, cells: &scenarios, seeds };
        let probe = |cell: usize| SweepProbe::new(scenarios[cell], &self.columns);
        batch.run(&grid, FaultEnds::Cell, probe, |cell, seed, played| {
            if let Err(error) = &played
                && is_fault(error)
            {
                faults[cell] = Some(Message::of(error));
                means[cell] = no_means(scenarios[cell]);
                return Ok(());
            }
            for (round, figures) in played?.iter().enumerate() {
                means[cell][round].iter_mut().zip(figures).for_each(|(mean, figure)| mean.add(*figure));
                take(Row { cell, labels: &self.cells[cell].labels, seed, round, figures })?;
            }
            Ok(())
        })?;
        for (cell, (means, fault)) in self.cells.iter_mut().zip(means.into_iter().zip(faults)) {
            cell.means = means;
            cell.fault = fault;
        }
        Ok(())
    }
}

/// What the hidden truth adds to a round's tally.
#[derive(Clone)]
struct RoundTruth {
    surplus: Total,
    loss: Total,
    /// The counted deals of each shop entry.
    deals: Vec<u64>,
}

struct SweepProbe<'a> {
    scenario: &'a Scenario,
    columns: &'a [Column],
    tally: Tally,
    rounds: Vec<RoundTruth>,
}

impl<'a> SweepProbe<'a> {
    fn new(scenario: &'a Scenario, columns: &'a [Column]) -> Self {
        let round =
            RoundTruth { surplus: Total::default(), loss: Total::default(), deals: vec![0; scenario.shops.len()] };
        SweepProbe { scenario, columns, tally: Tally::new(&scenario.items), rounds: vec![round; scenario.rounds.len()] }
    }

    fn figure(&self, number: usize, column: &Column) -> Option<f64> {
        let round = self.tally.rounds.get(&number)?;
        let truth = &self.rounds[number];
        match column {
            Column::Market(_, Measure::Surplus) => truth.surplus.mean(),
            Column::Market(_, Measure::Loss) => truth.loss.mean(),
            Column::Market(_, measure) => measure.of_round(round),
            Column::Price(item) => round.items.get(item).map(|prices| prices.mean()),
            Column::Share(name) => {
                let group = self.scenario.shops.iter().position(|group| group.name == *name)?;
                ratio(truth.deals[group], round.deals)
            }
        }
    }
}

impl Observer for SweepProbe<'_> {
    #[inline]
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.tally.record(market, &entry, effect);
        let (Truth::Trade(trade), Event::Result(verdict)) = (&truth, &entry.event) else { return };
        let observed = Observed::new(self.scenario, trade, verdict, effect);
        let round = &mut self.rounds[entry.round];
        round.surplus.add(Measure::Surplus.of_result(&observed, None));
        round.loss.add(Measure::Loss.of_result(&observed, None));
        if let Some(shop) = trade.shop_group {
            round.deals[shop] += u64::from(effect.counted);
        }
    }
}

impl Probe for SweepProbe<'_> {
    type Figures = Vec<Vec<Option<f64>>>;

    fn figures(self) -> Self::Figures {
        let row = |round: usize| self.columns.iter().map(|column| self.figure(round, column)).collect();
        (0..self.rounds.len()).map(row).collect()
    }
}
