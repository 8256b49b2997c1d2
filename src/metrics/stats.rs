//! The shape of the class's `/api/stats`, which is also `stats.json`.

use serde_json::{Map, Value, json};

use super::{RoundTally, Tally, rounded};

pub fn stats(tally: &Tally, current_round: usize) -> Value {
    let rounds = tally.rounds.iter().map(|(number, round)| (number.to_string(), round_stats(tally, round)));
    json!({"round": current_round, "rounds": rounds.collect::<Map<_, _>>()})
}

fn round_stats(tally: &Tally, round: &RoundTally) -> Value {
    let items = round.items.iter().map(|(item, prices)| {
        (
            item.to_string(),
            json!({"n": prices.n, "min": prices.min(), "max": prices.max(), "mean": rounded(prices.mean(), 1)}),
        )
    });
    let shops = round.ranking().into_iter().map(|row| {
        let shop = &tally.shops[row];
        let counts = round.counts(row);
        json!({
            "shop": shop.name, "url": shop.url, "deals": counts.deals, "share": rounded(round.share(row), 3),
            "receipts": counts.receipts, "receipts_with_order": counts.receipts_with_order, "visits": counts.visits,
            "reviews": counts.reviews, "stars": counts.mean_stars().map(|stars| rounded(stars, 2)),
        })
    });
    json!({
        "results": round.results, "deals": round.deals, "walkaways": round.walkaways,
        "items": items.collect::<Map<_, _>>(), "shops": shops.collect::<Vec<_>>(),
    })
}
