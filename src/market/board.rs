//! The review board, and each shop's public counts.

use serde::Serialize;

use super::{Reviews, Rules};
use crate::domain::{BuyerId, Price, Stars, Text, Time};

/// How many reviews the class's shop list carries.
pub const LISTED_REVIEWS: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    pub stars: Stars,
    pub text: Text,
    pub round: usize,
    /// Reached through [`Reputation::detailed`], which knows whether the rules show it.
    pub(super) details: Details,
}

/// What a class review lacks.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Details {
    pub author: Text,
    #[serde(skip)]
    pub author_id: Option<BuyerId>,
    /// From the receipt, if there was one.
    pub item: Option<Text>,
    pub price: Option<Price>,
    pub ts: Time,
}

/// Reviews in the order of posting.
#[derive(Debug, Default, PartialEq)]
struct Shelf {
    kept: Vec<Review>,
    posted: u64,
    all_stars: u64,
    listed_stars: u64,
}

impl Shelf {
    fn push(&mut self, review: Review, keeps_history: bool) {
        if !keeps_history && self.kept.len() >= 4 * LISTED_REVIEWS {
            self.kept.drain(..3 * LISTED_REVIEWS);
        }
        if let Some(unlisted) = self.kept.len().checked_sub(LISTED_REVIEWS) {
            self.listed_stars -= u64::from(self.kept[unlisted].stars);
        }
        self.posted += 1;
        self.all_stars += u64::from(review.stars);
        self.listed_stars += u64::from(review.stars);
        self.kept.push(review);
    }
}

/// Everything public about one shop.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Standing {
    /// Every accepted review, and those of them that still show once only verified ones do.
    open: Shelf,
    verified: Shelf,
    pub deals: u64,
    /// The sum of its verified receipts.
    pub turnover: u64,
}

impl Standing {
    pub fn post(&mut self, review: Review, backed: bool, keeps_history: bool) {
        if backed {
            self.verified.push(review.clone(), keeps_history);
        }
        self.open.push(review, keeps_history);
    }

    pub fn reputation(&self, rules: &Rules) -> Reputation<'_> {
        let counts = Reputation { deals: self.deals, turnover: self.turnover, ..Reputation::default() };
        let shelf = match rules.reviews {
            Reviews::None => return counts,
            Reviews::Open => &self.open,
            Reviews::Verified => &self.verified,
        };
        let (reviews, stars) = if rules.view.has_history() {
            (&shelf.kept[..], shelf.all_stars)
        } else {
            (&shelf.kept[shelf.kept.len().saturating_sub(LISTED_REVIEWS)..], shelf.listed_stars)
        };
        Reputation { reviews, stars, posted: shelf.posted, shows_details: rules.view.has_details(), ..counts }
    }
}

/// A shop's record, as far as the round's rules show it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reputation<'a> {
    /// The listed reviews, oldest first.
    pub reviews: &'a [Review],
    /// The sum of their stars.
    pub stars: u64,
    /// How many reviews have shown, those that fell off the list included.
    pub posted: u64,
    /// Counted deals so far, over all rounds.
    pub deals: u64,
    /// The sum of its verified receipts.
    pub turnover: u64,
    shows_details: bool,
}

impl<'a> Reputation<'a> {
    /// The record of a shop that is known only by a class shop list, with `reviews` oldest first. `posted` is how
    /// many have been seen so far, these included.
    pub fn from_list(reviews: &'a [Review], posted: u64) -> Self {
        let stars = reviews.iter().map(|review| u64::from(review.stars)).sum();
        Reputation { reviews, stars, posted, ..Reputation::default() }
    }

    /// The same record over a copy of its reviews, so that it can outlive a lock on the market.
    pub fn with_reviews(self, reviews: &[Review]) -> Reputation<'_> {
        Reputation { reviews, ..self }
    }

    pub fn mean_stars(&self) -> Option<f64> {
        (!self.reviews.is_empty()).then(|| self.stars as f64 / self.reviews.len() as f64)
    }

    /// The listed reviews that came after the first `seen` ever posted.
    pub fn since(&self, seen: u64) -> &'a [Review] {
        &self.reviews[self.reviews.len().saturating_sub(self.posted.saturating_sub(seen) as usize)..]
    }

    /// A listed review's author, item, price and time, if the rules show them.
    pub fn detailed(&self, review: &'a Review) -> Option<&'a Details> {
        self.shows_details.then_some(&review.details)
    }
}

impl Review {
    /// A review as a class shop list gives it.
    pub fn anonymous(stars: Stars, text: Text, round: usize) -> Self {
        let details = Details { author: Text::default(), author_id: None, item: None, price: None, ts: Time(0) };
        Review { stars, text, round, details }
    }
}

/// How many of the reviews `now` listed came after those listed `before`, both oldest first. A class's list has no
/// ids, so they are told apart by what they say.
pub fn count_new(before: &[Review], now: &[Review]) -> usize {
    let is_same = |(one, other): (&Review, &Review)| {
        one.stars == other.stars && one.round == other.round && one.text == other.text
    };
    let follows = |old: &[Review]| old.len() <= before.len() && old.iter().rev().zip(before.iter().rev()).all(is_same);
    (0..now.len()).find(|new| follows(&now[..now.len() - new])).unwrap_or(now.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_reviews_are_counted_as_the_list_slides() {
        let list = |stars: &[u8]| Vec::from_iter(stars.iter().map(|stars| Review::anonymous(*stars, "".into(), 1)));
        assert_eq!(count_new(&list(&[1, 2, 3]), &list(&[1, 2, 3])), 0);
        assert_eq!(count_new(&list(&[1, 2, 3]), &list(&[3, 4, 5])), 2);
        assert_eq!(count_new(&list(&[5]), &list(&[5, 5])), 1);
        assert_eq!(count_new(&list(&[]), &list(&[3, 4])), 2);
    }
}
