//! A study's one-page report, and its `verdict.json`.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::batch_page::{BatchPage, with_interval};
use super::numbers::Unit;
use super::study_charts::{StudyCharts, worded};
use super::tables::Table;
use super::{Lang, tr};
use crate::domain::printable;
use crate::lab::batch::Batch;
use crate::lab::study::criteria::Criteria;
use crate::lab::study::file::{ChartFile, Claim};
use crate::lab::study::{FEWEST_SEEDS, Findings, Judged, Verdict};
use crate::lab::sweep::label;
use crate::system::out_dir::OutDir;

pub const VERDICT_FILE: &str = "verdict.json";

pub struct StudyPage<'a> {
    charts: StudyCharts<'a>,
    criteria: &'a Criteria,
}

fn verdict_word(verdict: Verdict, lang: Lang) -> String {
    match verdict {
        Verdict::Supported => tr!(lang, "supported", "지지됨"),
        Verdict::Refuted => tr!(lang, "refuted", "반박됨"),
        Verdict::Inconclusive => tr!(lang, "inconclusive", "판단 보류"),
    }
}

impl<'a> StudyPage<'a> {
    pub fn new(findings: &'a Findings<'a>, criteria: &'a Criteria, lang: Lang) -> Self {
        StudyPage { charts: StudyCharts { findings, lang }, criteria }
    }

