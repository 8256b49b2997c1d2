//! Checks every name and key of a study, so that no mistake is found after its runs.

use std::collections::HashSet;

use super::file::{ChartFile, StudyFile};
use super::plan::{Cell, Study};
use super::study_measure::StudyMeasure;
use crate::domain::unknown_name;
use crate::lang::{Phrase, msg};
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
            self.places(claim)
        })?;
        let mut files = HashSet::new();
        Problem::each("charts", charts, |chart| self.check_chart(chart, files.insert(chart.name.to_lowercase())))?;
        self.check_sensitivity().map_err(|problem| problem.under("sensitivity"))?;
        if let Some(arm) = typical_seed {
            self.cell(arm).map_err(|why| Problem::at("typical_seed", why))?;
        }
        Ok(())
    }

    fn check_best(&self, cell: &Cell) -> anyhow::Result<()> {
        let Some(best) = &cell.best else { return Ok(()) };
        self.measure(&best.measure)?;
        best.options()?.iter().try_for_each(|changes| cell.with(changes).map(drop))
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
        Problem::each("arms", &chart.arms, |name| self.cells_of(name).map_err(Problem::here))?;
        Ok(())
    }

    fn check_sensitivity(&self) -> Result<(), Problem> {
        let Some(sensitivity) = &self.file.sensitivity else { return Ok(()) };
        let ids = self.file.claims.iter().map(|claim| claim.id.as_str());
        if let Some(unknown) = sensitivity.claims.iter().find(|listed| ids.clone().all(|id| id != *listed)) {
            return Err(Problem::at("claims", unknown_name(Phrase("claim", "주장"), unknown, ids)));
        }
        let (_, cells) = self.sensitive();
        for value in &sensitivity.values {
            let change = [(sensitivity.key.clone(), value.clone())];
            for cell in &cells {
                self.cells[*cell].with(&change).map_err(|error| Problem::at("key", error))?;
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
