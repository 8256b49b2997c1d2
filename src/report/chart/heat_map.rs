//! A table of figures, shaded from white to blue within each column.

use std::ops::Range;

use super::axes::Scale;
use super::bars::labelled_rows;
use super::canvas::{Align, Area, Canvas};
use super::font::{fitted, width_of};
use super::{Bar, Bars, INK, PALETTE, Plot};
use crate::report::numbers::{Unit, or_none};

pub struct HeatMap {
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<Option<f64>>)>,
    /// The rows to draw. The others still count toward the shades.
    pub shown: Range<usize>,
    pub shading: Shading,
    pub unit: Unit,
    /// The cells whose figure gets an asterisk, each by its row and its column.
    pub marked: Vec<(usize, usize)>,
}

/// What a cell's shade tells, within its column.
#[derive(Clone, Copy, PartialEq)]
pub enum Shading {
    /// Its place, so that one outlier does not leave all the others white.
    ByPlace,
    BySize,
}

/// The palette's blue, `depth` hundredths of the way from white.
fn shade(depth: i32) -> u32 {
    u32::from_be_bytes(PALETTE[0].to_be_bytes().map(|full| (255 - (255 - i32::from(full)) * depth / 100) as u8))
        & 0xff_ffff
}

impl HeatMap {
    fn mark(&self, row: usize, column: usize) -> &'static str {
        if self.marked.contains(&(row, column)) { " *" } else { "" }
    }

    /// Bars for each column, where the columns do not fit side by side.
    pub(super) fn as_panels(&self) -> Plot {
        let panel = |(column, heading): (usize, &String)| {
            let bar = |row: usize| {
                let (label, values) = &self.rows[row];
                let label = format!("{label}{}", self.mark(row, column));
                Bar { label, value: values[column], interval: None, colour: PALETTE[0], shop: None }
            };
            (heading.clone(), Plot::Bars(Bars::new(self.shown.clone().map(bar), self.unit)))
        };
        Plot::Panels(self.columns.iter().enumerate().map(panel).collect())
    }
    fn depth(&self, column: usize, value: f64) -> i32 {
        let values = self.rows.iter().filter_map(|(_, values)| values[column]);
        match self.shading {
            Shading::ByPlace => {
                6 + (94 * values.filter(|other| *other < value).count() / (self.rows.len() - 1).max(1)) as i32
            }
            Shading::BySize => Scale::over(values.chain([0.0]), 2).pixel(value, 6, 100),
        }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, area: Area) {
        let shown = &self.rows[self.shown.clone()];
        let labels = shown.iter().map(|(label, _)| (label.as_str(), None));
        let (size, rows) = labelled_rows(canvas, Area { top: area.top + 64, ..area }, shown.len(), labels);
        for (column, heading) in self.columns.iter().enumerate() {
            for (index, ((_, values), row)) in shown.iter().zip(&rows).enumerate() {
                let cell = Area { bottom: row.bottom - 3, ..row.columns(self.columns.len(), 3)[column] };
                if index == 0 {
                    // Narrow columns take turns on two lines, which gives each heading the width of two cells.
                    let is_narrow = self.columns.iter().any(|heading| width_of(heading, 26) > cell.width());
                    let line = area.top + 14 + 30 * if is_narrow { (column % 2) as i32 } else { 1 };
                    let x = cell.centre().0;
                    canvas.text(fitted(heading, 26, 2 * cell.width() - 8), (x, line), 26, INK, Align::Centre);
                }
                let depth = values[column].map_or(0, |value| self.depth(column, value));
                canvas.rect(cell, shade(depth));
                let mark = self.mark(self.shown.start + index, column);
                let figure = or_none(values[column], |value| self.unit.show(value)) + mark;
                let size = (12..=size.min(28)).rfind(|size| width_of(&figure, *size) + 6 <= cell.width()).unwrap_or(12);
                canvas.text(figure, cell.centre(), size, if depth > 65 { 0xffffff } else { INK }, Align::Centre);
            }
        }
    }
}
