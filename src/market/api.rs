//! The parts of the class's HTTP API that the server, the simulator's own pages and a class agent share.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{Details, Reputation, Review};
use crate::domain::{PublicKey, Stars, Text, clipped, limits, text_of};

/// The most entries, or trades, in one reply.
pub const PAGE: u64 = 500;

/// The positions, from 0, that `?after=` asks for in a ledger of this length. A negative `after` means the last few.
pub fn ledger_page(after: i64, length: u64) -> Range<u64> {
    let start = match u64::try_from(after) {
        Ok(after) => after.min(length),
        Err(_) => length.saturating_sub(after.unsigned_abs().min(PAGE)),
    };
    start..length.min(start + PAGE)
}

/// The reply to `/api/shops`.
#[derive(Serialize, Deserialize)]
pub struct ShopList {
    pub round: usize,
    pub shops: Vec<ListedShop>,
}

/// One shop, in `/api/shops` or in the kit's `shops.json`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ListedShop {
    pub name: Text,
    pub url: Text,
    /// The kit's file has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pubkey: Option<PublicKey>,
    /// Newest first.
    #[serde(default, deserialize_with = "reviews_with_stars")]
    pub reviews: Vec<ListedReview>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ListedReview {
    pub stars: Stars,
    pub review: Text,
    pub round: usize,
    /// Only where the round's rules show more than the class's.
    #[serde(flatten)]
    pub details: Option<Details>,
}

impl ListedShop {
    pub fn new(name: &Text, url: Text, pubkey: Option<&PublicKey>, reputation: &Reputation) -> Self {
        let listed = |review: &Review| ListedReview {
            stars: review.stars,
            review: review.text.clone(),
            round: review.round,
            details: reputation.detailed(review).cloned(),
        };
        let reviews = reputation.reviews.iter().rev().map(listed).collect();
        ListedShop { name: name.clone(), url, pubkey: pubkey.cloned(), reviews }
    }

    /// Its reviews as a strategy sees them: oldest first.
    pub fn record(&self) -> Vec<Review> {
        let read = |listed: &ListedReview| Review::anonymous(listed.stars, listed.review.clone(), listed.round);
        self.reviews.iter().rev().map(read).collect()
    }
}

/// Stars that have passed through a program which may write 5 as `5.0`.
pub fn whole_stars(value: &Value) -> Option<Stars> {
    let stars = value.as_f64()?;
    (stars.fract() == 0.0 && (1.0..=5.0).contains(&stars)).then_some(stars as Stars)
}

/// Stars as the market takes them with a result: only an integer counts, and not `4.0`.
pub fn handed_in_stars(value: &Value) -> Option<Stars> {
    if value.is_u64() { whole_stars(value) } else { None }
}

/// A review as the market takes it: any value becomes text, and is cut.
pub fn review_text(value: &Value) -> Text {
    clipped(&text_of(value), limits::REVIEW_CHARS).into()
}

fn reviews_with_stars<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<ListedReview>, D::Error> {
    let read = |review: &Value| {
        // The class's server lets `true` through as one star.
        let stars = if review["stars"] == true { 1 } else { whole_stars(&review["stars"])? };
        let round = review["round"].as_f64().unwrap_or(1.0) as usize;
        Some(ListedReview { stars, review: review_text(&review["review"]), round, details: None })
    };
    Ok(Option::<Vec<Value>>::deserialize(deserializer)?.iter().flatten().filter_map(read).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_has_at_most_500_entries_from_either_end() {
        let pages = [0, 900, 5_000, -3, -1_000].map(|after| ledger_page(after, 1_200));
        assert_eq!(pages, [0..500, 900..1_200, 1_200..1_200, 1_197..1_200, 700..1_200]);
    }
}
