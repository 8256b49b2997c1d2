//! Horizontal bars, whose labels stay readable however many there are.

use super::axes::Scale;
use super::canvas::{Align, Area, Canvas, Colour};
use super::font::{fitted, width_of};
use super::{FAINT_INK, INK, LABEL_SIZE, colour};
use crate::report::numbers::{Unit, or_none};

/// More rows than this go into two columns.
const ONE_COLUMN_ROWS: usize = 20;

pub struct Bar {
    pub label: String,
    pub value: Option<f64>,
    pub interval: Option<(f64, f64)>,
    pub colour: Colour,
    /// The row of the shop that it stands for.
    pub shop: Option<usize>,
}

pub struct Bars {
    pub bars: Vec<Bar>,
    pub unit: Unit,
    /// Further values that the scale must cover.
    pub covers: Vec<f64>,
}

/// The height of a row, and of a line of text, on a phone.
const PHONE_ROW: i32 = 42;

/// Whether a phone must give each label a line of its own.
fn are_long<'a>(mut labels: impl Iterator<Item = &'a str>, width: i32) -> bool {
    labels.any(|label| width_of(label, LABEL_SIZE + 2) > width * 2 / 5)
}

fn rows_height_on_phone<'a>(labels: impl ExactSizeIterator<Item = &'a str>, width: i32) -> i32 {
    let count = labels.len() as i32;
    count * PHONE_ROW * if are_long(labels, width) { 2 } else { 1 }
}

/// Draws each label of `count` rows, for its shop if it has one. Gives the size of the text, and each row's room.
pub(super) fn labelled_rows<'a>(
    canvas: &mut Canvas,
    area: Area,
    count: usize,
    labels: impl Iterator<Item = (&'a str, Option<usize>)> + Clone,
) -> (i32, Vec<Area>) {
    let pitch = (area.height() / count.max(1) as i32).min(96);
    let size = (pitch + 2).min(LABEL_SIZE + 2);
    let texts = labels.clone().map(|(label, _)| label);
    let go_above = canvas.is_for_phone && are_long(texts.clone(), area.width());
    let label_width = texts.map(|label| width_of(label, size)).max().unwrap_or(0).min(area.width() / 2);
    let row = |(index, (label, shop)): (usize, (&str, Option<usize>))| {
        let top = area.top + pitch * index as i32;
        canvas.shop = shop;
        if go_above {
            canvas.shrunk_text(label, (area.left, top + pitch / 3), size, area.width(), INK);
            return Area { top: top + pitch / 2, bottom: top + pitch, ..area };
        }
        let at = (area.left + label_width, top + pitch / 2);
        canvas.text(fitted(label, size, label_width), at, size, INK, Align::Right);
        Area { left: area.left + label_width + 14, top, bottom: top + pitch, ..area }
    };
    (size, labels.enumerate().map(row).collect())
}

fn slimmed(row: Area) -> Area {
    Area { top: row.top + row.height() / 6, bottom: row.bottom - row.height() / 6, ..row }
}

impl Bars {
    pub fn new(bars: impl IntoIterator<Item = Bar>, unit: Unit) -> Self {
        Bars { bars: bars.into_iter().collect(), unit, covers: Vec::new() }
    }

    pub(super) fn height_on_phone(&self, width: i32) -> i32 {
        rows_height_on_phone(self.bars.iter().map(|bar| bar.label.as_str()), width)
    }

