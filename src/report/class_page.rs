//! `report.html`: a tab per round, and one across them.

use indexmap::IndexSet;
use maud::{Markup, html};

use super::chart::Chart;
use super::class_charts::ClassCharts;
use super::page::{figures, page};
use super::tables::{self, Table};
use super::{Files, PAGE_FILE, json_file, suspects, watch};
use crate::domain::printable;
use crate::lang::{Lang, tr};
use crate::metrics::suspects::Suspect;
use crate::metrics::watch::Watch;
use crate::metrics::{RoundTally, Tally, stats};

/// What a shop really is.
#[derive(Clone)]
pub struct ShopRole {
    pub label: String,
    pub cheats: bool,
}

pub struct ClassPage<'a> {
    pub tally: &'a Tally,
    pub lang: Lang,
    pub stamp: &'a str,
    /// By row of the tally. Empty when the reader may not know.
    pub roles: &'a [ShopRole],
    /// What the hidden truth adds, shown with the roles.
    pub truth: Option<Table>,
    /// What a reader must know before trusting the figures.
    pub notes: &'a [String],
    /// Only if they were asked for.
    pub suspects: Option<&'a [Suspect]>,
}

impl ClassPage<'_> {
    /// The page, its charts and `stats.json`.
    pub fn files(&self, current_round: usize) -> anyhow::Result<Files> {
        let charts = ClassCharts::new(self.tally, self.lang, self.stamp);
        let (files, page) = rayon::join(|| Chart::files(&charts.all()), || self.html(&charts));
        let mut files = files?;
        files.insert(PAGE_FILE.into(), page?.into_bytes());
        files.insert("stats.json".into(), json_file(&stats::stats(self.tally, current_round)));
        files.extend(self.suspects.map(|found| (suspects::FILE_NAME.into(), json_file(&found))));
        Ok(files)
    }

    fn html(&self, charts: &ClassCharts) -> anyhow::Result<String> {
        let lang = self.lang;
        let body = html! {
            @for note in self.notes { p.note { (printable(note)) } }
            nav {
                @for number in self.tally.rounds.keys() { button data-tab={ "round-" (number) } { "Round " (number) } }
                button data-tab="across" { (tr!(lang, "Across rounds", "라운드 비교")) }
                @if self.suspects.is_some() { button data-tab="suspects" { (tr!(lang, "Suspects", "의심 대상")) } }
                @if !self.roles.is_empty() { button #reveal aria-pressed="false" { (tr!(lang, "Reveal", "역할 공개 (Reveal)")) } }
            }
            @for (number, round) in &self.tally.rounds {
                section data-panel={ "round-" (number) } {
                    h2 { (tables::round_title(lang, *number, &round.rules)) }
                    (self.counters(round))
                    (self.watch(*number))
                    (figures(&charts.of_round(*number))?)
                    (self.tables(round))
                }
            }
            @if let Some(found) = self.suspects {
                section data-panel="suspects" { h2 { (tr!(lang, "Suspects", "의심 대상")) } (suspects::section(found, lang)) }
            }
            section data-panel="across" {
                h2 { (tr!(lang, "Across rounds", "라운드 비교")) }
                (tables::summary(self.tally, lang).html())
                (figures(&charts.across_rounds())?)
                @if let Some(truth) = &self.truth {
                    div.role hidden { h2 { (tr!(lang, "What really happened", "실제로 일어난 일")) } (truth.html()) }
                }
            }
        };
        Ok(page(lang, &tr!(lang, "The agent market, round by round", "라운드별로 본 에이전트 시장"), self.stamp, body))
    }

    pub fn counters(&self, round: &RoundTally) -> Markup {
        html! { div.cards { @for (label, figure) in tables::counters(round, self.lang) { div.counter { b { (figure) } (label) } } } }
    }

    /// The dashboard's two tables.
    pub fn tables(&self, round: &RoundTally) -> Markup {
        let lang = self.lang;
        let ranking = round.ranking();
        html! {
            h2 { (tr!(lang, "Price by item", "품목별 거래가")) }
            (tables::price_by_item(self.tally, round, lang).html())
            h2 { (tr!(lang, "Share by shop", "가게별 점유율")) }
            (tables::share_by_shop(self.tally, round, lang).html_with(|index| self.role(ranking[index], "")))
        }
    }

    fn role(&self, row: usize, prefix: &str) -> Markup {
        html! { @if let Some(role) = self.roles.get(row) { span.role.tag.bad[role.cheats] hidden { (printable(prefix)) (printable(&role.label)) } } }
    }

    pub fn watch(&self, number: usize) -> Markup {
        let Some(watch) = Watch::new(self.tally, number) else { return html! {} };
        let answers = watch::answers(&watch, self.lang);
        let behind = watch::figures_behind(&watch, &answers, self.lang);
        html! {
            div.cards { @for answer in &answers { div.watch {
                h3 { (answer.question) }
                p { (printable(&answer.text)) }
                @for row in IndexSet::<_>::from_iter(&answer.shops) { (self.role(*row, &format!("{}: ", self.tally.shops[*row].name))) }
            } } }
            @if !behind.rows.is_empty() {
                details { summary { (tr!(self.lang, "The figures behind these answers", "이 답의 근거가 된 수치")) } (behind.html()) }
            }
        }
    }
}
