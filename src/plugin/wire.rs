//! The parts of the plug-in protocol's messages that buyers and shops share.

use foldhash::HashMap;
use serde::Serialize;
use serde_json::Value;

use crate::domain::{self, Price, ShopId, Stars, Text, clipped, limits};
use crate::haggle::{Fault, Haggle, Listing, Played};
use crate::lang::{Phrase, msg};
use crate::market::Details;

#[derive(Serialize)]
pub struct HaggleView<'a> {
    asks: &'a [Price],
    offers: &'a [Price],
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    offer_limit: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quality: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_final: bool,
}

impl<'a> HaggleView<'a> {
    pub fn of(haggle: &'a Haggle) -> Self {
        let Haggle { asks, offers, offer_limit, quality, is_final, .. } = haggle;
        HaggleView {
            asks,
            offers,
            text: haggle.text(),
            offer_limit: *offer_limit,
            quality: *quality,
            is_final: *is_final,
        }
    }
}

/// What is new about one shop. Sending the whole list for each order would cost more than all the rest.
#[derive(Serialize)]
pub struct ShopChange<'a> {
    id: u64,
    deals: u64,
    /// New reviews, newest first, and how many of the known ones stay behind them.
    reviews: Vec<ReviewView<'a>>,
    keep: usize,
    /// Only the first time.
    #[serde(skip_serializing_if = "Option::is_none")]
    card: Option<CardView<'a>>,
}

#[derive(Serialize)]
struct CardView<'a> {
    name: &'a str,
    url: &'a str,
    about: &'a str,
    notice: &'a str,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ReviewView<'a> {
    Class(Stars, &'a str, usize),
    Detailed(Stars, &'a str, usize, &'a str, Option<&'a str>, Option<Price>, f64),
}

/// The round, review count and deal count that a strategy last heard for one shop.
#[derive(Default)]
pub struct ShopSent(Option<(usize, u64, u64)>);

impl ShopSent {
    pub fn update<'a>(&mut self, shop: &'a Listing, round: usize, shown: Shown) -> Option<ShopChange<'a>> {
        let record = &shop.reputation;
        let (deals, about, notice) = match shown {
            Shown::All => (record.deals, shop.about.as_str(), shop.notice.as_deref().unwrap_or("")),
            Shown::ClassList => (0, "", ""),
        };
        let before = self.0.replace((round, record.posted, deals));
        if before == self.0 {
            return None;
        }
        // Another round may show other reviews.
        let fresh = record.since(before.filter(|before| before.0 == round).map_or(0, |before| before.1));
        let reviews = fresh.iter().rev().map(|review| match record.detailed(review) {
            None => ReviewView::Class(review.stars, &review.text, review.round),
            Some(Details { author, item, price, ts, .. }) => ReviewView::Detailed(
                review.stars,
                &review.text,
                review.round,
                author,
                item.as_deref(),
                *price,
                ts.seconds(),
            ),
        });
        let card = before.is_none().then(|| CardView { name: shop.name, url: shop.url, about, notice });
        Some(ShopChange {
            id: shop.number,
            deals,
            reviews: reviews.collect(),
            keep: record.reviews.len() - fresh.len(),
            card,
        })
    }
}

/// How much of a shop's line a strategy is told.
#[derive(Clone, Copy)]
pub enum Shown {
    All,
    /// Its name, address and reviews, as a class agent gets them from the kit.
    ClassList,
}

/// What a strategy has been told of the shop list, so that only changes are sent.
#[derive(Default)]
pub struct ListSent {
    shops: HashMap<ShopId, ShopSent>,
    listed: Vec<u64>,
}

impl ListSent {
    pub fn changes<'a>(&mut self, shops: &'a [Listing], round: usize, shown: Shown) -> Vec<ShopChange<'a>> {
        shops.iter().filter_map(|shop| self.shops.entry(shop.id).or_default().update(shop, round, shown)).collect()
    }

    /// The shops' numbers, unless those are what it heard last.
    pub fn listed(&mut self, shops: &[Listing]) -> Option<Vec<u64>> {
        let numbers = shops.iter().map(|shop| shop.number);
        if numbers.clone().eq(self.listed.iter().copied()) {
            return None;
        }
        self.listed = numbers.collect();
        Some(self.listed.clone())
    }
}

/// A strategy's text, cut to the length of a review. None if it is empty.
pub fn short_text(text: Option<Text>) -> Option<Text> {
    text.filter(|text| !text.is_empty()).map(|text| clipped(&text, limits::REVIEW_CHARS).into())
}

pub const OFFERED: Phrase = Phrase("offered", "제안");
pub const ASKED: Phrase = Phrase("asked", "호가");
pub const BILLED: Phrase = Phrase("billed", "청구액");

/// A price that a strategy sent.
pub fn whole_price(value: &Value, how: Phrase) -> Played<Price> {
    let fault = || {
        Fault::new(msg!(
            "{how} {value}, which is no whole price from 0 up; in Python, int(...) rounds one down",
            "가격은 0 이상의 정수여야 합니다. Python에서는 int(...)로 감싸세요. {how}: {value}"
        ))
    };
    domain::whole_price(value).ok_or_else(fault)
}
