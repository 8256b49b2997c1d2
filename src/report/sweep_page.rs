//! A sweep's means, drawn with their intervals.

use super::batch_page::{BatchPage, bar, point, with_interval};
use super::chart::{Bars, GREY, Lines, PALETTE, Plot, Series, colour};
use super::numbers::Unit;
use super::tables::Table;
use crate::lab::sweep::{Cell, Column, Sweep, label};
use crate::lang::Lang;
use crate::lang::tr;
use crate::metrics::{Mean, Measure};

const MOST_PANELS: usize = 6;
const MOST_BARS: usize = 16;

const MOST_PRICES: usize = 3;

/// A column that gets a chart.
struct Figure {
    column: usize,
    chart: String,
    title: String,
    unit: Unit,
}

fn of_measures(sweep: &Sweep, measures: &[Measure], lang: Lang) -> Vec<Figure> {
    let figure = |(column, kind): (usize, &Column)| match kind {
        Column::Market(name, measure) if measures.contains(measure) => Some(Figure {
            column,
            chart: name.replace('_', "-"),
            title: lang.show(measure.label()),
            unit: measure.unit(),
        }),
        _ => None,
    };
    sweep.columns.iter().enumerate().filter_map(figure).collect()
}

fn of_prices(sweep: &Sweep, lang: Lang) -> impl Iterator<Item = Figure> {
    let items = sweep.columns.iter().enumerate().filter_map(|(column, kind)| match kind {
        Column::Price(item) => Some((column, item)),
        _ => None,
    });
    items.zip(1..=MOST_PRICES).map(move |((column, item), number)| Figure {
        column,
        chart: format!("price-{number}"),
        title: tr!(lang, "Mean {item}", "{item} 평균가"),
        unit: Unit::Number,
    })
}

pub fn fill(page: &mut BatchPage, sweep: &Sweep) {
    let lang = page.lang;
    let market = of_measures(sweep, &[Measure::Hhi, Measure::TopShare, Measure::WalkawayRate, Measure::Surplus], lang);
    let mut money = of_measures(sweep, &[Measure::Loss], lang);
    money.extend(of_prices(sweep, lang));
    let subtitle = tr!(lang, "Means over seeds, with 95% intervals", "시드에 대한 평균과 95% 구간");
    for figure in market.iter().chain(&money) {
        page.chart(&figure.chart, figure.title.clone(), subtitle.clone(), plot(sweep, figure.column, figure.unit));
    }
    if let [cell] = &sweep.cells[..] {
        page.chart("shares", tr!(lang, "Share by shop entry", "가게 항목별 점유율"), subtitle, shares(sweep, cell));
    }
    page.tables.push((tr!(lang, "The market", "시장"), table(sweep, &market, lang)));
    page.tables.push((tr!(lang, "Losses per order, and prices", "주문당 손실과 거래가"), table(sweep, &money, lang)));
    for cell in &sweep.cells {
        let Some(fault) = &cell.fault else { continue };
        let fault = lang.show(fault);
        let why = fault.lines().next().unwrap_or_default();
        let name = sweep.name_of(cell);
        page.findings.push(tr!(lang, "No means for {name}: {why}", "{name}: 평균을 내지 않았습니다. {why}"));
    }
}

fn shares(sweep: &Sweep, cell: &Cell) -> Plot {
    let panel = |(round, means): (usize, &Vec<_>)| {
        let shops = sweep.columns.iter().zip(means).filter_map(|(column, mean)| match column {
            Column::Share(shop) => Some((shop.to_string(), Mean::estimate(mean))),
            _ => None,
        });
        let bars = shops.take(MOST_BARS).enumerate().map(|(index, (shop, found))| bar(shop, found, colour(index)));
        (format!("Round {round}"), Plot::Bars(Bars::new(bars, Unit::Percent)))
    };
    Plot::panels_on_one_scale(cell.means.iter().enumerate().take(MOST_PANELS).map(panel))
}

fn table(sweep: &Sweep, figures: &[Figure], lang: Lang) -> Table {
    let rows = sweep.cells.iter().flat_map(|cell| {
        cell.means.iter().enumerate().map(move |(round, means)| {
            let values = figures.iter().map(|figure| with_interval(means[figure.column].estimate(), figure.unit));
            cell.labels.iter().cloned().chain([round.to_string()]).chain(values).collect()
        })
    });
    let keys = sweep.axes.iter().map(|axis| axis.key.clone()).chain([tr!(lang, "Round", "라운드")]);
    Table {
        header: keys.chain(figures.iter().map(|figure| figure.title.clone())).collect(),
        rows: rows.collect(),
        ..Table::default()
    }
}

/// Along the first `--vary`: a line for each round, or with more keys a panel for each round and a line for each
/// of their values.
fn plot(sweep: &Sweep, column: usize, unit: Unit) -> Plot {
    let Some(axis) = sweep.axes.first() else {
        let bars = sweep.cells[0]
            .means
            .iter()
            .enumerate()
            .map(|(round, means)| bar(format!("Round {round}"), means[column].estimate(), PALETTE[0]));
        return Plot::Bars(Bars::new(bars, unit));
    };
    let others = sweep.cells.len() / axis.values.len();
    let rounds = sweep.cells.iter().map(|cell| cell.means.len()).max().unwrap_or(0);
    let line = |index: usize, name: String, other: usize, round: usize| {
        let at = |(x, cell): (usize, &Cell)| point(x as f64, cell.means.get(round)?[column].estimate());
        let points = sweep.cells.iter().skip(other).step_by(others).enumerate().filter_map(at).collect();
        Series { label: (colour(index) != GREY).then_some(name), colour: colour(index), points }
    };
    let lines = |series| {
        Plot::Lines(Lines {
            series,
            unit,
            x_title: axis.key.clone(),
            x_names: axis.values.iter().map(label).collect(),
            ..Lines::default()
        })
    };
    if others == 1 {
        return lines((0..rounds).map(|round| line(round, format!("Round {round}"), 0, round)).collect());
    }
    let panel = |round: usize| {
        let series = (0..others).map(|other| line(other, sweep.cells[other].labels[1..].join(", "), other, round));
        (format!("Round {round}"), lines(series.collect()))
    };
    Plot::panels_on_one_scale((0..rounds.min(MOST_PANELS)).map(panel))
}
