//! The one-page report of a batch: findings, charts, and tables that paste into Markdown.

use std::ops::Range;

use maud::{Markup, html};

use super::chart::{Bar, Chart, Colour, Plot, Point};
use super::numbers::{Unit, count, counted, or_none};
use super::page::{figures, page, prose, run_source, stamp};
use super::tables::{Table, markdown_text};
use super::{Files, PAGE_FILE};
use crate::domain::printable;
use crate::lab::batch::{Batch, Signing};
use crate::lang::{Lang, tr};
use crate::metrics::Estimate;

pub struct BatchPage {
    pub lang: Lang,
    pub title: String,
    pub stamp: String,
    /// What the batch found, in sentences.
    pub findings: Vec<String>,
    pub charts: Vec<Chart>,
    /// How many of the first of them the page's own lead shows.
    pub charts_in_lead: usize,
    /// Each under its heading.
    pub tables: Vec<(String, Table)>,
    /// How many of them the terminal shows.
    pub terminal_tables: usize,
    /// How many of them stand above the charts.
    pub leading_tables: usize,
    pub notes: Vec<String>,
    /// What the page ends in.
    pub advice: Option<AdviceList>,
    /// What only the page has, below its tables.
    pub appendix: Markup,
}

pub struct AdviceList {
    pub heading: String,
    pub steps: Vec<String>,
    pub footnotes: Vec<String>,
}

impl AdviceList {
    fn lines(&self) -> Vec<String> {
        let steps = self.steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}"));
        steps.chain(self.footnotes.clone()).collect()
    }

    fn html(&self) -> Markup {
        html! {
            section.advice {
                h2 { (self.heading) }
                @if !self.steps.is_empty() { ol { @for step in &self.steps { li { (prose(step)) } } } }
                @for footnote in &self.footnotes { p.faint { (prose(footnote)) } }
            }
        }
    }
}

impl BatchPage {
    pub fn new(lang: Lang, title: String, source: &str, seeds: &Range<u64>, batch: &Batch) -> Self {
        let stamp = stamp(&match seeds.end - 1 {
            last if last == seeds.start => run_source(source, last, lang),
            last => tr!(lang, "{source} · seeds {}–{last}", "{source} · 시드 {}–{last}", seeds.start),
        });
        let runs = lang.pick(counted(batch.runs, "run"), count(batch.runs));
        let orders = lang.pick(counted(batch.orders, "order"), count(batch.orders));
        let signing = match batch.signing() {
            Signing::Ed25519 => tr!(lang, "Signatures: Ed25519 throughout.", "서명: 모두 Ed25519."),
            Signing::Unrepeatable => tr!(
                lang,
                "Signatures: Ed25519 for a strategy that does not repeat itself. Its figures cannot be reproduced.",
                "서명: 같은 시드에서 다르게 움직이는 전략에는 Ed25519를 썼습니다. 그 수치는 재현되지 않습니다."
            ),
            Signing::Tag => tr!(
                lang,
                "Signatures: a cheap keyed tag. A stretch of each rule set was repeated with Ed25519, and came out the same.",
                "서명: 간이 서명. 규칙마다 일부 구간을 Ed25519로 다시 돌려 결과가 같음을 확인했습니다."
            ),
        };
        let size = tr!(
            lang,
            "{runs}, {orders}. Brackets and bands are 95% intervals over seeds.",
            "실행 {runs}번, 주문 {orders}건. 괄호와 띠는 시드에 대한 95% 구간입니다."
        );
        let mut notes = vec![size, signing];
        if !batch.is_reproducible() && batch.signing() != Signing::Unrepeatable {
            notes.push(tr!(
                lang,
                "A strategy started a program, used the network or wrote a file, so the same seeds may give other figures.",
                "전략이 프로그램을 실행했거나 네트워크나 파일을 썼으므로, 같은 시드에서도 수치가 달라질 수 있습니다."
            ));
        }
        BatchPage { notes, ..BatchPage::empty(lang, title, stamp) }
    }

    pub fn empty(lang: Lang, title: String, stamp: String) -> Self {
        BatchPage {
            lang,
            title,
            stamp,
            findings: Vec::new(),
            charts: Vec::new(),
            charts_in_lead: 0,
            tables: Vec::new(),
            terminal_tables: 1,
            leading_tables: 0,
            notes: Vec::new(),
            advice: None,
            appendix: html! {},
        }
    }

    /// Adds to the stamp of the page and of every chart.
    pub fn add_to_stamps(&mut self, text: &str) {
        self.stamp += text;
        self.charts.iter_mut().for_each(|chart| chart.stamp += text);
    }

    pub fn chart(&mut self, name: &str, title: String, subtitle: String, plot: Plot) {
        self.charts.push(Chart { name: name.to_owned(), title, subtitle, stamp: self.stamp.clone(), plot });
    }

    /// The short form, for the terminal.
    pub fn text(&self) -> String {
        let table = self.tables.iter().take(self.terminal_tables).map(|(_, table)| table.text());
        let advice = self.advice.iter().map(|advice| format!("{}\n{}", advice.heading, advice.lines().join("\n")));
        let parts = table.chain([self.findings.join("\n"), self.notes.join("\n")]).chain(advice);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    /// All that stands under the title.
    pub fn body(&self) -> Markup {
        let (above, below) = self.tables.split_at(self.leading_tables);
        html! {
            @if !self.findings.is_empty() { div.cards { @for finding in &self.findings { p { (printable(finding)) } } } }
            (tables_html(above))
            (figures(&self.charts[self.charts_in_lead..]))
            (tables_html(below))
            (self.appendix)
            @for note in &self.notes { p.faint { (prose(note)) } }
            @if let Some(advice) = &self.advice { (advice.html()) }
        }
    }

    /// `report.html`, `report.md` and the charts. `lead` goes above the findings.
    pub fn files(&self, lead: Markup) -> anyhow::Result<Files> {
        let body = html! { (lead) (self.body()) };
        let advice = self.advice.iter().map(|advice| {
            let lines = Vec::from_iter(advice.lines().iter().map(|line| markdown_text(line)));
            format!("## {}\n\n{}\n", advice.heading, lines.join("\n\n"))
        });
        let tables =
            self.tables.iter().map(|(heading, table)| format!("## {}\n\n{}", markdown_text(heading), table.markdown()));
        let parts: Vec<String> = tables.chain(advice).chain([markdown_text(&self.stamp) + "\n"]).collect();
        let mut files = Chart::files(&self.charts)?;
        files.insert("report.md".into(), parts.join("\n").into_bytes());
        files.insert(PAGE_FILE.into(), page(self.lang, &self.title, &self.stamp, body).into_bytes());
        Ok(files)
    }
}

fn tables_html(tables: &[(String, Table)]) -> Markup {
    html! {
        @for (heading, table) in tables {
            h2 { (printable(heading)) }
            (table.html())
            details { summary { "Markdown" } pre { (table.markdown()) } }
        }
    }
}

/// A difference, such as `+1.20 [0.80, 1.60]`.
pub fn signed(found: Estimate, unit: Unit) -> String {
    let sign = if found.estimate > Some(0.0) { "+" } else { "" };
    format!("{sign}{}", with_interval(found, unit))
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
    Bar { label, value: found.estimate, interval: found.interval(), colour, shop: None }
}

pub fn point(x: f64, found: Estimate) -> Option<Point> {
    Some(Point { x, y: found.estimate?, band: found.interval() })
}
