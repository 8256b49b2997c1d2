//! What every page shares: one file that opens offline.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::{Chart, embedded_font_css};
use crate::domain::printable;
use crate::lang::Lang;

pub const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub fn page(lang: Lang, title: &str, stamp: &str, body: Markup) -> String {
    let title = printable(title);
    let stamp = printable(stamp);
    let font = embedded_font_css(&format!("{title}{}", body.0));
    let page = html! {
        (DOCTYPE)
        html lang=(lang.code()) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(font)) (PreEscaped(STYLE)) }
            }
            body {
                header { h1 { (title) } p.faint { (stamp) } }
                (body)
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string()
}

/// A sentence, with what stands between backquotes set as code.
pub fn prose(text: &str) -> Markup {
    html! { @for (index, part) in printable(text).split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

pub fn figures(charts: &[Chart]) -> anyhow::Result<Markup> {
    let svgs = charts.iter().map(Chart::svg).collect::<anyhow::Result<Vec<_>>>()?;
    // plotters escapes the text in them.
    Ok(
        html! { @for (chart, svg) in charts.iter().zip(svgs) { figure role="img" aria-label=(printable(&chart.title)) { (PreEscaped(svg)) } } },
    )
}

/// What a chart or a page was made from.
pub fn stamp(source: &str) -> String {
    format!("trustmarket {} · {source}", env!("CARGO_PKG_VERSION"))
}
