//! A chart inside a page. Unlike a saved one, it has a second layout for phones, and its marks name their shops.

use std::fmt::Write;

use maud::{Markup, PreEscaped, html};

use super::canvas::{Area, Canvas, Mark, Pixel, Shape};
use super::{Chart, Plot};
use crate::domain::printable;

const WIDE: i32 = 1500;
const WIDE_HEIGHT: i32 = 680;
const NARROW: i32 = 690;
/// Text of these sizes comes out at over 11 px on a phone 390 px wide, and on a laptop.
const SMALLEST_NARROW: i32 = 28;
const SMALLEST_WIDE: i32 = 22;
const MARGIN: i32 = 16;

impl Chart {
    pub fn figure(&self) -> Markup {
        let title = printable(&self.title);
        let narrow_height = self.plot.height_on_phone(NARROW - 2 * MARGIN);
        let wide_height = match &self.plot {
            Plot::Empty(_) => narrow_height,
            Plot::Bars(_) | Plot::Stacks(_) => narrow_height.clamp(WIDE_HEIGHT / 2, WIDE_HEIGHT),
            _ => WIDE_HEIGHT,
        };
        html! {
            figure data-chart=(self.name) {
                figcaption {
                    // Only the workbench shows these. Elsewhere the files lie beside the page.
                    span.save { button data-save="png" { "PNG" } " " button data-save="svg" { "SVG" } }
                    b { (title) } " " (printable(&self.subtitle))
                }
                div role="img" aria-label=(title) {
                    (self.plot.svg("wide", WIDE, wide_height))
                    (self.plot.svg("narrow", NARROW, narrow_height))
                }
            }
        }
    }
}

impl Plot {
    fn svg(&self, class: &str, width: i32, height: i32) -> Markup {
        let mut canvas = Canvas::default();
        canvas.is_for_phone = width == NARROW;
        canvas.smallest = if canvas.is_for_phone { SMALLEST_NARROW } else { SMALLEST_WIDE };
        self.draw(&mut canvas, Area { left: MARGIN, top: MARGIN, right: width - MARGIN, bottom: MARGIN + height });
        html! {
            svg class=(class) viewBox={ "0 0 " (width) " " (height + 2 * MARGIN) } {
                @for marks in canvas.marks.chunk_by(|one, next| one.shop == next.shop) {
                    g data-shop=[marks[0].shop] { @for mark in marks { (mark.element()) } }
                }
            }
        }
    }
}

/// Steps from point to point, which are shorter to write than the points.
fn path(points: &[Pixel]) -> PreEscaped<String> {
    let mut path = String::new();
    let mut before = (0, 0);
    for (index, point) in points.iter().enumerate() {
        let lead = if index == 0 { 'm' } else { ' ' };
        write!(path, "{lead}{} {}", point.0 - before.0, point.1 - before.1).expect("in memory");
        before = *point;
    }
    PreEscaped(path)
}

impl Mark {
    fn element(&self) -> Markup {
        let colour = format!("#{:06x}", self.colour);
        html! { @match &self.shape {
            Shape::Rect(area) => {
                rect x=(area.left) y=(area.top) width=(area.width().max(1)) height=(area.height().max(1)) fill=(colour) {}
            }
            Shape::Line(points, width) => {
                path d=(path(points)) stroke=(colour) style=[(*width > 1).then(|| format!("--width:{width}"))] {}
            }
            Shape::Band(outline) => path.band d=(path(outline)) style={ "fill:" (colour) } {},
            Shape::Dot((x, y), radius) => circle cx=(x) cy=(y) r=(radius) fill=(colour) {},
            // Sizes are the height of a line, as plotters takes them. A font's size is less.
            Shape::Text(text, (x, y), size, align) => {
                @let anchor = [None, Some("middle"), Some("end")][*align as usize];
                text x=(x) y=(y + size * 3 / 10) font-size=(size * 82 / 100) text-anchor=[anchor] fill=(colour) { (text) }
            }
        } }
    }
}
