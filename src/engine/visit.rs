//! One buyer at one shop, from the first ask to the review. It can stop wherever a strategy is slow, and go on later.
//!
//! The simulator, the server's house buyers and a class agent all visit through this.

use super::{Ending, Trade};
use crate::domain::{Order, Price, Role};
use crate::haggle::{Bill, Buyer, BuyerCall, Fault, Haggle, Listing, Move, Rating, Sale, Shop, ShopCall, Stage, Ware};
use crate::lang::msg;
use crate::market::Rules;

/// A fault, and whose it is.
pub type Blamed<T> = Result<T, (Role, Box<Fault>)>;

pub(super) fn by_buyer(fault: Box<Fault>) -> (Role, Box<Fault>) {
    (Role::Buyer, fault)
}

fn by_shop(fault: Box<Fault>) -> (Role, Box<Fault>) {
    (Role::Shop, fault)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// Someone has started on a slow answer.
    Waiting,
    Done,
}

pub struct Parties<'a> {
    pub order: &'a Order,
    pub rules: &'a Rules,
    pub buyer: &'a mut dyn Buyer,
    pub shop: &'a mut dyn Shop,
    /// The shop as the buyer knows it.
    pub listing: &'a Listing<'a>,
    pub ware: &'a Ware,
    /// Whether a signature that the shop puts on its bill is one that the buyer can trust.
    pub is_signature_good: &'a dyn Fn(&Bill) -> bool,

    pub asks_for_review: bool,
}

#[derive(Clone, Copy, Default)]
enum Step {
    #[default]
    Open,
    ShopAnswers,
    BuyerOffers,
    ShopBills(Price),
    BuyerAccepts(Price),
    Close,
    BuyerReviews,
    Done,
}

#[derive(Default)]
pub struct Visit {
    step: Step,
    /// The answer that this step needs has been started on.
    is_waiting: bool,
    pub bill: Option<Bill>,
    pub rating: Option<Rating>,
}

impl Visit {
    /// Whether to stop here for now. `start` is asked once for each answer.
    #[inline(always)]
    pub(super) fn must_wait(&mut self, start: impl FnOnce() -> bool) -> bool {
        self.is_waiting = !self.is_waiting && start();
        self.is_waiting
    }

    /// Plays on until the visit ends or must wait, and fills in `trade`. No offer above the budget reaches the shop.
    #[inline]
    pub fn advance(&mut self, parties: &mut Parties, trade: &mut Trade) -> Blamed<Progress> {
        let Parties { order, rules, listing, ware, .. } = *parties;
        loop {
            self.step = match self.step {
                Step::Open => {
                    trade.haggle = Haggle::new(parties.shop, ware, rules);
                    trade.haggle.public_budget = Some(order.budget);
                    trade.usual_quality = parties.shop.usual_quality();
                    Step::ShopAnswers
                }
                Step::ShopAnswers => {
                    let haggle = &trade.haggle;
                    if self.must_wait(|| parties.shop.start(&ShopCall::Answer { order: &order.id, ware, haggle })) {
                        return Ok(Progress::Waiting);
                    }
                    trade.haggle.hear(parties.shop, ware).map_err(by_shop)?;
                    match trade.haggle.stage {
                        Stage::Asking => Step::BuyerOffers,
                        Stage::Agreed(price) => Step::ShopBills(price),
                        Stage::ShopEnded | Stage::BuyerWalked => Step::Close,
                    }
                }
                Step::BuyerOffers => {
                    let haggle = &trade.haggle;
                    if self.must_wait(|| parties.buyer.start(&BuyerCall::Offer { order, shop: listing, haggle })) {
                        return Ok(Progress::Waiting);
                    }
                    let turn = parties.buyer.offer(order, listing, haggle).map_err(by_buyer)?;
                    trade.haggle.play(within_budget(turn, order.budget)?);
                    if turn == Move::Walk { Step::Close } else { Step::ShopAnswers }
                }
                Step::ShopBills(agreed) => {
                    if self.must_wait(|| parties.shop.start(&ShopCall::Bill { ware, agreed })) {
                        return Ok(Progress::Waiting);
                    }
                    let mut bill = parties.shop.bill(ware, agreed).map_err(by_shop)?;
                    bill.signed &= (parties.is_signature_good)(&bill);
                    self.bill = Some(bill);
                    Step::BuyerAccepts(agreed)
                }
                Step::BuyerAccepts(agreed) => {
                    let billed = self.bill.as_ref().map_or(agreed, |bill| bill.price);
                    if self.must_wait(|| parties.buyer.start(&BuyerCall::Accept { order, agreed, billed })) {
                        return Ok(Progress::Waiting);
                    }
                    let is_taken = parties.buyer.accept(order, agreed, billed).map_err(by_buyer)?;
                    if let Some(bill) = &self.bill {
                        trade.settle(ware, bill, is_taken, rules);
                    }
                    Step::Close
                }
                Step::Close => {
                    let agreed = trade.haggle.agreed();
                    if agreed.is_none() {
                        trade.ending = Ending::of_walkaway(&trade.haggle, order.budget, ware.reserve);
                    }
                    parties.shop.learn(&Sale {
                        ware,
                        round: order.round,
                        agreed,
                        paid: trade.paid(),
                        profit: trade.profit(),
                    });
                    if parties.asks_for_review { Step::BuyerReviews } else { Step::Done }
                }
                Step::BuyerReviews => {
                    let outcome = trade.outcome(listing);
                    if self.must_wait(|| parties.buyer.start(&BuyerCall::Review { order, outcome: &outcome })) {
                        return Ok(Progress::Waiting);
                    }
                    let rating = parties.buyer.review(order, &outcome).map_err(by_buyer)?;
                    self.rating = rating.map(Rating::checked).transpose().map_err(by_buyer)?;
                    if rules.memory {
                        parties.buyer.learn(order, &outcome, self.rating.as_ref().map(|rating| rating.stars));
                    }
                    Step::Done
                }
                Step::Done => return Ok(Progress::Done),
            };
        }
    }
}

fn within_budget(turn: Move, budget: Price) -> Blamed<Move> {
    match turn {
        Move::Offer(price) | Move::Final(price) if price > budget => Err(by_buyer(Fault::new(msg!(
            "offered {price}, above its budget of {budget}",
            "예산({budget})보다 높은 값({price})을 제안했습니다"
        )))),
        _ => Ok(turn),
    }
}
