//! A purchase is cleared before the haggle, and its result is then held to what was cleared.

use serde::{Deserialize, Serialize};

use super::{Action, Denial, Reason, RefusedAction, Stamp};
use crate::domain::{Order, Price, Receipt, SecretKey, ShopId, Signature, Stars, Text, Time};
use crate::market::permits::{Attribution, AttributionRecord, Intent};
use crate::market::{Check, Checks, Entry, Market, Submission, Verdict};

/// A buyer's word that it is about to buy from this shop.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Purchase {
    pub buyer: Text,
    pub order: Text,
    /// The shop's URL.
    pub shop: Text,
    /// Of the manifest that the buyer verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Text>,
    /// The signature of whoever answered, on that fingerprint and the order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Signature>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intent: Option<Intent>,
}

/// What a result carries beyond the class's fields. Fields are in canon order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Papers {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attribution: Option<Attribution>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Stamp>,
}

/// Unlike the class's `sig_buyer`, this covers the stars and the review.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ResultSummary {
    pub buyer: Text,
    pub order: Option<Text>,
    pub shop: Text,
    pub task: Option<Text>,
    pub price: Option<Price>,
    pub stars: Option<Stars>,
    pub review: Text,
}

#[derive(Debug, PartialEq)]
pub struct Cleared {
    entry: u64,
    shop: ShopId,
    /// Under intents: the limit, and the record that the shop is to sign, less the bill.
    intended: Option<(Price, AttributionRecord)>,
}

impl Submission {
    fn summary(&self) -> Action {
        let Submission { buyer, order, shop, stars, review, receipt, .. } = self;
        Action::Result(ResultSummary {
            buyer: buyer.clone(),
            order: order.clone(),
            shop: shop.clone(),
            task: receipt.as_ref().map(|receipt| receipt.task.clone()),
            price: receipt.as_ref().map(|receipt| receipt.price),
            stars: *stars,
            review: review.clone(),
        })
    }

    /// Makes the result a signed action of its buyer's.
    pub fn stamp(&mut self, market: &Market, key: &SecretKey, now: Time) {
        self.papers.get_or_insert_default().stamp = Some(market.stamped(self.summary(), key, now).stamp);
    }
}

impl Market {
    pub(in crate::market) fn order_open_to(&self, buyer: &Text, id: &str, now: Time) -> Result<&Order, Denial> {
        let order = self.registry.buyer_named(buyer).and_then(|buyer| self.desk.open_order(buyer, now));
        Ok(order.filter(|order| order.id == id).ok_or(Reason::NoOpenOrder)?)
    }

    pub(super) fn judge_purchase(&self, now: Time, purchase: &Purchase) -> Result<(), Denial> {
        let order = self.order_open_to(&purchase.buyer, &purchase.order, now)?;
        let shop = self.registry.shop_at(&purchase.shop).ok_or(Reason::NoManifest)?;
        let claim = self.rules.has_permits().then(|| self.open_claim(&order.id, now)).transpose()?;
        if self.rules.manifests {
            let amount = claim.map_or(order.budget, |held| held.claim.amount);
            self.vet(shop, &order.item, amount)?.judge_answer(purchase)?;
        }
        match claim {
            Some(held) if self.rules.intents => self.judge_intent(now, purchase.intent.as_ref(), held, shop),
            _ => Ok(()),
        }
    }

    pub(super) fn apply_purchase(&mut self, now: Time, purchase: &Purchase) {
        let Some(shop) = self.registry.shop_at(&purchase.shop) else { return };
        let intent = if self.rules.intents { purchase.intent.as_ref().and_then(Intent::terms) } else { None };
        let intended = intent.map(|terms| {
            self.records.wallets.use_intent(self.entries, &terms);
            let fingerprint = if self.rules.manifests { purchase.fingerprint.clone() } else { None };
            (terms.limit, AttributionRecord::before_the_bill(terms, fingerprint, now))
        });
        self.records.cleared.insert(purchase.order.clone(), Cleared { entry: self.entries, shop, intended });
    }

