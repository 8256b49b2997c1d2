//! The verdict on a claim. An interval in the right range is not enough: the comparison must be able to bear it.

use std::cmp::Ordering;

use serde::Serialize;

use super::difference::{self, Difference};
use super::file::{Claim, Outcome};
use super::findings::{Findings, Retried};
use super::firing::Event;
use super::plan::Place;
use crate::lang::Wording;
use crate::metrics::{Estimate, Mean};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Supported,
    Refuted,
    Inconclusive,
}

impl From<Verdict> for Outcome {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Supported => Outcome::Supported,
            Verdict::Refuted => Outcome::Refuted,
            Verdict::Inconclusive => Outcome::Inconclusive,
        }
    }
}

/// Why a claim is inconclusive, wherever its interval lies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    DirtyControl,
    TooFewSeeds,
    /// What it measures never happened.
    NoCases,
    NeverFired,
    SeveralChanges,
    UnexplainedZero,
    PlaceboPasses,
    /// It would also be supported if nothing had changed, and it has no placebo.
    CannotFail,
}

/// What two cells differ in, and what came of that.
pub struct Treatment {
    pub differences: Vec<Difference>,
    /// How often each of the differing switches fired in a run.
    pub events: Vec<(Event, f64)>,
    /// The seeds on which the two cells' runs took different courses.
    pub seeds_changed: usize,
    pub seeds: usize,
}

impl Treatment {
    pub fn has_fired(&self) -> bool {
        self.seeds_changed > 0 || self.events.iter().any(|(_, count)| *count > 0.0)
    }
}

pub struct Judged {
    pub verdict: Verdict,
    /// By the interval alone.
    by_range: Verdict,
    pub found: Estimate,
    pub doubt: Option<Doubt>,
    /// For a difference: the level that is taken away, and the claim's own.
    pub levels: Option<[Estimate; 2]>,
    pub treatment: Option<Treatment>,
    /// Its figure in the placebo, and whether the test passes there too.
    pub placebo: Option<(Estimate, bool)>,
}

impl Judged {
    pub fn is_exactly_zero(&self) -> bool {
        self.levels.is_some() && self.found.interval() == Some((0.0, 0.0))
    }
}

fn by_range(claim: &Claim, found: Estimate) -> Verdict {
    if claim.supported.holds(found.low, found.high) {
        Verdict::Supported
    } else if claim.refuted.holds(found.low, found.high) {
        Verdict::Refuted
    } else {
        Verdict::Inconclusive
    }
}

