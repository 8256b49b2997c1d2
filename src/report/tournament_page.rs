//! A ranking, and the heat map of strategies by attack.

use super::batch_page::{BatchPage, bar};
use super::chart::{Bars, HeatMap, PALETTE, Plot};
use super::numbers::Unit;
use super::scoreboard::{Line, Scoreboard};
use crate::lab::score::{Scorecard, headline};
use crate::lang::tr;

/// Charts show the best so many. The table has them all.
const MOST_ROWS: usize = 30;

/// `cards` are of one role, best first.
pub fn fill(page: &mut BatchPage, board: &Scoreboard, cards: &[Scorecard], ranks: &[usize], markets: &[String]) {
    let lang = page.lang;
    let role = board.role;
    let measure = headline(role);
    let heading = lang.show(measure.label());
    let place = |rank: &usize| {
        format!("{rank}{}", if ranks.iter().filter(|other| *other == rank).count() > 1 { "=" } else { "" })
    };
    let mut table = board.table(tr!(lang, "Strategy", "전략"), cards.iter().map(Line::overall));
    table.header.insert(0, tr!(lang, "Rank", "순위"));
    table.rows.iter_mut().zip(ranks).for_each(|(row, rank)| row.insert(0, place(rank)));
    page.tables.push((tr!(lang, "The {role}s", "{role} 순위"), table));

    let shown = || {
        cards
            .iter()
            .zip(ranks)
            .take(MOST_ROWS)
            .map(|(card, rank)| (format!("{}  {}", place(rank), card.entrant.label()), card))
    };
    let bars = shown().map(|(name, card)| bar(name, card.estimate(measure, None), PALETTE[0])).collect();
    let ties = tr!(
        lang,
        "Mean over the markets. A rank with = is shared: the paired difference is only noise",
        "시장 전체의 평균. =가 붙은 순위는 차이가 우연 수준인 공동 순위"
    );
    page.chart(&format!("{role}-ranking"), heading.clone(), ties, Plot::Bars(Bars { bars, unit: Unit::Number }));
    let by_market =
        |card: &Scorecard| (0..markets.len()).map(|market| card.estimate(measure, Some(market)).estimate).collect();
    let heat_map =
        HeatMap { columns: markets.to_vec(), rows: shown().map(|(name, card)| (name, by_market(card))).collect() };
    let title = tr!(lang, "{heading}, by attack", "공격별 {heading}");
    page.chart(
        &format!("{role}-heat-map"),
        title,
        tr!(lang, "Darker is better, within each column", "열마다 진할수록 좋다"),
        Plot::HeatMap(heat_map),
    );
}
