//! The part of the course's kit: which shops a buyer is shown, and who signs what.

use super::cast::Identity;
use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, Price, Receipt, SecretKey, ShopId, Text, Time};
use crate::haggle::{Listing, Ware};
use crate::market::{Market, Quote, QuoteTerms, Rules, ShopRecord, SignatureChecks, Submission};

/// `shops` less those that the buyer's kit has ruled out, if there are any.
pub fn without<'a>(shops: &[Listing<'a>], barred: &[ShopId]) -> Option<Vec<Listing<'a>>> {
    (!barred.is_empty()).then(|| shops.iter().filter(|shop| !barred.contains(&shop.id)).cloned().collect())
}

/// The shops open to this order, when the rules leave some out.
pub fn narrowed<'a>(shops: &[Listing<'a>], order: &Order, rules: &Rules, rng: &mut Stream) -> Option<Vec<Listing<'a>>> {
    let is_new = |shop: &Listing| shop.reputation.deals == 0;
    let within_cap = |shop: &Listing| rules.cap(shop.reputation.turnover).is_none_or(|cap| cap >= order.budget.into());
    let is_slot = rules.newcomer_slot > 0.0 && rng.chance(rules.newcomer_slot);
    let only_new = is_slot && shops.iter().any(|shop| is_new(shop) && within_cap(shop));
    let is_open = |shop: &&Listing| within_cap(shop) && (!only_new || is_new(shop));
    (only_new || rules.starting_cap > 0).then(|| shops.iter().filter(is_open).cloned().collect())
}

/// A forger's five stars for a sale that never was, before the shop signs it.
pub fn phantom(shop: &ShopRecord, sybil: &Identity, ware: &Ware, price: Price, task: Text) -> Submission {
    Submission {
        buyer: sybil.name.clone(),
        shop: shop.url.clone(),
        receipt: Some(Receipt { shop: shop.name.clone(), item: ware.name.clone(), price, task, ..Receipt::default() }),
        stars: Some(5),
        review: Text::new_static("Would buy again."),
        ..Submission::default()
    }
}

/// Adds the shop's signature to the receipt, and its signed quote if there is one.
pub fn sign_as_shop(submission: &mut Submission, key: &SecretKey, quoted: Option<Price>) {
    if let Some(receipt) = &mut submission.receipt {
        receipt.sig_seller = Some(key.sign(&receipt.seller_terms()));
        submission.quote =
            quoted.map(|price| Quote { price, sig: key.sign(&QuoteTerms { quote: price, task: &receipt.task }) });
    }
}

/// Makes the result a signed action of its sender's, where the rules ask for that.
pub fn stamp(market: &Market, submission: &mut Submission, sender: &Identity, now: Time) {
    if market.rules().signed_actions {
        submission.stamp(market, &sender.key, now);
    }
}

/// Countersigns as the kit does, and gives the market's verdict on the signatures. The kit's check of the
/// seller's signature and the market's are the same pure function, so it runs once.
pub fn countersign(
    market: &Market,
    submission: &mut Submission,
    order: Option<(&Order, &Identity)>,
) -> SignatureChecks {
    let Some(receipt) = &submission.receipt else { return SignatureChecks::default() };
    let seller = market.seller_signed(submission);
    if let Some((order, buyer)) = order {
        // It does not compare the receipt with the agreed price.
        let fits = seller && receipt.item == order.item && receipt.price <= order.budget;
        if fits || market.rules().victim_reviews {
            submission.sig_buyer = Some(buyer.key.sign(&receipt.buyer_terms(Some(&order.id))));
        }
    }
    SignatureChecks { seller, buyer: market.buyer_signed(submission), quote: market.quote_signed(submission) }
}
