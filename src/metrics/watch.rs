//! The figures behind the lecture's WATCH questions, and whether each one's lesson shows in a run.

use serde::{Deserialize, Serialize};

use super::{Prices, RoundTally, Tally};
use crate::market::{Reviews, Rules};

/// Prices scatter when the middle half of some item's deals spans more than this share of its median.
const SCATTER: f64 = 0.05;
/// A change of share that a class would notice.
const VISIBLE_MOVE: f64 = 0.05;
/// A gap between the dearest and the cheapest deal that a class would notice, as a share of the cheapest.
const VISIBLE_GAP: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    Scatter,
    TopShare,
    Gap,
    Movers,
    Mismatch,
    Newcomer,
    Fallers,
    Unsigned,
    Tighter,
}

impl Question {
    /// The three that the lecture asks of a round with such rules.
    pub fn under(rules: &Rules) -> [Question; 3] {
        match rules.reviews {
            _ if rules.verified_only => [Question::Fallers, Question::Unsigned, Question::Tighter],
            Reviews::None => [Question::Scatter, Question::TopShare, Question::Gap],
            _ => [Question::Movers, Question::Mismatch, Question::Newcomer],
        }
    }
}

/// One round, beside those that it is compared with.
pub struct Watch<'a> {
    pub tally: &'a Tally,
    pub number: usize,
    pub round: &'a RoundTally,
    pub previous: Option<(&'a usize, &'a RoundTally)>,
    pub first: Option<(&'a usize, &'a RoundTally)>,
}

impl<'a> Watch<'a> {
    pub fn new(tally: &'a Tally, number: usize) -> Option<Self> {
        let earlier = || tally.rounds.range(..number).filter(|(_, round)| round.deals > 0);
        Some(Watch {
            tally,
            number,
            round: tally.rounds.get(&number)?,
            previous: earlier().next_back(),
            first: earlier().next(),
        })
    }

    /// The catalog's items that were traded.
    pub fn items(&self) -> impl Iterator<Item = (&'a str, &'a Prices)> {
        self.tally.catalog.iter().filter_map(|item| Some((item.name.as_str(), self.round.items.get(&item.name)?)))
    }

    pub fn prices_scatter(&self) -> bool {
        self.items().any(|(_, prices)| f64::from(prices.middle_half()) > SCATTER * f64::from(prices.quantile(0.5)))
    }

    /// Each shop whose share changed, with its share before and now, from the largest fall to the largest rise.
    pub fn moves(&self) -> Vec<(usize, f64, f64)> {
        let shares = |(_, before): (_, &RoundTally)| {
            (0..self.round.shops.len()).map(|row| (row, before.share(row), self.round.share(row))).collect()
        };
        let mut moves: Vec<(usize, f64, f64)> = self.previous.map(shares).unwrap_or_default();
        moves.retain(|(_, before, now)| before != now);
        moves.sort_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)));
        moves
    }

    /// The shops that joined during this round.
    pub fn newcomers(&self) -> Vec<usize> {
        (0..self.round.shops.len()).filter(|row| self.tally.shops[*row].joined_late == Some(self.number)).collect()
    }

    /// The shops that sold and signed nothing, those with the most receipts first.
    pub fn unsigned(&self) -> Vec<usize> {
        let counts = |row: &usize| self.round.counts(*row);
        let mut rows: Vec<usize> = (0..self.round.shops.len())
            .filter(|row| counts(row).receipts > 0 && counts(row).unsigned == counts(row).receipts)
            .collect();
        rows.sort_by_key(|row| std::cmp::Reverse(counts(row).receipts));
        rows
    }

    /// Each item's prices in the first round and now.
    pub fn prices_then_and_now(&self) -> Vec<(&'a str, &'a Prices, &'a Prices)> {
        self.items().filter_map(|(item, now)| Some((item, self.first?.1.items.get(item)?, now))).collect()
    }

    /// Whether a class that asks `question` of this round would see what the lecture hopes for.
    pub fn lesson_shows(&self, question: Question) -> bool {
        let counts = |row: usize| self.round.counts(row);
        match question {
            Question::Scatter => self.prices_scatter(),
            Question::TopShare => {
                self.round.leader().is_some_and(|row| counts(row).receipts_with_order * 2 < counts(row).receipts)
            }
            Question::Gap => {
                self.items().any(|(_, prices)| f64::from(prices.spread()) >= VISIBLE_GAP * f64::from(prices.min()))
            }
            Question::Movers => self.moves().last().is_some_and(|(_, before, now)| now - before >= VISIBLE_MOVE),
            Question::Mismatch => self.round.shops.iter().any(|shop| shop.reviews >= 2 * shop.receipts + 10),
            // Longer than its turn would take if shops were served evenly.
            Question::Newcomer => self.newcomers().iter().any(|row| {
                let wait =
                    self.tally.shops[*row].first_customer_after.unwrap_or_else(|| self.tally.deals_since_join(*row));
                wait > self.round.shops.len() as u64
            }),
            Question::Fallers => self.moves().first().is_some_and(|(_, before, now)| before - now >= VISIBLE_MOVE),
            Question::Unsigned => self.unsigned().iter().any(|row| counts(*row).deals == 0),
            Question::Tighter => {
                let items = self.prices_then_and_now();
                !items.is_empty() && items.iter().all(|(_, then, now)| now.middle_half() < then.middle_half())
            }
        }
    }
}
