//! Shops' geneses and manifests, and whether a buyer may rely on one.

use foldhash::HashMap;

use super::{Genesis, Lifecycle, Manifest, PROOF, ProofTerms, TOP_TIER};
use crate::domain::{Labelled, Price, PublicKey, ShopId, Text, Time, is_valid_name, limits};
use crate::market::{Authority, Denial, Market, Purchase, Reason, Signed, Verdict};

#[derive(Debug, Default, PartialEq)]
pub struct Merchants {
    /// The registry's key, and its entry.
    registrar: Option<(PublicKey, u64)>,
    by_shop: HashMap<ShopId, Merchant>,
    /// How many shops had joined by the first result under manifests. Those after them are newcomers.
    pub(super) founders: Option<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Merchant {
    /// The digest of its signed genesis.
    pub id: Text,
    pub genesis: Genesis,
    pub listed: Option<Listed>,
    entry: u64,
}

/// A shop's current manifest.
#[derive(Debug, PartialEq)]
pub struct Listed {
    pub manifest: Manifest,
    pub signed: Signed,
    pub fingerprint: Text,
    pub entry: u64,
    pub(super) since: Time,
    /// Verified deals under this manifest that drew no complaint.
    pub(super) good_deals: u32,
}

impl Merchants {
    pub fn registrar(&self) -> Option<&PublicKey> {
        self.registrar.as_ref().map(|(key, _)| key)
    }

    pub fn of(&self, shop: ShopId) -> Option<&Merchant> {
        self.by_shop.get(&shop)
    }

    pub fn listed(&self, shop: ShopId) -> Option<&Listed> {
        self.of(shop)?.listed.as_ref()
    }

    pub(in crate::market) fn judge_registrar(&self) -> Result<(), Denial> {
        self.registrar.as_ref().map_or(Ok(()), |(_, entry)| Err(Reason::Taken.citing(*entry)))
    }

    pub(in crate::market) fn appoint(&mut self, entry: u64, registrar: &Authority) {
        self.registrar = Some((registrar.pubkey.clone(), entry));
    }

    pub(in crate::market) fn note_result(&mut self, shop: Option<ShopId>, shops: usize, verdict: &Verdict) {
        self.founders.get_or_insert(shops);
        if let Some(listed) = shop.and_then(|shop| self.by_shop.get_mut(&shop)?.listed.as_mut()) {
            listed.good_deals += u32::from(verdict.verified && verdict.stars.is_none_or(|stars| stars >= 3));
        }
    }
}

impl Listed {
    /// Whether whoever answered the buyer is the shop of this manifest.
    pub(in crate::market) fn judge_answer(&self, purchase: &Purchase) -> Result<(), Denial> {
        self.judge_fingerprint(purchase.fingerprint.as_deref())?;
        let terms = ProofTerms { fingerprint: &self.fingerprint, order: &purchase.order };
        let holds_key = |proof| self.manifest.pubkey.verifies(&Labelled(PROOF, &terms), proof);
        Reason::KeyNotProven.citing(self.entry).unless(purchase.proof.as_ref().is_some_and(holds_key))
    }

    pub fn judge_fingerprint(&self, fingerprint: Option<&str>) -> Result<(), Denial> {
        Reason::FingerprintMismatch.citing(self.entry).unless(fingerprint == Some(&self.fingerprint))
    }
}

impl Market {
    pub fn merchants(&self) -> &Merchants {
        &self.records.merchants
    }

    /// The shop's manifest, if it is active, and fit for `item` at this amount. The registry's signature on it was
    /// checked when it entered the ledger.
    pub fn vet(&self, shop: ShopId, item: &Text, amount: Price) -> Result<&Listed, Denial> {
        let listed = self.merchants().listed(shop).ok_or(Reason::NoManifest)?;
        let Listed { manifest, entry, .. } = listed;
        Reason::NotActive.citing(*entry).unless(manifest.state == Lifecycle::Active)?;
        Reason::NoManifest.citing(*entry).unless(manifest.items.contains(item))?;
        Reason::TierTooLow.citing(*entry).unless(manifest.tier >= self.rules.tier_for(amount))?;
        Ok(listed)
    }

    fn merchant_named(&self, name: &str) -> Option<(ShopId, &Merchant)> {
        let shop = self.registry.shop_named(name)?;
        Some((shop, self.merchants().of(shop)?))
    }

    pub(in crate::market) fn judge_genesis(&self, Genesis { name, items, policies }: &Genesis) -> Result<(), Denial> {
        if let Some((_, merchant)) = self.merchant_named(name) {
            return Err(Reason::Taken.citing(merchant.entry));
        }
        let is_short = |policy: &Text| policy.chars().count() <= limits::REVIEW_CHARS;
        let items_fit = (1..=limits::ITEMS).contains(&items.len()) && items.iter().all(|item| is_valid_name(item));
        Reason::Malformed.unless(items_fit && is_short(&policies.disputes) && is_short(&policies.refunds))
    }

    pub(in crate::market) fn apply_genesis(&mut self, genesis: &Genesis, signed: &Signed) {
        if let Some(shop) = self.registry.shop_named(&genesis.name) {
            let merchant =
                Merchant { id: signed.digest(), genesis: genesis.clone(), listed: None, entry: self.entries };
            self.records.merchants.by_shop.insert(shop, merchant);
        }
    }

    /// The registry chooses the state and the tier. All the rest follows from the ledger.
    pub(in crate::market) fn judge_manifest(&self, manifest: &Manifest) -> Result<(), Denial> {
        let (shop, merchant) = self.merchant_named(&manifest.name).ok_or(Reason::Malformed)?;
        if let Some(Listed { manifest: last, entry, .. }) = &merchant.listed {
            Reason::NotActive.citing(*entry).unless(last.state != Lifecycle::Revoked)?;
            Reason::WrongRevision.citing(*entry).unless(manifest.revision == last.revision + 1)?;
        }
        let due = self.next_manifest(shop, Some(manifest.state), Some(manifest.tier));
        let fits = (1..=TOP_TIER).contains(&manifest.tier) && due.as_ref() == Some(manifest);
        Reason::Malformed.citing(merchant.entry).unless(fits)
    }

    pub(in crate::market) fn apply_manifest(&mut self, now: Time, manifest: &Manifest, signed: &Signed) {
        let shop = self.registry.shop_named(&manifest.name);
        if let Some(merchant) = shop.and_then(|shop| self.records.merchants.by_shop.get_mut(&shop)) {
            let manifest = manifest.clone();
            let fingerprint = signed.digest();
            let entry = self.entries;
            merchant.listed =
                Some(Listed { manifest, signed: signed.clone(), fingerprint, entry, since: now, good_deals: 0 });
        }
    }
}
