//! A table of figures, shaded from white to blue within each column.

use super::axes::Scale;
use super::bars::labelled_rows;
use super::canvas::{Align, Area, Canvas};
use super::font::fitted;
use super::{INK, PALETTE};
use crate::report::numbers::{Unit, or_none};

pub struct HeatMap {
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<Option<f64>>)>,
}

/// The palette's blue, `depth` hundredths of the way from white.
fn shade(depth: i32) -> u32 {
    u32::from_be_bytes(PALETTE[0].to_be_bytes().map(|full| (255 - (255 - i32::from(full)) * depth / 100) as u8))
        & 0xff_ffff
}

impl HeatMap {
    pub(super) fn draw(&self, canvas: &mut Canvas, area: Area) {
        let labels = self.rows.iter().map(|(label, _)| label.as_str());
        let (size, rows) = labelled_rows(canvas, Area { top: area.top + 64, ..area }, self.rows.len(), labels);
        for (column, heading) in self.columns.iter().enumerate() {
            let scale = Scale::over(self.rows.iter().filter_map(|(_, values)| values[column]), 2);
            for (index, ((_, values), row)) in self.rows.iter().zip(&rows).enumerate() {
                let cell = Area { bottom: row.bottom - 3, ..row.columns(self.columns.len(), 3)[column] };
                if index == 0 {
                    // Headings take turns on two lines, which gives each the width of two cells.
                    let line = area.top + 14 + 30 * (column % 2) as i32;
                    let x = cell.centre().0;
                    canvas.text(fitted(heading, 26, 2 * cell.width() - 8), (x, line), 26, INK, Align::Centre);
                }
                let depth = values[column].map_or(0, |value| scale.pixel(value, 6, 100));
                canvas.rect(cell, shade(depth));
                let figure = or_none(values[column], |value| Unit::Number.tick(value, 0.1));
                canvas.text(
                    figure,
                    cell.centre(),
                    size.min(28),
                    if depth > 65 { 0xffffff } else { INK },
                    Align::Centre,
                );
            }
        }
    }
}
