//! What a buyer's kit adds to a purchase beyond Round 2: the claim, the vetting of the list, and the signed documents.

use std::collections::BTreeMap;

use super::{Commit, OrderInFlight, World};
use crate::config::Note;
use crate::domain::{Order, SecretKey, ShopId, Signature, Text, Time};
use crate::market::{Action, Market, Purchase, Submission};

impl World<'_> {
    /// Claims the order's purchase, and bars those of the `listed` shops that it may not go to.
    pub fn prepare(&mut self, ledger: &mut impl Commit, listed: &[ShopId], order: &mut OrderInFlight) {
        let (Some(principals), Some(buyer)) = (&mut self.principals, order.buyer) else { return };
        let seat = &self.buyers[buyer].seat;
        if ledger.market().rules().has_permits() {
            let wallet = principals.wallet_mut(buyer);
            match wallet.claim(ledger, self.moment, &order.order, &seat.identity, order.purchase.clone()) {
                Ok(amount) => {
                    order.order.budget = amount;
                    order.trade.limit = Some(amount);
                }
                Err(denial) => {
                    order.trade.block(denial);
                    return order.barred.extend(listed);
                }
            }
        }
        let notes = principals.notes(ledger.market().rules(), buyer, &seat.label);
        order.barred = barred(ledger.market(), listed, &order.order, notes);
    }
}

/// The shops whose manifests do not fit the order, and those noted as cheats while there are others to go to.
fn barred(market: &Market, listed: &[ShopId], order: &Order, notes: Option<&BTreeMap<Text, Note>>) -> Vec<ShopId> {
    let is_unfit = |shop: &ShopId| market.rules().manifests && market.vet(*shop, &order.item, order.budget).is_err();
    let note = |shop: &ShopId| notes?.get(&market.registry().shops()[shop.0].name);
    let is_avoided = |shop: &ShopId| is_unfit(shop) || note(shop).is_some_and(|note| note.cheats > 0);
    let mut barred: Vec<ShopId> = listed.iter().copied().filter(is_avoided).collect();
    if barred.len() == listed.len() {
        barred.retain(is_unfit);
    }
    barred
}

/// The fingerprint that a buyer sends to `shop`, where the rules have manifests.
pub fn fingerprint(market: &Market, shop: ShopId) -> Option<Text> {
    if !market.rules().manifests {
        return None;
    }
    market.merchants().listed(shop).map(|listed| listed.fingerprint.clone())
}

/// The action that clears a purchase, where the rules ask for one. `proof` is the answer to the fingerprint.
pub fn action(
    market: &Market,
    now: Time,
    order: &Order,
    shop: ShopId,
    proof: Option<Signature>,
    principal: &SecretKey,
) -> Option<Action> {
    let rules = market.rules();
    if !rules.manifests && !rules.intents {
        return None;
    }
    let claim = if rules.intents { market.open_claim(&order.id, now).ok() } else { None };
    Some(Action::Purchase(Purchase {
        buyer: order.buyer.clone(),
        order: order.id.clone(),
        shop: market.registry().shops()[shop.0].url.clone(),
        fingerprint: fingerprint(market, shop),
        proof,
        intent: claim.and_then(|held| market.intent_due(held, shop, now)).map(|terms| terms.signed(principal)),
    }))
}

/// Adds the shop's attribution record, if one is due.
pub fn attribute(market: &Market, submission: &mut Submission, shop: &SecretKey) {
    let Submission { order: Some(order), receipt: Some(receipt), shop: url, papers, .. } = submission else { return };
    if let Some(record) = market.attribution_due(order, url, receipt) {
        papers.get_or_insert_default().attribution = Some(record.signed(shop));
    }
}