    pub(super) fn lengths(&self) -> impl Iterator<Item = f64> {
        let reach = |bar: &Bar| [bar.value, bar.interval.map(|ends| ends.0), bar.interval.map(|ends| ends.1)];
        self.bars.iter().flat_map(reach).flatten()
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, area: Area) {
        let scale = Scale::over(self.lengths().chain(self.covers.clone()).chain([0.0]), 5);
        let columns = if self.bars.len() > ONE_COLUMN_ROWS && area.width() > 1000 { 2 } else { 1 };
        let per_column = self.bars.len().div_ceil(columns).max(1);
        let figure = |bar: &Bar| or_none(bar.value, |value| self.unit.show(value));
        let mut bar_width = i32::MAX;
        let mut placed = Vec::new();
        for (bars, column) in self.bars.chunks(per_column).zip(area.columns(columns, 40)) {
            let labels = bars.iter().map(|bar| (bar.label.as_str(), bar.shop));
            let (size, rows) = labelled_rows(canvas, column, per_column, labels);
            let figure_width = self.bars.iter().map(|bar| width_of(&figure(bar), size)).max().unwrap_or(0);
            // Both columns must share one scale.
            bar_width = bar_width.min(rows[0].width() - figure_width - 14);
            placed.extend(bars.iter().zip(rows).map(|(bar, row)| (bar, row, size)));
        }
        for (bar, row, size) in placed {
            canvas.shop = bar.shop;
            let at = |value: f64| scale.pixel(value, row.left, row.left + bar_width);
            let middle = row.centre().1;
            let value = bar.value.unwrap_or(0.0);
            canvas.rect(Area { left: at(value.min(0.0)), right: at(value.max(0.0)), ..slimmed(row) }, bar.colour);
            canvas.line([(at(0.0), row.top), (at(0.0), row.bottom)], 1, FAINT_INK);
            let (low, high) = bar.interval.unwrap_or((value, value));
            if bar.interval.is_some() {
                canvas.line([(at(low), middle), (at(high), middle)], 3, INK);
                [low, high]
                    .into_iter()
                    .for_each(|end| canvas.line([(at(end), middle - 7), (at(end), middle + 7)], 2, INK));
            }
            canvas.text(figure(bar), (at(high.max(0.0)) + 12, middle), size, FAINT_INK, Align::Left);
        }
    }
}

/// Each row split into the same parts.
pub struct Stacks {
    pub parts: Vec<String>,
    pub rows: Vec<(String, Vec<f64>)>,
    pub unit: Unit,
}

impl Stacks {
    pub(super) fn height_on_phone(&self, width: i32) -> i32 {
        let legend = 14 + 40 * self.parts.len() as i32;
        legend + rows_height_on_phone(self.rows.iter().map(|(label, _)| label.as_str()), width)
    }
    pub(super) fn draw(&self, canvas: &mut Canvas, area: Area) {
        let mut at = (area.left, area.top + 14);
        for (index, part) in self.parts.iter().enumerate() {
            let width = width_of(part, LABEL_SIZE) + 64;
            if index > 0 && (canvas.is_for_phone || at.0 + width > area.right) {
                at = (area.left, at.1 + 40);
            }
            canvas.rect(Area { left: at.0, top: at.1 - 11, right: at.0 + 22, bottom: at.1 + 11 }, colour(index));
            canvas.shrunk_text(part, (at.0 + 32, at.1), LABEL_SIZE, area.width() - 32, INK);
            at.0 += width;
        }
        let labels = self.rows.iter().map(|(label, _)| (label.as_str(), None));
        let (size, rows) = labelled_rows(canvas, Area { top: at.1 + 40, ..area }, self.rows.len(), labels);
        let scale = Scale::over(self.rows.iter().map(|(_, values)| values.iter().sum()).chain([0.0]), 5);
        for ((_, values), row) in self.rows.iter().zip(rows) {
            let at = |value: f64| scale.pixel(value, row.left, row.right - 110);
            let mut sum = 0.0;
            for (index, value) in values.iter().enumerate() {
                let part = Area { left: at(sum), right: at(sum + value), ..slimmed(row) };
                let figure = self.unit.show(*value);
                canvas.rect(part, colour(index));
                if width_of(&figure, size) + 8 < part.width() {
                    canvas.text(
                        figure,
                        part.centre(),
                        size,
                        if [1, 4, 5].contains(&index) { INK } else { 0xffffff },
                        Align::Centre,
                    );
                }
                sum += value;
            }
            canvas.text(self.unit.show(sum), (at(sum) + 12, row.centre().1), size, FAINT_INK, Align::Left);
        }
    }
}
