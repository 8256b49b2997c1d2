//! Hands finished orders in to the market, with the attackers' acts.

use super::impostors::replayed;
use super::{Commit, OrderInFlight, PlannedAct, Trade, Truth, Verification, World, purchase};
use crate::haggle::is_cheat;
use crate::market::{Event, Refusal, SignatureChecks, Submission};

impl World<'_> {
    /// Signs and hands in the results of `orders`, which it empties, and then carries out `acts`.
    pub fn hand_in(
        &mut self,
        ledger: &mut impl Commit,
        orders: &mut Vec<OrderInFlight>,
        acts: Vec<PlannedAct>,
        verification: &mut Verification,
    ) -> Result<(), Refusal> {
        for act in &acts {
            orders.extend(self.phantom(ledger.market(), act));
        }
        self.sign(ledger.market(), orders, verification);
        for order in orders.iter_mut() {
            if self.principals.is_some() {
                self.complete_purchase(ledger, order);
            }
            self.note_price(&order.trade);
            let signatures = order.signatures;
            let submission = std::mem::take(&mut order.submission);
            let trade = std::mem::take(&mut order.trade);
            let copy = match order.shop {
                Some(shop) if self.has_impostors => replayed(&*self.shops[shop].shop, &submission, &trade),
                _ => None,
            };
            match copy {
                None => submit(ledger, submission, signatures, trade),
                Some(copy) => {
                    let mut both = [(submission, trade), (copy.submission, copy.trade)];
                    if copy.is_altered {
                        both.reverse();
                    }
                    both.into_iter().for_each(|(submission, trade)| submit(ledger, submission, signatures, trade));
                }
            }
        }
        orders.clear();
        acts.into_iter().try_for_each(|act| self.carry_out(ledger, act))
    }

    /// A going price moves a hundredth toward each price paid, and so settles at their median.
    fn note_price(&mut self, trade: &Trade) {
        let Some(paid) = trade.paid() else { return };
        let going = self.going_prices[trade.item].get_or_insert(paid);
        let step = (*going / 100).max(1);
        *going = paid.clamp(going.saturating_sub(step), *going + step);
    }

    /// Adds the attribution record and the stamp that the rules ask for, and lets the principal pay and take notes.
    fn complete_purchase(&mut self, ledger: &impl Commit, order: &mut OrderInFlight) {
        let market = ledger.market();
        let OrderInFlight { submission, trade, .. } = order;
        let shop = order.shop.map(|shop| &self.shops[shop].seat);
        if order.signatures.seller
            && let Some(shop) = shop
        {
            purchase::attribute(market, submission, &shop.identity.key);
        }
        let sybil = || shop?.sybils.iter().find(|sybil| sybil.name == submission.buyer);
        let sender = order.buyer.map(|buyer| &self.buyers[buyer].seat.identity).or_else(sybil);
        if market.rules().signed_actions
            && let Some(sender) = sender
        {
            submission.stamp(market, &sender.key, ledger.now());
        }
        let (Some(principals), Some(buyer)) = (&mut self.principals, order.buyer) else { return };
        principals.pay(buyer, &order.purchase, trade);
        // A note holds what the buyer saw for itself: the bill, and the quality if it paid.
        if let Some((agreed, billed)) = trade.haggle.agreed().zip(trade.billed)
            && let Some(shop) = market.registry().shop_at(&submission.shop)
        {
            let was_cheated = is_cheat(agreed, billed, trade.quality, trade.usual_quality);
            let name = &market.registry().shops()[shop.0].name;
            principals.take_note(market.rules(), buyer, &self.buyers[buyer].seat.label, name, was_cheated);
        }
    }
}

// An entry and its truth are large, and a call would copy them.
#[inline(always)]
fn submit(ledger: &mut impl Commit, submission: Submission, signatures: SignatureChecks, mut trade: Trade) {
    let entry = ledger.market().decide_result(ledger.now(), submission, signatures);
    let Event::Result(verdict) = &entry.event else { return ledger.commit(entry, Truth::None) };
    trade.refund = verdict.refund.unwrap_or(0);
    ledger.commit(entry, Truth::Trade(trade));
}
