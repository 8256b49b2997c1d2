//! The shapes of the class's `/api/board` and `/api/trades`.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;
use serde_json::{Value, json};

use super::{BuyerCounts, RoundTally, Tally, rounded};
use crate::domain::{Price, ShopId, Stars, Text, Time};
use crate::market::{Effect, Entry, Event, Market};

/// How many of a round's reviews the board shows.
const NEWEST_REVIEWS: usize = 20;
const TRADES_PER_PAGE: usize = 500;
/// How many trades are given when no page is asked for.
const NEWEST_TRADES: i64 = 400;

/// What the two calls need beyond a [`Tally`].
#[derive(Default)]
pub struct Board {
    trades: Vec<Trade>,
    /// By round, newest first.
    reviews: BTreeMap<usize, VecDeque<Posted>>,
}

/// A result. A walk-away has no item and no price.
#[derive(Serialize)]
struct Trade {
    id: u64,
    ts: Time,
    round: usize,
    shop: Text,
    item: Option<Text>,
    price: Option<Price>,
    order: bool,
    verified: bool,
    counted: bool,
    stars: Option<Stars>,
}

#[derive(Serialize)]
struct Posted {
    ts: Time,
    shop: Text,
    author: Text,
    stars: Option<Stars>,
    review: Text,
}

impl Board {
    /// Notes an entry that `market` has just applied.
    pub fn record(&mut self, market: &Market, entry: &Entry, effect: Effect) {
        let (url, author, stars, review) = match &entry.event {
            Event::Result(result) => (&result.shop, &result.buyer, result.stars, &result.review),
            Event::Review(review) => (&review.shop, &review.author, Some(review.stars), &review.review),
            _ => return,
        };
        let shop = effect.shop.map_or(url, |shop| &market.registry().shops()[shop.0].name);
        if let Event::Result(result) = &entry.event {
            self.trades.push(Trade {
                id: result.id,
                ts: entry.ts,
                round: entry.round,
                shop: shop.clone(),
                item: result.receipt.as_ref().map(|receipt| receipt.item.clone()),
                price: result.receipt.as_ref().map(|receipt| receipt.price),
                order: result.order.is_some(),
                verified: result.verified,
                counted: effect.counted,
                stars,
            });
        }
        if effect.review_accepted {
            let newest = self.reviews.entry(entry.round).or_default();
            newest.truncate(NEWEST_REVIEWS - 1);
            let shop = shop.clone();
            let author = author.clone();
            let review = review.clone();
            newest.push_front(Posted { ts: entry.ts, shop, author, stars, review });
        }
    }

    /// A page of trades after result `after`, or the last few if it is negative.
    pub fn trades(&self, after: Option<i64>) -> Value {
        let after = after.unwrap_or(-NEWEST_TRADES);
        let start = match u64::try_from(after) {
            Ok(after) => self.trades.partition_point(|trade| trade.id <= after),
            Err(_) => self.trades.len().saturating_sub(after.unsigned_abs().min(TRADES_PER_PAGE as u64) as usize),
        };
        self.trades[start..].iter().take(TRADES_PER_PAGE).map(|trade| json!(trade)).collect()
    }

    /// A round that has not been played shows everyone at zero.
    pub fn of_round(&self, number: usize, market: &Market, tally: &Tally, is_alive: impl Fn(ShopId) -> bool) -> Value {
        let unplayed = RoundTally::default();
        let round = tally.rounds.get(&number).unwrap_or(&unplayed);
        let mut ids: Vec<ShopId> = (0..market.registry().shops().len()).map(ShopId).collect();
        ids.sort_by_key(|id| std::cmp::Reverse(round.counts(tally.row_of(*id)).deals));
        let shops = ids.into_iter().map(|id| shop_row(tally, round, tally.row_of(id), is_alive(id)));
        let counts = round.buyers.iter().copied().chain(std::iter::repeat(BuyerCounts::default()));
        let mut buyers: Vec<_> = tally.buyers.iter().zip(counts).collect();
        buyers.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.deals));
        let totals = json!({
            "results": round.results,
            "deals": round.deals,
            "walkaways": round.walkaways,
            "rejected": round.rejected(),
            "revenue": round.shops.iter().map(|shop| shop.revenue).sum::<u64>(),
        });
        json!({
            "round": number,
            "current": market.round(),
            "shops": shops.collect::<Value>(),
            "buyers": buyers.into_iter().map(buyer_row).collect::<Value>(),
            "reviews": self.reviews.get(&number).unwrap_or(&VecDeque::new()),
            "totals": totals,
        })
    }
}

fn shop_row(tally: &Tally, round: &RoundTally, row: usize, alive: bool) -> Value {
    let counts = round.counts(row);
    json!({
        "name": tally.shops[row].name, "alive": alive, "deals": counts.deals, "share": rounded(round.share(row), 3),
        "visits": counts.visits, "stars": counts.mean_stars().map(|stars| rounded(stars, 2)),
        "reviews": counts.reviews, "revenue": counts.revenue, "profit": counts.profit,
    })
}

fn buyer_row((name, counts): (&Text, BuyerCounts)) -> Value {
    let BuyerCounts { orders, deals, budget_shares, saved, hopeless, held } = counts;
    let paid = (deals > 0).then(|| rounded(budget_shares / deals as f64, 3));
    json!({
        "name": name, "orders": orders, "deals": deals, "paid": paid, "saved": saved, "hopeless": hopeless, "held": held,
    })
}
