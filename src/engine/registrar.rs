//! The registry's part: it enrols shops, and keeps their manifests up to date.

use super::{Commit, Identity};
use crate::domain::{Item, SecretKey, ShopId, Text};
use crate::market::identity::{Genesis, Lifecycle, Policies, Tier};
use crate::market::{Action, Authority};

pub struct Registrar(pub SecretKey);

impl Registrar {
    /// Publishes its key if the ledger lacks it, and signs every manifest that is due.
    pub fn upkeep(&self, ledger: &mut impl Commit) {
        if ledger.market().merchants().registrar().is_none() {
            let authority = Authority { name: "registry".into(), pubkey: self.0.public() };
            ledger.announce(Action::Registrar(authority), &self.0);
        }
        for shop in (0..ledger.market().registry().shops().len()).map(ShopId) {
            if let Some(manifest) = ledger.market().manifest_due(shop, ledger.now()) {
                ledger.announce(Action::Manifest(manifest), &self.0);
            }
        }
    }

    /// Gives the shop this state and tier, unless it has them or is revoked. Says whether it has a manifest.
    pub fn rule(&self, ledger: &mut impl Commit, shop: ShopId, state: Option<Lifecycle>, tier: Option<Tier>) -> bool {
        let market = ledger.market();
        let Some((listed, next)) = market.merchants().listed(shop).zip(market.next_manifest(shop, state, tier)) else {
            return false;
        };
        let last = &listed.manifest;
        if last.state != Lifecycle::Revoked && (last.state, last.tier) != (next.state, next.tier) {
            ledger.announce(Action::Manifest(next), &self.0);
        }
        true
    }
}

/// Signs a genesis for a house shop that has none.
pub fn enrol(ledger: &mut impl Commit, id: ShopId, shop: &Identity, catalog: &[Item]) {
    if ledger.market().merchants().of(id).is_none() {
        let disputes = Text::new_static("The ledger is the record.");
        let policies = Policies { disputes, refunds: Text::new_static("As the round's rules say.") };
        let items = catalog.iter().map(|item| item.name.clone()).collect();
        ledger.announce(Action::Genesis(Genesis { name: shop.name.clone(), items, policies }), &shop.key);
    }
}
