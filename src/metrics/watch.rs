//! The figures behind the lecture's WATCH questions, and whether each one's lesson shows in a run.

use serde::{Deserialize, Serialize};

use super::{Prices, RoundTally, ShopCounts, Tally};
use crate::lang::Phrase;
use crate::market::{Reviews, Rules};

/// Prices scatter when the middle half of some item's deals spans more than this share of its median.
const SCATTER: f64 = 0.05;
/// A change of share that a class would notice.
const VISIBLE_MOVE: f64 = 0.05;
/// A gap between the dearest and the cheapest deal that a class would notice, as a share of the cheapest.
const VISIBLE_GAP: f64 = 0.2;
/// A shop's visits are no luck of the draw when they lie this many standard deviations above an even split.
const BEYOND_LUCK: f64 = 4.0;
/// Prices are tighter when the middle half of the deals is at most this share of its first width.
const TIGHTER: f64 = 0.75;
/// A change of share that is worth naming.
const NAMED_MOVE: f64 = 0.02;
/// A shop is not named for fewer reviews or receipts than this.
const A_FEW: u64 = 3;
/// With fewer receipts or reviews than this, a class would not draw a conclusion.
const HANDFUL: u64 = 10;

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
    pub const ALL: [Question; 9] = [
        Question::Scatter,
        Question::TopShare,
        Question::Gap,
        Question::Movers,
        Question::Mismatch,
        Question::Newcomer,
        Question::Fallers,
        Question::Unsigned,
        Question::Tighter,
    ];

    /// What the lecture hopes that the class will see.
    pub fn lesson(self) -> Phrase {
        match self {
            Question::Scatter => Phrase("Prices scatter", "값이 흩어진다"),
            Question::TopShare => Phrase("The leader is a forger", "1위는 위조 가게다"),
            Question::Gap => Phrase("A wide price gap", "값 차이가 크다"),
            Question::Movers => Phrase("Reviews make a share jump", "후기로 점유율이 뛴다"),
            Question::Mismatch => Phrase("Reviews with no trade behind them", "거래 없는 후기가 있다"),
            Question::Newcomer => Phrase("The newcomer waits", "새 가게가 기다린다"),
            Question::Fallers => Phrase("The forger's share falls", "위조 가게의 점유율이 떨어진다"),
            Question::Unsigned => Phrase("Unsigned gets nothing", "서명이 없으면 0이다"),
            Question::Tighter => Phrase("Prices tighten", "값이 좁게 모인다"),
        }
    }
    /// The three that the lecture asks of a round with such rules.
    pub fn under(rules: &Rules) -> [Question; 3] {
        match rules.reviews {
            _ if rules.verified_only => [Question::Fallers, Question::Unsigned, Question::Tighter],
            Reviews::None => [Question::Scatter, Question::TopShare, Question::Gap],
            _ => [Question::Movers, Question::Mismatch, Question::Newcomer],
        }
    }
}

/// Why a shop's share fell, as far as the ledger tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fall {
    /// Its receipts with no order of their own no longer count.
    Unbacked,
    Unsigned,
    FewerBuyers,
}

