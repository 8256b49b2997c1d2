//! A list of shapes, and the only code that calls plotters.

use anyhow::anyhow;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::{Deserialize, Serialize};

use super::font::{FAMILY, embedded_font_css, fitted, rasterise, width_of};
use crate::domain::printable;

pub const WIDTH: i32 = 1600;
pub const HEIGHT: i32 = 900;

/// `0xRRGGBB`.
pub type Colour = u32;
pub type Pixel = (i32, i32);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Area {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Area {
    pub fn width(self) -> i32 {
        self.right - self.left
    }

    pub fn height(self) -> i32 {
        self.bottom - self.top
    }

    pub fn centre(self) -> Pixel {
        ((self.left + self.right) / 2, (self.top + self.bottom) / 2)
    }

    pub fn columns(self, count: usize, gap: i32) -> Vec<Area> {
        split(self.left, self.right, count, gap).map(|(left, right)| Area { left, right, ..self }).collect()
    }

    pub fn rows(self, count: usize, gap: i32) -> Vec<Area> {
        split(self.top, self.bottom, count, gap).map(|(top, bottom)| Area { top, bottom, ..self }).collect()
    }
}

fn split(from: i32, to: i32, count: usize, gap: i32) -> impl Iterator<Item = (i32, i32)> {
    let edge = move |part: i32| from + (to - from + gap) * part / count as i32;
    (0..count as i32).map(move |part| (edge(part), edge(part + 1) - gap))
}

/// Each one's number is how many halves of the text lie left of its place.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Align {
    Left,
    Centre,
    Right,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Shape {
    Rect(Area),
    Line(Vec<Pixel>, u32),
    /// Translucent.
    Band(Vec<Pixel>),
    Dot(Pixel, u32),
    Text(String, Pixel, i32, Align),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Mark {
    pub shape: Shape,
    pub colour: Colour,
    /// The row of the shop that it stands for.
    #[serde(skip)]
    pub shop: Option<usize>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Canvas {
    pub(super) marks: Vec<Mark>,
    /// The shop that the next marks stand for.
    #[serde(skip)]
    pub(super) shop: Option<usize>,
    #[serde(skip)]
    pub(super) is_for_phone: bool,
    /// No text shrinks below this.
    #[serde(skip)]
    pub(super) smallest: i32,
}

impl Canvas {
    fn add(&mut self, shape: Shape, colour: Colour) {
        self.marks.push(Mark { shape, colour, shop: self.shop });
    }
    pub fn rect(&mut self, area: Area, colour: Colour) {
        self.add(Shape::Rect(area), colour);
    }

    pub fn line(&mut self, points: impl Into<Vec<Pixel>>, width: u32, colour: Colour) {
        self.add(Shape::Line(points.into(), width), colour);
    }

    pub fn dashed(&mut self, from: Pixel, to: Pixel, colour: Colour) {
        let steps = ((to.0 - from.0).abs().max((to.1 - from.1).abs()) / 9).max(1);
        let at = |step: i32| (from.0 + (to.0 - from.0) * step / steps, from.1 + (to.1 - from.1) * step / steps);
        (0..steps).step_by(2).for_each(|step| self.line([at(step), at(step + 1)], 2, colour));
    }

    pub fn band(&mut self, outline: Vec<Pixel>, colour: Colour) {
        self.add(Shape::Band(outline), colour);
    }

    pub fn dot(&mut self, at: Pixel, radius: u32, colour: Colour) {
        self.add(Shape::Dot(at, radius), colour);
    }

    /// `at` is level with the middle of the text.
    pub fn text(&mut self, text: impl AsRef<str>, at: Pixel, size: i32, colour: Colour, align: Align) {
        self.add(Shape::Text(printable(text.as_ref()), at, size, align), colour);
    }

    /// Left-aligned text that shrinks, by up to a third, before it is cut.
    pub fn shrunk_text(&mut self, text: &str, at: Pixel, size: i32, width: i32, colour: Colour) {
        let smallest = self.smallest.clamp(size * 2 / 3, size);
        let size = (size * (width - 8) / width_of(text, size).max(1)).clamp(smallest, size);
        self.text(fitted(text, size, width), at, size, colour, Align::Left);
    }

    pub fn svg(&self) -> anyhow::Result<String> {
        let mut svg = String::new();
        self.paint(SVGBackend::with_string(&mut svg, (WIDTH as u32, HEIGHT as u32)), false)?;
        Ok(svg.replacen("</svg>", &format!("<style>{}</style></svg>", embedded_font_css(&svg)), 1))
    }

    pub fn png(&self) -> anyhow::Result<Vec<u8>> {
        let mut pixels = vec![0; (WIDTH * HEIGHT * 3) as usize];
        let mut bytes = Vec::new();
        self.paint(BitMapBackend::with_buffer(&mut pixels, (WIDTH as u32, HEIGHT as u32)), true)?;
        let mut encoder = png::Encoder::new(&mut bytes, WIDTH as u32, HEIGHT as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_deflate_compression(png::DeflateCompression::Level(1));
        encoder.set_filter(png::Filter::Up);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(bytes)
    }

    fn paint(&self, backend: impl DrawingBackend, is_bitmap: bool) -> anyhow::Result<()> {
        let root = backend.into_drawing_area();
        let draw = |Mark { shape, colour, .. }: &Mark| {
            let [_, red, green, blue] = colour.to_be_bytes();
            let colour = RGBColor(red, green, blue);
            match shape {
                Shape::Rect(area) => {
                    root.draw(&Rectangle::new([(area.left, area.top), (area.right, area.bottom)], colour.filled()))
                }
                // The bitmap backend smooths only lines of one pixel, so a thick one is several of those.
                Shape::Line(points, width) if is_bitmap => (0..(width * width) as i32).try_for_each(|pen| {
                    let width = *width as i32;
                    let half = width / 2;
                    let shifted: Vec<Pixel> =
                        points.iter().map(|(x, y)| (x + pen % width - half, y + pen / width - half)).collect();
                    root.draw(&PathElement::new(shifted, colour))
                }),
                Shape::Line(points, width) => root.draw(&PathElement::new(points.clone(), colour.stroke_width(*width))),
                Shape::Band(outline) => root.draw(&Polygon::new(outline.clone(), colour.mix(0.18))),
                Shape::Dot(at, radius) => root.draw(&Circle::new(*at, *radius, colour.filled())),
                Shape::Text(text, at, size, align) if is_bitmap => {
                    let left = at.0 - width_of(text, *size) * *align as i32 / 2;
                    let mut drawn = Ok(());
                    rasterise(text, *size, |x, y, cover| {
                        if drawn.is_ok() {
                            drawn = root.draw_pixel((left + x, at.1 + y), &colour.mix(cover.into()));
                        }
                    });
                    drawn
                }
                Shape::Text(text, at, size, align) => {
                    let side = [HPos::Left, HPos::Center, HPos::Right][*align as usize];
                    let font = FontDesc::new(FontFamily::Name(FAMILY), (*size).into(), FontStyle::Normal);
                    root.draw_text(text, &font.color(&colour).pos(Pos::new(side, VPos::Center)), *at)
                }
            }
        };
        let painted =
            root.fill(&WHITE).and_then(|()| self.marks.iter().try_for_each(draw)).and_then(|()| root.present());
        painted.map_err(|error| anyhow!("cannot draw a chart: {error}"))
    }
}
