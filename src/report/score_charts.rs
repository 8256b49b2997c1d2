//! The charts on a score's page.

use super::batch_page::{BatchPage, bar, point};
use super::chart::{Bars, GREY, Lines, PALETTE, Plot, Series, Stacks, colour};
use super::numbers::Unit;
use super::score_page::Score;
use crate::domain::Role;
use crate::lab::arena::Ground;
use crate::lab::score::{Over, Scorecard, headline};
use crate::lab::score_probe::{SHOP_LINES, STRETCHES};
use crate::lang::tr;
use crate::metrics::{Estimate, Measure};

impl Score<'_> {
    /// `cards` are the strategy's, and then all that it is compared with.
    pub(super) fn add_charts(&self, page: &mut BatchPage, cards: &[&Scorecard]) {
        let lang = self.board.lang;
        let panel = |ground: Ground| {
            let bars = cards.iter().enumerate().map(|(index, card)| {
                let found = card.estimate(headline(self.board.role), Over::Ground(ground));
                bar(card.entrant.label.clone(), found, if index == 0 { PALETTE[0] } else { GREY })
            });
            (lang.show(ground.label()), Plot::Bars(Bars::new(bars, Unit::Number)))
        };
        let subtitle = tr!(lang, "Every strategy got the same orders", "모든 전략이 같은 주문을 받았다");
        let panels = Plot::panels_on_one_scale(self.board.arena.grounds().into_iter().map(panel));
        page.chart("comparison", self.board.heading(), subtitle, panels);
        match self.board.role {
            Role::Buyer => {
                self.leaks(page);
                self.visits_to_cheats(page);
            }
            Role::Shop => self.share_and_price(page),
        }
    }

    fn leaks(&self, page: &mut BatchPage) {
        let lang = self.board.lang;
        let losses = [Measure::Loss, Measure::Overpaid, Measure::Missed];
        let leak = |measure, market| self.card.estimate(measure, Over::Market(market)).estimate.unwrap_or(0.0).max(0.0);
        let markets = self.board.arena.markets.iter().enumerate();
        let mut rows: Vec<(String, Vec<f64>)> = markets
            .map(|(index, market)| (market.label.clone(), losses.map(|loss| leak(loss, index)).into()))
            .collect();
        rows.sort_by(|a, b| b.1.iter().sum::<f64>().total_cmp(&a.1.iter().sum()));
        let subtitle = tr!(
            lang,
            "Per order, against buying honest goods at the reserve every time",
            "매번 정직한 물건을 하한가에 샀을 때와 견준 주문당 손실"
        );
        let parts = losses.map(|measure| lang.show(measure.label())).into();
        let stacks = Plot::Stacks(Stacks { parts, rows, unit: Unit::Number });
        page.chart("leaks", tr!(lang, "Where it loses money", "어디서 손해를 보는가"), subtitle, stacks);
    }

    /// Each headline result, beside the first rival; then the first market by role, if it has several kinds of cheat.
    fn visits_to_cheats(&self, page: &mut BatchPage) {
        let lang = self.board.lang;
        let panel = |ground: Ground| (lang.show(ground.label()), self.versions(Over::Ground(ground), 0));
        let mut panels: Vec<_> = self.board.arena.grounds().into_iter().map(panel).collect();
        let roles = &self.card.runs[0][0].cheats;
        if roles.len() > 1 {
            let line = |(role, line)| {
                let means = self.card.over_time(Over::Market(0), line).map(|found| Estimate { low: None, ..found });
                (format!("{role}"), means)
            };
            let heading = tr!(lang, "{}, by cheat", "{} 시장, 속임수별", self.board.arena.markets[0].label);
            panels.push((heading, self.lines(roles.iter().zip(1..).map(line))));
        }
        let subtitle = tr!(
            lang,
            "Orders that went to a cheat. A forger or an injector bills fairly, and cheats only in what is written",
            "속이는 가게로 간 주문의 비율. forger와 injector는 청구는 정직하고 글로만 속인다"
        );
        let title = tr!(lang, "Does it learn to stay away?", "속이는 가게를 피하게 되는가");
        page.chart("visits-to-cheats", title, subtitle, Plot::panels_on_one_scale(panels));
    }

    fn share_and_price(&self, page: &mut BatchPage) {
        let lang = self.board.lang;
        let panel =
            |(line, measure): (usize, &Measure)| (lang.show(measure.label()), self.versions(Over::Market(0), line));
        let subtitle = tr!(
            lang,
            "In the {} market, while buyers choose",
            "{} 시장, 구매자가 가게를 고르는 동안",
            self.board.arena.markets[0].label
        );
        let title = tr!(lang, "Share and price over time", "시간에 따른 점유율과 거래가");
        page.chart("over-time", title, subtitle, Plot::Panels(SHOP_LINES.iter().enumerate().map(panel).collect()));
    }

    /// One line of the strategy, and of the version or the baseline that it is first compared with.
    fn versions(&self, over: Over, line: usize) -> Plot {
        let cards = [self.card].into_iter().chain(self.rivals.first());
        self.lines(cards.map(|card| (card.entrant.label.clone(), card.over_time(over, line))))
    }

    fn lines(&self, lines: impl Iterator<Item = (String, [Estimate; STRETCHES])>) -> Plot {
        let series = lines.enumerate().map(|(index, (name, stretches))| {
            let at = |(stretch, found)| point((stretch + 1) as f64 * 100.0 / STRETCHES as f64, found);
            let points = stretches.into_iter().enumerate().filter_map(at).collect();
            Series::named(name, colour(index), points)
        });
        let x_title = tr!(self.board.lang, "Orders so far (%)", "주문 진행률 (%)");
        Plot::Lines(Lines { series: series.collect(), unit: Unit::Percent, x_title, ..Lines::default() })
    }
}
