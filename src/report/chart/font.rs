//! The built-in font. Text is measured and rasterised here, since plotters cannot load a font in a browser.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, Glyph, ScaleFont, point};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::domain::{clipped, printable};

/// An SVG only names its font, so the name carries the fallbacks.
pub const FAMILY: &str = "Pretendard, 'Apple SD Gothic Neo', 'Malgun Gothic', Arial, sans-serif";
/// The font's author's own subset, with the common Hangul syllables.
const WEB_FONT: &[u8] = include_bytes!("../../../assets/Pretendard-Regular.subset.woff2");
/// No chart has room for more.
const MOST_CHARS: usize = 300;

static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(include_bytes!("../../../assets/Pretendard-Regular.otf"))
        .expect("the embedded font is valid")
});

/// The CSS that carries the font, if `text` has Hangul, which a machine may have no font for.
pub fn embedded_font_css(text: &str) -> String {
    if !text.contains(|c| ('가'..='힣').contains(&c)) {
        return String::new();
    }
    format!("@font-face{{font-family:Pretendard;src:url(data:font/woff2;base64,{})}}", BASE64_STANDARD.encode(WEB_FONT))
}

/// Each glyph in its place on the baseline, with the width of the text up to its end.
fn glyphs(text: &str, size: i32) -> impl Iterator<Item = (Glyph, f32)> {
    let font = FONT.as_scaled(size as f32);
    let mut width = 0.0;
    text.chars().take(MOST_CHARS).map(move |letter| {
        let glyph = font.glyph_id(letter).with_scale_and_position(font.scale, point(width, 0.0));
        width += font.h_advance(glyph.id);
        (glyph, width)
    })
}

pub fn width_of(text: &str, size: i32) -> i32 {
    glyphs(&printable(clipped(text, MOST_CHARS)), size).last().map_or(0, |(_, width)| width as i32)
}

/// `text`, cut with an ellipsis if it is wider than `width`.
pub fn fitted(text: &str, size: i32, width: i32) -> String {
    let text = printable(clipped(text, MOST_CHARS));
    if width_of(&text, size) <= width {
        return text;
    }
    let room = width - width_of("…", size);
    let letters = glyphs(&text, size).take_while(|(_, end)| *end as i32 <= room).count();
    if room < 0 { String::new() } else { format!("{}…", clipped(&text, letters)) }
}

/// Gives `ink` each pixel that the text touches, from the middle of its left edge, and how much of it is covered.
pub fn rasterise(text: &str, size: i32, mut ink: impl FnMut(i32, i32, f32)) {
    // Half the height of a capital.
    let baseline = size * 3 / 10;
    for outline in glyphs(text, size).filter_map(|(glyph, _)| FONT.outline_glyph(glyph)) {
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, cover| {
            if cover > 0.004 {
                ink(corner.x as i32 + x as i32, baseline + corner.y as i32 + y as i32, cover.min(1.0));
            }
        });
    }
}
