//! Scales, and the frame of a plot with two of them.

use super::canvas::{Align, Area, Canvas, Pixel};
use super::font::{fitted, width_of};
use super::{FAINT_INK, LABEL_SIZE, RULE};
use crate::report::numbers::Unit;

const TICK_SIZE: i32 = 28;

#[derive(Clone, Copy)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    step: f64,
}

impl Scale {
    /// Just covers the finite `values`, with about `ticks` round ticks. It is never empty.
    pub fn over(values: impl IntoIterator<Item = f64>, ticks: i32) -> Self {
        // The distance between the ends must be finite too.
        let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| value.clamp(-1e300, 1e300));
        let widen = |(low, high): (f64, f64), (value, _)| (low.min(value), high.max(value));
        let (low, high) = finite.map(|value| (value, value)).reduce(widen).unwrap_or((0.0, 1.0));
        let high = if high - low > 1e-9 * high.abs().max(1.0) { high } else { low + low.abs().max(10.0) / 10.0 };
        let rough = (high - low) / f64::from(ticks.max(2));
        let decade = libm::pow(10.0, libm::log10(rough).floor());
        let step = [1.0, 2.0, 5.0]
            .iter()
            .map(|factor| factor * decade)
            .find(|step| *step >= rough * 0.999)
            .unwrap_or(10.0 * decade);
        Scale { low, high, step }
    }

    /// Grown to end on ticks.
    pub fn rounded(self) -> Self {
        Scale {
            low: (self.low / self.step + 1e-9).floor() * self.step,
            high: (self.high / self.step - 1e-9).ceil() * self.step,
            ..self
        }
    }

    pub fn pixel(&self, value: f64, from: i32, to: i32) -> i32 {
        from + (((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0) * f64::from(to - from)).round() as i32
    }

    pub fn ticks(&self, unit: Unit) -> Vec<(f64, String)> {
        let first = (self.low / self.step - 1e-9).ceil() as i64;
        let last = (self.high / self.step + 1e-9).floor() as i64;
        (first..=last).map(|tick| tick as f64 * self.step).map(|value| (value, unit.tick(value, self.step))).collect()
    }
}

pub struct Frame {
    pub area: Area,
    pub x: Scale,
    pub y: Scale,
}

impl Frame {
    /// Draws the grid, the ticks and the two axis titles within `outer`.
    pub fn draw(
        canvas: &mut Canvas,
        outer: Area,
        (x, x_ticks): (Scale, Vec<(f64, String)>),
        (y, unit): (Scale, Unit),
        titles: [&str; 2],
    ) -> Self {
        let y_ticks = y.ticks(unit);
        let left = outer.left + y_ticks.iter().map(|(_, label)| width_of(label, TICK_SIZE)).max().unwrap_or(0) + 14;
        let room = |title: &str| if title.is_empty() { 0 } else { 38 };
        let area = Area {
            left,
            top: outer.top + 14 + room(titles[1]),
            right: outer.right,
            bottom: outer.bottom - 40 - room(titles[0]),
        };
        let frame = Frame { area, x, y };
        for (value, label) in y_ticks {
            let row = frame.at(x.low, value).1;
            canvas.line([(area.left, row), (area.right, row)], 1, if value == 0.0 { FAINT_INK } else { RULE });
            canvas.text(label, (area.left - 12, row), TICK_SIZE, FAINT_INK, Align::Right);
        }
        bottom_ticks(canvas, area, x, x_ticks);
        canvas.text(
            fitted(titles[0], LABEL_SIZE, outer.width()),
            (area.centre().0, outer.bottom - 16),
            LABEL_SIZE,
            FAINT_INK,
            Align::Centre,
        );
        canvas.shrunk_text(titles[1], (outer.left, outer.top + 12), LABEL_SIZE, outer.width(), FAINT_INK);
        frame
    }

    pub fn at(&self, x: f64, y: f64) -> Pixel {
        (self.x.pixel(x, self.area.left, self.area.right), self.y.pixel(y, self.area.bottom, self.area.top))
    }
}

/// Labels under `area`, less any that would run into the one before.
pub fn bottom_ticks(canvas: &mut Canvas, area: Area, scale: Scale, ticks: Vec<(f64, String)>) {
    let mut taken_to = i32::MIN;
    let room = (area.width() / (ticks.len() as i32 - 1).max(1)).clamp(110, 400);
    for (value, label) in ticks {
        let column = scale.pixel(value, area.left, area.right);
        let label = fitted(&label, TICK_SIZE, room - 12);
        let half = width_of(&label, TICK_SIZE) / 2;
        if column - half > taken_to {
            canvas.line([(column, area.bottom), (column, area.bottom + 7)], 1, FAINT_INK);
            canvas.text(label, (column, area.bottom + 25), TICK_SIZE, FAINT_INK, Align::Centre);
            taken_to = column + half + 8;
        }
    }
}
