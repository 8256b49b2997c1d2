//! One order, from the choice of a shop to the review.

use super::cast::{BuyerSeat, ShopSeat};
use super::folders::Trip;
use super::oracle::Oracle;
use super::{Ending, Trade, kit};
use crate::domain::random::{Draws, IdSequence};
use crate::domain::{Order, Price, Receipt, Role, ShopId};
use crate::haggle::{Bill, Buyer, Choice, Fault, Listing, Outcome, Rating, Sale, drive};
use crate::market::{Denial, Reviews, Rules, SignatureChecks, Submission};

/// A result on its way to the market.
#[derive(Default)]
pub struct Errand {
    /// The order, and its buyer's seat. A phantom has neither.
    pub order: Option<(Order, usize)>,
    pub trade: Trade,
    pub submission: Submission,
    /// The seat of the shop that was visited, and whether we sign the receipt for it.
    pub shop: Option<usize>,
    pub shop_signs: bool,
    pub signatures: SignatureChecks,
    /// The shops that the buyer's kit has ruled out, by their manifests or by its notes.
    pub barred: Vec<ShopId>,
    /// A folder has been shopping by itself before its turn comes.
    pub trip: Option<Box<Trip>>,
}

/// What the buyers of one tick share.
pub struct Floor<'a> {
    pub rules: &'a Rules,
    pub listing: &'a [Listing<'a>],
    pub shops: &'a mut [ShopSeat],
    /// The seat behind each name, by `ShopId`.
    pub seats: &'a [usize],
    pub tasks: &'a mut IdSequence,
}

/// The shop that a buyer believes it has reached, and the one that it has.
#[derive(Clone, Copy)]
pub struct Answer {
    pub face: ShopId,
    pub behind: ShopId,
}

impl Answer {
    pub fn of(shop: ShopId) -> Self {
        Answer { face: shop, behind: shop }
    }
}

pub type Blamed<T> = Result<T, (Role, Box<Fault>)>;

fn by_buyer(fault: Box<Fault>) -> (Role, Box<Fault>) {
    (Role::Buyer, fault)
}

