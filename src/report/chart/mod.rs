//! Charts as data, laid out once in whole pixels and painted by plotters as SVG and as PNG.
//!
//! Layout is our own because plotters' float axes put their ticks differently on each platform, hang on an
//! infinite range and panic on NaN.

mod axes;
mod bars;
mod canvas;
mod figure;
mod font;
mod heat_map;
mod histogram;
mod lines;
mod timeline;

use rayon::prelude::*;

pub use bars::{Bar, Bars, Stacks};
pub use canvas::{Canvas, Colour};
pub use font::embedded_font_css;
pub use heat_map::{HeatMap, Shading};
pub use histogram::Histogram;
pub use lines::{Lines, Point, Scatter, Series};
pub use timeline::Timeline;

use super::Files;
use canvas::{Align, Area, HEIGHT, WIDTH};
use font::fitted;

/// Okabe and Ito's colours, which stay apart under the common kinds of colour blindness, less the yellow that a
/// projector washes out.
pub const PALETTE: [Colour; 7] = [0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0x56b4e9, 0xcc79a7, 0x222222];
/// For whatever has no colour of its own.
pub const GREY: Colour = 0xb4bac2;
const INK: Colour = 0x1c2430;
const FAINT_INK: Colour = 0x566170;
const RULE: Colour = 0xe3e6ea;

const MARGIN: i32 = 56;
const LABEL_SIZE: i32 = 30;
const PANEL_HEADING: i32 = 50;
const PANEL_GAP: i32 = 24;

/// The palette's colour for series number `index`.
pub fn colour(index: usize) -> Colour {
    PALETTE.get(index).copied().unwrap_or(GREY)
}

pub struct Chart {
    /// The file name, without its ending.
    pub name: String,
    pub title: String,
    pub subtitle: String,
    /// What it was made from, such as the config and the seed.
    pub stamp: String,
    pub plot: Plot,
}

pub enum Plot {
    /// Says why there is nothing to draw.
    Empty(String),
    Bars(Bars),
    Stacks(Stacks),
    Lines(Lines),
    Scatter(Scatter),
    Histogram(Histogram),
    HeatMap(HeatMap),
    Timeline(Timeline),
    /// Small plots in a grid, each under a heading.
    Panels(Vec<(String, Plot)>),
}

impl Plot {
    /// Panels of the same figure, which can then be compared by eye.
    pub fn panels_on_one_scale(panels: impl IntoIterator<Item = (String, Plot)>) -> Plot {
        let mut panels = Vec::from_iter(panels);
        Plot::give_one_scale(&mut panels);
        Plot::Panels(panels)
    }

    pub fn give_one_scale(panels: &mut [(String, Plot)]) {
        let mut values = Vec::new();
        for (_, plot) in &*panels {
            match plot {
                Plot::Bars(bars) => values.extend(bars.lengths()),
                Plot::Lines(lines) => values.extend(lines.heights()),
                _ => {}
            }
        }
        for (_, plot) in panels {
            if let Plot::Bars(Bars { covers, .. }) | Plot::Lines(Lines { covers, .. }) = plot {
                covers.clone_from(&values);
            }
        }
    }
    pub fn has_shops(&self) -> bool {
        match self {
            Plot::Bars(Bars { bars, .. }) => bars.iter().any(|bar| bar.shop.is_some()),
            Plot::Lines(Lines { series, .. }) | Plot::Scatter(Scatter { dots: series, .. }) => {
                series.iter().any(|series| series.shop.is_some())
            }
            Plot::Panels(panels) => panels.iter().any(|(_, plot)| plot.has_shops()),
            _ => false,
        }
    }

