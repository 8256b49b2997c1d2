//! The page: the answer, the chart for the slide, what it depends on, and only then the claims and the method.

use maud::{Markup, html};
use serde_json::Value;

use super::verdict::VERDICT_FILE;
use super::words::Words;
use crate::config::set_flags;
use crate::domain::{printable, quoted};
use crate::lab::batch::{Batch, FEWEST_SEEDS};
use crate::lab::study::Findings;
use crate::lab::study::criteria::Criteria;
use crate::lab::study::file::{ChartFile, Claim};
use crate::lang::{Lang, tr};
use crate::report::batch_page::BatchPage;
use crate::report::page::{figures, prose};
use crate::report::tables::Table;
use crate::report::{Files, json_file};

pub struct StudyPage<'a> {
    pub(super) words: Words<'a>,
    pub(super) criteria: &'a Criteria,
    /// What `--set` said, and the same study without it.
    pub(super) typed: &'a [(String, String)],
    pub(super) default: Option<&'a Findings<'a>>,
}

impl Words<'_> {
    /// The file's words, if this run bears them out. Otherwise each headline claim with its verdict.
    pub fn answer(&self) -> String {
        let findings = self.findings;
        if let Some(answer) = findings.study.file.answer.as_ref().filter(|_| findings.bears_out_answer()) {
            return self.filled_in(&answer.says);
        }
        let mut claims = Vec::from_iter(findings.study.headline_claims());
        if claims.is_empty() {
            claims.extend(findings.study.file.claims.first());
        }
        let sentence = |claim| {
            let judged = findings.judge(claim, findings.is_clean());
            let verdict = self.verdict_with_conditions(claim, &judged);
            let why = self.why_inconclusive(&judged).unwrap_or_else(|| self.levels(claim, &judged));
            format!("{verdict}: “{}” {why}", self.lang.show(&claim.says))
        };
        Vec::from_iter(claims.into_iter().map(sentence)).join("\n")
    }
}

impl<'a> StudyPage<'a> {
    pub fn new(findings: &'a Findings<'a>, criteria: &'a Criteria, lang: Lang) -> Self {
        StudyPage { words: Words { findings, lang }, criteria, typed: &[], default: None }
    }

    /// `findings` came with these `--set`s. `default` is the study without them, if they change the market.
    pub fn what_if(self, typed: &'a [(String, String)], default: Option<&'a Findings<'a>>) -> Self {
        StudyPage { typed, default, ..self }
    }

    /// What a reader must not miss.
    pub fn alarms(&self) -> Vec<String> {
        let Words { findings, lang } = self.words;
        let changes = Vec::from_iter(self.criteria.changes.iter().map(|change| lang.show(change))).join("; ");
        let mut alarms = Vec::new();
        if !changes.is_empty() {
            alarms.push(tr!(
                lang,
                "THE CRITERIA CHANGED. These verdicts are not comparable with earlier ones. What differs: {changes}.",
                "판정 기준이 바뀌었습니다 (CRITERIA CHANGED). 이전 판정과 비교할 수 없습니다. 달라진 곳: {changes}."
            ));
        }
        if !findings.is_clean() {
            alarms.push(tr!(
                lang,
                "A CONTROL IS NOT CLEAN, so no claim was judged.",
                "대조군이 깨끗하지 않아 어떤 주장도 판정하지 않았습니다."
            ));
        }
        alarms
    }

    /// The chart for the slide first.
    fn charts(&self) -> Vec<&ChartFile> {
        let file = &self.words.findings.study.file;
        let mut charts = Vec::from_iter(&file.charts);
        charts.sort_by_key(|chart| file.answer.as_ref().is_none_or(|answer| answer.chart != chart.name));
        charts
    }

    /// `source` is the study's name or path, as it was typed.
    pub fn page(&self, batch: &Batch, source: &str) -> BatchPage {
        let Words { findings, lang } = self.words;
        let study = findings.study;
        let mut page = BatchPage::new(
            lang,
            lang.show(&study.file.question),
            &format!("study {}", study.name),
            &study.seeds,
            batch,
        );
        let words_hold = findings.bears_out_answer();
        for chart in self.charts() {
            let (plot, subtitle) = match self.default {
                Some(default) => self.words.beside_default(chart, default),
                None => self.words.plot(chart),
            };
            let finding = chart.finding.as_ref().filter(|_| words_hold).map(|finding| self.words.filled_in(finding));
            page.chart(&chart.name, finding.unwrap_or_else(|| lang.show(&chart.title)), subtitle, plot);
        }
        page.charts_in_lead = page.charts.len().min(1);
        page.tables.push(self.words.verdicts());
        page.tables.extend(self.default.map(|default| self.words.what_if_table(default)));
        page.terminal_tables = page.tables.len();
        page.tables.extend(self.words.method_tables());
        page.notes.splice(0..0, self.notes(source));
        page
    }

