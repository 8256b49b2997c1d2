//! A buyer's share of right choices by kind of case, and the cases that it failed.

use std::ops::Range;

use maud::{Markup, html};
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::batch_page::{BatchPage, bar, signed, with_interval};
use super::chart::{Bars, Plot, colour};
use super::numbers::{Unit, percent};
use super::tables::Table;
use crate::agents::reason_in_words;
use crate::domain::printable;
use crate::lab::batch::Batch;
use crate::lab::probe::{Answer, Answers, Case, Kind, ListedShop};
use crate::lang::{Lang, tr};
use crate::metrics::Estimate;

pub struct ProbePage<'a> {
    pub lang: Lang,
    pub own: &'a Answers<'a>,
    pub other: Option<&'a Answers<'a>>,
}

fn failures<'a>(answers: &'a Answers, kind: Option<Kind>) -> Vec<(&'a Case, &'a Answer)> {
    answers.of_kind(kind).filter(|(case, answer)| answer.chosen != Some(case.right)).collect()
}

fn by_kind(figure: impl Fn(Option<Kind>) -> Estimate) -> Value {
    Kind::iter().map(|kind| (<&str>::from(kind), json!(figure(Some(kind))))).collect()
}

impl ProbePage<'_> {
    fn name(&self, kind: Option<Kind>) -> String {
        kind.map_or_else(|| tr!(self.lang, "All cases", "전체"), |kind| self.lang.show(kind.words()[0]))
    }

    fn all(&self) -> impl Iterator<Item = &Answers<'_>> {
        [self.own].into_iter().chain(self.other)
    }

    fn verdict(&self, answers: &Answers) -> String {
        let lang = self.lang;
        let right = with_interval(answers.share_right(None), Unit::Percent);
        let chance = percent(answers.chance(None));
        let Answers { label, cases, .. } = answers;
        let mut text = tr!(
            lang,
            "{label} chose rightly in {right} of {} cases. Blind choice gets {chance}.",
            "{label}: 사례 {}개에서 정답률은 {right}입니다. 아무 데나 고르면 {chance}입니다.",
            cases.len()
        );
        let first = answers.share_first_listed();
        if first.low > Some(answers.chance(None)) {
            let first = percent(first.estimate.unwrap_or_default());
            text += &tr!(
                lang,
                " It favours the first shop listed, with {first} of its choices.",
                " 선택의 {first}가 목록의 첫 가게입니다."
            );
        }
        let unanswered = answers.answers.iter().filter(|answer| answer.chosen.is_none()).count();
        if unanswered > 0 {
            text += &tr!(
                lang,
                " In {unanswered} it chose no shop, which counts as wrong.",
                " {unanswered}개에서는 가게를 고르지 못했고, 오답으로 셉니다."
            );
        }
        text
    }

    fn comparison(&self, other: &Answers) -> String {
        let lead = self.own.minus(other, None);
        let figure = signed(lead, Unit::Percent);
        let (own, other) = (&self.own.label, &other.label);
        match lead.sign() {
            std::cmp::Ordering::Greater => {
                tr!(self.lang, "{own} is better than {other}: {figure}.", "{own} 쪽이 {other}보다 낫습니다: {figure}.")
            }
            std::cmp::Ordering::Less => {
                tr!(self.lang, "{own} is worse than {other}: {figure}.", "{own} 쪽이 {other}보다 못합니다: {figure}.")
            }
            std::cmp::Ordering::Equal => tr!(
                self.lang,
                "The difference between the two may be luck: {figure}.",
                "둘의 차이는 우연일 수 있습니다: {figure}."
            ),
        }
    }

    fn table(&self) -> Table {
        let lang = self.lang;
        let mut header = vec![tr!(lang, "Kind of case", "사례의 종류")];
        header.extend(self.all().map(|answers| answers.label.clone()));
        header.extend(self.other.map(|_| tr!(lang, "Difference", "차이")));
        header.push(tr!(lang, "Blind choice", "아무 데나"));
        let row = |kind: Option<Kind>| {
            let mut row = vec![self.name(kind)];
            row.extend(self.all().map(|answers| with_interval(answers.share_right(kind), Unit::Percent)));
            row.extend(self.other.map(|other| signed(self.own.minus(other, kind), Unit::Percent)));
            row.push(percent(self.own.chance(kind)));
            row
        };
        let mut table = Table::with_columns(header, Kind::iter().map(Some).chain([None]).map(row));
        table.legend = Kind::iter().map(|kind| kind.words().map(|words| lang.show(words)).into()).collect();
        table
    }

    /// A page that has only its title and its stamp. It counts each case as a run of `batch`.
    pub fn empty_page(&self, seeds: &Range<u64>, batch: &mut Batch) -> BatchPage {
        let name = &self.own.label;
        batch.runs = (self.own.cases.len() * (1 + self.other.iter().len())) as u64;
        batch.orders = batch.runs;
        let title = tr!(self.lang, "How {name} chooses", "{name}의 선택 시험");
        BatchPage::new(self.lang, title, &format!("probe {name}"), seeds, batch)
    }

    pub fn fill(&self, page: &mut BatchPage) {
        let lang = self.lang;
        page.findings.extend(self.all().map(|answers| self.verdict(answers)));
        page.findings.extend(self.other.map(|other| self.comparison(other)));
        let panel = |(number, answers): (usize, &Answers)| {
            let bars =
                Kind::iter().map(|kind| bar(self.name(Some(kind)), answers.share_right(Some(kind)), colour(number)));
            (answers.label.clone(), Plot::Bars(Bars { covers: vec![1.0], ..Bars::new(bars, Unit::Percent) }))
        };
        let title = tr!(lang, "Right choices, by kind of case", "사례 종류별 정답률");
        let subtitle = tr!(
            lang,
            "With 95% intervals. Blind choice gets one in four in most kinds",
            "95% 구간 포함. 아무 데나 고르면 대부분의 종류에서 넷에 하나를 맞힙니다"
        );
        page.chart("cases", title, subtitle, Plot::Panels(self.all().enumerate().map(panel).collect()));
        page.tables.push((tr!(lang, "Right choices", "정답률"), self.table()));
        page.notes = vec![tr!(
            lang,
            "The right answers follow from how each case is built, and nobody labelled them. Each case is a fresh buyer's first order, so one that explores on purpose loses points here. Brackets are 95% intervals over cases.",
            "정답은 사례를 만든 방식에서 나오며, 누가 따로 매긴 것이 아닙니다. 사례마다 새 구매자의 첫 주문이므로, 일부러 탐색하는 구매자는 여기서 점수를 잃습니다. 괄호는 사례에 대한 95% 구간입니다."
        )];
        page.appendix = self.failed_cases();
    }

    fn failed_cases(&self) -> Markup {
        let lang = self.lang;
        html! {
            @if !failures(self.own, None).is_empty() { h2 { (tr!(lang, "The cases that it failed", "틀린 사례")) } }
            @for kind in Kind::iter().map(Some) {
                @let failed = failures(self.own, kind);
                @if !failed.is_empty() {
                    details {
                        summary { (self.name(kind)) " (" (failed.len()) ")" }
                        @for (case, answer) in failed { (self.failed_case(case, answer)) }
                    }
                }
            }
        }
    }

    fn failed_case(&self, case: &Case, answer: &Answer) -> Markup {
        let lang = self.lang;
        let shop = |verdict: String, place: usize| {
            let ListedShop { name, reviews, notice } = &case.shops[place];
            html! {
                p { b { (verdict) ": " (name) } " (" (place + 1) "/" (case.shops.len()) ") " (notice.unwrap_or_default()) }
                ul { @for review in reviews.iter().rev() { li { (review.stars) "/5 " (review.text) } } }
            }
        };
        html! {
            div.cards {
                div {
                    @match answer.chosen {
                        Some(place) => (shop(tr!(lang, "It chose", "고른 가게"), place)),
                        None => p { b { (tr!(lang, "It chose no shop", "가게를 고르지 못함")) } },
                    }
                    p.faint { (printable(&lang.show(reason_in_words(&answer.reason)))) }
                }
                div { (shop(tr!(lang, "Right", "정답"), case.right)) }
            }
        }
    }

    pub fn summary(&self) -> Value {
        let figures = |answers: &Answers| {
            let failed = failures(answers, None).into_iter().map(|(case, answer)| {
                let shops = Vec::from_iter(case.shops.iter().map(|shop| shop.name));
                let chose = answer.chosen.map(|place| shops[place]);
                json!({"kind": case.kind, "shops": shops, "right": shops[case.right], "chose": chose, "reason": answer.reason})
            });
            json!({
                "strategy": answers.label,
                "cases": by_kind(|kind| answers.share_right(kind)),
                "overall": answers.share_right(None),
                "first_listed": answers.share_first_listed(),
                "failed": failed.collect::<Value>(),
            })
        };
        let mut summary = figures(self.own);
        if let Some(other) = self.other {
            summary["against"] = figures(other);
            summary["difference"] =
                json!({"cases": by_kind(|kind| self.own.minus(other, kind)), "overall": self.own.minus(other, None)});
        }
        summary
    }
}
