//! The entries that a page can hold: all of a class's, and of a longer ledger the newest of each round.

use std::collections::{BTreeMap, VecDeque};

use super::Tally;
use crate::domain::{Price, Role, Stars, Text, clipped, limits};
use crate::market::{Checks, Effect, Entry, Event, Market, Rules};

/// About how much of a page the entries may take.
pub const MOST_BYTES: usize = 2_800_000;
/// What an entry takes there, beside its texts.
const LINE_BYTES: usize = 48;

#[derive(Default)]
pub struct Excerpt {
    rounds: BTreeMap<usize, RoundLines>,
    bytes: usize,
    pub left_out: u64,
}

#[derive(Default)]
struct RoundLines {
    lines: VecDeque<Line>,
    bytes: usize,
}

/// An entry without its keys, signatures and hashes.
#[derive(Clone)]
pub struct Line {
    pub entry: u64,
    pub round: usize,
    pub what: What,
    /// A row of the tally.
    pub shop: Option<usize>,
    pub buyer: Text,
    pub order: Text,
    pub item: Text,
    pub price: Option<Price>,
    pub budget: Option<Price>,
    pub stars: Option<Stars>,
    pub review: Text,
    pub is_review_counted: bool,
}

#[derive(Clone)]
pub enum What {
    Round(Box<Rules>),
    Join(Role),
    Order,
    WalkAway,
    Receipt {
        checks: Checks,
        is_counted: bool,
    },
    Review,
    /// A signed action or a refusal.
    Action(Box<Event>),
    Foreign(Text),
}

impl Line {
    fn of(market: &Market, tally: &Tally, entry: &Entry, effect: Effect) -> Self {
        let mut line = Line {
            entry: market.entries(),
            round: market.round(),
            what: What::Order,
            shop: None,
            buyer: Text::default(),
            order: Text::default(),
            item: Text::default(),
            price: None,
            budget: None,
            stars: None,
            review: Text::default(),
            is_review_counted: effect.review_accepted,
        };
        match &entry.event {
            Event::Round(_) => line.what = What::Round(Box::new(*market.rules())),
            Event::Join(join) => {
                line.what = What::Join(join.role);
                match join.role {
                    Role::Shop => line.shop = market.registry().shop_named(&join.name).map(|shop| tally.row_of(shop)),
                    Role::Buyer => line.buyer = short(&join.name),
                }
            }
            Event::Order(order) => {
                line.buyer = short(&order.buyer);
                line.order = short(&order.id);
                line.item = short(&order.item);
                line.budget = Some(order.budget);
            }
            Event::Result(verdict) => {
                line.what = What::WalkAway;
                line.shop = tally.row_in(effect, &verdict.shop);
                line.buyer = short(&verdict.buyer);
                line.order = verdict.order.as_ref().map(short).unwrap_or_default();
                line.budget = effect.order.map(|order| order.budget);
                line.stars = verdict.stars;
                line.review = short(&verdict.review);
                if let Some(receipt) = &verdict.receipt {
                    line.what = What::Receipt { checks: verdict.checks.clone(), is_counted: effect.counted };
                    line.item = short(&receipt.item);
                    line.price = receipt.has_exact_price().then_some(receipt.price);
                }
            }
            Event::Review(review) => {
                line.what = What::Review;
                line.shop = tally.row_in(effect, &review.shop);
                line.buyer = short(&review.author);
                line.stars = Some(review.stars);
                line.review = short(&review.review);
            }
            Event::Action(signed) => {
                line.what = What::Action(Box::new(entry.event.clone()));
                line.order = signed.action.order().map(short).unwrap_or_default();
            }
            Event::Refusal(refused) => {
                line.what = What::Action(Box::new(entry.event.clone()));
                line.order = refused.action.order().map(short).unwrap_or_default();
            }
            Event::Foreign { kind, .. } => line.what = What::Foreign(short(kind)),
        }
        line
    }

    fn bytes(&self) -> usize {
        let sentence = if matches!(self.what, What::Action(_)) { 3 * LINE_BYTES } else { 0 };
        LINE_BYTES + sentence + self.buyer.len() + self.order.len() + self.item.len() + self.review.len()
    }
}

/// No market lets a longer text in, but a ledger from elsewhere may hold one.
fn short(text: &Text) -> Text {
    if text.len() <= limits::REVIEW_CHARS {
        return text.clone();
    }
    let start = clipped(text, limits::REVIEW_CHARS);
    if start.len() == text.len() { text.clone() } else { format!("{start}…").into() }
}

impl Excerpt {
    /// `tally` has counted the entry.
    pub(super) fn record(&mut self, market: &Market, tally: &Tally, entry: &Entry, effect: Effect) {
        let line = Line::of(market, tally, entry, effect);
        let round = self.rounds.entry(line.round).or_default();
        round.bytes += line.bytes();
        self.bytes += line.bytes();
        round.lines.push_back(line);
        while self.bytes > MOST_BYTES
            && let Some(largest) = self.rounds.values_mut().max_by_key(|round| round.bytes)
            && let Some(oldest) = largest.lines.pop_front()
        {
            largest.bytes -= oldest.bytes();
            self.bytes -= oldest.bytes();
            self.left_out += 1;
        }
    }

    /// The newest lines of each round that fit into about `bytes`, in ledger order, and how many entries that leaves out.
    pub fn within(&self, bytes: usize) -> (Vec<&Line>, u64) {
        let mut lines = Vec::new();
        let mut left_out = self.left_out;
        for round in self.rounds.values() {
            let kept = round.lines.len() as u64 * bytes.min(self.bytes) as u64 / self.bytes as u64;
            let dropped = round.lines.len() - kept as usize;
            left_out += dropped as u64;
            lines.extend(round.lines.range(dropped..));
        }
        lines.sort_by_key(|line| line.entry);
        (lines, left_out)
    }

    /// The lines that it has after entry `after`, in ledger order.
    pub fn after(&self, after: u64) -> Vec<&Line> {
        let mut lines = Vec::new();
        for round in self.rounds.values() {
            lines.extend(round.lines.range(round.lines.partition_point(|line| line.entry <= after)..));
        }
        // An instructor can reopen a round.
        lines.sort_by_key(|line| line.entry);
        lines
    }
}
