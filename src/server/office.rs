//! The keys that the operator holds beyond Round 2: the registry's, and those of the default principals.

use super::Server;
use super::exchange::Pen;
use crate::domain::{Scheme, SecretKey, Time};
use crate::market::{Entry, Market};
use crate::sim::beyond::{Counter, Registrar};

impl Counter for Pen<'_> {
    fn market(&self) -> &Market {
        &self.state.market
    }

    fn now(&self) -> Time {
        self.now
    }

    fn enter(&mut self, entry: Entry) {
        self.commit(entry);
    }
}

impl Server {
    /// It derives from the data folder's secret, so it is the same after a restart.
    pub(super) fn key_for(&self, purpose: &[&str]) -> SecretKey {
        SecretKey::from_seed(Scheme::Ed25519, self.exchange.folder.secret.derive(purpose))
    }

    pub(super) fn registrar(&self) -> Registrar {
        Registrar(self.key_for(&["registrar"]))
    }

    /// Signs every manifest that is due, in a round that has them.
    pub(super) fn update_manifests(&self, pen: &mut Pen) {
        if pen.market().rules().manifests {
            self.registrar().upkeep(pen);
        }
    }
}
