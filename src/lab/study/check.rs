//! Checks every name and key of a study, so that no mistake is found after its runs.

use std::collections::HashSet;

use super::cells::{Cell, steps_of};
use super::file::{Answer, ChartFile, ChartKind, Condition, Depends, StudyFile};
use super::plan::Study;
use super::study_measure::StudyMeasure;
use crate::domain::unknown_name;
use crate::lang::{Lang, Phrase, Wording, msg};
use crate::schema::Problem;

impl Study {
    pub(super) fn check(&self) -> Result<(), Problem> {
        let StudyFile { measures, controls, claims, charts, typical_seed, .. } = &self.file;
        for (name, measure) in measures {
            self.check_measure(measure).map_err(|problem| problem.under(name).under("measures"))?;
        }
        for cell in &self.cells {
            self.check_best(cell).map_err(|error| Problem::at("best", error).under(cell.arm).under("arms"))?;
        }
        Problem::unless(
            !controls.is_empty(),
            "controls",
            msg!(
                "a study needs a control: an arm with no attack, and what must be true of it",
                "연구에는 대조군이 필요합니다. 공격이 없는 조건과, 거기서 참이어야 하는 것을 적으세요"
            ),
        )?;
        Problem::each("controls", controls, |control| self.place(&control.measure, &control.arm, None))?;
        let mut ids = HashSet::new();
        Problem::each("claims", claims, |claim| {
            Problem::unless(
                ids.insert(&claim.id),
                "id",
                msg!("another claim has this id", "다른 주장과 id가 같습니다"),
            )?;
            let is_apart = !claim.supported.overlaps(claim.refuted);
            Problem::unless(is_apart, "refuted", msg!("it overlaps `supported`", "`supported`와 겹칩니다"))?;
            self.places(claim)?;
            self.placebo_places(claim)
        })?;
        let mut files = HashSet::new();
        Problem::each("charts", charts, |chart| self.check_chart(chart, files.insert(chart.name.to_lowercase())))?;
        Problem::each("depends", &self.file.depends, |depends| self.check_depends(depends, "vary"))?;
        for short_form in self.depends().skip(self.file.depends.len()) {
            self.check_depends(short_form, "key").map_err(|problem| problem.under("sensitivity"))?;
        }
        if let Some(answer) = &self.file.answer {
            self.check_answer(answer).map_err(|problem| problem.under("answer"))?;
        }
        if let Some(arm) = typical_seed {
            self.cell(arm).map_err(|why| Problem::at("typical_seed", why))?;
        }
        Ok(())
    }

    fn check_best(&self, cell: &Cell) -> anyhow::Result<()> {
        let Some(best) = &cell.best else { return Ok(()) };
        self.measure(&best.measure)?;
        let axes = best.axes();
        anyhow::ensure!(
            !axes.is_empty() && axes.iter().all(|axis| !axis.values.is_empty()),
            msg!("give a `cheat`, or keys with values in `over`", "`cheat`를 적거나 `over`에 키와 값을 적으세요")
        );
        let firsts = Vec::from_iter(axes.iter().map(|axis| (axis.key.clone(), axis.values[0].clone())));
        cell.with(&firsts)?;
        // The values of a `cheat` are our own.
        for (key, values) in &best.over {
            for value in values {
                cell.with(&[&firsts[..], &[(key.clone(), value.clone())]].concat())?;
            }
        }
        Ok(())
    }

    fn check_wording(&self, key: &str, wording: &Wording) -> Result<(), Problem> {
        for lang in [Lang::En, Lang::Ko] {
            self.fill_in(&lang.show(wording), |_| String::new()).map_err(|why| Problem::at(key, why))?;
        }
        Ok(())
    }

    /// No answer is given on claims that have not been tried on other buyers, at other sizes, and against a placebo.
    fn check_answer(&self, answer: &Answer) -> Result<(), Problem> {
        self.check_wording("says", &answer.says)?;
        let charts = self.file.charts.iter().map(|chart| chart.name.as_str());
        if charts.clone().all(|name| name != answer.chart) {
            return Err(Problem::at("chart", unknown_name(Phrase("chart", "차트"), &answer.chart, charts)));
        }
        let none = msg!("an answer needs a claim to rest on", "답의 근거가 될 주장이 하나는 있어야 합니다");
        Problem::unless(!answer.given.is_empty(), "given", none)?;
        for id in answer.given.keys() {
            let claim = self.claim(id).map_err(|why| Problem::at("given", why))?;
            let is_tried_on = |condition: Condition| {
                let mut tries = self.depends().filter(|depends| depends.on == Some(condition));
                tries.any(|depends| self.claims_of(depends).iter().any(|tried| tried.id == *id))
            };
            let is_tested = claim.placebo.is_some() && is_tried_on(Condition::Buyers) && is_tried_on(Condition::Size);
            let why = msg!(
                "the answer rests on `{id}`, so that needs a `placebo`, a [[depends]] with on = \"buyers\" and one with on = \"size\"",
                "답의 근거인 `{id}` 주장에는 `placebo`와, on = \"buyers\" 및 on = \"size\"인 [[depends]]가 있어야 합니다"
            );
            Problem::unless(is_tested || claim.restates.is_some(), "given", why)?;
        }
        Ok(())
    }

