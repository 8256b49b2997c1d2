//! The viewer's tabs, each as a list of parts. A live page is sent only the parts that have changed.

use indexmap::IndexSet;
use maud::{Markup, html};
use serde::Serialize;

use super::charts::ClassCharts;
use super::{Featured, ShopRole, player, roles, shop_series, tables};
use crate::domain::printable;
use crate::lang::{Lang, tr};
use crate::metrics::moments::Moments;
use crate::metrics::own::OwnRecord;
use crate::metrics::suspects::Suspect;
use crate::metrics::watch::Watch;
use crate::metrics::{RoundTally, Tally};
use crate::report::chart::Chart;
use crate::report::tables::{Table, round_name, round_title, shop_button, shop_name, summary};
use crate::report::{own_page, suspects, watch};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tab {
    Own,
    Round(usize),
    Across,
    Suspects,
    /// It has no button, and holds what an opened shop shows.
    Shops,
}

#[derive(Serialize)]
pub struct TabButton {
    pub id: String,
    pub label: String,
}

impl Tab {
    pub fn id(self) -> String {
        match self {
            Tab::Own => "own".into(),
            Tab::Round(number) => format!("round-{number}"),
            Tab::Across => "across".into(),
            Tab::Suspects => "suspects".into(),
            Tab::Shops => "shops".into(),
        }
    }

    pub fn button(self, lang: Lang) -> Option<TabButton> {
        let label = match self {
            Tab::Own => tr!(lang, "Your agent", "내 에이전트"),
            Tab::Round(number) => round_name(lang, number),
            Tab::Across => tr!(lang, "Across rounds", "라운드 비교"),
            Tab::Suspects => tr!(lang, "Suspects", "의심 대상"),
            Tab::Shops => return None,
        };
        Some(TabButton { id: self.id(), label })
    }
}

pub struct ClassPage<'a> {
    pub tally: &'a Tally,
    pub moments: &'a Moments,
    pub featured: Featured,
    pub lang: Lang,
    pub stamp: &'a str,
    /// By row of the tally. Empty when the reader may not know.
    pub roles: &'a [ShopRole],
    /// What the hidden truth adds, shown with the roles.
    pub truth: Option<Table>,
    /// Only if they were asked for.
    pub suspects: Option<&'a [Suspect]>,
    /// The agents that the reader added.
    pub own: &'a [OwnRecord],
    /// It is a hand-out, whose reader is to find the cheats.
    pub is_blind: bool,
}

impl<'a> ClassPage<'a> {
    /// The page of what is public.
    pub fn new(tally: &'a Tally, moments: &'a Moments, lang: Lang, stamp: &'a str) -> Self {
        let featured = Featured::of(tally);
        ClassPage {
            tally,
            moments,
            featured,
            lang,
            stamp,
            roles: &[],
            truth: None,
            suspects: None,
            own: &[],
            is_blind: false,
        }
    }

    pub fn tabs(&self) -> Vec<Tab> {
        let mut tabs = Vec::from_iter((!self.own.is_empty()).then_some(Tab::Own));
        tabs.extend(self.suspects.map(|_| Tab::Suspects));
        tabs.extend(self.tally.rounds.keys().copied().map(Tab::Round));
        tabs.extend([Tab::Across, Tab::Shops]);
        tabs
    }

    pub fn parts(&self, tab: Tab) -> Vec<Markup> {
        let lang = self.lang;
        let heading = html! { h2 { @if let Some(button) = tab.button(lang) { (button.label) } } };
        match tab {
            Tab::Own => {
                let part = |own| {
                    let page = own_page::page(own, lang, self.stamp);
                    html! { h2 { (printable(&page.title)) } (page.body()) }
                };
                self.own.iter().map(part).collect()
            }
            Tab::Round(number) => match self.tally.rounds.get(&number) {
                Some(round) => self.round(number, round),
                None => {
                    let note = tr!(lang, "Round {number} has not been played.", "아직 진행하지 않은 라운드입니다.");
                    vec![html! { (heading) p.note { (note) } }]
                }
            },
            Tab::Across => {
                let mut parts = self.figures(ClassCharts::across_rounds);
                parts.splice(1..1, [self.roles_explained(), html! { (heading) (summary(self.tally, lang).html()) }]);
                parts.extend(self.truth.iter().map(|truth| {
                    html! { div.revealed { h2 { (tr!(lang, "What really happened", "실제로 일어난 일")) } (truth.html()) } }
                }));
                parts
            }
            Tab::Suspects => {
                vec![html! { (heading) (suspects::section(self.suspects.unwrap_or_default(), self.tally, lang)) }]
            }
            Tab::Shops => shop_series::by_round(self),
        }
    }

