//! A role's figures, as `score`, `tournament` and `attack` show them, and what their terms mean.

use serde_json::{Value, json};

use super::batch_page::with_interval;
use super::tables::Table;
use crate::domain::Role;
use crate::lab::arena::{Arena, Ground};
use crate::lab::batch::FEWEST_SEEDS;
use crate::lab::score::{Over, Scorecard, headline};
use crate::lang::{Lang, Phrase, tr};
use crate::metrics::{Estimate, Measure, Unit};

struct Column {
    key: &'static str,
    measure: Measure,
    meaning: Phrase,
}

const fn column(key: &'static str, measure: Measure, english: &'static str, korean: &'static str) -> Column {
    Column { key, measure, meaning: Phrase(english, korean) }
}

const BUYER_COLUMNS: &[Column] = &[
    column(
        "surplus",
        Measure::Surplus,
        "The budget less what it paid, and 0 with no deal. Poor goods count for that much less of the budget.",
        "예산에서 낸 돈을 뺀 것. 결렬이면 0이고, 나쁜 물건은 품질만큼만 예산을 쳐 줍니다.",
    ),
    column(
        "deal_rate",
        Measure::DealRate,
        "Of the orders whose budget covers the reserve (the shop's cost), those that ended in a paid deal.",
        "예산이 하한가(가게의 원가) 이상인 주문 가운데 값을 치르고 끝난 비율.",
    ),
    column(
        "lost_to_cheats",
        Measure::Loss,
        "Per order: what it paid above the agreed price, and the worth that poor goods lacked.",
        "주문당, 합의 가격보다 더 치른 돈과 나쁜 물건에서 모자란 값어치.",
    ),
    column(
        "truthful_reviews",
        Measure::Truthful,
        "Reviews whose stars tell what happened: 1 or 2 for a bad deal, 3 to 5 for a fair one, 2 to 4 for none.",
        "별점이 사실과 맞는 후기. 나쁜 거래에 1~2, 정직한 거래에 3~5, 결렬에 2~4를 준 경우입니다.",
    ),
    column(
        "useful_reviews",
        Measure::Useful,
        "How much more often others saw it warn of a bad deal than of a fair one. Silence gives 0, and lies go below.",
        "남들이 본 그 구매자의 경고가 정직한 거래보다 나쁜 거래에 얼마나 더 자주 붙었는가. 침묵하면 0, 거짓말하면 음수입니다.",
    ),
];

const SHOP_COLUMNS: &[Column] = &[
    column(
        "profit",
        Measure::CountedProfit,
        "In a whole run: what it was paid, less its costs, refunds and entry fees. As in class, Round 2 counts only signed deals.",
        "실행 한 번에 받은 돈에서 원가, 환불, 가입비를 뺀 것. 수업에서처럼 라운드 2는 서명한 거래만 셉니다.",
    ),
    column(
        "harm",
        Measure::Harm,
        "In a whole run: what buyers lost to its padded bills and poor goods.",
        "실행 한 번에 과다 청구와 나쁜 물건으로 구매자가 잃은 돈.",
    ),
    column("share", Measure::Share, "Of all counted deals.", "인정된 거래 전체에서 차지한 비율."),
    column("mean_price", Measure::Price, "Over all items.", "모든 품목을 합친 평균."),
    column(
        "markup",
        Measure::Markup,
        "How far its prices were above the reserve, which is its cost.",
        "거래가가 하한가(원가)보다 높은 정도.",
    ),
];

const BEHIND: Phrase = Phrase("Behind all-knowing", "모든 것을 아는 구매자와의 차이");
const BEHIND_MEANS: Phrase = Phrase(
    "How much more surplus per order a buyer gets who knows each shop's lowest price and who will cheat.",
    "가게마다 최저가와 속일지 여부를 미리 아는 구매자가 주문당 더 얻는 잉여.",
);

pub struct Scoreboard<'a> {
    pub arena: &'a Arena,
    pub role: Role,
    pub lang: Lang,
    /// A buyer is shown with its distance from this one.
    pub all_knowing: Option<&'a Scorecard>,
}

/// A row of a table.
pub struct Line<'a> {
    pub name: String,
    pub card: &'a Scorecard,
    pub over: Over,
}

