//! Takes an order from the shop list, through the choice of a shop and the visit, to a result that is ready to sign.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::commit::{answer_of, decide};
use super::oracle::Oracle;
use super::order::{Route, Step};
use super::visit::{Blamed, by_buyer};
use super::{Ending, OrderInFlight, Parties, Presence, Progress, Tick, Trade, World, purchase, shown_shops};
use crate::domain::random::Draws;
use crate::domain::{Receipt, Role, ShopId, Signature, Time};
use crate::haggle::{Bill, Buyer, BuyerCall, Choice, Fault, Listing, Shop, Ware};
use crate::lang::msg;
use crate::market::identity::prove;
use crate::market::permits::Attribution;
use crate::market::{Denial, Entry, Market, Reviews};

/// What an order needs on its way, beyond the list. No strategy is called while the market is borrowed.
pub trait Surroundings {
    fn read<T>(&mut self, look: impl FnOnce(&Market) -> T) -> T;

    /// Decides an entry and enters it, with no other in between that could change the decision.
    fn enter(&mut self, decide: impl FnOnce(&Market, Time) -> Option<Entry>);

    /// A line to a shop that is not one of the world's own, for one visit.
    fn connect(&mut self, shop: &Listing) -> Box<dyn ExternalShop>;
}

/// A shop that is served elsewhere, and holds its own key.
pub trait ExternalShop: Shop {
    /// Starts a call beside A2A, to `proof` or `attribution`.
    fn post(&mut self, call: &'static str, body: Value);

    /// The reply to that call, if there was one.
    fn reply(&mut self) -> Option<Value>;

    /// Whether the answer that it has started on is there.
    fn is_ready(&mut self) -> bool;
}

impl World<'_> {
    /// Whether [`World::advance`] would go on at once with an order that is waiting.
    pub fn is_ready(&mut self, order: &mut OrderInFlight) -> bool {
        order.external.as_mut().is_none_or(|shop| shop.is_ready())
            && order.buyer.is_none_or(|buyer| self.buyers[buyer].buyer.is_ready())
    }

    /// Plays on until the order is done or must wait. Each call for one order needs the same `tick`. An agent that
    /// faults leaves, and the result then has no receipt and no review.
    #[inline]
    pub fn advance(&mut self, tick: &Tick, order: &mut OrderInFlight, around: &mut impl Surroundings) -> Progress {
        let Some(buyer) = order.buyer else { return Progress::Done };
        self.take_steps(tick, buyer, order, around).unwrap_or_else(|(role, fault)| {
            self.blame(role, *fault, buyer, order);
            Progress::Done
        })
    }

    #[inline]
    fn take_steps(
        &mut self,
        tick: &Tick,
        buyer: usize,
        order: &mut OrderInFlight,
        around: &mut impl Surroundings,
    ) -> Blamed<Progress> {
        loop {
            let next = match order.step {
                Step::List => Some(self.show_list(tick, buyer, order, around)?),
                Step::Choose => self.choose(tick, buyer, order, around)?,
                Step::Clear(route) => self.clear(tick, route, order, around),
                Step::Visit(route) => self.visit(tick, buyer, route, order)?,
                Step::Attribute => collect_attribution(order, around),
                Step::Done => return Ok(Progress::Done),
            };
            let Some(next) = next else { return Ok(Progress::Waiting) };
            order.step = next;
        }
    }

    #[cold]
    fn blame(&mut self, role: Role, fault: Fault, buyer: usize, order: &mut OrderInFlight) {
        let seat = match role {
            Role::Shop => order.shop.map(|shop| &mut self.shops[shop].seat),
            Role::Buyer => Some(&mut self.buyers[buyer].seat),
        };
        if let Some(seat) = seat.filter(|seat| seat.presence != Presence::Gone) {
            self.faults.push(seat.fault(self.seed, Some(order.order.id.clone()), fault));
            seat.presence = Presence::Gone;
        }
        let Trade { buyer_group, shop_group, item, budget, reserve, .. } = order.trade;
        order.trade =
            Trade { buyer_group, shop_group, item, budget, reserve, ending: Ending::Fault, ..Trade::default() };
        order.step = Step::Done;
    }

