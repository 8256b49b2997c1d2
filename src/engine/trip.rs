//! A student's folder shops by itself. This sets what it says of its order against what the shops saw.

use super::visit::{Blamed, by_buyer};
use super::{Ending, OrderInFlight, Tick, World};
use crate::a2a::Talk;
use crate::domain::{Receipt, Role, ShopId, Stars, Text};
use crate::haggle::{Choice, Fault, Played, Sale, Stage};
use crate::market::Reviews;

/// One order of a folder's, as it came back.
pub struct Trip {
    /// The names shown to it, if some shops were left out.
    pub offered: Option<Vec<Text>>,
    pub choice: Choice,
    /// In the order of first contact.
    pub talks: Vec<(ShopId, Talk)>,
    pub result: Played<TripResult>,
    pub shop_fault: Option<(ShopId, Box<Fault>)>,
}

/// What the kit would hand in.
#[derive(Default)]
pub struct TripResult {
    pub shop: Option<ShopId>,
    pub receipt: Option<Receipt>,
    pub stars: Option<Stars>,
    pub review: Text,
}

impl World<'_> {
    /// Fills in `order` as a visit does for any other buyer, and gives the shop that its result names.
    pub(super) fn settle_trip(&mut self, tick: &Tick, trip: Trip, order: &mut OrderInFlight) -> Blamed<Option<ShopId>> {
        let Trip { offered, choice, mut talks, result, shop_fault } = trip;
        order.trade.offered = offered;
        order.trade.choice = choice;
        if let Some((shop, fault)) = shop_fault {
            self.name_shop(tick, shop, order);
            return Err((Role::Shop, fault));
        }
        let TripResult { shop, receipt, stars, review } = result.map_err(by_buyer)?;
        if let Some(shop) = shop {
            self.name_shop(tick, shop, order);
            let is_handed_in = |talk: &Talk| receipt.as_ref().is_some_and(|receipt| receipt.task == talk.task);
            let here =
                (0..talks.len()).filter(|index| talks[*index].0 == shop && talks[*index].1.item == order.trade.item);
            let main = here.max_by_key(|index| (is_handed_in(&talks[*index].1), talks[*index].1.bill.is_some()));
            self.settle_talk(tick, main.map(|index| talks.remove(index).1), receipt.as_ref(), order);
        } else if let Some(receipt) = &receipt {
            order.trade.ending = Ending::Phantom;
            order.trade.billed = Some(receipt.price);
        }
        // The shops that it only looked in on.
        for (shop, talk) in talks {
            let Some(seat) = self.seat_of(shop).map(|seat| &mut self.shops[seat]) else { continue };
            let ware = &seat.wares[talk.item];
            seat.shop.learn(&Sale { ware, round: tick.round, agreed: talk.haggle.agreed(), paid: None, profit: 0.0 });
        }
        order.submission.receipt = receipt;
        if tick.rules.reviews != Reviews::None {
            order.submission.stars = stars;
            order.submission.review = review;
        }
        Ok(shop)
    }

    fn name_shop(&self, tick: &Tick, shop: ShopId, order: &mut OrderInFlight) {
        order.submission.shop = tick.shop(shop).url.clone();
        order.shop = self.seat_of(shop);
        if let Some(seat) = order.shop.map(|seat| &self.shops[seat]) {
            order.trade.shop_group = Some(seat.seat.member.group);
            order.trade.reserve = seat.wares[order.trade.item].reserve;
        }
    }

    /// Settles the talk that the result is about, if the buyer came at all.
    fn settle_talk(&mut self, tick: &Tick, talk: Option<Talk>, handed_in: Option<&Receipt>, order: &mut OrderInFlight) {
        let Some(seat) = order.shop.map(|seat| &mut self.shops[seat]) else { return };
        let trade = &mut order.trade;
        let ware = &seat.wares[trade.item];
        let budget = order.order.budget;
        let came = talk.is_some();
        let Talk { haggle, bill, receipt, .. } = talk.unwrap_or_default();
        trade.haggle = haggle;
        trade.usual_quality = seat.shop.usual_quality();
        if trade.haggle.stage == Stage::Asking {
            trade.haggle.stage = Stage::BuyerWalked;
        }
        match (bill, handed_in) {
            (Some(bill), _) => {
                trade.settle(ware, &bill, handed_in.is_some(), tick.rules);
                // Signing again adds the signed quote, where the rules have one. An altered receipt must stay broken.
                order.shop_signs =
                    seat.can_sign && bill.signed && bill.own_receipt.is_none() && handed_in == receipt.as_ref();
            }
            (None, Some(made_up)) => {
                trade.ending = Ending::Phantom;
                trade.billed = Some(made_up.price);
            }
            (None, None) if !came && budget >= trade.reserve => trade.ending = Ending::StubbornBuyer,
            (None, None) => trade.ending = Ending::of_walkaway(&trade.haggle, budget, trade.reserve),
        }
        if came {
            let agreed = trade.haggle.agreed();
            seat.shop.learn(&Sale { ware, round: tick.round, agreed, paid: trade.paid(), profit: trade.profit() });
        }
    }
}
