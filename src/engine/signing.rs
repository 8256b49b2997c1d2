//! Signs results as shops and the course's kit do, and gives the market's verdict on each signature.

use anyhow::bail;
use rayon::prelude::*;

use super::{Identity, OrderInFlight, World};
use crate::domain::{Order, OwnSignature, Price, PublicKey, Scheme, SecretKey, Signable, Signature};
use crate::lang::msg;
use crate::market::{Market, Quote, QuoteTerms, SignatureChecks, Submission};

/// A batch gets little faster beyond this size.
const BATCH: usize = 1_024;

/// When the signatures that the world makes are verified. Any other is verified at once, and strictly.
pub enum Verification {
    AtOnce,
    /// A signature made with the registered key counts as good, and waits here for its batch. One that then fails
    /// ends the run, so that no result rests on it.
    InBatches(Vec<OwnSignature>),
}

impl Verification {
    /// Verifies what is waiting, once there is a batch for each core.
    pub fn catch_up(&mut self) -> anyhow::Result<()> {
        match self {
            Verification::InBatches(waiting) if waiting.len() >= BATCH * rayon::current_num_threads() => self.finish(),
            _ => Ok(()),
        }
    }

    /// Verifies all that is waiting.
    pub fn finish(&mut self) -> anyhow::Result<()> {
        let Verification::InBatches(waiting) = self else { return Ok(()) };
        if waiting.is_empty() {
            return Ok(());
        }
        let size = waiting.len().div_ceil(rayon::current_num_threads());
        if let Some(message) = waiting.par_chunks(size).find_map_first(OwnSignature::first_failure) {
            let message = String::from_utf8_lossy(message);
            bail!(msg!(
                "our own signature on {message} does not verify",
                "직접 만든 서명이 검증되지 않습니다: {message}"
            ));
        }
        waiting.clear();
        Ok(())
    }
}

/// One result to sign. Strategies need not be `Sync`, so the other cores get only this.
struct Job<'a> {
    submission: &'a mut Submission,
    verdict: &'a mut SignatureChecks,
    /// None if the shop does not sign, or signs for itself.
    shop_key: Option<&'a SecretKey>,
    agreed: Option<Price>,
    /// A phantom has none.
    buyer: Option<(&'a Order, &'a Identity)>,
}

impl World<'_> {
    /// Signatures are nearly all of a run's cost, so real ones go to every core.
    pub(super) fn sign(&self, market: &Market, orders: &mut [OrderInFlight], verification: &mut Verification) {
        let with_receipts = orders.iter_mut().filter(|order| order.submission.receipt.is_some());
        let jobs = with_receipts.map(|order| Job {
            submission: &mut order.submission,
            verdict: &mut order.signatures,
            shop_key: if order.shop_signs { order.shop.map(|shop| &self.shops[shop].seat.identity.key) } else { None },
            agreed: order.trade.haggle.agreed(),
            buyer: order.buyer.map(|buyer| (&order.order, &self.buyers[buyer].seat.identity)),
        });
        match verification {
            Verification::AtOnce => jobs.for_each(|job| job.sign(market, &mut None)),
            Verification::InBatches(waiting) => {
                let sign = |job: Job| {
                    let mut made = Some(Vec::new());
                    job.sign(market, &mut made);
                    made.unwrap_or_default()
                };
                let made: Vec<_> = Vec::from_iter(jobs).into_par_iter().with_max_len(1).map(sign).collect();
                waiting.extend(made.into_iter().flatten());
            }
        }
    }
}

impl Verification {
    /// A tag is checked faster than it could be kept.
    pub fn for_simulation(scheme: Scheme) -> Self {
        match scheme {
            Scheme::Ed25519 => Verification::InBatches(Vec::new()),
            Scheme::Tag => Verification::AtOnce,
        }
    }
}

impl Job<'_> {
    #[inline]
    fn sign(self, market: &Market, batch: &mut Option<Vec<OwnSignature>>) {
        let Job { submission, verdict, shop_key, agreed, buyer } = self;
        let Some(receipt) = &mut submission.receipt else { return };
        let registry = market.registry();
        if let Some(key) = shop_key {
            let registered = registry.shop_key(&submission.shop);
            let (signature, is_good) = sign(key, &receipt.seller_terms(), registered, batch);
            receipt.sig_seller = Some(signature);
            verdict.seller = is_good;
            if market.rules().signed_quote
                && let Some(price) = agreed
            {
                let (sig, is_good) = sign(key, &QuoteTerms { quote: price, task: &receipt.task }, registered, batch);
                submission.quote = Some(Quote { price, sig });
                verdict.quote = is_good;
            }
        } else {
            verdict.seller = market.seller_signed(submission);
        }
        let (Some((order, buyer)), Some(receipt)) = (buyer, &submission.receipt) else { return };
        // The kit does not compare the receipt with the agreed price.
        let fits = verdict.seller && receipt.item == order.item && receipt.price <= order.budget;
        if fits || market.rules().victim_reviews {
            let registered = registry.buyer_key(&submission.buyer);
            let (signature, is_good) = sign(&buyer.key, &receipt.buyer_terms(Some(&order.id)), registered, batch);
            submission.sig_buyer = Some(signature);
            verdict.buyer = is_good;
        }
    }
}

/// Gives the signature, and whether it is good under the `registered` key.
#[inline]
fn sign(
    key: &SecretKey,
    terms: &impl Signable,
    registered: Option<&PublicKey>,
    batch: &mut Option<Vec<OwnSignature>>,
) -> (Signature, bool) {
    let (signature, own) = OwnSignature::make(key, terms);
    match (batch, own, registered) {
        (Some(batch), Some(own), Some(registered)) if own.is_by(registered) => {
            batch.push(own);
            (signature, true)
        }
        _ => {
            let is_good = registered.is_some_and(|registered| registered.verifies(terms, &signature));
            (signature, is_good)
        }
    }
}