impl Findings<'_> {
    pub fn verdicts(&self) -> impl Iterator<Item = (&Claim, Judged)> {
        let is_clean = self.is_clean();
        self.study.file.claims.iter().map(move |claim| (claim, self.judge(claim, is_clean)))
    }

    fn figure(&self, (own, minus): (Place, Option<Place>)) -> Estimate {
        minus.map_or_else(|| self.estimate(own), |minus| self.difference(own, minus))
    }

    pub fn treatment(&self, control: usize, arm: usize) -> Treatment {
        let differences = difference::between(&self.cells[&control].scenario, &self.cells[&arm].scenario);
        let mean = |cell: usize, event| {
            let counts = self.runs[&cell].iter().map(|run| Some(run.firing.count(event) as f64));
            Mean::from_iter(counts).value().unwrap_or(0.0)
        };
        let mut events: Vec<(Event, f64)> = Vec::new();
        for event in differences.iter().filter_map(|one| Event::of_switch(one.switch()?)) {
            if events.iter().all(|(known, _)| *known != event) {
                events.push((event, mean(arm, event).max(mean(control, event))));
            }
        }
        let pairs = self.runs[&control].iter().zip(&self.runs[&arm]);
        let seeds = pairs.len();
        let seeds_changed = pairs.filter(|(one, other)| one.firing.course != other.firing.course).count();
        Treatment { differences, events, seeds_changed, seeds }
    }

    pub fn judge(&self, claim: &Claim, controls_are_clean: bool) -> Judged {
        let (own, minus) = self.study.places(claim).expect("claims were checked");
        let found = self.figure((own, minus));
        // Under other conditions, only the claim's own cells are played.
        let was_played = |(own, minus): &(Place, Option<Place>)| {
            [Some(own), minus.as_ref()].into_iter().flatten().all(|place| self.runs.contains_key(&place.cell))
        };
        let placebo = self.study.placebo_places(claim).expect("claims were checked").filter(was_played);
        let placebo = placebo.map(|places| self.figure(places));
        let mut judged = Judged {
            verdict: Verdict::Inconclusive,
            by_range: by_range(claim, found),
            found,
            doubt: None,
            levels: minus.map(|minus| [self.estimate(minus), self.estimate(own)]),
            treatment: minus.filter(|minus| minus.cell != own.cell).map(|minus| self.treatment(minus.cell, own.cell)),
            placebo: placebo.map(|found| (found, by_range(claim, found) == Verdict::Supported)),
        };
        judged.doubt = if !controls_are_clean {
            Some(Doubt::DirtyControl)
        } else if !self.has_enough_seeds() {
            Some(Doubt::TooFewSeeds)
        } else {
            doubt_about(claim, &judged)
        };
        if judged.doubt.is_none() {
            judged.verdict = judged.by_range;
        }
        judged
    }

    /// The conditions under which the claim goes the other way, or its effect changes sign.
    pub fn depends_on(&self, claim: &Claim, judged: &Judged) -> Vec<&Wording> {
        let is_comparable =
            |judged: &&Judged| matches!(judged.doubt, None | Some(Doubt::NeverFired | Doubt::UnexplainedZero));
        let flips = |others: &[Judged]| {
            let all = || others.iter().chain([judged]).filter(is_comparable);
            let goes = |verdict| all().any(|judged| judged.by_range == verdict);
            let has_sign = |sign| all().any(|judged| judged.levels.is_some() && judged.found.sign() == sign);

            (goes(Verdict::Supported) && goes(Verdict::Refuted))
                || (has_sign(Ordering::Greater) && has_sign(Ordering::Less))
        };
        let has_flipped =
            |tried: &&Retried| tried.judged.iter().any(|(own, others)| own.id == claim.id && flips(others));
        self.retried.iter().filter(has_flipped).map(|tried| tried.label).collect()
    }

    pub fn outcome(&self, claim: &Claim, judged: &Judged) -> Outcome {
        if self.depends_on(claim, judged).is_empty() { judged.verdict.into() } else { Outcome::Depends }
    }

    /// Whether this run came out as the file's answer was written for.
    pub fn bears_out_answer(&self) -> bool {
        let Some(answer) = &self.study.file.answer else { return false };
        let is_as_given = |(claim, judged): (&Claim, Judged)| {
            answer.given.get(&claim.id).is_none_or(|given| *given == self.outcome(claim, &judged))
        };
        self.study.changes.iter().all(|(key, _)| key == "seed") && self.verdicts().all(is_as_given)
    }
}

fn doubt_about(claim: &Claim, judged: &Judged) -> Option<Doubt> {
    let treatment = judged.treatment.as_ref();
    let is_supported = judged.by_range == Verdict::Supported;
    let holds_with_no_effect = judged.levels.is_some() && claim.supported.holds(Some(0.0), Some(0.0));
    if judged.found.estimate.is_none() {
        Some(Doubt::NoCases)
    } else if treatment.is_some_and(|treatment| !treatment.has_fired()) {
        Some(Doubt::NeverFired)
    } else if !claim.package && treatment.is_some_and(|treatment| !difference::is_one_thing(&treatment.differences)) {
        Some(Doubt::SeveralChanges)
    } else if judged.is_exactly_zero() && claim.why_zero.is_none() {
        Some(Doubt::UnexplainedZero)
    } else if is_supported && judged.placebo.is_some_and(|(_, passes)| passes) {
        Some(Doubt::PlaceboPasses)
    } else if is_supported && holds_with_no_effect && claim.placebo.is_none() && claim.restates.is_none() {
        Some(Doubt::CannotFail)
    } else {
        None
    }
}
