//! The one-page report of a batch: findings, charts, and tables that paste into Markdown.

use std::ops::Range;

use maud::{Markup, html};

use super::chart::{Bar, Chart, Colour, Plot, Point};
use super::numbers::{Unit, count, or_none};
use super::page::{figures, page, stamp};
use super::tables::{Table, markdown_text};
use super::{Lang, tr};
use crate::domain::printable;
use crate::lab::batch::{Batch, Signing};
use crate::metrics::Estimate;
use crate::system::out_dir::OutDir;

pub struct BatchPage {
    pub lang: Lang,
    pub title: String,
    pub stamp: String,
    /// What the batch found, in sentences.
    pub findings: Vec<String>,
    pub charts: Vec<Chart>,
    /// Each under its heading.
    pub tables: Vec<(String, Table)>,
    /// How many of them the terminal shows.
    pub terminal_tables: usize,
    pub notes: Vec<String>,
}

impl BatchPage {
    pub fn new(lang: Lang, title: String, source: &str, seeds: &Range<u64>, batch: &Batch) -> Self {
        let stamp = stamp(&format!("{source} · seeds {}–{}", seeds.start, seeds.end - 1));
        let (runs, orders) = (count(batch.runs), count(batch.orders));
        let signing = match batch.signing {
            Signing::Ed25519 => tr!(lang, "Signatures: Ed25519 throughout.", "서명: 모두 Ed25519."),
            Signing::Unrepeatable => tr!(
                lang,
                "Signatures: Ed25519 for a strategy that does not repeat itself. Its figures cannot be reproduced.",
                "서명: 같은 seed에서 다르게 움직이는 전략에는 Ed25519를 썼습니다. 그 수치는 재현되지 않습니다."
            ),
            Signing::Unchecked | Signing::Tag => tr!(
                lang,
                "Signatures: a cheap keyed tag; one run was repeated with Ed25519 and gave the same figures.",
                "서명: 간이 태그. 한 번은 Ed25519로 다시 돌려 수치가 같음을 확인했습니다."
            ),
        };
        let size = tr!(
            lang,
            "{runs} runs, {orders} orders. Brackets and bands are 95% intervals over seeds.",
            "실행 {runs}번, 주문 {orders}건. 괄호와 띠는 seed에 대한 95% 구간입니다."
        );
        BatchPage {
            lang,
            title,
            stamp,
            findings: vec![],
            charts: vec![],
            tables: vec![],
            terminal_tables: 1,
            notes: vec![size, signing],
        }
    }

    pub fn chart(&mut self, name: &str, title: String, subtitle: String, plot: Plot) {
        self.charts.push(Chart { name: name.to_owned(), title, subtitle, stamp: self.stamp.clone(), plot });
    }

    /// The short form, for the terminal.
    pub fn text(&self) -> String {
        let table = self.tables.iter().take(self.terminal_tables).map(|(_, table)| table.text());
        let parts = table.chain([self.findings.join("\n"), self.notes.join("\n")]);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    /// Writes `report.html`, `report.md` and the charts. `lead` goes above the findings.
    pub fn write(&self, out: &OutDir, lead: Markup) -> anyhow::Result<()> {
        let body = html! {
            (lead)
            @if !self.findings.is_empty() { div.cards { @for finding in &self.findings { p { (printable(finding)) } } } }
            (figures(&self.charts)?)
            @for (heading, table) in &self.tables {
                h2 { (printable(heading)) }
                (table.html())
                details { summary { "Markdown" } pre { (table.markdown()) } }
            }
            @for note in &self.notes { p.faint { (printable(note)) } }
        };
        let tables =
            self.tables.iter().map(|(heading, table)| format!("## {}\n\n{}", markdown_text(heading), table.markdown()));
        out.write("report.md", tables.collect::<Vec<_>>().join("\n"))?;
        out.write("report.html", page(self.lang, &self.title, &self.stamp, body))?;
        Chart::write_all(&self.charts, out, "charts")
    }
}

/// Such as `12.3 [11.9, 12.7]`.
pub fn with_interval(found: Estimate, unit: Unit) -> String {
    let bound = |end: Option<f64>, open: &str| end.map_or(open.to_owned(), |end| unit.show(end));
    match found.estimate {
        Some(value) if found.low.or(found.high).is_none() => unit.show(value),
        _ => or_none(found.estimate, |value| {
            format!("{} [{}, {}]", unit.show(value), bound(found.low, "-∞"), bound(found.high, "∞"))
        }),
    }
}

pub fn bar(label: String, found: Estimate, colour: Colour) -> Bar {
    Bar { label, value: found.estimate, interval: found.interval(), colour }
}

pub fn point(x: f64, found: Estimate) -> Option<Point> {
    Some(Point { x, y: found.estimate?, band: found.interval() })
}
