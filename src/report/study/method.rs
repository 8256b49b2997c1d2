//! A study's tables: its verdicts, what they depend on, and its method.

use super::words::{Words, outcome_word, verdict_word};
use crate::lab::study::file::ChartFile;
use crate::lab::study::{Doubt, Judged, Place, Retried};
use crate::lab::sweep::label;
use crate::lang::tr;
use crate::report::batch_page::with_interval;
use crate::report::scheme;
use crate::report::tables::Table;

impl Words<'_> {
    pub fn verdicts(&self) -> (String, Table) {
        let Words { findings, lang } = *self;
        let rows = findings.verdicts().map(|(claim, judged)| {
            let verdict = match judged.doubt {
                Some(Doubt::NeverFired) => tr!(lang, "inconclusive: never fired", "판단 보류: 작동하지 않음"),
                _ => lang.show(outcome_word(findings.outcome(claim, &judged))),
            };
            vec![verdict, self.figure(claim, &judged), self.labelled(claim)]
        });
        (tr!(lang, "Verdicts", "판정"), Table::new(tr!(lang, "Verdict|Estimate|Claim", "판정|추정치|주장"), rows))
    }

    /// A row for each claim, first as the study has it and then at each step.
    pub fn retried(&self, retried: &Retried) -> Table {
        let Words { findings, lang } = *self;
        let rows = retried.judged.iter().map(|(claim, others)| {
            let cell = |judged: &Judged| {
                let verdict = match judged.doubt {
                    Some(Doubt::NeverFired) => tr!(lang, "never fired", "작동하지 않음"),
                    Some(Doubt::UnexplainedZero) => tr!(lang, "the same on every seed", "모든 시드에서 같음"),
                    _ => lang.show(verdict_word(judged.verdict)),
                };
                format!("{} {verdict}", self.figure(claim, judged))
            };
            let first = cell(&findings.judge(claim, findings.is_clean()));
            [lang.show(&claim.says), first].into_iter().chain(others.iter().map(cell)).collect()
        });
        let firsts = [tr!(lang, "Claim", "주장"), tr!(lang, "As studied", "기본 조건")];
        Table::with_columns(firsts.into_iter().chain(retried.steps.iter().map(|step| lang.show(step))), rows)
    }

    /// Those that have rows.
    pub fn method_tables(&self) -> impl Iterator<Item = (String, Table)> {
        let tables = [self.levels_reached(), self.picks(), self.controls(), self.assumptions()];
        tables.into_iter().filter(|(_, table)| !table.rows.is_empty())
    }

    fn levels_reached(&self) -> (String, Table) {
        let lang = self.lang;
        let rows = self.findings.study.file.charts.iter().flat_map(|chart| self.reaches(chart));
        let header = tr!(lang, "Measure|Arm|Level|First surely reached at", "지표|조건|수준|확실히 넘는 첫 값");
        (tr!(lang, "What it takes", "얼마가 필요한가"), Table::new(header, rows))
    }

    /// For each line of a chart with a level, the first step whose whole interval is at or above it.
    fn reaches(&self, chart: &ChartFile) -> Vec<Vec<String>> {
        let (measures, arms) = self.parts(chart);
        let row = |measure: usize, cells: &[usize]| {
            let level = chart.level?;
            self.step_label(cells[0])?;
            let first =
                cells.iter().find(|cell| self.findings.estimate(Place::new(measure, **cell)).low >= Some(level));
            let first =
                first.and_then(|cell| self.step_label(*cell)).unwrap_or_else(|| tr!(self.lang, "never", "없음"));
            Some(vec![self.measure_label(measure), self.arm_label(cells[0]), self.unit(measure).show(level), first])
        };
        measures.iter().flat_map(|measure| arms.iter().filter_map(|cells| row(*measure, cells))).collect()
    }

    fn picks(&self) -> (String, Table) {
        let Words { findings, lang } = *self;
        let rows = findings.picks.iter().map(|(cell, settings)| {
            let scenario = &findings.played[cell];
            let cheat = findings.study.cells[*cell].best.as_ref().and_then(|best| best.cheat.as_ref());
            let group =
                scenario.shops.iter().find(|group| cheat.is_some_and(|name| group.name.eq_ignore_ascii_case(name)));
            let in_words = group.and_then(|group| scheme::in_words(&group.params, &scenario.items, lang));
            let as_keys =
                || Vec::from_iter(settings.iter().map(|(key, value)| format!("{key}={}", label(value)))).join(", ");
            vec![self.cell_label(*cell), in_words.unwrap_or_else(as_keys)]
        });
        let heading = tr!(lang, "Best responses, picked on other seeds", "다른 시드에서 고른 최선의 대응");
        (heading, Table::new(tr!(lang, "Arm|What the cheats do", "조건|속이는 방법"), rows))
    }

    fn controls(&self) -> (String, Table) {
        let Words { findings, lang } = *self;
        let rows = findings.study.file.controls.iter().map(|control| {
            let (found, is_clean) = findings.control(control);
            let measure = findings.study.measure(&control.measure).expect("controls were checked");
            vec![
                self.cell_label(findings.study.cell(&control.arm).expect("controls were checked")),
                self.measure_label(measure),
                with_interval(found, self.unit(measure)),
                self.range(measure, control.clean),
                if is_clean { tr!(lang, "clean", "깨끗함") } else { tr!(lang, "NOT CLEAN", "깨끗하지 않음") },
            ]
        });
        let header = tr!(lang, "Arm|Measure|Found|Must be|State", "조건|지표|측정값|기준|상태");
        (tr!(lang, "Controls", "대조군"), Table::new(header, rows))
    }

    /// What was changed on the command line comes first, since the file's words do not know of it.
    fn assumptions(&self) -> (String, Table) {
        let Words { findings, lang } = *self;
        let study = findings.study;
        let changed = study.changes.iter().map(|(key, value)| {
            let value = label(value);
            tr!(
                lang,
                "Changed here, whatever the rows below say: {key} = {value}.",
                "아래 설명과 달리 여기서 바꾼 것: {key} = {value}."
            )
        });
        let rows = changed.chain(study.file.assumptions.iter().map(|assumption| lang.show(assumption)));
        let header = if study.changes.is_empty() {
            tr!(lang, "Assumptions", "가정")
        } else {
            tr!(lang, "The changes, and then the default's assumptions", "바꾼 것, 그리고 기본 조건의 가정")
        };
        (tr!(lang, "The model", "모형"), Table::new(header, rows.map(|row| vec![row])))
    }
}