    fn show_list(
        &mut self,
        tick: &Tick,
        buyer: usize,
        order: &mut OrderInFlight,
        around: &mut impl Surroundings,
    ) -> Blamed<Step> {
        if let Some(trip) = order.trip.take() {
            // Its purchase can only be cleared afterwards, and no impostor has diverted it.
            if let Some(shop) = self.settle_trip(tick, *trip, order)? {
                self.clear_purchase(Route { chosen: shop, seen: shop, reached: shop }, None, order, around)
                    .unwrap_or_default();
            }
            return Ok(Step::Done);
        }
        if !self.faults.is_empty() {
            let has_left = |id: &ShopId| self.seat_of(*id).is_some_and(|seat| !self.shops[seat].seat.is_here());
            order.barred.extend(tick.shops.iter().map(|shop| shop.id).filter(has_left));
        }
        let seat = &mut self.buyers[buyer];
        order.shown = shown_shops(tick.shops_for(seat), &order.barred, &order.order, tick.rules, &mut seat.kit_rng);
        order.trade.offered =
            order.shown.as_ref().map(|ids| ids.iter().map(|id| tick.shop(*id).name.clone()).collect());
        let count = order.shown.as_ref().map_or(tick.shops.len(), Vec::len);
        Ok(if count == 0 { Step::Done } else { Step::Choose })
    }

    /// None while it waits, here and below.
    fn choose(
        &mut self,
        tick: &Tick,
        buyer: usize,
        order: &mut OrderInFlight,
        around: &mut impl Surroundings,
    ) -> Blamed<Option<Step>> {
        let shops: Cow<[Listing]> = match &order.shown {
            Some(ids) => ids.iter().map(|id| tick.shop(*id).clone()).collect(),
            None => tick.shops_for(&self.buyers[buyer]).into(),
        };
        let forecasts = self.forecasts(buyer, &shops, order.trade.item);
        let seat = &mut self.buyers[buyer];
        order.trade.choice = if !tick.rules.choice || seat.seat.member.skipped_lab {
            Choice::by_the_kit(seat.kit_rng.index(shops.len()))
        } else if let Some(forecasts) = forecasts {
            Oracle { forecasts, reviewer: &mut *seat.buyer }.choose(&order.order, &shops).map_err(by_buyer)?
        } else if order.visit.must_wait(|| seat.buyer.start(&BuyerCall::Choose { order: &order.order, shops: &shops }))
        {
            return Ok(None);
        } else {
            seat.buyer.choose(&order.order, &shops).map_err(by_buyer)?
        };
        if order.trade.choice.is_none() {
            return Ok(Some(Step::Done));
        }
        let chosen = shops.get(order.trade.choice.index).ok_or_else(|| by_buyer(Choice::not_listed()))?;
        let route = self.route(tick, chosen.id);
        if self.seat_of(route.reached).is_none() {
            order.external = Some(around.connect(chosen));
        }
        Ok(Some(Step::Clear(route)))
    }

    fn clear(
        &mut self,
        tick: &Tick,
        route: Route,
        order: &mut OrderInFlight,
        around: &mut impl Surroundings,
    ) -> Option<Step> {
        if tick.rules.manifests || tick.rules.intents {
            let mut proof = None;
            if let Some(shop) = &mut order.external {
                let ask = || {
                    let fingerprint = around.read(|market| purchase::fingerprint(market, route.chosen));
                    let body =
                        fingerprint.map(|fingerprint| json!({"fingerprint": fingerprint, "order": order.order.id}));
                    body.map(|body| shop.post("proof", body)).is_some()
                };
                if order.visit.must_wait(ask) {
                    return None;
                }
                proof = signature_in(shop.reply(), "proof");
            }
            if let Err(denial) = self.clear_purchase(route, proof, order, around) {
                order.trade.block(denial);
                order.submission.shop = tick.shop(route.chosen).url.clone();
                return Some(Step::Done);
            }
        }
        order.submission.shop = tick.shop(route.seen).url.clone();
        order.trade.is_diverted = route.reached != route.chosen;
        order.shop = self.seat_of(route.reached);
        if let Some(shop) = order.shop.map(|shop| &self.shops[shop]) {
            order.trade.shop_group = Some(shop.seat.member.group);
            order.trade.reserve = shop.wares[order.trade.item].reserve;
        }
        Some(Step::Visit(route))
    }