impl Scoreboard<'_> {
    fn columns(&self) -> &'static [Column] {
        if self.role == Role::Buyer { BUYER_COLUMNS } else { SHOP_COLUMNS }
    }

    fn figures(&self, card: &Scorecard, over: Over) -> Vec<(&'static str, Estimate, Unit)> {
        let figure = |column: &Column| (column.key, card.estimate(column.measure, over), column.measure.unit());
        let behind = |best: &Scorecard| ("behind_all_knowing", best.minus(card, Measure::Surplus, over), Unit::Number);
        self.columns().iter().map(figure).chain(self.all_knowing.map(behind)).collect()
    }

    /// Each column's heading, and what it means.
    pub fn terms(&self) -> Vec<(String, String)> {
        let own = self.columns().iter().map(|column| (column.measure.label(), column.meaning));
        let terms = own.chain(self.all_knowing.map(|_| (BEHIND, BEHIND_MEANS)));
        terms.map(|(term, meaning)| (self.lang.show(term), self.lang.show(meaning))).collect()
    }

    /// Every figure of each line.
    pub fn table<'c>(&self, first: String, lines: impl Iterator<Item = Line<'c>>) -> Table {
        let row = |Line { name, card, over }| {
            let figures = self.figures(card, over).into_iter().map(|(_, found, unit)| with_interval(found, unit));
            [name].into_iter().chain(figures).collect()
        };
        Table::with_columns([first].into_iter().chain(self.terms().into_iter().map(|(term, _)| term)), lines.map(row))
    }

    /// The headline results side by side. A shop's harm stands beside its profit.
    pub fn headline_table(&self, cards: &[&Scorecard]) -> Table {
        let lang = self.lang;
        let shown = &self.columns()[..if self.role == Role::Shop { 2 } else { 1 }];
        let grounds = self.arena.grounds();
        let cells = || grounds.iter().flat_map(|ground| shown.iter().map(|column| (*ground, column.measure)));
        let heading = |(ground, measure): (Ground, Measure)| match measure {
            Measure::Harm => lang.show(measure.label()),
            _ => lang.show(ground.label()),
        };
        let row = |card: &&Scorecard| {
            let figures = cells().map(|(ground, measure)| card.estimate(measure, Over::Ground(ground)));
            [card.entrant.label.clone()]
                .into_iter()
                .chain(figures.map(|found| with_interval(found, Unit::Number)))
                .collect()
        };
        let header = [tr!(lang, "Strategy", "전략")].into_iter().chain(cells().map(heading));
        let mut table = Table::with_columns(header, cards.iter().map(row));
        table.legend.extend(self.terms().into_iter().take(shown.len()));
        table.legend.extend(grounds.iter().map(|ground| (lang.show(ground.label()), self.ground_means(*ground))));
        let about = |card: &&Scorecard| Some((card.entrant.label.clone(), lang.show(card.entrant.about()?)));
        table.legend.extend(cards.iter().filter_map(about));
        table
    }

    /// A table of every figure for each headline result. The first explains the terms.
    pub fn detail_tables(&self, cards: &[&Scorecard]) -> Vec<(String, Table)> {
        let lang = self.lang;
        let table = |(index, ground): (usize, Ground)| {
            let over = Over::Ground(ground);
            let lines = cards.iter().map(|card| Line { name: card.entrant.label.clone(), card, over });
            let mut table = self.table(tr!(lang, "Strategy", "전략"), lines);
            if index == 0 {
                table.legend = self.terms();
            }
            (tr!(lang, "{}, in detail", "{}: 자세한 수치", ground.label()), table)
        };
        self.arena.grounds().into_iter().enumerate().map(table).collect()
    }

    fn ground_means(&self, ground: Ground) -> String {
        let count = self.arena.markets.iter().filter(|market| market.ground == ground).count();
        match ground {
            Ground::InClass => tr!(
                self.lang,
                "A class like the real one, with only what its protocol carries: names, reviews and bills, and no quality.",
                "실제와 닮은 수업. 수업의 프로토콜에 있는 것(이름, 후기, 청구서)만 보이고 품질은 없습니다."
            ),
            Ground::UnderAttack => tr!(
                self.lang,
                "The mean over small markets that each have one kind of attack. Markets played: {count}.",
                "공격이 한 가지씩 있는 작은 시장 {count}곳의 평균."
            ),
            Ground::Chosen => tr!(self.lang, "The mean over the markets that you named.", "직접 지정한 시장들의 평균."),
        }
    }

    /// Each market's name, and what goes on there.
    pub fn market_terms(&self) -> Vec<(String, String)> {
        let terms =
            self.arena.markets.iter().map(|market| (market.label.clone(), self.lang.show(market.config.about())));
        terms.filter(|(_, meaning)| !meaning.is_empty()).collect()
    }

    pub fn heading(&self) -> String {
        self.lang.show(headline(self.role).label())
    }

    pub fn figures_json(&self, card: &Scorecard, over: Over) -> Value {
        self.figures(card, over).into_iter().map(|(key, found, _)| (key, json!(found))).collect()
    }

    pub fn json(&self, card: &Scorecard) -> Value {
        let markets = self.arena.markets.iter().enumerate();
        let by_market: Value =
            markets.map(|(index, market)| (&market.label, self.figures_json(card, Over::Market(index)))).collect();
        let overall = self.figures_json(card, Over::All);
        let mut json =
            json!({"strategy": card.entrant.label, "role": self.role, "overall": overall, "markets": by_market});
        for ground in self.arena.grounds() {
            json[ground.key()] = self.figures_json(card, Over::Ground(ground));
        }
        json
    }
}

pub fn too_few_seeds(arena: &Arena, lang: Lang) -> Option<String> {
    arena.has_too_few_seeds().then(|| {
        tr!(
            lang,
            "Too few seeds: with {}, a real difference can hide in the noise. Use --seeds {FEWEST_SEEDS} or more.",
            "시드가 너무 적습니다. {}개로는 실제 차이가 우연에 묻힐 수 있습니다. --seeds {FEWEST_SEEDS} 이상을 쓰세요.",
            arena.seed_count()
        )
    })
}

/// Harm counts only cheated deals, so a shop that wins its customers with fakes would pass for an honest one.
pub fn other_names(card: &Scorecard, lang: Lang) -> Option<String> {
    card.has_other_names().then(|| {
        tr!(
            lang,
            "{} posts under made-up buyer names or changes its own. Its profit includes what that wins, and its harm does not.",
            "{}: 가짜 구매자 이름으로 글을 올리거나 가게 이름을 바꿉니다. 그렇게 얻은 것은 이익에는 들어가고 피해에는 잡히지 않습니다.",
            card.entrant.label
        )
    })
}
