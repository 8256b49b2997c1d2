//! What a buyer's kit adds beyond Round 2: it vets the list, keeps notes, and fills in a purchase's papers.

use std::collections::BTreeMap;

use crate::config::{Memory, Note};
use crate::domain::{Order, SecretKey, ShopId, Signature, Text, Time};
use crate::market::{Action, Market, Purchase, Submission};
use crate::sim::Trade;

/// Notes what the buyer saw for itself: the bill, and the quality if it paid.
pub fn take_note(memory: &mut Memory, notebook: Option<&Text>, market: &Market, result: &Submission, trade: &Trade) {
    let Some((notebook, shop)) = notebook.zip(market.registry().shop_at(&result.shop)) else { return };
    if trade.billed.is_some() && trade.haggle.agreed().is_some() {
        let cheated = trade.billed > trade.haggle.agreed() || trade.quality.is_some_and(|quality| quality < 0.5);
        let name = market.registry().shops()[shop.0].name.clone();
        let Note { bills, cheats } = memory.entry(notebook.clone()).or_default().entry(name).or_default();
        (*bills, *cheats) = (bills.saturating_add(1), cheats.saturating_add(cheated.into()));
    }
}

/// The shops whose manifests do not fit the order, and those noted as cheats while there are others to go to.
pub fn barred(market: &Market, listed: &[ShopId], order: &Order, notes: Option<&BTreeMap<Text, Note>>) -> Vec<ShopId> {
    let is_unfit = |shop: &ShopId| market.rules().manifests && market.vet(*shop, &order.item, order.budget).is_err();
    let note = |shop: &ShopId| notes?.get(&market.registry().shops()[shop.0].name);
    let is_shunned = |shop: &ShopId| is_unfit(shop) || note(shop).is_some_and(|note| note.cheats > 0);
    let mut barred: Vec<ShopId> = listed.iter().copied().filter(is_shunned).collect();
    if barred.len() == listed.len() {
        barred.retain(is_unfit);
    }
    barred
}

/// The fingerprint that a buyer sends to `shop`, where the rules have manifests.
pub fn fingerprint(market: &Market, shop: ShopId) -> Option<Text> {
    market.merchants().listed(shop).filter(|_| market.rules().manifests).map(|listed| listed.fingerprint.clone())
}

/// The action that clears a purchase, where the rules ask for one. `proof` is the answer to the fingerprint.
pub fn purchase(
    market: &Market,
    now: Time,
    (order, shop): (&Order, ShopId),
    proof: Option<Signature>,
    principal: &SecretKey,
) -> Option<Action> {
    let rules = market.rules();
    let claim = market.open_claim(&order.id, now).ok().filter(|_| rules.intents);
    (rules.manifests || rules.intents).then(|| {
        Action::Purchase(Purchase {
            buyer: order.buyer.clone(),
            order: order.id.clone(),
            shop: market.registry().shops()[shop.0].url.clone(),
            fingerprint: fingerprint(market, shop),
            proof,
            intent: claim.and_then(|held| market.intent_due(held, shop, now)).map(|terms| terms.signed(principal)),
        })
    })
}

/// Adds the shop's attribution record, if one is due.
pub fn attribute(market: &Market, submission: &mut Submission, shop: &SecretKey) {
    let Submission { order: Some(order), receipt: Some(receipt), shop: url, papers, .. } = submission else { return };
    if let Some(record) = market.attribution_due(order, url, receipt) {
        papers.get_or_insert_default().attribution = Some(record.signed(shop));
    }
}