    /// A phone has room to scroll, and none to the sides.
    fn height_on_phone(&self, width: i32) -> i32 {
        match self {
            Plot::Empty(_) => 160,
            Plot::Bars(bars) => bars.height_on_phone(width),
            Plot::Stacks(stacks) => stacks.height_on_phone(width),
            Plot::Lines(lines) => lines.height_on_phone(width),
            Plot::Scatter(_) => 520,
            Plot::Histogram(_) => 340,
            Plot::HeatMap(heat_map) => heat_map.as_panels().height_on_phone(width),
            Plot::Timeline(_) => 860,
            Plot::Panels(panels) => {
                panels.iter().map(|(_, plot)| PANEL_HEADING + plot.height_on_phone(width) + PANEL_GAP).sum()
            }
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Area) {
        match self {
            Plot::Empty(why) => {
                canvas.rect(area, 0xf4f5f7);
                canvas.text(fitted(why, 40, area.width()), area.centre(), 40, FAINT_INK, Align::Centre);
            }
            Plot::Bars(bars) => bars.draw(canvas, area),
            Plot::Stacks(stacks) => stacks.draw(canvas, area),
            Plot::Lines(lines) => lines.draw(canvas, area),
            Plot::Scatter(scatter) => scatter.draw(canvas, area),
            Plot::Histogram(histogram) => histogram.draw(canvas, area),
            Plot::HeatMap(heat_map) if canvas.is_for_phone => heat_map.as_panels().draw(canvas, area),
            Plot::HeatMap(heat_map) => heat_map.draw(canvas, area),
            Plot::Timeline(timeline) => timeline.draw(canvas, area),
            Plot::Panels(panels) => {
                let cells = if canvas.is_for_phone { stacked(panels, area) } else { grid(panels.len(), area) };
                for ((heading, plot), cell) in panels.iter().zip(cells) {
                    canvas.shrunk_text(heading, (cell.left, cell.top + 18), 36, cell.width(), INK);
                    plot.draw(canvas, Area { top: cell.top + PANEL_HEADING, ..cell });
                }
            }
        }
        canvas.shop = None;
    }
}

fn grid(count: usize, area: Area) -> Vec<Area> {
    let rows = if count > 3 { 2 } else { 1 };
    area.rows(rows, PANEL_GAP).into_iter().flat_map(|row| row.columns(count.div_ceil(rows), 44)).collect()
}

fn stacked(panels: &[(String, Plot)], area: Area) -> Vec<Area> {
    let mut top = area.top;
    let cell = |(_, plot): &(String, Plot)| {
        let cell = Area { top, bottom: top + PANEL_HEADING + plot.height_on_phone(area.width()), ..area };
        top = cell.bottom + PANEL_GAP;
        cell
    };
    panels.iter().map(cell).collect()
}

impl Chart {
    /// The chart as it is saved.
    pub fn lay_out(&self) -> Canvas {
        let mut canvas = Canvas::default();
        let width = WIDTH - 2 * MARGIN;
        canvas.shrunk_text(&self.title, (MARGIN, 58), 56, width, INK);
        canvas.shrunk_text(&self.subtitle, (MARGIN, 112), 32, width, FAINT_INK);
        self.plot.draw(&mut canvas, Area { left: MARGIN, top: 156, right: WIDTH - MARGIN, bottom: HEIGHT - 52 });
        canvas.text(fitted(&self.stamp, 24, width), (WIDTH - MARGIN, HEIGHT - 24), 24, FAINT_INK, Align::Right);
        canvas
    }

    /// `charts/NAME.svg` and `charts/NAME.png` for each chart.
    pub fn files(charts: &[Chart]) -> anyhow::Result<Files> {
        let both = |chart: &Chart| {
            let canvas = chart.lay_out();
            let svg = canvas.svg()?;

            let name = &chart.name;
            Ok([(format!("charts/{name}.svg"), svg.into_bytes()), (format!("charts/{name}.png"), canvas.png()?)])
        };
        let drawn: anyhow::Result<Vec<_>> = charts.par_iter().with_max_len(1).map(both).collect();
        Ok(drawn?.into_iter().flatten().collect())
    }
}
