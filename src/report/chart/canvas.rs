//! A list of shapes, and the only code that calls plotters.

use std::sync::Once;

use anyhow::anyhow;
use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::domain::{clipped, printable};

pub const WIDTH: i32 = 1600;
pub const HEIGHT: i32 = 900;

/// `0xRRGGBB`.
pub type Colour = u32;
pub type Pixel = (i32, i32);

/// An SVG only names its font, so the name carries the fallbacks.
const FAMILY: &str = "Pretendard, 'Apple SD Gothic Neo', 'Malgun Gothic', Arial, sans-serif";
const FONT: &[u8] = include_bytes!("../../../assets/Pretendard-Regular.otf");
/// The font's author's own subset, with the common Hangul syllables.
const WEB_FONT: &[u8] = include_bytes!("../../../assets/Pretendard-Regular.subset.woff2");

/// The CSS that carries the font, if `text` has Hangul, which a machine may have no font for.
pub fn embedded_font_css(text: &str) -> String {
    if !text.contains(|c| ('가'..='힣').contains(&c)) {
        return String::new();
    }
    format!("@font-face{{font-family:Pretendard;src:url(data:font/woff2;base64,{})}}", BASE64_STANDARD.encode(WEB_FONT))
}

fn font(size: i32) -> FontDesc<'static> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| assert!(plotters::style::register_font(FAMILY, FontStyle::Normal, FONT).is_ok()));
    FontDesc::new(FontFamily::Name(FAMILY), size.into(), FontStyle::Normal)
}

pub fn width_of(text: &str, size: i32) -> i32 {
    font(size).box_size(clipped(text, 300)).map_or(0, |(width, _)| width as i32)
}

/// `text`, cut with an ellipsis if it is wider than `width`.
pub fn fitted(text: &str, size: i32, width: i32) -> String {
    let text = printable(clipped(text, 300));
    let cuts = text.char_indices().rev().map(|(end, _)| format!("{}…", &text[..end]));
    [text.clone()].into_iter().chain(cuts).find(|text| width_of(text, size) <= width).unwrap_or_default()
}

#[derive(Clone, Copy)]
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

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Centre,
    Right,
}

enum Shape {
    Rect(Area),
    Line(Vec<Pixel>, u32),
    /// Translucent.
    Band(Vec<Pixel>),
    Dot(Pixel, u32),
    Text(String, Pixel, i32, Align),
}

#[derive(Default)]
pub struct Canvas(Vec<(Shape, Colour)>);

impl Canvas {
    pub fn rect(&mut self, area: Area, colour: Colour) {
        self.0.push((Shape::Rect(area), colour));
    }

    pub fn line(&mut self, points: impl Into<Vec<Pixel>>, width: u32, colour: Colour) {
        self.0.push((Shape::Line(points.into(), width), colour));
    }

    pub fn dashed(&mut self, from: Pixel, to: Pixel, colour: Colour) {
        let steps = ((to.0 - from.0).abs().max((to.1 - from.1).abs()) / 9).max(1);
        let at = |step: i32| (from.0 + (to.0 - from.0) * step / steps, from.1 + (to.1 - from.1) * step / steps);
        (0..steps).step_by(2).for_each(|step| self.line([at(step), at(step + 1)], 2, colour));
    }

    pub fn band(&mut self, outline: Vec<Pixel>, colour: Colour) {
        self.0.push((Shape::Band(outline), colour));
    }

    pub fn dot(&mut self, at: Pixel, radius: u32, colour: Colour) {
        self.0.push((Shape::Dot(at, radius), colour));
    }

    /// `at` is level with the middle of the text.
    pub fn text(&mut self, text: impl AsRef<str>, at: Pixel, size: i32, colour: Colour, align: Align) {
        self.0.push((Shape::Text(printable(text.as_ref()), at, size, align), colour));
    }

    /// Left-aligned text that shrinks, by up to a third, before it is cut.
    pub fn shrunk_text(&mut self, text: &str, at: Pixel, size: i32, width: i32, colour: Colour) {
        let size = (size * (width - 8) / width_of(text, size).max(1)).clamp(size * 2 / 3, size);
        self.text(fitted(text, size, width), at, size, colour, Align::Left);
    }

    pub fn svg(&self) -> anyhow::Result<String> {
        let mut svg = String::new();
        self.paint(SVGBackend::with_string(&mut svg, (WIDTH as u32, HEIGHT as u32)), false)?;
        Ok(svg)
    }

    pub fn png(&self) -> anyhow::Result<Vec<u8>> {
        let (mut pixels, mut bytes) = (vec![0; (WIDTH * HEIGHT * 3) as usize], Vec::new());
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
        let draw = |(shape, colour): &(Shape, Colour)| {
            let [_, red, green, blue] = colour.to_be_bytes();
            let colour = RGBColor(red, green, blue);
            match shape {
                Shape::Rect(area) => {
                    root.draw(&Rectangle::new([(area.left, area.top), (area.right, area.bottom)], colour.filled()))
                }
                // The bitmap backend smooths only lines of one pixel, so a thick one is several of those.
                Shape::Line(points, width) if is_bitmap => (0..(width * width) as i32).try_for_each(|pen| {
                    let (width, half) = (*width as i32, *width as i32 / 2);
                    let shifted: Vec<Pixel> =
                        points.iter().map(|(x, y)| (x + pen % width - half, y + pen / width - half)).collect();
                    root.draw(&PathElement::new(shifted, colour))
                }),
                Shape::Line(points, width) => root.draw(&PathElement::new(points.clone(), colour.stroke_width(*width))),
                Shape::Band(outline) => root.draw(&Polygon::new(outline.clone(), colour.mix(0.18))),
                Shape::Dot(at, radius) => root.draw(&Circle::new(*at, *radius, colour.filled())),
                Shape::Text(text, at, size, align) => {
                    // The bitmap backend sets text a little higher than a browser does.
                    let sink = if is_bitmap { size / 8 } else { 0 };
                    let side = [HPos::Left, HPos::Center, HPos::Right][*align as usize];
                    root.draw_text(
                        text,
                        &font(*size).color(&colour).pos(Pos::new(side, VPos::Center)),
                        (at.0, at.1 + sink),
                    )
                }
            }
        };
        let painted = root.fill(&WHITE).and_then(|()| self.0.iter().try_for_each(draw)).and_then(|()| root.present());
        painted.map_err(|error| anyhow!("cannot draw a chart: {error}"))
    }
}