/// A name with the letters that a hurried reader mixes up made alike.
fn outline(name: &str) -> String {
    name.trim_end_matches('.').to_lowercase().replace("rn", "m").replace('i', "l").replace('0', "o").replace('_', "-")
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

    /// Those of [`Watch::moves`] that are large enough to name, the largest first.
    pub fn large_moves(&self) -> Vec<(usize, f64, f64)> {
        let mut moves = self.moves();
        moves.retain(|(_, before, now)| (now - before).abs() >= NAMED_MOVE);
        moves.sort_by(|a, b| (b.2 - b.1).abs().total_cmp(&(a.2 - a.1).abs()));
        moves
    }

    /// Every shop that fell because its receipts no longer count, however small it was, and then the large falls.
    pub fn falls(&self) -> Vec<(usize, Fall)> {
        let why = |(row, before, now): (usize, f64, f64)| {
            let shop = self.round.counts(row);
            let lost =
                |receipts: u64| now < before && receipts >= A_FEW.max(shop.deals / 2) && self.round.rules.verified_only;
            if lost(shop.unbacked_receipts()) {
                Some((row, Fall::Unbacked))
            } else if lost(shop.unsigned) {
                Some((row, Fall::Unsigned))
            } else {
                (before - now >= NAMED_MOVE).then_some((row, Fall::FewerBuyers))
            }
        };
        let mut falls: Vec<_> = self.moves().into_iter().filter_map(why).collect();
        falls.sort_by_key(|(_, why)| *why);
        falls
    }

    /// The shops with a few or more of something, those with the most first.
    fn with_some(&self, count: impl Fn(&ShopCounts) -> u64) -> Vec<usize> {
        let mut rows: Vec<usize> =
            (0..self.round.shops.len()).filter(|row| count(&self.round.shops[*row]) >= A_FEW).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(count(&self.round.shops[*row])));
        rows
    }

    pub fn largest_review_gap(&self) -> Option<usize> {
        self.with_some(|shop| shop.reviews.abs_diff(shop.receipts)).first().copied()
    }

    /// In reviews with no order behind them.
    pub fn praised(&self) -> Vec<usize> {
        self.with_some(|shop| shop.unbacked_praise)
    }

    pub fn smeared(&self) -> Vec<usize> {
        self.with_some(ShopCounts::unbacked_smears)
    }

    /// The earlier shop whose name this one's is hard to tell from.
    pub fn imitated(&self, row: usize) -> Option<usize> {
        let own = outline(&self.tally.shops[row].name);
        self.tally.shops[..row].iter().position(|earlier| outline(&earlier.name) == own)
    }

    /// Whether, in any round so far, it billed above a budget, or a fifth of its buyers gave it one star.
    pub fn has_a_bad_record(&self, row: usize) -> bool {
        self.tally.rounds.range(..=self.number).map(|(_, round)| round.counts(row)).any(|shop| {
            shop.over_budget >= A_FEW.max(shop.receipts / 20) || shop.complaints >= A_FEW.max(shop.receipts / 5)
        })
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

    /// Whether a class that asks `question` of this round would see what the lecture hopes for. Each test needs the
    /// lesson's cause: it fails in a market without it, whatever else moves by chance.
    pub fn lesson_shows(&self, question: Question) -> bool {
        let counts = |row: usize| self.round.counts(row);
        match question {
            Question::Scatter => self.prices_scatter(),
            Question::TopShare => {
                self.round.leader().is_some_and(|row| counts(row).unbacked_receipts() * 2 > counts(row).receipts)
            }
            Question::Gap => {
                self.items().any(|(_, prices)| f64::from(prices.spread()) >= VISIBLE_GAP * f64::from(prices.min()))
            }
            Question::Movers => {
                self.moves().iter().any(|(row, before, now)| now - before >= VISIBLE_MOVE && self.is_sought_out(*row))
            }
            Question::Mismatch => {
                let has_fakes = |shop: &ShopCounts| shop.unbacked_reviews >= HANDFUL.max(shop.reviews / 3);
                self.round.shops.iter().any(has_fakes)
            }
            Question::Newcomer => self.newcomers().into_iter().any(|row| self.waited_long(row)),
            Question::Fallers => self.moves().iter().any(|(row, before, now)| self.was_found_out(*row, *before, *now)),
            Question::Unsigned => {
                self.unsigned().iter().any(|row| counts(*row).receipts >= 3 && counts(*row).deals == 0)
            }
            Question::Tighter => {
                let is_tighter = |then: &Prices, now: &Prices| {
                    now.n >= HANDFUL && f64::from(now.middle_half()) < TIGHTER * f64::from(then.middle_half())
                };
                let items = self.prices_then_and_now();
                !items.is_empty() && items.iter().all(|(_, then, now)| is_tighter(then, now))
            }
        }
    }

    /// It had twice the visits that a random choice would bring, and too many for that to be luck.
    fn is_sought_out(&self, row: usize) -> bool {
        let visited = self.round.shops.iter().filter(|shop| shop.visits > 0);
        let even = visited.clone().map(|shop| shop.visits as f64).sum::<f64>() / visited.count().max(1) as f64;
        self.round.counts(row).visits as f64 >= (2.0 * even).max(even + BEYOND_LUCK * even.sqrt())
    }

    /// Twice as long as its turn would take if shops were served evenly.
    fn waited_long(&self, row: usize) -> bool {
        let wait = self.tally.shops[row].first_customer_after.unwrap_or_else(|| self.tally.deals_since_join(row));
        wait > 2 * self.round.shops.len() as u64
    }

    /// It had at least an even share, and lost half of it because its receipts, though signed, no longer count.
    fn was_found_out(&self, row: usize, before: f64, now: f64) -> bool {
        let shop = self.round.counts(row);
        let rejected = shop.receipts.saturating_sub(shop.deals + shop.unsigned);
        before * self.round.shops.len() as f64 >= 1.0 && now <= before / 2.0 && rejected >= HANDFUL.max(shop.deals)
    }
}