    fn notes(&self, source: &str) -> Vec<String> {
        let Words { findings, lang } = self.words;
        let study = findings.study;
        let mut notes = Vec::new();
        for change @ (key, _) in &study.changes {
            let arms = study.arms_without(change).join(", ");
            if !arms.is_empty() {
                notes.push(tr!(
                    lang,
                    "These arms set {key} for themselves: {arms}.",
                    "{key} 값을 따로 정하는 조건: {arms}."
                ));
            }
        }
        if !findings.has_enough_seeds() {
            notes.push(tr!(
                lang,
                "With fewer than {FEWEST_SEEDS} seeds, every claim is inconclusive.",
                "시드가 {FEWEST_SEEDS}개보다 적으면 모든 주장의 판단을 보류합니다."
            ));
        }
        if let Some((seed, arm)) = findings.typical_seed().zip(study.file.typical_seed.as_ref()) {
            let command = format!(
                "trustmarket run {} --arm {} --seed {seed}{}",
                quoted(source),
                quoted(arm),
                set_flags(self.typed)
            );
            notes.push(tr!(
                lang,
                "A typical seed to show in class: `{command}`",
                "수업에서 보여 줄 전형적인 시드: `{command}`"
            ));
        }
        if self.criteria.changes.is_empty() && !self.criteria.earlier.is_empty() {
            notes.push(tr!(
                lang,
                "The criteria changed in an earlier run in this folder: see earlier_criteria in {VERDICT_FILE}.",
                "이 폴더의 이전 실행에서 판정 기준이 바뀐 적이 있습니다. {VERDICT_FILE}의 earlier_criteria를 보세요."
            ));
        }
        notes
    }

    /// The short form, for the terminal.
    pub fn text(&self, page: &BatchPage) -> String {
        format!("{}: {}\n\n{}\n\n{}", self.words.findings.study.name, page.title, self.words.answer(), page.text())
    }

    fn lead(&self, page: &BatchPage) -> Markup {
        let Words { findings, lang } = self.words;
        let slide = &page.charts[..page.charts_in_lead];
        let terms = findings.study.file.terms.iter().map(|term| (lang.show(&term.term), lang.show(&term.means)));
        html! {
            @for alarm in self.alarms() { p.alarm { (printable(&alarm)) } }
            @if self.default.is_some() { p.note { (printable(&self.words.what_if_label())) } }
            @for line in self.words.answer().lines() { p.answer { (prose(line)) } }
            (figures(slide))
            @for chart in slide { p.faint {
                (tr!(lang, "For a slide: ", "슬라이드용: "))
                a href={ "charts/" (chart.name) ".png" } { "PNG" } " · " a href={ "charts/" (chart.name) ".svg" } { "SVG" }
            } }
            (Table::legend_html(&Vec::from_iter(terms)))
            h2 { (tr!(lang, "It depends on", "무엇에 따라 달라지는가")) }
            p { (prose(&self.depends_in_words())) }
            @for retried in &findings.retried {
                h3 { (printable(&tr!(lang, "Tried again, changing {}", "바꿔 본 것: {}", retried.label))) }
                (self.words.retried(retried).html())
            }
            h2 { (tr!(lang, "The claims", "주장별 판정")) }
            (self.words.claim_cards())
            h2 { (tr!(lang, "More charts, and the method", "다른 차트와 방법")) }
        }
    }

    fn depends_in_words(&self) -> String {
        let Words { findings, lang } = self.words;
        let flipped = findings.verdicts().filter(|(claim, judged)| !findings.depends_on(claim, judged).is_empty());
        let sentence = |(claim, judged): (&Claim, _)| {
            format!("“{}” {}.", lang.show(&claim.says), self.words.verdict_with_conditions(claim, &judged))
        };
        match Vec::from_iter(flipped.map(sentence)).join(" ") {
            _ if findings.retried.is_empty() => tr!(
                lang,
                "Not known: no claim was tried on other buyers or in a market of another size.",
                "알 수 없습니다. 다른 구매자나 다른 크기의 시장에서 다시 해 본 주장이 없습니다."
            ),
            none if none.is_empty() => {
                tr!(
                    lang,
                    "No claim went the other way under the conditions below.",
                    "아래 조건들에서 결론이 뒤집힌 주장은 없습니다."
                )
            }
            sentences => sentences,
        }
    }

    /// The page, its charts, and the verdict with their hashes. It gives the verdict too.
    pub fn files(&self, page: &BatchPage, batch: &Batch) -> anyhow::Result<(Files, Value)> {
        let mut files = page.files(self.lead(page))?;
        let verdict = self.verdict(batch, &files);
        files.insert(VERDICT_FILE.into(), json_file(&verdict));
        Ok((files, verdict))
    }
}