    /// What the shop at `url` is to sign for this receipt, if a purchase from it was cleared with an intent.
    pub fn attribution_due(&self, order: &str, url: &Text, receipt: &Receipt) -> Option<AttributionRecord> {
        let (_, record) = self.cleared(order, url).ok()?.intended.as_ref()?;
        Some(AttributionRecord { price: receipt.price, task: receipt.task.clone(), ..record.clone() })
    }

    fn cleared(&self, order: &str, url: &Text) -> Result<&Cleared, Denial> {
        let cleared = self.records.cleared.get(order).ok_or(Reason::NoPurchase)?;
        Reason::NoPurchase.citing(cleared.entry).unless(self.registry.shop_at(url) == Some(cleared.shop))?;
        Ok(cleared)
    }

    /// The refusal of a result that is not a fresh action of its buyer's. Such a result must not close the order.
    pub(in crate::market) fn turn_away(&self, now: Time, submission: &Submission) -> Option<Entry> {
        let action = submission.summary();
        let stamp = submission.papers.as_ref().and_then(|papers| papers.stamp.as_ref());
        let denial = self.authenticate(now, &action, stamp).err()?;
        Some(self.refusal(now, RefusedAction { action, denial, stamp: stamp.cloned() }))
    }

    /// Runs the checks that the further switches add, and gives the reason of the first that fails.
    pub(in crate::market) fn check_papers(
        &self,
        now: Time,
        submission: &Submission,
        checks: &mut Checks,
    ) -> Option<Denial> {
        let receipt = submission.receipt.as_ref()?;
        let order = submission.order.as_deref().unwrap_or_default();
        let rules = &self.rules;
        let mut first = None;
        let mut run = |check, verdict: Result<(), Denial>| {
            checks.set(check, verdict.is_ok());
            first = first.or(verdict.err());
        };
        let cleared = self.cleared(order, &submission.shop);
        if rules.has_permits() {
            let held = self.open_claim(order, now);
            run(Check::ClaimOpen, held.map(drop));
            let claimed = held.map(|held| (held.claim.amount, held.entry));
            let intended = cleared.ok().and_then(|cleared| Some((cleared.intended.as_ref()?.0, cleared.entry)));
            let limit = intended.map_or(claimed, Ok);
            let within = |(limit, entry)| Reason::OverLimit.citing(entry).unless(receipt.price <= limit);
            run(Check::PriceWithinLimit, claimed.and_then(within).and(limit.and_then(within)));
        }
        if rules.manifests {
            let still_fit = cleared.and_then(|cleared| self.vet(cleared.shop, &receipt.item, receipt.price));
            run(Check::CounterpartyVerified, still_fit.map(drop));
        }
        if rules.intents {
            let is_signed = self.is_attributed(submission, order, receipt) == Some(true);
            run(Check::AttributionOk, cleared.and_then(|it| Reason::BadAttribution.citing(it.entry).unless(is_signed)));
        }
        first
    }

    fn is_attributed(&self, submission: &Submission, order: &str, receipt: &Receipt) -> Option<bool> {
        let given = submission.papers.as_ref()?.attribution.as_ref()?;
        let due = self.attribution_due(order, &submission.shop, receipt)?;
        Some(given.record == due && given.is_by(self.registry.shop_key(&submission.shop)?))
    }

    /// `closes` says that the result ends its order, and `counted` that its receipt counts.
    pub(in crate::market) fn apply_papers(&mut self, verdict: &Verdict, closes: bool, counted: bool) {
        let stamp = verdict.papers.as_ref().and_then(|papers| papers.stamp.as_ref());
        if self.rules.signed_actions
            && let Some(stamp) = stamp
        {
            self.use_sequence(stamp);
        }
        if self.rules.manifests {
            self.records.merchants.note_result(
                self.registry.shop_at(&verdict.shop),
                self.registry.shops().len(),
                verdict,
            );
        }
        if closes && let Some(order) = &verdict.order {
            self.records.cleared.remove(order);
            let is_paid = counted && verdict.denial.is_none();
            let paid = if is_paid { verdict.receipt.as_ref() } else { None };
            self.records.wallets.settle(order, paid.map(|receipt| receipt.price));
        }
    }
}
