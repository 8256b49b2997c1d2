//! A ranking, and the heat map of strategies by market.

use serde_json::Value;

use super::batch_page::{BatchPage, bar};
use super::chart::{Bars, HeatMap, PALETTE, Plot, Shading};
use super::numbers::{Unit, or_none};
use super::scoreboard::Scoreboard;
use super::tables::Table;
use crate::lab::arena::Ground;
use crate::lab::score::{Over, Scorecard, headline, ranks};
use crate::lang::tr;

/// More rows than this go on to another chart.
const CHART_ROWS: usize = 20;

/// The entries of one role.
pub struct Ranking<'a> {
    board: Scoreboard<'a>,
    /// Best first.
    cards: Vec<Scorecard>,
    overall: Vec<usize>,
    by_ground: Vec<(Ground, Vec<usize>)>,
}

/// Such as `3`, or `3=` if it is shared.
fn place(ranks: &[usize], card: usize) -> String {
    let is_shared = ranks.iter().filter(|rank| **rank == ranks[card]).count() > 1;
    format!("{}{}", ranks[card], if is_shared { "=" } else { "" })
}

impl<'a> Ranking<'a> {
    pub fn new(board: Scoreboard<'a>, mut cards: Vec<Scorecard>) -> Self {
        cards.sort_by(|a, b| b.score(Over::All).total_cmp(&a.score(Over::All)));
        let of_ground = |ground| (ground, ranks(&cards, Over::Ground(ground)));
        let by_ground = board.arena.grounds().into_iter().map(of_ground).collect();
        Ranking { board, overall: ranks(&cards, Over::All), by_ground, cards }
    }

    pub fn json(&self) -> impl Iterator<Item = Value> {
        self.cards.iter().enumerate().map(|(index, card)| {
            let mut json = self.board.json(card);
            json["rank"] = self.overall[index].into();
            for (ground, ranks) in &self.by_ground {
                json[ground.key()]["rank"] = ranks[index].into();
            }
            json
        })
    }

    pub fn table(&self) -> (String, Table) {
        let lang = self.board.lang;
        let mut table = self.board.headline_table(&Vec::from_iter(&self.cards));
        if self.by_ground.len() > 1 {
            for (ground, ranks) in &self.by_ground {
                table.header.push(tr!(lang, "Rank {}", "{} 순위", lang.show(ground.label()).to_lowercase()));
                table.rows.iter_mut().enumerate().for_each(|(card, row)| row.push(place(ranks, card)));
            }
        }
        table.header.push(tr!(lang, "Beaten by", "앞선 전략 수"));
        for (card, row) in self.cards.iter().zip(&mut table.rows) {
            row.push(self.cards.iter().filter(|other| other.beats(card, Over::All)).count().to_string());
        }
        let beaten = tr!(
            lang,
            "How many entries are ahead of it by more than noise. Ties can chain, so this may differ within one rank.",
            "우연 이상으로 앞선 전략의 수. 공동 순위는 사슬처럼 이어질 수 있어, 같은 순위 안에서도 다를 수 있습니다."
        );
        table.legend.insert(0, (tr!(lang, "Beaten by", "앞선 전략 수"), beaten));
        table.header.insert(0, tr!(lang, "Rank", "순위"));
        table.rows.iter_mut().enumerate().for_each(|(card, row)| row.insert(0, place(&self.overall, card)));
        let rule = tr!(
            lang,
            "By the mean of the headline results. An entry shares (=) the rank of the best one that it cannot be told from.",
            "대표 결과들의 평균 순. 차이가 우연 수준인 전략 가운데 가장 나은 것과 순위를 같이 씁니다(=)."
        );
        table.legend.insert(0, (table.header[0].clone(), rule));
        (tr!(lang, "The {}s: {}", "{} 순위: {}", self.board.role, self.board.heading().to_lowercase()), table)
    }

    /// The charts, and the tables behind the ranking.
    pub fn fill(&self, page: &mut BatchPage) {
        let lang = self.board.lang;
        page.tables.extend(self.board.detail_tables(&Vec::from_iter(&self.cards)));
        let rows: Vec<(String, Vec<Option<f64>>)> = (0..self.cards.len()).map(|card| self.by_market(card)).collect();
        let markets = Vec::from_iter(self.board.arena.markets.iter().map(|market| market.label.clone()));
        let row = |(name, values): &(String, Vec<Option<f64>>)| {
            let figures = values.iter().map(|value| or_none(*value, |value| Unit::Number.show(value)));
            [name.clone()].into_iter().chain(figures).collect()
        };
        let header = [tr!(lang, "Strategy", "전략")].into_iter().chain(markets.clone());
        let table = Table { legend: self.board.market_terms(), ..Table::with_columns(header, rows.iter().map(row)) };
        let by_market = tr!(lang, "{}, by market", "시장별 {}", self.board.heading());
        page.tables.push((by_market.clone(), table));

        for start in (0..self.cards.len()).step_by(CHART_ROWS) {
            let shown = start..self.cards.len().min(start + CHART_ROWS);
            let part = if start == 0 { String::new() } else { format!("-{}", start / CHART_ROWS + 1) };
            let panel = |(ground, _): &(Ground, _)| {
                let found = |card: usize| self.cards[card].estimate(headline(self.board.role), Over::Ground(*ground));
                let bars = shown.clone().map(|card| bar(rows[card].0.clone(), found(card), PALETTE[0]));
                (lang.show(ground.label()), Plot::Bars(Bars::new(bars, Unit::Number)))
            };
            let ties = tr!(lang, "A rank with = is shared", "=가 붙은 순위는 공동 순위");
            let panels = Plot::panels_on_one_scale(self.by_ground.iter().map(panel));
            page.chart(&format!("{}-ranking{part}", self.board.role), self.board.heading(), ties, panels);
            let shading = tr!(lang, "Darker is a better place within its column", "열 안에서 순위가 높을수록 진하다");
            let heat_map = Plot::HeatMap(HeatMap {
                columns: markets.clone(),
                rows: rows.clone(),
                shown,
                shading: Shading::ByPlace,
                unit: Unit::Number,
                marked: Vec::new(),
            });
            page.chart(&format!("{}-heat-map{part}", self.board.role), by_market.clone(), shading, heat_map);
        }
    }

    fn by_market(&self, index: usize) -> (String, Vec<Option<f64>>) {
        let card = &self.cards[index];
        let in_market = |market| card.estimate(headline(self.board.role), Over::Market(market)).estimate;
        let name = format!("{}  {}", place(&self.overall, index), card.entrant.label);
        (name, (0..card.runs.len()).map(in_market).collect())
    }
}
