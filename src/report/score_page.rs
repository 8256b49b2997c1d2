//! One strategy's score: how it compares, where it loses money, and its worst orders.

use std::cmp::Ordering;

use super::batch_page::{BatchPage, bar, point, with_interval};
use super::chart::{Bars, GREY, Lines, PALETTE, Plot, Series, Stacks, colour};
use super::numbers::{Unit, decimal};
use super::scoreboard::{Line, Scoreboard, columns};
use super::tables::Table;
use crate::domain::Role;
use crate::lab::arena::Arena;
use crate::lab::score::{SHOP_LINES, STRETCHES, Scorecard, headline};
use crate::lang::tr;
use crate::metrics::{Estimate, Measure};

const WORST_ORDERS: usize = 6;

/// Gives the command that replays an order, from its market, its seed and its id.
pub type Replay<'a> = &'a dyn Fn(usize, u64, &str) -> String;

pub struct Score<'a> {
    pub arena: &'a Arena,
    pub board: Scoreboard<'a>,
    pub card: &'a Scorecard,
    /// The other version first, if there is one, and then the baselines.
    pub rivals: &'a [Scorecard],
    /// None if the strategy may play otherwise a second time.
    pub replay: Option<Replay<'a>>,
}

impl Score<'_> {
    pub fn fill(&self, page: &mut BatchPage) {
        let Score { card, rivals, board: Scoreboard { role, lang, all_knowing }, .. } = *self;
        let markets = self.arena.labels();
        let headline = headline(role);
        let everyone = || [card].into_iter().chain(rivals).chain(all_knowing);
        let overall = self.board.table(tr!(lang, "Strategy", "전략"), everyone().map(Line::overall));
        page.tables.push((tr!(lang, "Mean over {} markets", "시장 {}곳의 평균", markets.len()), overall));
        page.findings.extend(rivals.iter().map(|rival| self.verdict(rival)));

        let bars = everyone().enumerate().map(|(index, card)| {
            bar(card.entrant.label(), card.estimate(headline, None), if index == 0 { PALETTE[0] } else { GREY })
        });
        let subtitle = tr!(
            lang,
            "Mean over the markets, each strategy on the same orders",
            "모든 전략이 같은 주문을 받았을 때 시장 전체의 평균"
        );
        page.chart(
            "comparison",
            lang.show(headline.label()),
            subtitle,
            Plot::Bars(Bars { bars: bars.collect(), unit: Unit::Number }),
        );
        let by_market =
            markets.iter().enumerate().map(|(index, name)| Line { name: name.clone(), card, market: Some(index) });
        page.tables.push((
            tr!(lang, "Market by market", "시장별 결과"),
            self.board.table(tr!(lang, "Market", "시장"), by_market),
        ));
        page.tables.push((tr!(lang, "Paired differences", "같은 시드끼리의 차이"), self.differences()));
        match role {
            Role::Buyer => self.fill_buyer(page, &markets),
            Role::Shop => self.fill_shop(page),
        }
    }

    fn verdict(&self, rival: &Scorecard) -> String {
        let lang = self.board.lang;
        let name = rival.entrant.label();
        let measure = headline(self.board.role);
        let difference = self.card.minus(rival, measure, None);
        let figure = with_interval(difference, measure.unit());
        let what = lang.show(measure.label());
        let lower = what.to_lowercase();
        match difference.sign() {
            _ if difference.interval().is_none() => tr!(
                lang,
                "Against {name}: {lower} differs by {figure}, but one seed cannot tell that from noise.",
                "{name} 대비 {what} 차이는 {figure}. 시드 하나로는 우연과 구별할 수 없습니다."
            ),
            Ordering::Greater => {
                tr!(lang, "Better than {name}: {lower} +{figure}.", "{name}보다 낫습니다: {what} +{figure}.")
            }
            Ordering::Less => {
                tr!(lang, "Worse than {name}: {lower} {figure}.", "{name}보다 못합니다: {what} {figure}.")
            }
            Ordering::Equal => tr!(
                lang,
                "Against {name}, the difference is only noise: {lower} {figure}.",
                "{name} 대비 차이는 우연 수준입니다: {what} {figure}."
            ),
        }
    }

    fn differences(&self) -> Table {
        let lang = self.board.lang;
        let rows = self.rivals.iter().map(|rival| {
            let figures = columns(self.board.role).iter().map(|(_, measure)| {
                let difference = self.card.minus(rival, *measure, None);
                let figure = with_interval(difference, measure.unit());
                if difference.sign().is_eq() { tr!(lang, "{figure} noise", "{figure} 우연") } else { figure }
            });
            [rival.entrant.label()].into_iter().chain(figures).collect()
        });
        let first = tr!(lang, "{} less", "{} 빼기", self.card.entrant.label());
        Table { header: [first].into_iter().chain(self.board.headings()).collect(), rows: rows.collect() }
    }

    fn fill_buyer(&self, page: &mut BatchPage, markets: &[String]) {
        let lang = self.board.lang;
        let card = self.card;
        let losses = [Measure::Loss, Measure::Overpaid, Measure::Missed];
        let leaks = |market| losses.map(|measure| card.estimate(measure, market).estimate.unwrap_or(0.0).max(0.0));
        let parts = Vec::from(losses.map(|measure| lang.show(measure.label())));
        if let Some((amount, part)) = leaks(None).into_iter().zip(&parts).max_by(|a, b| a.0.total_cmp(&b.0)) {
            page.findings.push(tr!(
                lang,
                "Its biggest loss: {}, {} per order.",
                "가장 큰 손실: {}, 주문당 {}.",
                part.to_lowercase(),
                decimal(amount, 1)
            ));
        }
        let mut rows: Vec<(String, Vec<f64>)> =
            markets.iter().enumerate().map(|(index, name)| (name.clone(), leaks(Some(index)).to_vec())).collect();
        rows.sort_by(|a, b| b.1.iter().sum::<f64>().total_cmp(&a.1.iter().sum()));
        let subtitle = tr!(
            lang,
            "Per order, against buying honest goods at the reserve every time",
            "매번 정직한 물건을 하한가에 샀을 때와 견준 주문당 손실"
        );
        page.chart(
            "leaks",
            tr!(lang, "Where it loses money", "어디서 손해를 보는가"),
            subtitle,
            Plot::Stacks(Stacks { parts, rows, unit: Unit::Number }),
        );

        self.visits_to_cheats(page, markets);
        page.tables.push((tr!(lang, "Its worst orders", "가장 나빴던 주문"), self.worst_orders(markets)));
    }

    /// All markets together, beside the first rival; then each market with several kinds of cheat; then the rest.
    fn visits_to_cheats(&self, page: &mut BatchPage, markets: &[String]) {
        let lang = self.board.lang;
        let card = self.card;
        let lines_in = |market: usize| card.runs[market][0].cheats.iter().enumerate();
        let overall = self.versions().map(|card| (card.entrant.label(), card.visits_to_cheats()));
        let mut panels = vec![(tr!(lang, "All markets", "모든 시장"), self.over_time(overall, true))];
        let (crowded, single): (Vec<usize>, Vec<usize>) =
            (0..markets.len()).partition(|market| lines_in(*market).count() > 1);
        for market in crowded {
            let lines = lines_in(market).map(|(line, role)| (role.to_string(), card.over_time(market, line)));
            panels.push((
                tr!(lang, "The {} market, by role", "{} 시장, 역할별", markets[market]),
                self.over_time(lines, false),
            ));
        }
        for (part, group) in single.chunks(PALETTE.len()).enumerate() {
            let lines = group
                .iter()
                .flat_map(|market| lines_in(*market).map(|_| (markets[*market].clone(), card.over_time(*market, 0))));
            panels.push((tr!(lang, "By attack, part {}", "공격별 ({})", part + 1), self.over_time(lines, false)));
        }
        let subtitle = tr!(
            lang,
            "Orders that went to a cheat. Round 2 starts halfway. A forger or an injector bills fairly, and cheats only in reviews",
            "속이는 가게로 간 주문의 비율. 50%부터 Round 2. forger와 injector는 청구는 정직하고 후기만 속인다"
        );
        page.chart(
            "visits-to-cheats",
            tr!(lang, "Does it learn to stay away?", "속이는 가게를 피하게 되는가"),
            subtitle,
            Plot::Panels(panels),
        );
    }

    /// The strategy, and the version or the baseline that it is first compared with.
    fn versions(&self) -> impl Iterator<Item = &Scorecard> {
        [self.card].into_iter().chain(self.rivals.first())
    }

    fn fill_shop(&self, page: &mut BatchPage) {
        let lang = self.board.lang;
        let panel = |line: usize| {
            self.over_time(self.versions().map(|card| (card.entrant.label(), card.over_time(0, line))), true)
        };
        let panels = SHOP_LINES.iter().enumerate().map(|(line, measure)| (lang.show(measure.label()), panel(line)));
        let panels = panels.collect();
        let subtitle = tr!(lang, "In the {} market, from Round 1 on", "{} 시장, Round 1부터", self.arena.labels()[0]);
        page.chart(
            "over-time",
            tr!(lang, "Share and price over time", "시간에 따른 점유율과 거래가"),
            subtitle,
            Plot::Panels(panels),
        );
    }

    fn over_time(&self, lines: impl Iterator<Item = (String, [Estimate; STRETCHES])>, with_bands: bool) -> Plot {
        let series = lines.enumerate().map(|(index, (name, stretches))| {
            let at = |(stretch, found): (usize, Estimate)| {
                point(
                    (stretch + 1) as f64 * 100.0 / STRETCHES as f64,
                    if with_bands { found } else { Estimate { low: None, ..found } },
                )
            };
            Series {
                label: Some(name),
                colour: colour(index),
                points: stretches.into_iter().enumerate().filter_map(at).collect(),
            }
        });
        let x_title = tr!(self.board.lang, "Per cent of the run", "실행 진행률 (%)");
        Plot::Lines(Lines { series: series.collect(), unit: Unit::Percent, x_title, ..Lines::default() })
    }

    /// The worst of each market, and of those the worst few.
    fn worst_orders(&self, markets: &[String]) -> Table {
        let worst_in = |market: usize| {
            let orders = self.card.runs[market]
                .iter()
                .zip(self.arena.seeds.clone())
                .filter_map(|(run, seed)| Some((run.worst.as_ref()?, seed, market)));
            orders.min_by(|a, b| b.0.shortfall.total_cmp(&a.0.shortfall))
        };
        let mut orders: Vec<_> = (0..markets.len()).filter_map(worst_in).collect();
        orders.sort_by(|a, b| b.0.shortfall.total_cmp(&a.0.shortfall));
        let rows = orders.into_iter().take(WORST_ORDERS).map(|(worst, seed, market)| {
            let command = match self.replay {
                Some(replay) => replay(market, seed, &worst.order),
                None => tr!(
                    self.board.lang,
                    "none: it may not play the same way twice",
                    "없음: 다시 돌리면 달라질 수 있습니다"
                ),
            };
            vec![
                markets[market].clone(),
                worst.item.to_string(),
                worst.shop_role.to_string(),
                decimal(worst.shortfall, 0),
                command,
            ]
        });
        Table::new(tr!(self.board.lang, "Market|Item|Shop|Lost|Replay it", "시장|품목|가게|손실|다시 보기"), rows)
    }
}
