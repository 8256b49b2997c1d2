//! What every page shares: one file that opens offline.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::{Chart, embedded_font_css};
use crate::domain::printable;
use crate::lang::{Lang, tr};

const STYLE: &str = include_str!("../../web/page.css");
pub const TABLES_SCRIPT: &str = include_str!("../../web/tables.js");

/// A page whose only script sorts its tables.
pub fn page(lang: Lang, title: &str, stamp: &str, body: Markup) -> String {
    page_with(lang, title, stamp, body, &[TABLES_SCRIPT])
}

/// `modules` become one script, since a file that is opened from disk can import nothing. So each must come after
/// those that it imports from, and have each import on one line.
pub fn page_with(lang: Lang, title: &str, stamp: &str, body: Markup, modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let script = Vec::from_iter(lines).join("\n");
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
                link rel="icon" href="data:,";
                style { (PreEscaped(font)) (PreEscaped(STYLE)) }
            }
            body {
                header { h1 { (title) } p.faint { (stamp) } }
                (body)
                script type="module" { (PreEscaped(script)) }
            }
        }
    };
    page.into_string()
}

/// A sentence, with what stands between backquotes set as code.
pub fn prose(text: &str) -> Markup {
    html! { @for (index, part) in printable(text).split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

pub fn figures(charts: &[Chart]) -> Markup {
    html! { @for chart in charts { (chart.figure()) } }
}

pub fn run_source(config: &str, seed: u64, lang: Lang) -> String {
    tr!(lang, "{config} · seed {seed}", "{config} · 시드 {seed}")
}

/// What a chart or a page was made from.
pub fn stamp(source: &str) -> String {
    format!("trustmarket {} · {source}", env!("CARGO_PKG_VERSION"))
}