    /// What a reader must not miss.
    pub fn alarms(&self) -> Vec<String> {
        let (StudyCharts { findings, lang }, Criteria { changes, earlier, .. }) = (&self.charts, self.criteria);
        let (changes, mut alarms) = (changes.join("; "), Vec::new());
        if !changes.is_empty() {
            alarms.push(tr!(
                lang,
                "THE CRITERIA CHANGED. These verdicts are not comparable with earlier ones. What differs: {changes}.",
                "판정 기준이 바뀌었습니다 (CRITERIA CHANGED). 이전 판정과 비교할 수 없습니다. 달라진 곳: {changes}."
            ));
        } else if !earlier.is_empty() {
            alarms.push(tr!(
                lang,
                "The criteria changed in an earlier run in this folder: see earlier_criteria in {VERDICT_FILE}.",
                "이 폴더의 이전 실행에서 판정 기준이 바뀐 적이 있습니다. {VERDICT_FILE}의 earlier_criteria를 보십시오."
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

    fn unit_of(&self, measure: &str) -> Unit {
        self.charts.findings.study.measure(measure).map_or(Unit::Number, |measure| self.charts.unit(measure))
    }

    /// The figure behind a verdict, in a sentence.
    fn evidence(&self, claim: &Claim, judged: Judged) -> String {
        let (lang, study) = (self.charts.lang, self.charts.findings.study);
        let what = |measure: &str| {
            study.measure(measure).map(|measure| self.charts.measure_label(measure)).unwrap_or_default()
        };
        let place = |arm: &str, round: Option<usize>| {
            let arm = study.cell(arm).map(|cell| self.charts.cell_label(cell)).unwrap_or_default();
            round.iter().fold(arm, |arm, round| format!("{arm}, Round {round}"))
        };
        let (own, here) = (what(&claim.measure), place(&claim.arm, claim.round));
        let figure = with_interval(judged.found, self.unit_of(&claim.measure));
        let measured = match &claim.minus {
            None => tr!(lang, "{own}, in “{here}”: {figure}.", "‘{here}’의 {own}: {figure}."),
            Some(minus) => {
                let other = what(minus.measure.as_ref().unwrap_or(&claim.measure));
                let there = place(minus.arm.as_ref().unwrap_or(&claim.arm), minus.round.or(claim.round));
                match () {
                    () if other == own => tr!(
                        lang,
                        "{own}: {figure} in “{here}”, compared with “{there}”.",
                        "{own}: ‘{there}’ 대비 ‘{here}’에서 {figure}."
                    ),
                    () if there == here => tr!(
                        lang,
                        "In “{here}”, “{own}” less “{other}” is {figure}.",
                        "‘{here}’에서 {own} 빼기 {other}: {figure}."
                    ),
                    () => tr!(
                        lang,
                        "“{own}” in “{here}” less “{other}” in “{there}” is {figure}.",
                        "‘{here}’의 {own} 빼기 ‘{there}’의 {other}: {figure}."
                    ),
                }
            }
        };
        tr!(
            lang,
            "{measured} Set beforehand: supported if {}, refuted if {}.",
            "{measured} 미리 정한 기준: {} 이면 지지, {} 이면 반박.",
            claim.supported,
            claim.refuted
        )
    }

    fn lead(&self) -> Markup {
        let StudyCharts { findings, lang } = self.charts;
        html! {
            @for alarm in self.alarms() { p.alarm { (printable(&alarm)) } }
            div.cards.claims { @for (claim, judged) in findings.verdicts() { div {
                h3 { (printable(&worded(&claim.says, lang))) }
                span.tag.good[judged.verdict == Verdict::Supported].bad[judged.verdict == Verdict::Refuted] { (verdict_word(judged.verdict, lang)) }
                p.faint { (printable(&self.evidence(claim, judged))) }
            } } }
        }
    }

    pub fn page(&self, batch: &Batch) -> BatchPage {
        let (StudyCharts { findings, lang }, study) = (self.charts, self.charts.findings.study);
        let mut page = BatchPage::new(
            lang,
            worded(&study.file.question, lang),
            &format!("study {}", study.name),
            &study.seeds,
            batch,
        );
        let figure = |claim: &Claim, judged: Judged| with_interval(judged.found, self.unit_of(&claim.measure));
        let claims = findings.verdicts().map(|(claim, judged)| {
            vec![verdict_word(judged.verdict, lang), figure(claim, judged), worded(&claim.says, lang)]
        });
        page.tables.push((
            tr!(lang, "Verdicts", "판정"),
            Table::new(tr!(lang, "Verdict|Estimate|Claim", "판정|추정치|주장"), claims),
        ));
        for chart in &study.file.charts {
            let (plot, subtitle) = self.charts.plot(chart);
            page.chart(&chart.name, worded(&chart.title, lang), subtitle, plot);
        }
        let reaches: Vec<Vec<String>> = study.file.charts.iter().flat_map(|chart| self.reaches(chart)).collect();
        if !reaches.is_empty() {
            let header = tr!(lang, "Measure|Arm|Level|First surely reached at", "지표|조건|수준|확실히 넘는 첫 값");
            page.tables.push((tr!(lang, "What it takes", "얼마가 필요한가"), Table::new(header, reaches)));
        }
        if !findings.picks.is_empty() {
            let picks = findings
                .picks
                .iter()
                .map(|(cell, settings)| vec![self.charts.cell_label(*cell), Findings::pick_label(settings)]);
            page.tables.push((
                tr!(lang, "Best settings, picked on other seeds", "다른 seed에서 고른 최선의 설정"),
                Table::new(tr!(lang, "Arm|Settings", "조건|설정"), picks),
            ));
        }
        if let Some(sensitivity) = &study.file.sensitivity {
            let cell = |claim: &Claim, judged: &Judged| {
                format!("{} {}", figure(claim, *judged), verdict_word(judged.verdict, lang))
            };
            let rows = findings.sensitivity.iter().map(|(claim, judged)| {
                [worded(&claim.says, lang)].into_iter().chain(judged.iter().map(|judged| cell(claim, judged))).collect()
            });
            let table = Table {
                header: [tr!(lang, "Claim", "주장")].into_iter().chain(sensitivity.values.iter().map(label)).collect(),
                rows: rows.collect(),
            };
            page.tables.push((
                tr!(
                    lang,
                    "If the main assumption changes: {}",
                    "핵심 가정이 바뀐다면: {}",
                    worded(&sensitivity.label, lang)
                ),
                table,
            ));
        }
        let controls = study.file.controls.iter().map(|control| {
            let (found, is_clean) = findings.control(control);
            let state =
                if is_clean { tr!(lang, "clean", "깨끗함") } else { tr!(lang, "NOT CLEAN", "깨끗하지 않음") };
            vec![
                control.arm.clone(),
                control.measure.clone(),
                with_interval(found, self.unit_of(&control.measure)),
                control.clean.to_string(),
                state,
            ]
        });
        page.tables.push((
            tr!(lang, "Controls", "대조군"),
            Table::new(tr!(lang, "Arm|Measure|Found|Must be|State", "조건|지표|측정값|기준|상태"), controls),
        ));
        let assumptions = study.file.assumptions.iter().map(|assumption| vec![worded(assumption, lang)]);
        page.tables.push((tr!(lang, "The model", "모형"), Table::new(tr!(lang, "Assumptions", "가정"), assumptions)));
        if study.seeds.end - study.seeds.start < FEWEST_SEEDS {
            page.findings.push(tr!(
                lang,
                "With fewer than {FEWEST_SEEDS} seeds, every claim is inconclusive.",
                "seed가 {FEWEST_SEEDS}개보다 적으면 모든 주장의 판단을 보류합니다."
            ));
        }
        if let Some((seed, _)) = findings.typical_seed() {
            page.findings.push(tr!(
                lang,
                "A typical seed to show in class: --seed {seed}",
                "수업에서 보여 줄 전형적인 seed: --seed {seed}"
            ));
        }
        page
    }

    /// For each line of a chart with a level, the first step whose whole interval is at or above it.
    fn reaches(&self, chart: &ChartFile) -> Vec<Vec<String>> {
        let (StudyCharts { findings, lang }, (measures, arms)) = (self.charts, self.charts.parts(chart));
        let row = |measure: usize, cells: &[usize]| {
            let (level, study) = (chart.level?, findings.study);
            study.cells[cells[0]].at.as_ref()?;
            let first = cells
                .iter()
                .find(|cell| findings.estimate((measure, **cell, None)).low >= Some(level))
                .and_then(|cell| study.cells[*cell].at.clone());
            let arm = study.file.arms[study.cells[cells[0]].arm].name.clone();
            Some(vec![
                self.charts.measure_label(measure),
                arm,
                self.charts.unit(measure).show(level),
                first.unwrap_or_else(|| tr!(lang, "never", "없음")),
            ])
        };
        measures.iter().flat_map(|measure| arms.iter().filter_map(|cells| row(*measure, cells))).collect()
    }

    /// Writes the page and its charts, then the verdict with their hashes, and gives the verdict.
    pub fn write(
        &self,
        page: &BatchPage,
        batch: &Batch,
        changes: &[(String, String)],
        out: &OutDir,
    ) -> anyhow::Result<Value> {
        let (findings, criteria) = (self.charts.findings, self.criteria);
        page.write(out, self.lead())?;
        let claims = findings.verdicts().map(|(claim, judged)| {
            let mut entry = json!(judged);
            entry["id"] = claim.id.clone().into();
            entry
        });
        let controls = findings.study.file.controls.iter().map(|control| {
            let (found, clean) = findings.control(control);
            json!({"arm": control.arm, "measure": control.measure, "estimate": found.estimate, "clean": clean})
        });
        let verdict = json!({
            "format": 1, "version": env!("CARGO_PKG_VERSION"), "study": findings.study.name, "signatures": batch.signing,
            "seed": findings.study.seeds.start, "seeds": findings.study.seeds.end - findings.study.seeds.start, "set": changes,
            "claims": claims.collect::<Value>(), "controls": controls.collect::<Value>(), "typical_seed": findings.typical_seed().map(|(seed, _)| seed),
            "criteria": criteria.whole, "criteria_sha256": criteria.sha256, "criteria_changed": !criteria.changes.is_empty(),
            "earlier_criteria": criteria.earlier, "outputs": out.hashes()?,
        });
        out.write_json(VERDICT_FILE, &verdict).map(|()| verdict)
    }
}
