//! What the holder of the registry's key signs: manifests, by a default policy on tiers, and answers to searches.

use serde::Serialize;

use super::{Genesis, Lifecycle, Listed, Manifest, TOP_TIER, Tier};
use crate::domain::{Labelled, SecretKey, ShopId, Signature, Text, Time};
use crate::market::Market;

/// A shop that gets no customers still rises, or a catalog of dear items would shut newcomers out for ever.
const PROMOTION_MILLIS: u64 = 3_600_000;

#[derive(Hash, Serialize)]
pub struct Search {
    pub item: Text,
    pub min_tier: Tier,
    /// The highest tier first, and then in join order.
    pub shops: Vec<DirectoryLine>,
    /// Unix milliseconds.
    pub ts: u64,
}

#[derive(Hash, Serialize)]
pub struct DirectoryLine {
    pub merchant: Text,
    pub name: Text,
    pub url: Text,
    pub tier: Tier,
    pub fingerprint: Text,
}

#[derive(Serialize)]
pub struct Directory {
    pub search: Search,
    pub sig: Signature,
}

impl Market {
    /// The shop's next manifest, if it has a genesis. A state or a tier that is not given stays as it is.
    pub fn next_manifest(&self, shop: ShopId, state: Option<Lifecycle>, tier: Option<Tier>) -> Option<Manifest> {
        let merchant = self.merchants().of(shop)?;
        let record = &self.registry.shops()[shop.0];
        let last = merchant.listed.as_ref().map(|listed| &listed.manifest);
        let is_founder = self.merchants().founders.is_none_or(|founders| shop.0 < founders);
        let Genesis { name, items, policies } = merchant.genesis.clone();
        Some(Manifest {
            merchant: merchant.id.clone(),
            name,
            url: record.url.clone(),
            pubkey: record.key.clone(),
            items,
            policies,
            fee: last.map_or(self.rules.entry_fee, |last| last.fee),
            revision: last.map_or(1, |last| last.revision + 1),
            state: state.or(last.map(|last| last.state)).unwrap_or(Lifecycle::Active),
            tier: tier.or(last.map(|last| last.tier)).unwrap_or(if is_founder { TOP_TIER } else { 1 }),
        })
    }

    /// The manifest that the shop is owed: its first, one for a new address, or one for the next tier.
    pub fn manifest_due(&self, shop: ShopId, now: Time) -> Option<Manifest> {
        let Some(Listed { manifest, since, good_deals, .. }) = &self.merchants().of(shop)?.listed else {
            return self.next_manifest(shop, None, None);
        };
        let has_earned = *good_deals >= self.rules.promotion_deals || now.millis_since(*since) >= PROMOTION_MILLIS;
        let rises = has_earned && manifest.tier < TOP_TIER && manifest.state == Lifecycle::Active;
        let has_moved = manifest.url != self.registry.shops()[shop.0].url && manifest.state != Lifecycle::Revoked;
        (rises || has_moved).then(|| self.next_manifest(shop, None, Some(manifest.tier + Tier::from(rises))))?
    }

    /// Those of the `open` shops that are active, sell `item` and have at least this tier.
    pub fn search(
        &self,
        open: impl Iterator<Item = ShopId>,
        (item, min_tier): (Text, Tier),
        registrar: &SecretKey,
        now: Time,
    ) -> Directory {
        let fit = open.filter_map(|shop| self.vet(shop, &item, 0).ok());
        let line = |Listed { manifest, fingerprint, .. }: &Listed| {
            let Manifest { merchant, name, url, tier, .. } = manifest.clone();
            DirectoryLine { merchant, name, url, tier, fingerprint: fingerprint.clone() }
        };
        let mut shops: Vec<_> = fit.filter(|listed| listed.manifest.tier >= min_tier).map(line).collect();
        shops.sort_by_key(|shop| std::cmp::Reverse(shop.tier));
        let search = Search { item, min_tier, shops, ts: now.0 };
        Directory { sig: registrar.sign(&Labelled("search", &search)), search }
    }
}
