//! One item's prices: the distribution, a box of its quartiles, and the reserve.

use super::axes::{Scale, bottom_ticks};
use super::canvas::{Area, Canvas};
use super::{FAINT_INK, INK};
use crate::domain::Price;
use crate::metrics::Prices;
use crate::report::numbers::Unit;

const MOST_BINS: u32 = 30;
/// Prices are no shop's, so they take no colour of the palette.
const FILL: u32 = 0x7d8ca3;

pub struct Histogram {
    pub prices: Prices,
    /// The same in every round, so that rounds can be compared by eye.
    pub range: (Price, Price),
    pub reserve: Option<(Price, String)>,
    /// Lines of figures above it.
    pub notes: Vec<String>,
}

impl Histogram {
    pub(super) fn draw(&self, canvas: &mut Canvas, area: Area) {
        for (line, note) in self.notes.iter().enumerate() {
            canvas.shrunk_text(note, (area.left, area.top + 10 + 32 * line as i32), 28, area.width(), FAINT_INK);
        }
        let bin_width = (self.range.1 - self.range.0) / MOST_BINS + 1;
        let mut bins = vec![0; ((self.range.1 - self.range.0) / bin_width + 1) as usize];
        self.prices
            .counts
            .iter()
            .for_each(|(price, count)| bins[((price - self.range.0) / bin_width) as usize] += count);
        let edge = |bin: usize| f64::from(self.range.0) + bin as f64 * f64::from(bin_width);
        let scale = Scale::over(
            [edge(0) - f64::from(bin_width), edge(bins.len())],
            (area.width() / 100).min(bins.len() as i32),
        );
        let top = area.top + 32 * self.notes.len() as i32 + 10;
        let axis = Area { right: area.right - 16, bottom: area.bottom - 44, ..area };
        let at = |price: f64| scale.pixel(price, axis.left, axis.right);
        let floor = axis.bottom - 52;

        let tallest = bins.iter().copied().fold(1, u64::max);
        for (bin, count) in bins.iter().enumerate().filter(|(_, count)| **count > 0) {
            let height = ((floor - top - 36).max(0) as u64 * count / tallest).max(2) as i32;
            canvas.rect(
                Area { left: at(edge(bin)) + 1, right: at(edge(bin + 1)) - 1, top: floor - height, bottom: floor },
                FILL,
            );
        }
        let [min, low, median, high, max] =
            [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| at(self.prices.quantile(share).into()));
        let row = floor + 26;
        canvas.line([(min, row), (max, row)], 2, INK);
        canvas.rect(Area { left: low, right: high, top: row - 12, bottom: row + 12 }, 0xc5cedb);
        [(min, 7), (median, 14), (max, 7)]
            .into_iter()
            .for_each(|(x, reach)| canvas.line([(x, row - reach), (x, row + reach)], 3, INK));
        canvas.line([(axis.left, axis.bottom), (axis.right, axis.bottom)], 1, FAINT_INK);
        bottom_ticks(canvas, axis, scale, scale.ticks(Unit::Number));
        if let Some((reserve, label)) = &self.reserve {
            let x = at((*reserve).into());
            canvas.dashed((x, top), (x, axis.bottom), INK);
            canvas.shrunk_text(label, (x + 10, top + 14), 28, area.right - x - 10, INK);
        }
    }
}