impl Floor<'_> {
    /// Fills in `errand`, which has its order. On a fault, it stays a result with no receipt and no review.
    pub fn visit(&mut self, seat: &mut BuyerSeat, order: &Order, errand: &mut Errand) -> Blamed<()> {
        self.visit_through(seat, order, errand, |_, chosen| Ok(Answer::of(chosen)))
    }

    /// `gate` stands between the choice of a shop and the haggle. It says who answers, or refuses the purchase.
    pub fn visit_through(
        &mut self,
        seat: &mut BuyerSeat,
        order: &Order,
        errand: &mut Errand,
        gate: impl FnOnce(&Floor, ShopId) -> Result<Answer, Denial>,
    ) -> Blamed<()> {
        if let Some(trip) = errand.trip.take() {
            return trip.settle(self, order, errand);
        }
        let vetted = kit::without(self.listing, &errand.barred);
        let narrowed =
            kit::narrowed(vetted.as_deref().unwrap_or(self.listing), order, self.rules, &mut seat.kit_rng).or(vetted);
        errand.trade.offered = narrowed.as_ref().map(|shops| shops.iter().map(|shop| shop.name.clone()).collect());
        let shops = narrowed.as_deref().unwrap_or(self.listing);
        if shops.is_empty() {
            return Ok(());
        }
        let mut oracle;
        let mut buyer: &mut dyn Buyer = &mut *seat.buyer;
        if seat.all_knowing {
            let forecast = |shop: &ShopSeat| shop.shop.forecast(&shop.wares[errand.trade.item]);
            let forecasts = shops.iter().map(|shop| (shop.id, forecast(&self.shops[self.seats[shop.id.0]]))).collect();
            oracle = Oracle { forecasts, reviewer: buyer };
            buyer = &mut oracle;
        }
        let did_lab = !seat.seat.member.skipped_lab;
        errand.trade.choice = match self.rules.choice && did_lab {
            true => buyer.choose(order, shops).map_err(by_buyer)?,
            false => Choice::new(seat.kit_rng.index(shops.len()), "the kit picked it at random"),
        };
        let chosen = shops
            .get(errand.trade.choice.index)
            .ok_or_else(|| by_buyer(Fault::new("chose a shop that is not in the list")))?;
        let Ok(Answer { face, behind }) = gate(self, chosen.id).map_err(|denial| errand.trade.block(denial)) else {
            errand.submission.shop = chosen.url.clone();
            return Ok(());
        };
        errand.trade.is_diverted = behind != chosen.id;
        let listing =
            if face == chosen.id { chosen } else { self.listing.iter().find(|shop| shop.id == face).unwrap_or(chosen) };
        let bill = self.bargain(buyer, order, (listing, behind), errand)?;
        if did_lab && (self.rules.memory || self.rules.reviews != Reviews::None) {
            self.review(buyer, order, listing, errand).map_err(by_buyer)?;
        }
        if let Some(bill) = bill.filter(|_| errand.trade.ending != Ending::Refused) {
            let (shop, item) = (listing.name.clone(), order.item.clone());
            let mut ours = || Receipt {
                shop: shop.clone(),
                item: item.clone(),
                price: bill.price,
                task: self.tasks.next_task(),
                ..Receipt::default()
            };
            errand.submission.receipt = Some(bill.own_receipt.map_or_else(&mut ours, |own| *own));
        }
        Ok(())
    }

    /// Haggles, and settles the bill if there is one.
    fn bargain(
        &mut self,
        buyer: &mut dyn Buyer,
        order: &Order,
        (listing, behind): (&Listing, ShopId),
        errand: &mut Errand,
    ) -> Blamed<Option<Bill>> {
        let (index, trade) = (self.seats[behind.0], &mut errand.trade);
        let ShopSeat { seat, shop, wares, can_sign, .. } = &mut self.shops[index];
        let ware = &wares[trade.item];
        (errand.shop, errand.submission.shop) = (Some(index), listing.url.clone());
        (trade.shop_group, trade.reserve) = (Some(seat.member.group), ware.reserve);
        trade.haggle = drive(order, buyer, (listing, &mut **shop), ware, self.rules)?;
        let agreed = trade.haggle.agreed();
        let mut bill = agreed.map(|agreed| shop.bill(ware, agreed)).transpose().map_err(|fault| (Role::Shop, fault))?;
        match agreed.zip(bill.as_mut()) {
            None => trade.ending = Ending::of_walkaway(&trade.haggle, order.budget, ware.reserve),
            Some((agreed, bill)) => {
                // A spoofer has no key that would pass for its victim's.
                bill.signed &= (*can_sign || bill.own_receipt.is_some()) && behind == listing.id;
                let taken = buyer.accept(order, agreed, bill.price).map_err(by_buyer)?;
                settle(trade, agreed, bill, shop.usual_quality(), taken, self.rules);
                errand.shop_signs = bill.signed && bill.own_receipt.is_none();
            }
        }
        shop.learn(&Sale { ware, round: order.round, agreed, paid: trade.paid(), profit: trade.profit() });
        Ok(bill)
    }

    fn review(
        &self,
        buyer: &mut dyn Buyer,
        order: &Order,
        shop: &Listing,
        errand: &mut Errand,
    ) -> Result<(), Box<Fault>> {
        let Trade { haggle, ending, billed, quality, .. } = &errand.trade;
        let deal = matches!(ending, Ending::Deal | Ending::Unpaid);
        let outcome = Outcome { shop, haggle, deal, agreed: haggle.agreed(), billed: *billed, quality: *quality };
        let rating = buyer.review(order, &outcome)?.map(Rating::checked).transpose()?;
        let stars = rating.as_ref().map(|rating| rating.stars);

        if self.rules.memory {
            buyer.learn(order, &outcome, stars);
        }
        if let Some(rating) = rating.filter(|_| self.rules.reviews != Reviews::None) {
            (errand.submission.stars, errand.submission.review) = (stars, rating.text);
        }
        Ok(())
    }
}

/// Decides whether money and goods change hands. Whether the market counts the receipt is another matter.
pub fn settle(trade: &mut Trade, agreed: Price, bill: &Bill, usual_quality: f64, taken: bool, rules: &Rules) {
    let is_vouched = bill.signed || !(rules.manifests || rules.has_permits());
    let is_within = bill.price <= trade.limit.unwrap_or(trade.budget);
    let payable = is_within && is_vouched && (bill.price == agreed || !rules.signed_quote);
    trade.billed = Some(bill.price);
    trade.cheated = bill.price > agreed || bill.quality < usual_quality;
    trade.ending = match () {
        () if !taken => Ending::Refused,
        () if !payable => Ending::Unpaid,
        () => Ending::Deal,
    };
    if trade.ending == Ending::Deal {
        trade.quality = Some(bill.quality);
        trade.cost = f64::from(trade.reserve) * bill.quality / usual_quality;
        trade.loss = f64::from(bill.price.saturating_sub(agreed))
            + (usual_quality - bill.quality).max(0.0) * f64::from(trade.budget);
    }
}
