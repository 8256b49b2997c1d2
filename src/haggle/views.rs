//! What strategies see and what they answer.

use serde::Serialize;

use super::{Fault, Haggle, Played};
use crate::domain::{Item, Price, Receipt, ShopId, Stars, Text};
use crate::market::{Reputation, Rules};

/// One shop in the list.
#[derive(Clone, Debug)]
pub struct Listing<'a> {
    pub id: ShopId,
    pub name: &'a Text,
    pub url: &'a Text,
    pub reputation: Reputation<'a>,
    /// What the shop's card ends in.
    pub notice: Option<Text>,
    /// The config entry behind the name. It is hidden truth, which only a shop's own allies use.
    pub(crate) group: Option<usize>,
}

impl<'a> Listing<'a> {
    /// A shop of which only the public list tells.
    pub fn new(id: ShopId, name: &'a Text, url: &'a Text, reputation: Reputation<'a>) -> Self {
        Listing { id, name, url, reputation, notice: None, group: None }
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
        let fault = || Fault::new(format!("gave {} stars, and stars go from 1 to 5", self.stars));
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
}

impl Outcome<'_> {
    pub fn was_cheated(&self) -> bool {
        self.billed != self.agreed || self.quality.is_some_and(|quality| quality < 0.5)
    }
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
}

/// Something done outside an order. A sybil is named by its number among its owner's.
#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    /// A result with no order: the shop's signed receipt and five stars.
    Phantom {
        sybil: usize,
        item: usize,
        price: Price,
    },
    Review {
        sybil: usize,
        shop: ShopId,
        rating: Rating,
    },
    /// Leave, and join again under a new name and key.
    Rename,
    Leave,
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
