//! `verdict.json`.

use serde_json::{Value, json};

use super::page::StudyPage;
use super::words::Words;
use crate::domain::sha256_hex;
use crate::lab::batch::Batch;
use crate::lab::study::Judged;
use crate::lab::study::file::Claim;
use crate::lang::Lang;
use crate::report::Files;

pub const VERDICT_FILE: &str = "verdict.json";

impl Words<'_> {
    fn judged_json(&self, judged: &Judged) -> Value {
        let mut json = json!(judged.found);
        json["verdict"] = json!(judged.verdict);
        json["doubt"] = json!(judged.doubt);
        json["why"] = json!(self.why_inconclusive(judged));
        json
    }

    fn claim_json(&self, claim: &Claim, judged: &Judged) -> Value {
        let findings = self.findings;
        let mut json = self.judged_json(judged);
        json["id"] = claim.id.clone().into();
        json["restates"] = json!(claim.restates);
        json["levels"] = json!(judged.levels.map(|[from, to]| json!({"from": from, "to": to})));
        json["placebo"] = json!(judged.placebo.map(|(found, _)| found));
        json["depends_on"] = findings.depends_on(claim, judged).into_iter().map(ToString::to_string).collect();
        if let Some(treatment) = &judged.treatment {
            json["differences"] = json!(treatment.differences);
            json["fired"] = treatment.has_fired().into();
            json["events"] = treatment.events.iter().map(|(event, count)| (<&str>::from(event), *count)).collect();
        }
        for tried in &findings.retried {
            for (_, others) in tried.judged.iter().filter(|(own, _)| own.id == claim.id) {
                let steps =
                    tried.steps.iter().zip(others).map(|(step, judged)| (step.to_string(), self.judged_json(judged)));
                json["retried"][tried.label.to_string()] = steps.collect();
            }
        }
        json
    }
}

impl StudyPage<'_> {
    /// It has the hashes of the other `files`.
    pub(super) fn verdict(&self, batch: &Batch, files: &Files) -> Value {
        let findings = self.words.findings;
        let english = Words { findings, lang: Lang::En };
        let criteria = self.criteria;
        let seeds = &findings.study.seeds;
        let controls = findings.study.file.controls.iter().map(|control| {
            let (found, clean) = findings.control(control);
            json!({"arm": control.arm, "measure": control.measure, "estimate": found.estimate, "clean": clean})
        });
        json!({
            "format": 1,
            "version": env!("CARGO_PKG_VERSION"),
            "study": findings.study.name,
            "signatures": batch.signing(),
            "reproducible": batch.is_reproducible(),
            "seed": seeds.start,
            "seeds": seeds.end - seeds.start,
            "set": self.typed,
            "question": findings.study.file.question.to_string(),
            "answer": english.answer(),
            "answer_ko": Words { findings, lang: Lang::Ko }.answer(),
            "answer_as_written": findings.bears_out_answer(),
            "chart": findings.study.file.answer.as_ref().map(|answer| &answer.chart),
            "claims": findings.verdicts().map(|(claim, judged)| english.claim_json(claim, &judged)).collect::<Value>(),
            "what_if": self.default.map(|default| english.what_if_json(default)),
            "controls": controls.collect::<Value>(),
            "typical_seed": findings.typical_seed(),
            "criteria": criteria.whole,
            "criteria_sha256": criteria.sha256,
            "criteria_changed": !criteria.changes.is_empty(),
            "earlier_criteria": criteria.earlier,
            "outputs": files.iter().map(|(name, contents)| (name, sha256_hex(contents))).collect::<Value>(),
        })
    }
}
