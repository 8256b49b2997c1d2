//! Lines and dots, each named where it ends, so that nobody has to match colours against a legend.

use super::axes::{Frame, Scale};
use super::canvas::{Align, Area, Canvas, Colour, Pixel};
use super::font::{fitted, width_of};
use super::{FAINT_INK, INK, LABEL_SIZE};
use crate::report::numbers::Unit;

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub band: Option<(f64, f64)>,
}

impl Point {
    pub fn new(x: f64, y: f64) -> Self {
        Point { x, y, band: None }
    }
}

pub struct Series {
    /// With none, it is drawn thin, as background.
    pub label: Option<String>,
    pub colour: Colour,
    pub points: Vec<Point>,
    /// The row of the shop that it stands for.
    pub shop: Option<usize>,
}

impl Series {
    pub fn named(label: String, colour: Colour, points: Vec<Point>) -> Self {
        Series { label: Some(label), colour, points, shop: None }
    }
}

const LEGEND_ROW: i32 = 38;

#[derive(Default)]
pub struct Lines {
    pub series: Vec<Series>,
    pub x_title: String,
    pub y_title: String,
    pub unit: Unit,
    /// Names for x = 0, 1, 2 and so on, when x is no number.
    pub x_names: Vec<String>,
    /// A dashed level to compare with. The y axis reaches it.
    pub level: Option<f64>,
    /// Further values that the y axis must cover.
    pub covers: Vec<f64>,
}

impl Lines {
    pub(super) fn heights(&self) -> impl Iterator<Item = f64> {
        let reach = |point: &Point| point.band.map_or([point.y; 3], |(low, high)| [low, point.y, high]);
        self.series.iter().flat_map(|series| &series.points).flat_map(reach)
    }

    fn label_width(&self) -> i32 {
        let labels = self.series.iter().filter_map(|series| series.label.as_deref());
        labels.map(|label| width_of(label, LABEL_SIZE)).max().unwrap_or(0)
    }

    /// The series whose names go under the plot on a phone, which is all of them if one is too long to go beside it.
    fn legend_on_phone(&self, width: i32) -> Vec<&Series> {
        if self.label_width() <= width / 4 {
            return Vec::new();
        }
        self.series.iter().filter(|series| series.label.is_some()).collect()
    }

    pub(super) fn height_on_phone(&self, width: i32) -> i32 {
        460 + LEGEND_ROW * self.legend_on_phone(width).len() as i32
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, mut area: Area) {
        let legend = if canvas.is_for_phone { self.legend_on_phone(area.width()) } else { Vec::new() };
        for series in legend.iter().rev() {
            area.bottom -= LEGEND_ROW;
            let row = area.bottom + LEGEND_ROW / 2;
            canvas.shop = series.shop;
            canvas.dot((area.left + 10, row), 9, series.colour);
            let label = series.label.as_deref().unwrap_or_default();
            canvas.shrunk_text(label, (area.left + 30, row), LABEL_SIZE, area.width() - 30, INK);
        }
        canvas.shop = None;
        let points = || self.series.iter().flat_map(|series| &series.points);

        let y = Scale::over(
            self.heights().chain(self.covers.clone()).chain([self.level.unwrap_or(0.0)]),
            area.height() / 110,
        )
        .rounded();
        let (x, x_ticks) = if self.x_names.is_empty() {
            let x = Scale::over(points().map(|point| point.x), area.width() / 140);
            (x, x.ticks(Unit::Number))
        } else {
            let x = Scale::over([-0.25, self.x_names.len() as f64 - 0.85], 2);
            (x, self.x_names.iter().enumerate().map(|(index, name)| (index as f64, name.clone())).collect())
        };
        let label_width = if legend.is_empty() { self.label_width().min(area.width() / 3) } else { 0 };
        let inner = Area { right: area.right - if label_width > 0 { label_width + 44 } else { 12 }, ..area };
        let frame = Frame::draw(canvas, inner, (x, x_ticks), (y, self.unit), [&self.x_title, &self.y_title]);
        if let Some(level) = self.level {
            canvas.dashed(frame.at(x.low, level), frame.at(x.high, level), FAINT_INK);
        }
        for series in &self.series {
            let edge = |pick: fn((f64, f64)) -> f64| {
                series.points.iter().filter_map(move |point| Some((point.x, pick(point.band?))))
            };
            let outline: Vec<Pixel> =
                edge(|band| band.0).chain(edge(|band| band.1).rev()).map(|(x, y)| frame.at(x, y)).collect();
            if !outline.is_empty() {
                canvas.band(outline, series.colour);
            }
        }
        let mut ends = Vec::new();
        let (named, background): (Vec<_>, Vec<_>) = self.series.iter().partition(|series| series.label.is_some());
        for series in background.into_iter().chain(named.into_iter().rev()) {
            let pixels: Vec<Pixel> = series.points.iter().map(|point| frame.at(point.x, point.y)).collect();
            canvas.shop = series.shop;
            canvas.line(pixels.clone(), if series.label.is_some() { 4 } else { 1 }, series.colour);
            if let Some(label) = &series.label {
                if pixels.len() <= 12 {
                    pixels.iter().for_each(|pixel| canvas.dot(*pixel, 7, series.colour));
                }
                if let Some(end) = pixels.last()
                    && !label.is_empty()
                    && legend.is_empty()
                {
                    ends.push((*end, label, series));
                }
            }
        }
        ends.sort_by_key(|(end, ..)| end.1);
        let rows = spread(ends.iter().map(|(end, ..)| end.1).collect(), frame.area);
        for ((end, label, &Series { colour, shop, .. }), row) in ends.into_iter().zip(rows) {
            canvas.shop = shop;
            let left = frame.area.right + 24;
            canvas.line([end, (frame.area.right, end.1), (left, row)], 1, colour);
            canvas.dot((left + 4, row), 7, colour);
            canvas.shrunk_text(label, (left + 20, row), LABEL_SIZE, label_width + 10, INK);
        }
    }
}

