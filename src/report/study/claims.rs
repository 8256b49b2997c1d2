//! A card for each claim: its verdict, its figure, and all that the verdict rests on.

use maud::{Markup, html};
use serde_json::Value;

use super::words::{Words, outcome_word};
use crate::lab::batch::FEWEST_SEEDS;
use crate::lab::study::file::{Claim, Outcome, Restates};
use crate::lab::study::firing::Event;
use crate::lab::study::{Doubt, Judged, Treatment};
use crate::lab::sweep::label;
use crate::lang::{Phrase, tr};
use crate::report::batch_page::with_interval;
use crate::report::numbers::Unit;
use crate::report::page::prose;

fn restates_word(restates: Restates) -> Phrase {
    match restates {
        Restates::Rule => Phrase("follows from the rules", "규칙에서 바로 나오는 결과"),
        Restates::Assumption => Phrase("follows from an assumption", "가정에서 바로 나오는 결과"),
    }
}

impl Words<'_> {
    pub fn claim_cards(&self) -> Markup {
        let lang = self.lang;
        html! {
            div.cards.claims { @for (claim, judged) in self.findings.verdicts() { div {
                @let outcome = self.findings.outcome(claim, &judged);
                // The verdict comes first, so that nobody takes a refuted claim for a finding.
                h3 { (self.verdict_with_conditions(claim, &judged)) }
                p { "“" (prose(&lang.show(&claim.says))) "”" }
                span.tag.good[outcome == Outcome::Supported].bad[outcome == Outcome::Refuted].mixed[outcome == Outcome::Depends] {
                    (self.figure(claim, &judged))
                }
                @if let Some(restates) = claim.restates { span.tag { (lang.show(restates_word(restates))) } }
                ul { @for line in self.grounds(claim, &judged) { li { (prose(&line)) } } }
            } } }
        }
    }

    /// Such as "Refuted", or "It depends: on the kind of buyer".
    pub fn verdict_with_conditions(&self, claim: &Claim, judged: &Judged) -> String {
        let lang = self.lang;
        let conditions = self.findings.depends_on(claim, judged);
        if !conditions.is_empty() {
            let conditions = Vec::from_iter(conditions.into_iter().map(|label| lang.show(label)));
            return tr!(lang, "It depends on {}", "{}에 따라 다르다", conditions.join(lang.pick(", and on ", ", ")));
        }
        let word = lang.show(outcome_word(judged.verdict.into()));
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }

    /// The claim's words, with the label that it needs if it is no finding.
    pub fn labelled(&self, claim: &Claim) -> String {
        let says = self.lang.show(&claim.says);
        claim
            .restates
            .iter()
            .fold(says, |says, restates| format!("{says} ({})", self.lang.show(restates_word(*restates))))
    }

    fn grounds(&self, claim: &Claim, judged: &Judged) -> Vec<String> {
        let lang = self.lang;
        let mut lines = Vec::from_iter(self.why_inconclusive(judged));
        lines.push(self.levels(claim, judged));
        if let Some(why) = claim.why_zero.as_ref().filter(|_| judged.is_exactly_zero()) {
            lines.push(tr!(lang, "Why it is exactly zero: {why}", "정확히 0인 이유: {why}"));
        }
        if let Some(treatment) = &judged.treatment {
            lines.push(self.what_differs(claim, treatment));
            lines.extend(treatment.has_fired().then(|| self.how_it_fired(treatment)));
        }
        lines.extend(self.placebo(claim, judged));
        let [supported, refuted] =
            [claim.supported, claim.refuted].map(|range| self.range(self.measure_of(claim), range));
        lines.push(tr!(
            lang,
            "Set beforehand: supported if the whole interval is {supported}, and refuted if it is {refuted}.",
            "미리 정한 기준: 구간 전체가 {supported}이면 맞고, {refuted}이면 틀리다."
        ));
        lines
    }

    pub fn levels(&self, claim: &Claim, judged: &Judged) -> String {
        let lang = self.lang;
        let (own, minus) = self.findings.study.places(claim).expect("claims were checked");
        let what = self.measure_label(own.measure);
        let here = self.place_label(own);
        let Some((minus, [before, after])) = minus.zip(judged.levels) else {
            let level = self.level(own.measure, judged.found);
            return tr!(lang, "{what}: {level} in “{here}”.", "{what}: ‘{here}’에서 {level}.");
        };
        let before = self.level(minus.measure, before);
        let after = self.level(own.measure, after);
        let other = self.measure_label(minus.measure);
        let there = self.place_label(minus);
        if minus.measure == own.measure {
            tr!(
                lang,
                "{what}: from {before} in “{there}” to {after} in “{here}”.",
                "{what}: ‘{there}’에서 {before}, ‘{here}’에서 {after}."
            )
        } else if there == here {
            tr!(
                lang,
                "In “{here}”: {what}, {after}. {other}, {before}.",
                "‘{here}’에서 {what} {after}, {other} {before}."
            )
        } else {
            tr!(
                lang,
                "{what} in “{here}”, {after}. {other} in “{there}”, {before}.",
                "‘{here}’의 {what} {after}, ‘{there}’의 {other} {before}."
            )
        }
    }

    fn what_differs(&self, claim: &Claim, treatment: &Treatment) -> String {
        let lang = self.lang;
        let shown = |value: &Value| if value.is_null() { tr!(lang, "default", "기본값") } else { label(value) };
        let changes =
            treatment.differences.iter().map(|one| format!("`{}` {} → {}", one.key, shown(&one.from), shown(&one.to)));
        match Vec::from_iter(changes).join(", ") {
            none if none.is_empty() => tr!(lang, "The two arms have the same settings.", "두 조건의 설정이 같습니다."),
            changes if claim.package => {
                tr!(lang, "What differs, as a package: {changes}.", "한 묶음으로 다른 점: {changes}.")
            }
            changes => tr!(lang, "What differs: {changes}.", "다른 점: {changes}."),
        }
    }

    fn events(&self, treatment: &Treatment) -> String {
        let event = |(event, count): &(Event, f64)| {
            tr!(self.lang, "{} {}", "{1} {0}건", Unit::Number.show(*count), event.label())
        };
        Vec::from_iter(treatment.events.iter().map(event)).join(", ")
    }

    fn how_it_fired(&self, treatment: &Treatment) -> String {
        let seeds = treatment.seeds;
        let changed = treatment.seeds_changed;
        let course = tr!(
            self.lang,
            "It changed the run on {changed} of {seeds} seeds.",
            "시드 {seeds}개 가운데 {changed}개에서 진행이 달라졌습니다."
        );
        match self.events(treatment) {
            none if none.is_empty() => course,
            events => tr!(self.lang, "{course} In a run: {events}.", "{course} 실행 한 번에 {events}."),
        }
    }

    fn placebo(&self, claim: &Claim, judged: &Judged) -> Option<String> {
        let (found, passes) = judged.placebo?;
        let (own, minus) = self.findings.study.placebo_places(claim).ok()??;
        let figure = match minus {
            Some(_) => self.difference(own.measure, found),
            None => with_interval(found, self.unit(own.measure)),
        };
        let arm = self.cell_label(own.cell);
        Some(if passes {
            tr!(
                self.lang,
                "Placebo “{arm}”: {figure}. The test passes there too.",
                "위약 조건 ‘{arm}’: {figure}. 거기서도 기준을 통과합니다."
            )
        } else {
            tr!(
                self.lang,
                "Placebo “{arm}”: {figure}, so the test can fail.",
                "위약 조건 ‘{arm}’: {figure}. 원인이 없으면 기준을 통과하지 못합니다."
            )
        })
    }

    pub fn why_inconclusive(&self, judged: &Judged) -> Option<String> {
        let lang = self.lang;
        Some(match judged.doubt? {
            Doubt::DirtyControl => tr!(lang, "A control is not clean.", "대조군이 깨끗하지 않습니다."),
            Doubt::TooFewSeeds => {
                tr!(lang, "It needs {FEWEST_SEEDS} seeds or more.", "시드가 {FEWEST_SEEDS}개 이상이어야 합니다.")
            }
            Doubt::NoCases => tr!(lang, "What it measures never happened.", "재려는 일이 한 번도 일어나지 않았습니다."),
            Doubt::NeverFired => match self.events(judged.treatment.as_ref()?) {
                none if none.is_empty() => tr!(
                    lang,
                    "It never fired: nobody read what changed or acted on it, so both arms played alike on every seed.",
                    "한 번도 작동하지 않았습니다. 바뀐 것을 읽거나 그에 따라 움직인 쪽이 없어, 모든 시드에서 두 조건이 똑같이 흘렀습니다."
                ),
                events => tr!(
                    lang,
                    "It never fired: {events}, so both arms played alike on every seed.",
                    "한 번도 작동하지 않았습니다({events}). 모든 시드에서 두 조건이 똑같이 흘렀습니다."
                ),
            },
            Doubt::SeveralChanges => tr!(
                lang,
                "Its arms differ in more than one thing, so no single one can be credited. If that is meant, write `package = true`.",
                "두 조건이 여러 가지에서 달라 어느 하나의 효과라고 할 수 없습니다. 일부러 그랬다면 `package = true`를 적으세요."
            ),
            Doubt::UnexplainedZero => tr!(
                lang,
                "The runs differed, yet this figure came out the same on every seed: what changed cannot reach it. Say why in `why_zero`.",
                "진행은 달라졌는데 이 수치는 모든 시드에서 같았습니다. 바뀐 것이 이 수치에 닿지 않는 것입니다. `why_zero`에 이유를 적으세요."
            ),
            Doubt::PlaceboPasses => {
                tr!(lang, "Its test also passes without its cause.", "원인이 없는 조건에서도 기준을 통과합니다.")
            }
            Doubt::CannotFail => tr!(
                lang,
                "Its test would also pass if nothing had changed. Give it a `placebo` in which it fails.",
                "아무것도 달라지지 않아도 통과하는 기준입니다. 통과하지 못하는 `placebo` 조건을 적으세요."
            ),
        })
    }
}
