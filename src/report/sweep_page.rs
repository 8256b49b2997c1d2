//! A sweep's means, drawn with their intervals.

use super::batch_page::{BatchPage, bar, point, with_interval};
use super::chart::{Bars, GREY, Lines, PALETTE, Plot, Series, colour};
use super::numbers::Unit;
use super::tables::{Table, round_name};
use crate::lab::sweep::{Axis, Cell, Column, Sweep, label};
use crate::lang::{Lang, tr};
use crate::metrics::{Estimate, Measure};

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
    let mut subtitle = tr!(lang, "Means over seeds, with 95% intervals", "시드에 대한 평균과 95% 구간");
    if sweep.axes.len() > 1 {
        let keys = Vec::from_iter(sweep.axes[1..].iter().map(|axis| axis.key.as_str())).join(", ");
        subtitle += &tr!(lang, ". A line for each {keys}", ". 선은 {keys} 값마다 하나");
    }
    for figure in market.iter().chain(&money) {
        page.chart(&figure.chart, figure.title.clone(), subtitle.clone(), plot(sweep, figure, lang));
    }
    if let [cell] = &sweep.cells[..] {
        page.chart(
            "shares",
            tr!(lang, "Share by shop entry", "가게 항목별 점유율"),
            subtitle,
            shares(sweep, cell, lang),
        );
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

/// A mean, with an interval that stays where the figure can lie.
fn estimate(sweep: &Sweep, cell: &Cell, round: usize, column: usize) -> Estimate {
    let found = cell.means[round][column].estimate();
    match sweep.columns[column] {
        Column::Share(_) | Column::Market(_, Measure::Hhi | Measure::TopShare | Measure::WalkawayRate) => {
            found.within(0.0..=1.0)
        }
        Column::Market(_, Measure::Surplus) => found,
        _ => found.within(0.0..=f64::MAX),
    }
}

fn shares(sweep: &Sweep, cell: &Cell, lang: Lang) -> Plot {
    let panel = |round: usize| {
        let shops = sweep.columns.iter().enumerate().filter_map(|(column, kind)| match kind {
            Column::Share(shop) => Some((shop.to_string(), estimate(sweep, cell, round, column))),
            _ => None,
        });
        let bars = shops.take(MOST_BARS).enumerate().map(|(index, (shop, found))| bar(shop, found, colour(index)));
        (round_name(lang, round), Plot::Bars(Bars::new(bars, Unit::Percent)))
    };
    Plot::panels_on_one_scale((0..cell.means.len().min(MOST_PANELS)).map(panel))
}

fn table(sweep: &Sweep, figures: &[Figure], lang: Lang) -> Table {
    let rows = sweep.cells.iter().flat_map(|cell| {
        (0..cell.means.len()).map(move |round| {
            let shown = |figure: &Figure| with_interval(estimate(sweep, cell, round, figure.column), figure.unit);
            let values = figures.iter().map(shown);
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
fn plot(sweep: &Sweep, &Figure { column, unit, .. }: &Figure, lang: Lang) -> Plot {
    let Some(axis) = sweep.axes.first() else {
        let cell = &sweep.cells[0];
        let of_round = |round| bar(round_name(lang, round), estimate(sweep, cell, round, column), PALETTE[0]);
        return Plot::Bars(Bars::new((0..cell.means.len()).map(of_round), unit));
    };
    let others = sweep.cells.len() / axis.values.len();
    let rounds = sweep.cells.iter().map(|cell| cell.means.len()).max().unwrap_or(0);
    // Numbers rise from left to right, in whatever order they were typed.
    let mut steps = Vec::from_iter(0..axis.values.len());
    if let Some(numbers) = axis.values.iter().map(|value| value.as_f64()).collect::<Option<Vec<_>>>() {
        steps.sort_by(|a, b| numbers[*a].total_cmp(&numbers[*b]));
    }
    let line = |index: usize, name: String, other: usize, round: usize| {
        let at = |(x, step): (usize, &usize)| {
            let cell = &sweep.cells[step * others + other];
            if round < cell.means.len() { point(x as f64, estimate(sweep, cell, round, column)) } else { None }
        };
        let points = steps.iter().enumerate().filter_map(at).collect();
        Series { label: (colour(index) != GREY).then_some(name), colour: colour(index), points, shop: None }
    };
    let lines = |series| {
        let x_names = steps.iter().map(|step| label(&axis.values[*step])).collect();
        Plot::Lines(Lines { series, unit, x_title: axis.key.clone(), x_names, ..Lines::default() })
    };
    // A whole key would not fit beside a line, so the subtitle has it.
    let name = |other: usize| {
        let short = |(axis, label): (&Axis, _)| format!("{}={label}", axis.key.rsplit('.').next().unwrap_or_default());
        Vec::from_iter(sweep.axes.iter().zip(&sweep.cells[other].labels).skip(1).map(short)).join(", ")
    };
    if others == 1 {
        return lines((0..rounds).map(|round| line(round, round_name(lang, round), 0, round)).collect());
    }
    let panel = |round: usize| {
        let series = (0..others).map(|other| line(other, name(other), other, round));
        (round_name(lang, round), lines(series.collect()))
    };
    Plot::panels_on_one_scale((0..rounds.min(MOST_PANELS)).map(panel))
}
