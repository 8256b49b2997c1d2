//! A table of figures, shaded from white to blue by their order within each column.

use super::bars::labelled_rows;
use super::canvas::{Align, Area, Canvas};
use super::font::{fitted, width_of};
use super::{INK, PALETTE};
use crate::report::numbers::{Unit, or_none};
use std::ops::Range;

pub struct HeatMap {
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<Option<f64>>)>,
    /// The rows to draw. The others still count toward the shades.
    pub shown: Range<usize>,
}

/// The palette's blue, `depth` hundredths of the way from white.
fn shade(depth: i32) -> u32 {
    u32::from_be_bytes(PALETTE[0].to_be_bytes().map(|full| (255 - (255 - i32::from(full)) * depth / 100) as u8))
        & 0xff_ffff
}

impl HeatMap {
    /// By its place in the column, so that one outlier does not leave all the others white.
    fn depth(&self, column: usize, value: f64) -> i32 {
        let below = self.rows.iter().filter(|(_, values)| values[column] < Some(value)).count();
        6 + (94 * below / (self.rows.len() - 1).max(1)) as i32
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, area: Area) {
        let shown = &self.rows[self.shown.clone()];
        let labels = shown.iter().map(|(label, _)| label.as_str());
        let (size, rows) = labelled_rows(canvas, Area { top: area.top + 64, ..area }, shown.len(), labels);
        for (column, heading) in self.columns.iter().enumerate() {
            for (index, ((_, values), row)) in shown.iter().zip(&rows).enumerate() {
                let cell = Area { bottom: row.bottom - 3, ..row.columns(self.columns.len(), 3)[column] };
                if index == 0 {
                    // Headings take turns on two lines, which gives each the width of two cells.
                    let line = area.top + 14 + 30 * (column % 2) as i32;
                    let x = cell.centre().0;
                    canvas.text(fitted(heading, 26, 2 * cell.width() - 8), (x, line), 26, INK, Align::Centre);
                }
                let depth = values[column].map_or(0, |value| self.depth(column, value));
                canvas.rect(cell, shade(depth));
                let figure = or_none(values[column], |value| Unit::Number.show(value));
                let size = (12..=size.min(28)).rfind(|size| width_of(&figure, *size) + 6 <= cell.width()).unwrap_or(12);
                canvas.text(figure, cell.centre(), size, if depth > 65 { 0xffffff } else { INK }, Align::Centre);
            }
        }
    }
}