    fn check_chart(&self, chart: &ChartFile, has_own_name: bool) -> Result<(), Problem> {
        let is_plain =
            (1..=60).contains(&chart.name.len()) && chart.name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        Problem::unless(
            is_plain && has_own_name,
            "name",
            msg!(
                "expected a file name of its own: letters, digits, - and _",
                "다른 차트와 겹치지 않는 파일 이름이어야 합니다. 글자, 숫자, -, _만 쓰세요"
            ),
        )?;
        Problem::unless(
            !chart.measures.is_empty() && !chart.arms.is_empty(),
            "measures",
            msg!("a chart needs at least one measure and one arm", "차트에는 지표와 조건이 하나씩은 있어야 합니다"),
        )?;
        Problem::each("measures", &chart.measures, |name| self.measure(name).map_err(Problem::here))?;
        let arms = Problem::each("arms", &chart.arms, |name| self.cells_of(name).map_err(Problem::here))?;
        Problem::unless(
            chart.kind != ChartKind::Grid || arms.iter().all(|cells| cells.len() == arms[0].len()),
            "arms",
            msg!("the arms of a grid need the same number of steps", "격자의 조건들은 단계 수가 같아야 합니다"),
        )?;
        let has_shop = || self.measure(&chart.measures[0]).is_ok_and(|measure| self.measure_at(measure).shop.is_some());
        Problem::unless(
            chart.kind != ChartKind::Timeline || has_shop(),
            "measures",
            msg!("a timeline follows the `shop` of its measure", "타임라인의 지표에는 따라갈 `shop`이 있어야 합니다"),
        )?;
        chart.finding.iter().try_for_each(|finding| self.check_wording("finding", finding))?;
        Ok(())
    }

    /// `key` is the one that holds its changes.
    fn check_depends(&self, depends: &Depends, key: &str) -> Result<(), Problem> {
        for id in &depends.claims {
            self.claim(id).map_err(|why| Problem::at("claims", why))?;
        }
        for changes in steps_of(&depends.vary)? {
            for cell in self.cells_in(self.claims_of(depends)) {
                self.cells[cell].with(&changes).map_err(|error| Problem::at(key, error))?;
            }
        }
        Ok(())
    }

    fn check_measure(&self, measure: &StudyMeasure) -> Result<(), Problem> {
        let scenarios = || self.cells.iter().map(|cell| &cell.scenario);
        let shops = scenarios().flat_map(|scenario| &scenario.shops).map(|group| group.name.as_str());
        let buyers = scenarios().flat_map(|scenario| &scenario.buyers).map(|group| group.name.as_str());
        let items = scenarios().flat_map(|scenario| &scenario.items).map(|item| item.name.as_str());
        check_name(Phrase("shop", "가게"), &measure.shop, shops.collect())?;
        check_name(Phrase("buyer", "구매자"), &measure.buyer, buyers.collect())?;
        check_name(Phrase("item", "품목"), &measure.item, items.collect())?;
        let has_round = measure.round.is_none_or(|round| scenarios().any(|scenario| round < scenario.rounds.len()));
        Problem::unless(has_round, "round", msg!("no arm has such a round", "그런 라운드가 있는 조건이 없습니다"))?;
        if let Some(key) = measure.missing_key() {
            return Err(Problem::at("take", msg!("this measure needs `{key}`", "이 지표에는 `{key}` 키가 필요합니다")));
        }
        match measure.idle_key() {
            Some(key) => Err(Problem::at(
                key,
                msg!("this measure cannot use `{key}`", "이 지표에는 `{key}` 키를 쓸 수 없습니다"),
            )),
            None => Ok(()),
        }
    }
}

/// The English of `what` is also its key.
fn check_name(what: Phrase, typed: &Option<String>, names: Vec<&str>) -> Result<(), Problem> {
    match typed {
        Some(typed) if !names.iter().any(|name| name.eq_ignore_ascii_case(typed)) => {
            Err(Problem::at(what.0, unknown_name(what, typed, names)))
        }
        _ => Ok(()),
    }
}
