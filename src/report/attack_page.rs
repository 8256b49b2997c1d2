//! The market that hurts one buyer most, beside the stock attacks.

use serde_json::{Value, json};

use super::batch_page::{BatchPage, bar, point, signed};
use super::chart::{Bars, GREY, Lines, PALETTE, Plot, Series};
use super::numbers::{Unit, count};
use super::scheme;
use super::scoreboard::{Line, Scoreboard, too_few_seeds};
use super::tables::Table;
use crate::domain::Role;
use crate::lab::attack::{Attack, FOUND, NO_CHEATS};
use crate::lab::score::Over;
use crate::lab::score_probe::STRETCHES;
use crate::lab::sweep::label;
use crate::lang::{Lang, tr};
use crate::metrics::{Estimate, Measure};

pub struct AttackPage<'a> {
    attack: &'a Attack,
    board: Scoreboard<'a>,
    /// The stock attacks' places, the one that hurts most first.
    stock: Vec<usize>,
}

impl<'a> AttackPage<'a> {
    pub fn new(attack: &'a Attack, lang: Lang) -> Self {
        let board =
            Scoreboard { arena: &attack.arena, role: Role::Buyer, lang, all_knowing: Some(&attack.all_knowing) };
        AttackPage { attack, board, stock: attack.stock() }
    }

    /// What the cheats that were found do.
    pub fn sentence(&self, lang: Lang) -> String {
        let Attack { cheats, items, card, .. } = self.attack;
        let scheme = scheme::in_words(&cheats.params, items, lang).unwrap_or_default();
        tr!(
            lang,
            "The worst that was found for {} is {} shops of one kind. {scheme}",
            "{}에게 가장 해로운 것으로 찾은 것은 이런 가게 {}곳입니다. {scheme}",
            card.entrant.label,
            cheats.count
        )
    }

    fn surplus(&self, market: usize) -> Estimate {
        self.attack.card.estimate(Measure::Surplus, Over::Market(market))
    }

    /// The surplus in the market that was found, less that under the worst stock attack.
    fn against_stock(&self) -> Estimate {
        let by_seed = |market| self.attack.card.by_seed(Measure::Surplus, Over::Market(market));
        Estimate::of_difference(&by_seed(FOUND), &by_seed(self.stock[0]))
    }

    fn name(&self, market: usize) -> String {
        match market {
            FOUND => tr!(self.board.lang, "The market found", "찾아낸 시장"),
            NO_CHEATS => tr!(self.board.lang, "No cheats", "속이는 가게 없음"),
            _ => self.attack.arena.markets[market].label.clone(),
        }
    }

    fn comparison(&self) -> String {
        let lang = self.board.lang;
        let level = |market| Unit::Number.show(self.attack.card.score(Over::Market(market)));
        let difference = self.against_stock();
        let figure = signed(difference, Unit::Number);
        let verdict = if difference.sign().is_lt() {
            tr!(lang, "That is worse than every stock attack: {figure}.", "기본 공격 어느 것보다도 나쁩니다: {figure}.")
        } else {
            tr!(
                lang,
                "That is not surely worse than the stock attacks: {figure}.",
                "기본 공격보다 확실히 나쁘지는 않습니다: {figure}."
            )
        };
        tr!(
            lang,
            "Its surplus per order is {} there, against {} with no cheats and {} under {}, the worst stock attack. {verdict}",
            "그 시장에서 주문당 잉여는 {}입니다. 속이는 가게가 없으면 {}, 가장 센 기본 공격({3})에서는 {2}입니다. {verdict}",
            level(FOUND),
            level(NO_CHEATS),
            level(self.stock[0]),
            self.name(self.stock[0])
        )
    }

    pub fn fill(&self, page: &mut BatchPage) {
        let lang = self.board.lang;
        let Attack { arena, card, settings, tried, first_search_seed, .. } = self.attack;
        page.findings.extend(too_few_seeds(arena, lang));
        page.findings.extend([self.sentence(lang), self.comparison()]);
        let markets = [&[FOUND][..], &self.stock, &[NO_CHEATS]].concat();
        let colour = |market: usize| match market {
            FOUND => PALETTE[3],
            NO_CHEATS => PALETTE[0],
            _ => GREY,
        };
        let bars = markets.iter().map(|market| bar(self.name(*market), self.surplus(*market), colour(*market)));
        let title = tr!(lang, "What each attack leaves {}", "공격마다 {}에게 남는 것", card.entrant.label);
        let subtitle = tr!(
            lang,
            "Surplus per order, on seeds that the search did not use",
            "탐색에 쓰지 않은 시드에서 잰 주문당 잉여"
        );
        page.chart("attacks", title, subtitle, Plot::Bars(Bars::new(bars, Unit::Number)));

        let series = [FOUND, self.stock[0]].map(|market| {
            let at = |(stretch, found)| point((stretch + 1) as f64 * 100.0 / STRETCHES as f64, found);
            let points = card.over_time(Over::Market(market), 0).into_iter().enumerate().filter_map(at).collect();
            Series::named(self.name(market), colour(market), points)
        });
        let x_title = tr!(lang, "Orders so far (%)", "주문 진행률 (%)");
        let lines = Lines { series: series.into(), unit: Unit::Percent, x_title, ..Lines::default() };
        let title = tr!(lang, "Does it learn to stay away?", "속이는 가게를 피하게 되는가");
        let subtitle = tr!(lang, "Its orders that went to a cheat", "속이는 가게로 간 주문의 비율");
        page.chart("visits-to-cheats", title, subtitle, Plot::Lines(lines));

        let lines = markets.iter().map(|market| Line { name: self.name(*market), card, over: Over::Market(*market) });
        let mut table = self.board.table(tr!(lang, "Market", "시장"), lines);
        table.legend = self.board.terms();
        table.legend.extend(self.board.market_terms().into_iter().skip(NO_CHEATS + 1));
        page.tables.push((tr!(lang, "Market by market", "시장별 결과"), table));
        let rows = settings.iter().map(|(key, value)| vec![key.clone(), label(value)]);
        let table = Table::new(tr!(lang, "Key|Value", "키|값"), rows);
        page.tables.push((tr!(lang, "The settings in config.toml", "config.toml의 설정"), table));
        page.terminal_tables = 0;
        page.notes.push(tr!(
            lang,
            "The search tried {} settings, on seeds from {first_search_seed} up. A worse market may exist. To test a new version there, use `score --market` with config.toml.",
            "시드 {first_search_seed}부터에서 설정 {}가지를 시험했습니다. 더 나쁜 시장이 있을 수도 있습니다. 새 버전을 이 시장에서 시험하려면 `score --market`에 config.toml을 주세요.",
            count(*tried as u64)
        ));
    }

    pub fn summary(&self) -> Value {
        let Attack { arena, card, settings, .. } = self.attack;
        let figures = |market: usize| self.board.figures_json(card, Over::Market(market));
        let stock: Value = self.stock.iter().map(|market| (&arena.markets[*market].label, figures(*market))).collect();
        json!({
            "strategy": card.entrant.label,
            "sentence": self.sentence(Lang::En),
            "settings": Value::from_iter(settings.clone()),
            "found": figures(FOUND),
            "no_cheats": figures(NO_CHEATS),
            "stock": stock,
            "worst_stock": arena.markets[self.stock[0]].label,
            "difference": self.against_stock(),
        })
    }
}
