//! The keys that the server holds: the house agents', the registry's and the principals'.
//!
//! Each derives from the data folder's secret, so after a restart every agent finds itself in the ledger. The
//! purposes below are part of the folder's format.

use smol_str::format_smolstr;

use super::data_folder::Secret;
use crate::domain::{Role, SecretKey, ShopId, Text};
use crate::engine::Keys;

#[derive(Clone)]
pub struct OperatorKeys {
    secret: Secret,
    server_url: String,
}

/// The key of the house agent with this `label` in the config, under its `life`th name.
pub fn house_key(secret: &Secret, role: Role, label: &str, life: usize) -> SecretKey {
    secret.key(&["key", role.name(), label, &life.to_string()])
}

impl OperatorKeys {
    pub fn new(secret: Secret, server_url: String) -> Self {
        OperatorKeys { secret, server_url }
    }

    /// The last part of a house shop's URL. It tells nothing of who is behind it.
    pub fn path(&self, label: &str, life: usize) -> String {
        const_hex::encode(&self.secret.derive(&["path", Role::Shop.name(), label, &life.to_string()])[..6])
    }

    pub fn url_of(&self, path: &str) -> Text {
        format_smolstr!("{}/shops/{path}", self.server_url)
    }

    /// For a student's buyer that has no other principal.
    pub fn default_principal(&self, buyer: &str) -> SecretKey {
        self.secret.key(&["default principal", buyer])
    }

    /// What neutral shop names are drawn from.
    pub fn names_seed(&self) -> u64 {
        let bytes = self.secret.derive(&["names"]);
        u64::from_le_bytes(std::array::from_fn(|index| bytes[index]))
    }
}

impl Keys for OperatorKeys {
    fn agent(&self, role: Role, label: &str, life: usize, _name: &str) -> SecretKey {
        house_key(&self.secret, role, label, life)
    }

    fn url(&self, label: &str, life: usize, _shop: ShopId, _restarts: usize) -> Text {
        self.url_of(&self.path(label, life))
    }

    fn registrar(&self) -> SecretKey {
        self.secret.key(&["registrar"])
    }

    fn principal(&self, name: &str) -> SecretKey {
        self.secret.key(&["principal", name])
    }
}
