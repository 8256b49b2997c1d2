//! A sweep's means, drawn with their intervals.

use super::batch_page::{BatchPage, bar, point, with_interval};
use super::chart::{Bars, GREY, Lines, PALETTE, Plot, Series, colour};
use super::numbers::Unit;
use super::tables::Table;
use super::tr;
use crate::lab::sweep::{Cell, FIXED_COLUMNS, Sweep, label};

const MOST_PANELS: usize = 6;
const MOST_BARS: usize = 16;

pub fn fill(page: &mut BatchPage, sweep: &Sweep) {
    let lang = page.lang;
    let figures = [
        (3, tr!(lang, "Concentration (HHI)", "집중도 (HHI)"), Unit::Number),
        (4, tr!(lang, "Top share", "1위 점유율"), Unit::Percent),
        (5, tr!(lang, "Walk-aways", "결렬 비율"), Unit::Percent),
        (6, tr!(lang, "Surplus per order", "주문당 잉여"), Unit::Number),
        (7, tr!(lang, "Lost to cheats per order", "주문당 속아서 잃은 돈"), Unit::Number),
    ];
    let prices = sweep.items.iter().zip(FIXED_COLUMNS.len()..).take(3);
    let figures: Vec<_> = figures
        .into_iter()
        .chain(prices.map(|(item, column)| (column, tr!(lang, "Mean {item}", "{item} 평균가"), Unit::Number)))
        .collect();
    let (columns, subtitle) =
        (sweep.columns(), tr!(lang, "Means over seeds, with 95% intervals", "seed에 대한 평균과 95% 구간"));
    for (index, (column, title, unit)) in figures.iter().enumerate() {
        let name =
            FIXED_COLUMNS.get(*column).map_or_else(|| format!("price-{}", index - 4), |name| name.replace('_', "-"));
        page.chart(&name, title.clone(), subtitle.clone(), plot(sweep, *column, *unit));
    }
    if let [cell] = &sweep.cells[..] {
        let shares = |(round, _)| {
            let bars = sweep.shops.iter().zip(columns.len() - sweep.shops.len()..).take(MOST_BARS).enumerate();
            let bars = bars.map(|(index, (shop, column))| {
                bar(shop.to_string(), cell.means[round as usize][column].estimate(), colour(index))
            });
            (format!("Round {round}"), Plot::Bars(Bars { bars: bars.collect(), unit: Unit::Percent }))
        };
        let panels = (0_u8..).zip(&cell.means).take(MOST_PANELS).map(shares).collect();
        page.chart("shares", tr!(lang, "Share by shop entry", "가게 항목별 점유율"), subtitle, Plot::Panels(panels));
    }
    let table = |figures: &[(usize, String, Unit)]| {
        let rows = sweep.cells.iter().flat_map(|cell| {
            cell.means.iter().enumerate().map(move |(round, means)| {
                let values = figures.iter().map(|(column, _, unit)| with_interval(means[*column].estimate(), *unit));
                cell.labels.iter().cloned().chain([round.to_string()]).chain(values).collect()
            })
        });
        let keys = sweep.axes.iter().map(|axis| axis.key.clone()).chain([tr!(lang, "Round", "라운드")]);
        Table { header: keys.chain(figures.iter().map(|(_, title, _)| title.clone())).collect(), rows: rows.collect() }
    };
    page.tables.push((tr!(lang, "The market", "시장"), table(&figures[..4])));
    page.tables.push((tr!(lang, "Losses and prices", "손실과 거래가"), table(&figures[4..])));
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
        return Plot::Bars(Bars { bars: bars.collect(), unit });
    };
    let (others, rounds) =
        (sweep.cells.len() / axis.values.len(), sweep.cells.iter().map(|cell| cell.means.len()).max().unwrap_or(0));
    let line = |index: usize, name: String, other: usize, round: usize| {
        let at = |(x, cell): (usize, &Cell)| point(x as f64, cell.means.get(round)?[column].estimate());
        let points = sweep.cells.iter().skip(other).step_by(others).enumerate().filter_map(at).collect();
        Series { label: Some(name).filter(|_| colour(index) != GREY), colour: colour(index), points }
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
    let mut panels: Vec<_> = (0..rounds.min(MOST_PANELS)).map(panel).collect();
    Lines::share_y_axis(&mut panels);
    Plot::Panels(panels)
}
