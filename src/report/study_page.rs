//! A study's one-page report, and its `verdict.json`.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::batch_page::{BatchPage, with_interval};
use super::numbers::Unit;
use super::study_charts::StudyCharts;
use super::tables::Table;
use super::{Files, json_file};
use crate::domain::{printable, sha256_hex};
use crate::lab::batch::Batch;
use crate::lab::batch::FEWEST_SEEDS;
use crate::lab::study::criteria::Criteria;
use crate::lab::study::file::{ChartFile, Claim};
use crate::lab::study::{Findings, Judged, Place, Verdict};
use crate::lab::sweep::label;
use crate::lang::{Lang, tr};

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
        let StudyCharts { findings, lang } = &self.charts;
        let Criteria { changes, earlier, .. } = self.criteria;
        let changes = Vec::from_iter(changes.iter().map(|change| lang.show(change))).join("; ");
        let mut alarms = Vec::new();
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
        let lang = self.charts.lang;
        let study = self.charts.findings.study;
        let what = |measure: &str| {
            study.measure(measure).map(|measure| self.charts.measure_label(measure)).unwrap_or_default()
        };
        let place = |arm: &str, round: Option<usize>| {
            let arm = study.cell(arm).map(|cell| self.charts.cell_label(cell)).unwrap_or_default();
            round.iter().fold(arm, |arm, round| format!("{arm}, Round {round}"))
        };
        let own = what(&claim.measure);
        let here = place(&claim.arm, claim.round);
        let figure = with_interval(judged.found, self.unit_of(&claim.measure));
        let measured = match &claim.minus {
            None => tr!(lang, "{own}, in “{here}”: {figure}.", "‘{here}’의 {own}: {figure}."),
            Some(minus) => {
                let other = what(minus.measure.as_ref().unwrap_or(&claim.measure));
                let there = place(minus.arm.as_ref().unwrap_or(&claim.arm), minus.round.or(claim.round));
                if other == own {
                    tr!(
                        lang,
                        "{own}: {figure} in “{here}”, compared with “{there}”.",
                        "{own}: ‘{there}’ 대비 ‘{here}’에서 {figure}."
                    )
                } else if there == here {
                    tr!(
                        lang,
                        "In “{here}”, “{own}” less “{other}” is {figure}.",
                        "‘{here}’에서 {own} 빼기 {other}: {figure}."
                    )
                } else {
                    tr!(
                        lang,
                        "“{own}” in “{here}” less “{other}” in “{there}” is {figure}.",
                        "‘{here}’의 {own} 빼기 ‘{there}’의 {other}: {figure}."
                    )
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
                h3 { (printable(&lang.show(&claim.says))) }
                span.tag.good[judged.verdict == Verdict::Supported].bad[judged.verdict == Verdict::Refuted] { (verdict_word(judged.verdict, lang)) }
                p.faint { (printable(&self.evidence(claim, judged))) }
            } } }
        }
    }

    pub fn page(&self, batch: &Batch) -> BatchPage {
        let StudyCharts { findings, lang } = self.charts;
        let study = findings.study;
        let title = lang.show(&study.file.question);
        let mut page = BatchPage::new(lang, title, &format!("study {}", study.name), &study.seeds, batch);
        for chart in &study.file.charts {
            let (plot, subtitle) = self.charts.plot(chart);
            page.chart(&chart.name, lang.show(&chart.title), subtitle, plot);
        }
        page.tables.push(self.verdicts());
        let others = [
            Some(self.levels()),
            Some(self.picks()),
            self.sensitivity(),
            Some(self.controls()),
            Some(self.assumptions()),
        ];
        page.tables.extend(others.into_iter().flatten().filter(|(_, table)| !table.rows.is_empty()));
        for change in &study.changes {
            let arms = study.arms_without(change).join(", ");
            if !arms.is_empty() {
                let key = &change.0;
                page.findings.push(tr!(
                    lang,
                    "These arms set {key} for themselves: {arms}.",
                    "{key} 값을 따로 정하는 조건: {arms}."
                ));
            }
        }
        if !findings.has_enough_seeds() {
            page.findings.push(tr!(
                lang,
                "With fewer than {FEWEST_SEEDS} seeds, every claim is inconclusive.",
                "시드가 {FEWEST_SEEDS}개보다 적으면 모든 주장의 판단을 보류합니다."
            ));
        }
        if let Some(seed) = findings.typical_seed() {
            page.findings.push(tr!(
                lang,
                "A typical seed to show in class: --seed {seed}",
                "수업에서 보여 줄 전형적인 시드: --seed {seed}"
            ));
        }
        page
    }

    fn figure(&self, claim: &Claim, judged: Judged) -> String {
        with_interval(judged.found, self.unit_of(&claim.measure))
    }

    fn verdicts(&self) -> (String, Table) {
        let StudyCharts { findings, lang } = self.charts;
        let rows = findings.verdicts().map(|(claim, judged)| {
            vec![verdict_word(judged.verdict, lang), self.figure(claim, judged), lang.show(&claim.says)]
        });
        (tr!(lang, "Verdicts", "판정"), Table::new(tr!(lang, "Verdict|Estimate|Claim", "판정|추정치|주장"), rows))
    }

    fn levels(&self) -> (String, Table) {
        let StudyCharts { findings, lang } = self.charts;
        let rows = findings.study.file.charts.iter().flat_map(|chart| self.reaches(chart));
        let header = tr!(lang, "Measure|Arm|Level|First surely reached at", "지표|조건|수준|확실히 넘는 첫 값");
        (tr!(lang, "What it takes", "얼마가 필요한가"), Table::new(header, rows))
    }

    fn picks(&self) -> (String, Table) {
        let StudyCharts { findings, lang } = self.charts;
        let short =
            |(key, value): &(String, Value)| format!("{}={}", key.rsplit('.').next().unwrap_or(key), label(value));
        let rows = findings.picks.iter().map(|(cell, settings)| {
            vec![self.charts.cell_label(*cell), Vec::from_iter(settings.iter().map(short)).join(", ")]
        });
        let heading = tr!(lang, "Best settings, picked on other seeds", "다른 시드에서 고른 최선의 설정");
        (heading, Table::new(tr!(lang, "Arm|Settings", "조건|설정"), rows))
    }

    fn sensitivity(&self) -> Option<(String, Table)> {
        let StudyCharts { findings, lang } = self.charts;
        let sensitivity = findings.study.file.sensitivity.as_ref()?;
        let rows = findings.sensitivity.iter().map(|(claim, judged)| {
            let cell =
                |judged: &Judged| format!("{} {}", self.figure(claim, *judged), verdict_word(judged.verdict, lang));
            [lang.show(&claim.says)].into_iter().chain(judged.iter().map(cell)).collect()
        });
        let header = [tr!(lang, "Claim", "주장")].into_iter().chain(sensitivity.values.iter().map(label)).collect();
        let heading = tr!(lang, "If the main assumption changes: {}", "핵심 가정이 바뀐다면: {}", sensitivity.label);
        Some((heading, Table { header, rows: rows.collect(), ..Table::default() }))
    }

    fn controls(&self) -> (String, Table) {
        let StudyCharts { findings, lang } = self.charts;
        let rows = findings.study.file.controls.iter().map(|control| {
            let (found, is_clean) = findings.control(control);
            vec![
                control.arm.clone(),
                control.measure.clone(),
                with_interval(found, self.unit_of(&control.measure)),
                control.clean.to_string(),
                if is_clean { tr!(lang, "clean", "깨끗함") } else { tr!(lang, "NOT CLEAN", "깨끗하지 않음") },
            ]
        });
        let header = tr!(lang, "Arm|Measure|Found|Must be|State", "조건|지표|측정값|기준|상태");
        (tr!(lang, "Controls", "대조군"), Table::new(header, rows))
    }

    fn assumptions(&self) -> (String, Table) {
        let StudyCharts { findings, lang } = self.charts;
        let rows = findings.study.file.assumptions.iter().map(|assumption| vec![lang.show(assumption)]);
        (tr!(lang, "The model", "모형"), Table::new(tr!(lang, "Assumptions", "가정"), rows))
    }

    /// For each line of a chart with a level, the first step whose whole interval is at or above it.
    fn reaches(&self, chart: &ChartFile) -> Vec<Vec<String>> {
        let StudyCharts { findings, lang } = self.charts;
        let (measures, arms) = self.charts.parts(chart);
        let row = |measure: usize, cells: &[usize]| {
            let level = chart.level?;
            let study = findings.study;
            study.cells[cells[0]].at.as_ref()?;
            let first = cells
                .iter()
                .find(|cell| findings.estimate(Place::new(measure, **cell)).low >= Some(level))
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

    /// The page, its charts, and the verdict with their hashes. `typed` is what `--set` said. It gives the verdict too.
    pub fn files(&self, page: &BatchPage, batch: &Batch, typed: &[(String, String)]) -> anyhow::Result<(Files, Value)> {
        let findings = self.charts.findings;
        let criteria = self.criteria;
        let seeds = &findings.study.seeds;
        let mut files = page.files(self.lead())?;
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
            "format": 1,
            "version": env!("CARGO_PKG_VERSION"),
            "study": findings.study.name,
            "signatures": batch.signing(),
            "reproducible": batch.is_reproducible(),
            "seed": seeds.start,
            "seeds": seeds.end - seeds.start,
            "set": typed,
            "claims": claims.collect::<Value>(),
            "controls": controls.collect::<Value>(),
            "typical_seed": findings.typical_seed(),
            "criteria": criteria.whole,
            "criteria_sha256": criteria.sha256,
            "criteria_changed": !criteria.changes.is_empty(),
            "earlier_criteria": criteria.earlier,
            "outputs": files.iter().map(|(name, contents)| (name, sha256_hex(contents))).collect::<Value>(),
        });
        files.insert(VERDICT_FILE.into(), json_file(&verdict));
        Ok((files, verdict))
    }
}
