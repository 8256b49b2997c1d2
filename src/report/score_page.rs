//! One strategy's score: how it compares, where it bleeds, and its worst orders.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::batch_page::{BatchPage, bar, point, with_interval};
use super::chart::{Bars, GREY, Lines, PALETTE, Plot, Series, Stacks, colour};
use super::numbers::{Unit, decimal};
use super::tables::Table;
use super::{Lang, tr};
use crate::domain::Role;
use crate::lab::arena::Arena;
use crate::lab::score::{Card, Metric, STRETCHES};
use crate::metrics::Estimate;

const WORST_ORDERS: usize = 6;

/// A figure of a role's table: its key in JSON, its heading and its unit.
pub fn columns(role: Role, lang: Lang) -> Vec<(Metric, &'static str, String, Unit)> {
    match role {
        Role::Buyer => vec![
            (Metric::Surplus, "surplus", tr!(lang, "Surplus per order", "주문당 잉여"), Unit::Number),
            (Metric::DealRate, "deal_rate", tr!(lang, "Deal rate", "성사율"), Unit::Percent),
            (Metric::LostToCheats, "lost_to_cheats", tr!(lang, "Lost to cheats", "속아서 잃은 돈"), Unit::Number),
        ],
        Role::Shop => vec![
            (Metric::Profit, "profit", tr!(lang, "Profit per run", "실행당 이익"), Unit::Number),
            (Metric::Share, "share", tr!(lang, "Share", "점유율"), Unit::Percent),
            (Metric::MeanPrice, "mean_price", tr!(lang, "Mean price", "평균 거래가"), Unit::Number),
            (Metric::Markup, "markup", tr!(lang, "Over reserve", "하한가 대비"), Unit::Percent),
        ],
    }
}

/// A role's figures for one card, and for a buyer its distance from the all-knowing one.
pub struct Scoreboard<'a> {
    pub role: Role,
    pub lang: Lang,
    pub oracle: Option<&'a Card>,
}

impl Scoreboard<'_> {
    fn figures(&self, card: &Card, market: Option<usize>) -> Vec<(&'static str, Estimate, Unit)> {
        let own = columns(self.role, self.lang)
            .into_iter()
            .map(|(metric, key, _, unit)| (key, card.estimate(metric, market), unit));
        own.chain(
            self.oracle.map(|oracle| ("behind_all_knowing", oracle.minus(card, Metric::Surplus, market), Unit::Number)),
        )
        .collect()
    }

    pub fn table<'c>(&self, first: String, rows: impl Iterator<Item = (String, &'c Card, Option<usize>)>) -> Table {
        let gap = self.oracle.map(|_| tr!(self.lang, "Behind all-knowing", "전지적 buyer와의 차이"));
        let header = [first]
            .into_iter()
            .chain(columns(self.role, self.lang).into_iter().map(|column| column.2))
            .chain(gap)
            .collect();
        let row = |(name, card, market)| {
            [name]
                .into_iter()
                .chain(self.figures(card, market).into_iter().map(|(_, found, unit)| with_interval(found, unit)))
                .collect()
        };
        Table { header, rows: rows.map(row).collect() }
    }

    pub fn json(&self, card: &Card, markets: &[String]) -> Value {
        let figures = |market| {
            self.figures(card, market).into_iter().map(|(key, found, _)| (key, json!(found))).collect::<Value>()
        };
        let by_market: Value = markets.iter().enumerate().map(|(index, name)| (name, figures(Some(index)))).collect();
        json!({"strategy": card.entrant.label(), "role": self.role, "overall": figures(None), "markets": by_market})
    }
}

pub struct Score<'a> {
    pub arena: &'a Arena,
    pub board: Scoreboard<'a>,
    pub card: &'a Card,
    /// The other version first, if there is one, and then the baselines.
    pub rivals: &'a [Card],
    /// Gives the command that replays an order, from its market, its seed and its id.
    pub replay: &'a dyn Fn(usize, u64, &str) -> String,
}

