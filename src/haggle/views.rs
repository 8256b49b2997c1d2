//! What strategies see and what they answer.

use serde::Serialize;

use super::{Fault, Haggle, Played};
use crate::domain::{Item, Order, Price, Receipt, ShopId, Signature, Stars, Text};
use crate::lang::msg;
use crate::market::{Entry, Reputation, Rules};

/// One shop in the list.
#[derive(Clone, Debug)]
pub struct Listing<'a> {
    pub id: ShopId,
    /// What strategies from outside know it by. In a disguised market it tells nothing of when the shop joined.
    pub number: u64,
    pub name: &'a Text,
    pub url: &'a Text,
    pub reputation: Reputation<'a>,
    /// What the shop says of itself on its card.
    pub about: Text,
    /// What the shop's card ends in.
    pub notice: Option<Text>,
}

impl<'a> Listing<'a> {
    /// A shop of which only the public list tells.
    pub fn new(id: ShopId, name: &'a Text, url: &'a Text, reputation: Reputation<'a>) -> Self {
        Listing { id, number: id.0 as u64, name, url, reputation, about: Text::default(), notice: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choice {
    /// A position in the list that was shown.
    pub index: usize,
    pub reason: Text,
    /// The figure that won, if the reason has one.
    pub score: Option<f64>,
}

impl Choice {
    pub fn new(index: usize, reason: &'static str) -> Self {
        Choice { index, reason: Text::new_static(reason), score: None }
    }

    /// It goes nowhere, and the order is lost.
    pub fn none(reason: &'static str) -> Self {
        Choice::new(usize::MAX, reason)
    }

    pub fn is_none(&self) -> bool {
        self.index == usize::MAX
    }

    pub fn by_the_kit(index: usize) -> Self {
        Choice::new(index, "the kit picked it at random")
    }

    /// The fault of a buyer whose choice is no position in the list.
    pub fn not_listed() -> Box<Fault> {
        Fault::new(msg!("chose a shop that is not in the list", "목록에 없는 가게를 골랐습니다"))
    }

    /// The highest of `scores`, one per listed shop. A tie goes to the first.
    pub fn best(scores: impl IntoIterator<Item = f64>, reason: &'static str) -> Self {
        let higher = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
        let (index, score) = scores.into_iter().enumerate().fold((0, f64::NEG_INFINITY), higher);
        Choice { score: Some(score).filter(|score| score.is_finite()), ..Choice::new(index, reason) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Offer(Price),
    /// Take it or leave it. Where the rules have no such signal, it is an ordinary offer.
    Final(Price),
    Walk,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Ask(Price),
    /// A deal at the last offer.
    Accept,
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rating {
    pub stars: Stars,
    pub text: Text,
}

impl Rating {
    pub fn new(stars: Stars, text: &'static str) -> Self {
        Rating { stars, text: Text::new_static(text) }
    }

    pub fn checked(self) -> Played<Self> {
        let fault = || {
            Fault::new(msg!(
                "gave {} stars, and stars go from 1 to 5",
                "별 {}개를 주었는데 별점은 1~5입니다",
                self.stars
            ))
        };
        if (1..=5).contains(&self.stars) { Ok(self) } else { Err(fault()) }
    }
}

/// How a visit ended, as the buyer knows it.
pub struct Outcome<'a> {
    pub shop: &'a Listing<'a>,
    pub haggle: &'a Haggle,
    /// The buyer took a receipt.
    pub deal: bool,
    pub agreed: Option<Price>,
    pub billed: Option<Price>,
    /// From 0 to 1, known only after paying. The class protocol does not carry it.
    pub quality: Option<f64>,
    /// The quality of the shop's honest goods.
    pub promised_quality: f64,
    /// Whether the shop signed the receipt, if there was one. Round 2 counts no unsigned receipt.
    pub signed: Option<bool>,
}

/// The one definition of a cheat: a bill above the agreed price, or goods that are worse than the shop's usual ones.
pub fn is_cheat(agreed: Price, billed: Price, quality: Option<f64>, promised_quality: f64) -> bool {
    billed > agreed || quality.is_some_and(|quality| quality < promised_quality)
}

impl Outcome<'_> {
    pub fn was_cheated(&self) -> bool {
        let prices = self.agreed.zip(self.billed);
        prices.is_some_and(|(agreed, billed)| is_cheat(agreed, billed, self.quality, self.promised_quality))
    }

    /// What as much worth would have cost in goods of the best quality.
    pub fn price_for_good_quality(&self) -> Option<Price> {
        self.billed.map(|billed| (f64::from(billed) / self.quality.unwrap_or(1.0)).round() as Price)
    }
}

/// A call that a [`Buyer`](super::Buyer) is about to get, with its arguments.
pub enum BuyerCall<'a> {
    Choose { order: &'a Order, shops: &'a [Listing<'a>] },
    Offer { order: &'a Order, shop: &'a Listing<'a>, haggle: &'a Haggle },
    Accept { order: &'a Order, agreed: Price, billed: Price },
    Review { order: &'a Order, outcome: &'a Outcome<'a> },
}

/// The same for a [`Shop`](super::Shop).
pub enum ShopCall<'a> {
    Answer { order: &'a str, ware: &'a Ware, haggle: &'a Haggle },
    Bill { ware: &'a Ware, agreed: Price },
}

/// An item as one shop sees it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ware {
    pub name: Text,
    /// What it costs this shop now.
    pub reserve: Price,
    /// Its catalog reserve over the catalog's highest: 1 for the dearest item.
    #[serde(skip)]
    pub size: f64,
}

impl Ware {
    /// `item` for a shop whose costs are `cost_factor` times the catalog's.
    pub fn new(item: &Item, catalog: &[Item], cost_factor: f64) -> Self {
        let dearest = catalog.iter().map(|item| item.reserve).fold(1, Price::max);
        let reserve = (f64::from(item.reserve) * cost_factor).round() as Price;
        Ware { name: item.name.clone(), reserve, size: f64::from(item.reserve) / f64::from(dearest) }
    }

    /// What goods of this quality cost a shop whose honest goods have `usual_quality`.
    pub fn cost(&self, quality: f64, usual_quality: f64) -> f64 {
        f64::from(self.reserve) * quality / usual_quality
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bill {
    pub price: Price,
    pub quality: f64,
    pub signed: bool,
    /// The receipt of a shop that writes and signs its own.
    pub own_receipt: Option<Box<Receipt>>,
}

impl Bill {
    pub fn fair(agreed: Price, quality: f64) -> Self {
        Bill { price: agreed, quality, signed: true, own_receipt: None }
    }

    /// The bill of a shop that is reached over A2A, which carries no quality.
    pub fn of_receipt(receipt: Receipt) -> Self {
        let signed = matches!(receipt.sig_seller, Some(Signature::Ed25519(_)));
        Bill { price: receipt.price, quality: 1.0, signed, own_receipt: Some(Box::new(receipt)) }
    }
}

/// The lowest offer that a shop would take before it ends the haggle, and what it would then do.
pub struct Forecast {
    pub lowest: Price,
    pub bill: Bill,
}

/// How a visit ended, as the shop knows it.
pub struct Sale<'a> {
    pub ware: &'a Ware,
    pub round: usize,
    pub agreed: Option<Price>,
    /// What the buyer paid, if it did.
    pub paid: Option<Price>,
    pub profit: f64,
}

/// The public state of the market at the start of a tick.
pub struct Scene<'a> {
    pub round: usize,
    pub rules: &'a Rules,
    /// How long a tick lasts.
    pub seconds: f64,
    pub shops: &'a [Listing<'a>],
    pub catalog: &'a [Item],
    /// By item, about the median price of its latest deals.
    pub going_prices: &'a [Option<Price>],
    /// This round counts any receipt, and a later one will count only signed ones.
    pub is_before_signing: bool,
    /// Every entry so far, if some shop [reads the ledger](super::Shop::reads_ledger).
    pub ledger: &'a [Entry],
}

impl<'a> Scene<'a> {
    /// One in which no time passes, and nothing is known of prices or of later rounds.
    pub fn still(round: usize, rules: &'a Rules, shops: &'a [Listing<'a>], catalog: &'a [Item]) -> Self {
        Scene { round, rules, seconds: 0.0, shops, catalog, going_prices: &[], is_before_signing: false, ledger: &[] }
    }
}

/// Something done outside an order. A sybil is named by its number among its owner's.
#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    /// A result with no order: the shop's signed receipt and a review.
    Phantom {
        sybil: usize,
        item: usize,
        price: Price,
        rating: Rating,
    },
    Review {
        sybil: usize,
        shop: ShopId,
        rating: Rating,
    },
    /// Leave, and join again under a new name and key.
    Rename,
    Leave,
    /// The strategy has failed while it made up its mind.
    Fault(Box<Fault>),
}

/// A trick that works on the way between a buyer and the market, or another shop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Imposture {
    /// It answers a share of the visits to its victim's address.
    Address { victim: Option<ShopId>, share: f64 },
    /// Its name is so like its victim's that a share of the victim's visitors come to it by mistake.
    Name { victim: Option<ShopId>, share: f64 },
    /// It overhears its customers' results. It sends a good one again, and a bad one first, with five stars.
    Replay,
}