/// Moves ascending rows apart until labels on them do not overlap, within `area`.
fn spread(mut rows: Vec<i32>, area: Area) -> Vec<i32> {
    let pitch = LABEL_SIZE + 2;
    for index in 1..rows.len() {
        rows[index] = rows[index].max(rows[index - 1] + pitch);
    }
    let mut lowest = area.bottom;
    for row in rows.iter_mut().rev() {
        *row = lowest.min(*row);
        lowest = *row - pitch;
    }
    rows
}

/// Dots on two axes of the same kind, with the line on which they would be equal.
pub struct Scatter {
    /// Each has one point.
    pub dots: Vec<Series>,
    pub x_title: String,
    pub y_title: String,
}

impl Scatter {
    pub(super) fn draw(&self, canvas: &mut Canvas, area: Area) {
        let dots = || self.dots.iter().flat_map(|dot| dot.points.iter().map(move |point| (dot, point)));
        let x = Scale::over(dots().map(|(_, point)| point.x * 1.05).chain([0.0, 5.0]), area.width() / 180).rounded();
        let y = Scale::over(dots().map(|(_, point)| point.y * 1.05).chain([0.0, 5.0]), 5).rounded();
        let area = Area { right: area.right - 30, ..area };
        let frame =
            Frame::draw(canvas, area, (x, x.ticks(Unit::Number)), (y, Unit::Number), [&self.x_title, &self.y_title]);
        canvas.dashed(frame.at(0.0, 0.0), frame.at(x.high.min(y.high), x.high.min(y.high)), FAINT_INK);

        let around = |(x, y): Pixel| Area { left: x - 10, top: y - 10, right: x + 10, bottom: y + 10 };
        let mut taken: Vec<Area> = dots()
            .filter(|(dot, _)| dot.label.is_some())
            .map(|(_, point)| around(frame.at(point.x, point.y)))
            .collect();
        for (dot, point) in dots() {
            let Some(label) = dot.label.as_ref().map(|label| fitted(label, LABEL_SIZE, 260)) else { continue };
            let (x, y) = frame.at(point.x, point.y);
            let width = width_of(&label, LABEL_SIZE);
            canvas.shop = dot.shop;

            // Dots crowd along the dashes, so names go level with their dots, or below.
            let left = if x + 18 + width > area.right { (x - 18 - width).max(area.left) } else { x + 18 };
            let place = |rise: i32| Area { left, right: left + width, top: y - rise - 14, bottom: y - rise + 14 };
            let clashes = |a: &Area| {
                taken.iter().any(|b| a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
            };
            if let Some(free) = [0, -15, -30, 15, -45, 30, 45, 60, 75, 90]
                .map(place)
                .into_iter()
                .find(|place| !clashes(place) && place.top > area.top && place.bottom < frame.area.bottom)
            {
                canvas.line(
                    [(x, y), (if left > x { left - 3 } else { free.right + 3 }, free.centre().1)],
                    1,
                    dot.colour,
                );
                // Otherwise the dashes would strike through it.
                canvas.rect(free, 0xffffff);
                canvas.text(label, (left, free.centre().1), LABEL_SIZE, INK, Align::Left);
                taken.push(free);
            }
        }
        for (dot, point) in dots().rev() {
            canvas.shop = dot.shop;
            canvas.dot(frame.at(point.x, point.y), if dot.label.is_some() { 10 } else { 7 }, dot.colour);
        }
    }
}