    fn round(&self, number: usize, round: &RoundTally) -> Vec<Markup> {
        let lang = self.lang;
        let mut parts = vec![
            html! { h2 { (round_title(lang, number, &round.rules)) } (tables::counters(round, lang)) },
            self.roles_explained(),
            self.watch(number),
            player::player(self, number, round),
        ];
        parts.extend(self.figures(|charts| charts.of_round(number)));
        parts.push(html! {
            h2 { (tr!(lang, "Price by item", "품목별 거래가")) }
            (tables::price_by_item(self.tally, round, lang).html())
        });
        let (shares, shops) = tables::share_by_shop(self.tally, round, lang);
        parts.push(html! {
            h2 { (tr!(lang, "Share by shop", "가게별 점유율")) }
            (shares.html_of_shops(&shops, |row| self.role(row)))
        });
        parts
    }

    /// Each chart, and where Reveal changes it, the chart that takes its place.
    fn with_revealed(&self, charts_of: impl Fn(&ClassCharts<'a>) -> Vec<Chart>) -> Vec<(Chart, Option<Chart>)> {
        let revealed = if self.roles.is_empty() { Vec::new() } else { charts_of(&ClassCharts::revealed(self)) };
        let mut revealed = revealed.into_iter().map(|chart| Chart { name: chart.name + "-roles", ..chart });
        let plain = charts_of(&ClassCharts::new(self)).into_iter();
        plain.map(|plain| (plain, revealed.next().filter(|chart| chart.plot.has_shops()))).collect()
    }

    fn figures(&self, charts_of: impl Fn(&ClassCharts<'a>) -> Vec<Chart>) -> Vec<Markup> {
        let both = |(plain, revealed): (Chart, Option<Chart>)| match revealed {
            Some(revealed) => html! { div.unrevealed { (plain.figure()) } div.revealed { (revealed.figure()) } },
            None => plain.figure(),
        };
        self.with_revealed(charts_of).into_iter().map(both).collect()
    }

    /// Every chart that the page can show.
    pub fn charts_shown(&self) -> Vec<Chart> {
        let mut charts = Vec::new();
        for (plain, revealed) in self.with_revealed(ClassCharts::all) {
            charts.push(plain);
            charts.extend(revealed);
        }
        charts.extend(self.own.iter().flat_map(|own| own_page::page(own, self.lang, self.stamp).charts));
        charts
    }

    fn roles_explained(&self) -> Markup {
        roles::explained(self.roles, self.tally, self.lang)
    }

    pub(super) fn role(&self, row: usize) -> Markup {
        self.roles.get(row).map(ShopRole::tag).unwrap_or_default()
    }

    pub(super) fn shop(&self, row: usize) -> Markup {
        html! { (shop_button(row, &shop_name(self.tally, row, self.lang))) (self.role(row)) }
    }

    fn watch(&self, number: usize) -> Markup {
        let lang = self.lang;
        let Some(watch) = Watch::new(self.tally, number) else { return html! {} };
        let answers = watch::answers(&watch, lang);
        let (behind, shops) = watch::figures_behind(&watch, &answers, lang);
        html! {
            div.cards { @for answer in &answers { div.watch {
                h3 { (answer.question) }
                p.asking.faint { (tr!(lang, "What do you predict?", "어떻게 될까요? 예측해 보세요.")) }
                div.answered {
                    p { (printable(&answer.text)) }
                    p.named { @for row in IndexSet::<_>::from_iter(&answer.shops) { span { (self.shop(*row)) } " " } }
                }
            } } }
            @if !shops.is_empty() {
                details.answered {
                    summary { (tr!(lang, "The figures behind these answers", "이 답의 근거가 된 수치")) }
                    (behind.html_of_shops(&shops, |row| self.role(row)))
                }
            }
        }
    }
}
