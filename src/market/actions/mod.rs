//! Signed actions: the calls that the rule sets beyond Round 2 add. Each is accepted or refused, and either way it
//! is recorded whole, so that an auditor can decide it again.

mod denial;
mod judge;
mod purchase;

use serde::{Deserialize, Serialize};

pub use denial::{Denial, Reason, RefusedAction};
pub use judge::FRESH_MILLIS;
pub(super) use judge::Records;
pub use purchase::{Papers, Purchase, ResultSummary};

use super::identity::{Genesis, Manifest, Profile};
use super::permits::{Claim, Permit, Revocation};
use crate::domain::{Labelled, PublicKey, SecretKey, Signable, Signature, Text, Time, canon};

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Action {
    Profile(Profile),
    Registrar(Authority),
    Genesis(Genesis),
    Manifest(Manifest),
    Principal(Authority),
    Permit(Permit),
    Revocation(Revocation),
    Claim(Claim),
    Purchase(Purchase),
    /// What the stamp on a result signs. It has an entry of its own only as part of a refusal.
    Result(ResultSummary),
}

/// A key that the operator lets in: the registry's own, or a principal's.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Authority {
    pub name: Text,
    pub pubkey: PublicKey,
}

/// Who signed an action, and when. Fields are in canon order.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stamp {
    pub agent: Text,
    pub seq: u64,
    pub sig: Signature,
    /// Unix milliseconds: signed data has no floats.
    pub ts: u64,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signed {
    pub action: Action,
    pub stamp: Stamp,
}

#[derive(Hash, Serialize)]
struct StampTerms<'a> {
    action: &'a Action,
    agent: &'a str,
    seq: u64,
    ts: u64,
}

const LABEL: &str = "action";

impl Action {
    /// The kinds of ledger entry that hold an accepted action.
    pub const KINDS: [&str; 9] =
        ["profile", "registrar", "genesis", "manifest", "principal", "permit", "revocation", "claim", "purchase"];

    pub fn kind(&self) -> &'static str {
        match self {
            Action::Profile(_) => "profile",
            Action::Registrar(_) => "registrar",
            Action::Genesis(_) => "genesis",
            Action::Manifest(_) => "manifest",
            Action::Principal(_) => "principal",
            Action::Permit(_) => "permit",
            Action::Revocation(_) => "revocation",
            Action::Claim(_) => "claim",
            Action::Purchase(_) => "purchase",
            Action::Result(_) => "result",
        }
    }

    /// The order that it is about, if any.
    pub fn order(&self) -> Option<&Text> {
        match self {
            Action::Claim(Claim { order, .. }) | Action::Purchase(Purchase { order, .. }) => Some(order),
            Action::Result(result) => result.order.as_ref(),
            _ => None,
        }
    }

    pub fn signed(self, key: &SecretKey, seq: u64, now: Time) -> Signed {
        let agent = key.public().agent_id();
        let sig = key.sign(&Labelled(LABEL, &StampTerms { action: &self, agent: &agent, seq, ts: now.0 }));
        Signed { action: self, stamp: Stamp { agent, seq, sig, ts: now.0 } }
    }
}

impl Stamp {
    pub fn is_by(&self, key: &PublicKey, action: &Action) -> bool {
        let terms = StampTerms { action, agent: &self.agent, seq: self.seq, ts: self.ts };
        self.agent == key.agent_id() && key.verifies(&Labelled(LABEL, &terms), &self.sig)
    }
}

impl Signable for Signed {
    fn signed_bytes(&self) -> Vec<u8> {
        canon(self)
    }
}

impl Signed {
    /// A genesis's is the merchant id, and a manifest's is its fingerprint.
    pub fn digest(&self) -> Text {
        self.stamp.sig.scheme().digest(self)
    }
}
