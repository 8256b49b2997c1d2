//! The registry's part: it enrols shops, and keeps their manifests up to date.

use super::Counter;
use crate::domain::{Item, SecretKey, ShopId, Text};
use crate::market::identity::{Genesis, Lifecycle, Policies, Tier};
use crate::market::{Action, Authority};
use crate::sim::cast::Identity;

pub struct Registrar(pub SecretKey);

impl Registrar {
    /// Publishes its key if the ledger lacks it, and signs every manifest that is due.
    pub fn upkeep(&self, counter: &mut impl Counter) {
        if counter.market().merchants().registrar().is_none() {
            let authority = Authority { name: "registry".into(), pubkey: self.0.public() };
            counter.announce(Action::Registrar(authority), &self.0);
        }
        for shop in (0..counter.market().registry().shops().len()).map(ShopId) {
            if let Some(manifest) = counter.market().manifest_due(shop, counter.now()) {
                counter.announce(Action::Manifest(manifest), &self.0);
            }
        }
    }

    /// Gives the shop this state and tier, unless it has them or is revoked. Says whether it has a manifest.
    pub fn rule(&self, counter: &mut impl Counter, shop: ShopId, state: Option<Lifecycle>, tier: Option<Tier>) -> bool {
        let market = counter.market();
        let Some((listed, next)) = market.merchants().listed(shop).zip(market.next_manifest(shop, state, tier)) else {
            return false;
        };
        let last = &listed.manifest;
        if last.state != Lifecycle::Revoked && (last.state, last.tier) != (next.state, next.tier) {
            counter.announce(Action::Manifest(next), &self.0);
        }
        true
    }
}

/// Signs a genesis for a house shop that has none.
pub fn enrol(counter: &mut impl Counter, id: ShopId, shop: &Identity, catalog: &[Item]) {
    if counter.market().merchants().of(id).is_none() {
        let disputes = Text::new_static("The ledger is the record.");
        let policies = Policies { disputes, refunds: Text::new_static("As the round's rules say.") };
        let items = catalog.iter().map(|item| item.name.clone()).collect();
        counter.announce(Action::Genesis(Genesis { name: shop.name.clone(), items, policies }), &shop.key);
    }
}
