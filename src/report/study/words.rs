//! A study's names and figures, as a reader is shown them.

use crate::lab::study::file::{Claim, Outcome};
use crate::lab::study::placeholders::Placeholder;
use crate::lab::study::{Findings, Judged, Place, Range, Verdict};
use crate::lang::{Lang, Phrase, Wording, tr};
use crate::metrics::{Estimate, Unit};
use crate::report::batch_page::{signed, with_interval};
use crate::report::numbers::or_none;

#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub findings: &'a Findings<'a>,
    pub lang: Lang,
}

pub fn outcome_word(outcome: Outcome) -> Phrase {
    match outcome {
        Outcome::Supported => Phrase("supported", "맞다"),
        Outcome::Refuted => Phrase("refuted", "틀리다"),
        Outcome::Inconclusive => Phrase("inconclusive", "판단 보류"),
        Outcome::Depends => Phrase("it depends", "경우에 따라 다르다"),
    }
}

pub fn verdict_word(verdict: Verdict) -> Phrase {
    outcome_word(verdict.into())
}

impl Words<'_> {
    pub fn measure_label(&self, index: usize) -> String {
        let study = self.findings.study;
        let measure = study.measure_at(index);
        let is_alone = study.file.measures.values().filter(|other| other.take == measure.take).count() == 1;
        match &measure.label {
            Some(label) => self.lang.show(label),
            None if is_alone && !measure.sum => self.lang.show(measure.take.label()),
            None => study.file.measures.keys().nth(index).cloned().unwrap_or_default(),
        }
    }

    pub fn arm_label(&self, cell: usize) -> String {
        let arm = &self.findings.study.file.arms[self.findings.study.cells[cell].arm];
        arm.label.as_ref().map_or_else(|| arm.name.clone(), |label| self.lang.show(label))
    }

    pub fn step_label(&self, cell: usize) -> Option<String> {
        self.findings.study.cells[cell].at.as_ref().map(|(_, label)| self.lang.show(label))
    }

    pub fn cell_label(&self, cell: usize) -> String {
        self.step_label(cell).iter().fold(self.arm_label(cell), |arm, step| format!("{arm}: {step}"))
    }

    pub fn place_label(&self, place: Place) -> String {
        let round = |cell, round: &usize| tr!(self.lang, "{cell}, Round {round}", "{cell}, 라운드 {round}");
        place.round.iter().fold(self.cell_label(place.cell), round)
    }

    pub fn unit(&self, measure: usize) -> Unit {
        self.findings.study.measure_at(measure).unit()
    }

    pub fn level(&self, measure: usize, found: Estimate) -> String {
        or_none(found.estimate, |value| self.unit(measure).show(value))
    }

    /// A difference of shares is in points, and any other names what it is counted in.
    pub fn difference(&self, measure: usize, found: Estimate) -> String {
        let counted_in = self.findings.study.measure_at(measure).take.counted_in();
        let (found, unit) = match self.unit(measure) {
            Unit::Percent => (found.times(100.0), tr!(self.lang, " points", "%p")),
            Unit::Number | Unit::Count => (found, tr!(self.lang, " {counted_in}", "({counted_in})")),
        };
        let figure = signed(found, Unit::Number);
        let end = figure.find(" [").unwrap_or(figure.len());
        format!("{}{unit}{}", &figure[..end], &figure[end..])
    }

    /// In the unit in which the measure is shown.
    pub fn range(&self, measure: usize, range: Range) -> String {
        let lang = self.lang;
        match if self.unit(measure) == Unit::Percent { range.times(100.0) } else { range } {
            Range::Above(end) => tr!(lang, "above {end}", "{end} 초과"),
            Range::AtLeast(end) => tr!(lang, "{end} or more", "{end} 이상"),
            Range::Below(end) => tr!(lang, "below {end}", "{end} 미만"),
            Range::AtMost(end) => tr!(lang, "{end} or less", "{end} 이하"),
            Range::Between(from, to) if from == to => from.to_string(),
            Range::Between(from, to) => tr!(lang, "from {from} to {to}", "{from}~{to}"),
            Range::Outside(from, to) => tr!(lang, "outside {from} to {to}", "{from}~{to} 밖"),
        }
    }

    pub fn measure_of(&self, claim: &Claim) -> usize {
        self.findings.study.measure(&claim.measure).expect("claims were checked")
    }

    /// A claim's level or difference, with its interval.
    pub fn figure(&self, claim: &Claim, judged: &Judged) -> String {
        let measure = self.measure_of(claim);
        match judged.levels {
            Some(_) => self.difference(measure, judged.found),
            None => with_interval(judged.found, self.unit(measure)),
        }
    }

    /// The file's own words, with this run's figures in them. The words tell which way a difference goes.
    pub fn filled_in(&self, wording: &Wording) -> String {
        let show = |placeholder: Placeholder| match placeholder {
            Placeholder::Level(place) => self.level(place.measure, self.findings.estimate(place)),
            Placeholder::Claim(claim) => {
                let judged = self.findings.judge(claim, true);
                let measure = self.measure_of(claim);
                let size = judged.found.estimate.unwrap_or(0.0).abs();
                match (judged.levels, self.unit(measure)) {
                    (None, _) => self.level(measure, judged.found),
                    (_, Unit::Percent) => tr!(self.lang, "{} points", "{}%p", Unit::Number.show(size * 100.0)),
                    (_, Unit::Number | Unit::Count) => Unit::Number.show(size),
                }
            }
        };
        self.findings.study.fill_in(&self.lang.show(wording), show).expect("placeholders were checked")
    }
}
