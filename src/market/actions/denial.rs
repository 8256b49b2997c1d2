//! Why an action was refused, and which earlier entry is the cause.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Action, Stamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    BadSignature,
    Stale,
    Replayed,
    Malformed,
    Taken,
    WrongRevision,
    NoOpenOrder,
    NoManifest,
    NotActive,
    TierTooLow,
    FingerprintMismatch,
    KeyNotProven,
    NoPermit,
    Revoked,
    Expired,
    OutOfScope,
    OverLimit,
    OverCap,
    AlreadyClaimed,
    NoClaim,
    BadIntent,
    IntentUsed,
    NoPurchase,
    BadAttribution,
}

/// Fields are in canon order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Denial {
    /// The number of the ledger entry that stands in the way, if one does.
    pub cause: Option<u64>,
    pub reason: Reason,
}

/// The data of a `refusal` entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Refused {
    pub action: Action,
    pub denial: Denial,
    pub stamp: Option<Stamp>,
}

pub const COUNTERPARTY_UNVERIFIED: u16 = 458;

impl Reason {
    /// Its HTTP status, and what it means.
    fn facts(self) -> (u16, &'static str) {
        match self {
            Reason::BadSignature => (403, "it is not signed by the agent that it speaks for"),
            Reason::Stale => (403, "its time is more than five minutes from the market's"),
            Reason::Replayed => (409, "its sequence number is not above the agent's last"),
            Reason::Malformed => (400, "a field is empty, too long, or at odds with the registry"),
            Reason::Taken => (409, "this name, id or address is already in use"),
            Reason::WrongRevision => (409, "it does not follow the current revision"),
            Reason::NoOpenOrder => (409, "this is not the buyer's open order"),
            Reason::NoManifest => (COUNTERPARTY_UNVERIFIED, "the shop has no manifest for this address and item"),
            Reason::NotActive => (COUNTERPARTY_UNVERIFIED, "the shop is suspended or revoked"),
            Reason::TierTooLow => (COUNTERPARTY_UNVERIFIED, "the shop's tier is too low for the amount"),
            Reason::FingerprintMismatch => (COUNTERPARTY_UNVERIFIED, "the fingerprint is not that of its manifest"),
            Reason::KeyNotProven => (COUNTERPARTY_UNVERIFIED, "whoever answered does not hold the manifest's key"),
            Reason::NoPermit => (403, "the buyer holds no such permit"),
            Reason::Revoked => (403, "the permit was revoked"),
            Reason::Expired => (403, "the permit has expired"),
            Reason::OutOfScope => (403, "the permit does not cover this item"),
            Reason::OverLimit => (403, "the amount is above the limit for one purchase"),
            Reason::OverCap => (403, "the amount would take the permit over its cap"),
            Reason::AlreadyClaimed => (409, "the purchase is already claimed"),
            Reason::NoClaim => (403, "the order has no open claim"),
            Reason::BadIntent => (403, "the intent is not the principal's for this cart, merchant, limit and time"),
            Reason::IntentUsed => (409, "the intent's id was used before"),
            Reason::NoPurchase => (403, "no purchase from this shop was cleared for the order"),
            Reason::BadAttribution => (403, "the shop did not sign the attribution record"),
        }
    }

    pub fn status(self) -> u16 {
        self.facts().0
    }

    pub fn citing(self, cause: u64) -> Denial {
        Denial { cause: Some(cause), reason: self }
    }

    /// Refuses unless `holds`.
    pub(in crate::market) fn unless(self, holds: bool) -> Result<(), Denial> {
        if holds { Ok(()) } else { Err(self.into()) }
    }

    /// Whether an action refused so was still its signer's own, and new. It then uses up its sequence number.
    pub(super) fn is_authentic(self) -> bool {
        !matches!(self, Reason::BadSignature | Reason::Stale | Reason::Replayed)
    }
}

impl Denial {
    pub(in crate::market) fn unless(self, holds: bool) -> Result<(), Denial> {
        if holds { Ok(()) } else { Err(self) }
    }
}

impl From<Reason> for Denial {
    fn from(reason: Reason) -> Self {
        Denial { cause: None, reason }
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (status, meaning) = self.reason.facts();
        if status == COUNTERPARTY_UNVERIFIED {
            write!(f, "{status} Counterparty Unverified: ")?;
        }
        f.write_str(meaning)?;
        self.cause.map_or(Ok(()), |cause| write!(f, " (see entry {cause})"))
    }
}
