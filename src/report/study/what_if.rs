//! A study with changes, beside the same study without them, on the same seeds.

use serde_json::{Value, json};

use super::words::{Words, verdict_word};
use crate::lab::batch::Batch;
use crate::lab::study::file::{ChartFile, Claim};
use crate::lab::study::{Findings, Judged};
use crate::lab::sweep::label;
use crate::lang::{Lang, tr};
use crate::metrics::Estimate;
use crate::report::batch_page::BatchPage;
use crate::report::chart::Plot;
use crate::report::tables::Table;

/// The charts and the claims of a study, played once. With a `default`, `findings` are a what-if beside it.
pub fn short_page(findings: &Findings, default: Option<&Findings>, batch: &Batch, lang: Lang) -> BatchPage {
    let words = Words { findings, lang };
    let study = findings.study;
    let title = lang.show(&study.file.question);
    let mut page = BatchPage::new(lang, title, &format!("study {}", study.name), &study.seeds, batch);
    for chart in &study.file.charts {
        let (plot, subtitle) =
            default.map_or_else(|| words.plot(chart), |default| words.beside_default(chart, default));
        page.chart(&chart.name, lang.show(&chart.title), subtitle, plot);
    }
    page.tables.push(default.map_or_else(|| words.verdicts(), |default| words.what_if_table(default)));
    page
}

impl Words<'_> {
    /// Such as `What if buyers.class.count=4`.
    pub fn what_if_label(&self) -> String {
        let changes = self.findings.study.changes.iter().map(|(key, value)| format!("{key}={}", label(value)));
        tr!(self.lang, "What if {}", "만약 {}", Vec::from_iter(changes).join(", "))
    }

    /// How far the changes move a claim's figure, seed by seed.
    fn change(&self, claim: &Claim, default: &Findings) -> Estimate {
        Estimate::of_difference(&self.findings.claim_by_seed(claim), &default.claim_by_seed(claim))
    }

    pub fn beside_default(&self, chart: &ChartFile, default: &Findings) -> (Plot, String) {
        let lang = self.lang;
        let (before, _) = Words { findings: default, lang }.plot(chart);
        let (after, subtitle) = self.plot(chart);
        let names = [tr!(lang, "Default", "기본"), tr!(lang, "What if", "만약")];
        let plot = match (before, after) {
            // A row for each, and a scale for each column.
            (Plot::Panels(before), Plot::Panels(after)) if before.len() > 1 => {
                let mut rows = [Vec::new(), Vec::new()];
                for ((heading, before), (_, after)) in before.into_iter().zip(after) {
                    let mut pair = [before, after].map(|plot| (heading.clone(), plot));
                    Plot::give_one_scale(&mut pair);
                    for ((row, name), (heading, plot)) in rows.iter_mut().zip(&names).zip(pair) {
                        row.push((format!("{name}: {heading}"), plot));
                    }
                }
                Plot::Panels(rows.into_iter().flatten().collect())
            }
            (before, after) => Plot::panels_on_one_scale(names.into_iter().zip([before, after])),
        };
        (plot, format!("{} · {subtitle}", self.what_if_label()))
    }

    pub fn what_if_table(&self, default: &Findings) -> (String, Table) {
        let lang = self.lang;
        let rows = self.findings.verdicts().zip(default.verdicts()).map(|((claim, after), (_, before))| {
            let both = [before, after]
                .map(|judged| format!("{} {}", self.figure(claim, &judged), lang.show(verdict_word(judged.verdict))));
            let change = self.difference(self.measure_of(claim), self.change(claim, default));
            [lang.show(&claim.says)].into_iter().chain(both).chain([change]).collect()
        });
        let header =
            tr!(lang, "Claim|Default|What if|Change, on the same seeds", "주장|기본|만약|같은 시드에서의 변화");
        (self.what_if_label(), Table::new(header, rows))
    }

    pub fn what_if_json(&self, default: &Findings) -> Value {
        let entry = |(claim, before): (&Claim, Judged)| {
            let figures = json!({"default": before.found, "default_verdict": before.verdict, "change": self.change(claim, default)});
            (claim.id.clone(), figures)
        };
        default.verdicts().map(entry).collect()
    }
}