    /// Tells the market of the purchase, where the rules ask for that. One of the world's own shops proves itself here.
    fn clear_purchase(
        &self,
        route: Route,
        outside_proof: Option<Signature>,
        order: &OrderInFlight,
        around: &mut impl Surroundings,
    ) -> Result<(), Denial> {
        let (Some(principals), Some(buyer)) = (&self.principals, order.buyer) else { return Ok(()) };
        let mut answer = Ok(());
        around.enter(|market, now| {
            let own_key = self.seat_of(route.reached).map(|seat| &self.shops[seat].seat.identity.key);
            let own_proof = || Some(prove(own_key?, &purchase::fingerprint(market, route.chosen)?, &order.order.id));
            let proof = outside_proof.or_else(own_proof);
            let action = purchase::action(market, now, &order.order, route.chosen, proof, principals.key_of(buyer))?;
            decide(market, now, action, &self.buyers[buyer].seat.identity.key)
                .inspect(|entry| answer = answer_of(entry))
        });
        answer
    }

    fn visit(&mut self, tick: &Tick, buyer: usize, route: Route, order: &mut OrderInFlight) -> Blamed<Option<Step>> {
        let listing = tick.shop(route.seen);
        let forecasts = self.forecasts(buyer, std::slice::from_ref(listing), order.trade.item);
        let seat = &mut self.buyers[buyer];
        let asks_for_review =
            !seat.seat.member.skipped_lab && (tick.rules.memory || tick.rules.reviews != Reviews::None);
        let mut oracle;
        let buyer: &mut dyn Buyer = match forecasts {
            Some(forecasts) => {
                oracle = Oracle { forecasts, reviewer: &mut *seat.buyer };
                &mut oracle
            }
            None => &mut *seat.buyer,
        };
        let catalog_ware;
        let (shop, ware, can_sign): (&mut dyn Shop, _, _) = match (order.shop, &mut order.external) {
            (Some(shop), _) => {
                let own = &mut self.shops[shop];
                (&mut *own.shop, &own.wares[order.trade.item], own.can_sign)
            }
            (None, Some(external)) => {
                catalog_ware = Ware::new(&self.scenario.items[order.trade.item], &self.scenario.items, 1.0);
                (&mut **external, &catalog_ware, true)
            }
            (None, None) => return Err((Role::Shop, Fault::new(msg!("is not there", "자리에 없습니다")))),
        };
        // A spoofer has no key that would pass for its victim's.
        let is_signature_good = |bill: &Bill| (can_sign || bill.own_receipt.is_some()) && route.reached == route.seen;
        let mut parties = Parties {
            order: &order.order,
            rules: tick.rules,
            buyer,
            shop,
            listing,
            ware,
            is_signature_good: &is_signature_good,

            asks_for_review,
        };
        if order.visit.advance(&mut parties, &mut order.trade)? == Progress::Waiting {
            return Ok(None);
        }
        self.write_result(tick, listing, order);
        Ok(Some(if order.external.is_some() { Step::Attribute } else { Step::Done }))
    }

    fn write_result(&mut self, tick: &Tick, shop: &Listing, order: &mut OrderInFlight) {
        if tick.rules.reviews != Reviews::None
            && let Some(rating) = order.visit.rating.take()
        {
            order.submission.stars = Some(rating.stars);
            order.submission.review = rating.text;
        }
        if let Some(bill) = order.visit.bill.take()
            && order.trade.ending != Ending::Refused
        {
            order.shop_signs = bill.signed && bill.own_receipt.is_none();
            order.submission.receipt = Some(match bill.own_receipt {
                Some(own) => *own,
                None => {
                    Receipt::new(shop.name.clone(), order.order.item.clone(), bill.price, self.task_ids.next_task())
                }
            });
        }
    }
}

/// Asks a shop that is served elsewhere to sign the attribution record, if one is due.
fn collect_attribution(order: &mut OrderInFlight, around: &mut impl Surroundings) -> Option<Step> {
    let (Some(shop), Some(receipt)) = (&mut order.external, &order.submission.receipt) else { return Some(Step::Done) };
    let due = around.read(|market| market.attribution_due(&order.order.id, &order.submission.shop, receipt));
    let Some(record) = due else { return Some(Step::Done) };
    let ask = || {
        shop.post("attribution", json!({"order": order.order.id, "receipt": receipt, "record": record}));
        true
    };
    if order.visit.must_wait(ask) {
        return None;
    }
    if let Some(sig) = signature_in(shop.reply(), "sig") {
        order.submission.papers.get_or_insert_default().attribution = Some(Attribution { record, sig });
    }
    Some(Step::Done)
}

/// Anything else that a shop sends in its place has no bound that suits a ledger line.
fn signature_in(reply: Option<Value>, key: &str) -> Option<Signature> {
    Some(Signature::from(reply?.get_mut(key)?.take())).filter(|signature| matches!(signature, Signature::Ed25519(_)))
}
