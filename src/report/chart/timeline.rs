//! A shop's deals as bars, over the stars that its listing showed, with notes that point at single deals.

use super::axes::{Frame, Scale};
use super::canvas::{Area, Canvas, Colour};
use super::font::width_of;
use super::{INK, LABEL_SIZE, PALETTE};
use crate::report::numbers::Unit;

#[derive(Default)]
pub struct Timeline {
    /// Each deal's price, and whether it was a cheat.
    pub deals: Vec<(f64, bool)>,
    pub stars: Vec<Option<f64>>,
    /// Each is a deal's place, and what to say of it.
    pub deal_notes: Vec<(usize, String)>,
    pub star_notes: Vec<(usize, String)>,
    pub x_title: String,
    pub y_titles: [String; 2],
}

const FAIR: Colour = PALETTE[0];
const CHEAT: Colour = PALETTE[3];

impl Timeline {
    pub(super) fn draw(&self, canvas: &mut Canvas, area: Area) {
        let x = Scale::over([0.0, self.deals.len() as f64 + 1.0], area.width() / 140);
        let halves = area.rows(2, 0);
        let prices = Scale::over(self.deals.iter().map(|deal| deal.0).chain([0.0]), 3).rounded();
        let top = Frame::draw(canvas, halves[0], (x, Vec::new()), (prices, Unit::Number), ["", &self.y_titles[0]]);
        let half_width = (top.area.width() / (self.deals.len() as i32 + 2) / 3).clamp(1, 12);
        for (index, (price, is_cheat)) in self.deals.iter().enumerate() {
            let (column, row) = top.at(index as f64 + 1.0, *price);
            let bar = Area { left: column - half_width, right: column + half_width, top: row, ..top.area };
            canvas.rect(bar, if *is_cheat { CHEAT } else { FAIR });
        }
        for (deal, text) in &self.deal_notes {
            let (column, row) = top.at(*deal as f64 + 1.0, self.deals[*deal].0);
            note(canvas, top.area, (column, row), (row - 50).max(top.area.top + 20), text, true);
        }

        let stars = Scale::over([1.0, 5.0], 4);
        // Its ticks are narrower than the prices', and both must start at one column.
        let below = Area { left: top.area.left - 30, ..halves[1] };
        let titles = [self.x_title.as_str(), &self.y_titles[1]];
        let bottom = Frame::draw(canvas, below, (x, x.ticks(Unit::Number)), (stars, Unit::Number), titles);
        let at = |deal: usize| Some(bottom.at(deal as f64 + 1.0, self.stars[deal]?));
        canvas.line(Vec::from_iter((0..self.stars.len()).filter_map(at)), 4, FAIR);
        for ((deal, text), place) in self.star_notes.iter().zip(0..) {
            if let Some(point) = at(*deal) {
                canvas.dot(point, 9, INK);
                note(canvas, bottom.area, point, bottom.area.bottom - 22 - 38 * place, text, place == 0);
            }
        }
    }
}

/// Writes `text` on `row`, with a line to `point`. Two notes lean apart where there is room, so that neither crosses the other.
fn note(canvas: &mut Canvas, area: Area, point: (i32, i32), row: i32, text: &str, leans_left: bool) {
    let width = width_of(text, LABEL_SIZE) + 24;
    let goes_left = if leans_left { point.0 - width > area.left } else { point.0 + width > area.right };
    let offset = if goes_left { -16 } else { 16 };
    canvas.line([point, (point.0, row), (point.0 + offset, row)], 2, INK);
    let left = if goes_left { point.0 - width } else { point.0 + 24 };
    // On a phone it may fit on neither side.
    let left = left.min(area.right - width + 24).max(area.left);

    canvas.shrunk_text(text, (left, row), LABEL_SIZE, area.right - left + 8, INK);
}