impl Score<'_> {
    pub fn fill(&self, page: &mut BatchPage) {
        let Score { card, rivals, board: Scoreboard { role, lang, oracle }, .. } = *self;
        let (markets, headline) = (self.arena.labels(), &columns(role, lang)[0]);
        let everyone = || [card].into_iter().chain(rivals).chain(oracle);
        let overall =
            self.board.table(tr!(lang, "Strategy", "전략"), everyone().map(|card| (card.entrant.label(), card, None)));
        page.tables.push((tr!(lang, "Mean over {} markets", "시장 {}곳의 평균", markets.len()), overall));
        page.findings.extend(rivals.iter().map(|rival| self.verdict(rival)));

        let bars = everyone().enumerate().map(|(index, card)| {
            bar(card.entrant.label(), card.estimate(headline.0, None), if index == 0 { PALETTE[0] } else { GREY })
        });
        let subtitle = tr!(
            lang,
            "Mean over the markets, each strategy on the same orders",
            "모든 전략이 같은 주문을 받았을 때 시장 전체의 평균"
        );
        page.chart(
            "comparison",
            headline.2.clone(),
            subtitle,
            Plot::Bars(Bars { bars: bars.collect(), unit: Unit::Number }),
        );
        let by_market = markets.iter().enumerate().map(|(index, name)| (name.clone(), card, Some(index)));
        page.tables.push((
            tr!(lang, "Market by market", "시장별 결과"),
            self.board.table(tr!(lang, "Market", "시장"), by_market),
        ));
        page.tables.push((tr!(lang, "Paired differences", "같은 seed끼리의 차이"), self.differences()));
        match role {
            Role::Buyer => self.fill_buyer(page, &markets),
            Role::Shop => self.fill_shop(page),
        }
    }

    fn verdict(&self, rival: &Card) -> String {
        let (lang, name) = (self.board.lang, rival.entrant.label());
        let (metric, _, what, unit) = &columns(self.board.role, lang)[0];
        let difference = self.card.minus(rival, *metric, None);
        let (figure, lower) = (with_interval(difference, *unit), what.to_lowercase());
        match difference.sign() {
            _ if difference.interval().is_none() => tr!(
                lang,
                "Against {name}: {lower} differs by {figure}, but one seed cannot tell that from noise.",
                "{name} 대비 {what} 차이는 {figure}. seed 하나로는 우연과 구별할 수 없습니다."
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
        let (lang, columns) = (self.board.lang, columns(self.board.role, self.board.lang));
        let rows = self.rivals.iter().map(|rival| {
            let figures = columns.iter().map(|(metric, .., unit)| {
                let difference = self.card.minus(rival, *metric, None);
                with_interval(difference, *unit)
                    + &if difference.sign().is_eq() { tr!(lang, " noise", " 우연") } else { String::new() }
            });
            [rival.entrant.label()].into_iter().chain(figures).collect()
        });
        let first = tr!(lang, "{} less", "{} 빼기", self.card.entrant.label());
        Table {
            header: [first].into_iter().chain(columns.iter().map(|column| column.2.clone())).collect(),
            rows: rows.collect(),
        }
    }

    fn fill_buyer(&self, page: &mut BatchPage, markets: &[String]) {
        let (lang, card) = (self.board.lang, self.card);
        let leaks = |market| {
            [Metric::LostToCheats, Metric::Overpaid, Metric::Missed]
                .map(|metric| card.estimate(metric, market).estimate.unwrap_or(0.0).max(0.0))
        };
        let parts = vec![
            tr!(lang, "Cheats", "속임"),
            tr!(lang, "Paying above the reserve", "하한가보다 더 낸 돈"),
            tr!(lang, "Missed deals", "놓친 거래"),
        ];
        if let Some((amount, part)) = leaks(None).into_iter().zip(&parts).max_by(|a, b| a.0.total_cmp(&b.0)) {
            page.findings.push(tr!(
                lang,
                "Its biggest leak: {}, {} per order.",
                "가장 크게 새는 곳: {}, 주문당 {}.",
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
            tr!(lang, "Where it bleeds", "어디서 새는가"),
            subtitle,
            Plot::Stacks(Stacks { parts, rows, unit: Unit::Number }),
        );

        self.visits_to_cheats(page, markets);
        page.tables.push((tr!(lang, "Its worst orders", "가장 나빴던 주문"), self.worst_orders(markets)));
    }

    /// All markets together, beside the first rival; then each market with several kinds of cheat; then the rest.
    fn visits_to_cheats(&self, page: &mut BatchPage, markets: &[String]) {
        let (lang, card) = (self.board.lang, self.card);
        let lines_in = |market: usize| card.runs[market][0].over_time.iter().enumerate();
        let overall = self.versions().map(|card| (card.entrant.label(), card.visits_to_cheats()));
        let mut panels = vec![(tr!(lang, "All markets", "모든 시장"), self.over_time(overall, true))];
        let (crowded, single): (Vec<usize>, Vec<usize>) =
            (0..markets.len()).partition(|market| lines_in(*market).count() > 1);
        for market in crowded {
            let lines = lines_in(market).map(|(line, (role, _))| (role.to_string(), card.over_time(market, line)));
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
    fn versions(&self) -> impl Iterator<Item = &Card> {
        [self.card].into_iter().chain(self.rivals.first())
    }

    fn fill_shop(&self, page: &mut BatchPage) {
        let lang = self.board.lang;
        let panel = |line: usize| {
            self.over_time(self.versions().map(|card| (card.entrant.label(), card.over_time(0, line))), true)
        };
        let panels = vec![
            (tr!(lang, "Share", "점유율"), panel(0)),
            (tr!(lang, "Mean price over reserve", "하한가 대비 평균 거래가"), panel(1)),
        ];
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
            let command = (self.replay)(market, seed, &worst.order);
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
