//! Who an agent is: profiles, a shop's genesis and manifest, and the registry's signed search.

mod merchants;
mod profiles;
mod registrar;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use merchants::{Listed, Merchant, Merchants};
pub use profiles::{Profile, Profiles};
pub use registrar::{Directory, DirectoryLine, Search};

use crate::domain::{Labelled, Price, PublicKey, SecretKey, Signature, Text};

/// From 1, a newcomer's, up to [`TOP_TIER`].
pub type Tier = u8;

pub const TOP_TIER: Tier = 3;

/// What a shop declares once, under its own key.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Genesis {
    pub name: Text,
    pub items: Vec<Text>,
    pub policies: Policies,
}

/// In the shop's own words. The market does not enforce them.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policies {
    pub disputes: Text,
    pub refunds: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Lifecycle {
    Active,
    Suspended,
    /// For good: no manifest follows it.
    Revoked,
}

/// What the registry says of a shop now.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub merchant: Text,
    pub name: Text,
    pub url: Text,
    pub pubkey: PublicKey,
    pub items: Vec<Text>,
    pub policies: Policies,
    /// What the identity cost.
    pub fee: Price,
    pub revision: u64,
    pub state: Lifecycle,
    pub tier: Tier,
}

/// A shop's answer to a buyer's fingerprint. An impostor can echo a fingerprint, but cannot sign it.
pub fn prove(key: &SecretKey, fingerprint: &str, order: &str) -> Signature {
    key.sign(&Labelled(PROOF, &ProofTerms { fingerprint, order }))
}

const PROOF: &str = "proof";

#[derive(Hash, Serialize)]
struct ProofTerms<'a> {
    fingerprint: &'a str,
    order: &'a str,
}
