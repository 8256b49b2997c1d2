//! Why an action was refused, and which earlier entry is the cause.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Action, Stamp};
use crate::lang::{Phrase, msg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    IntentNotUsable,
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
pub struct RefusedAction {
    pub action: Action,
    pub denial: Denial,
    pub stamp: Option<Stamp>,
}

pub const COUNTERPARTY_UNVERIFIED: u16 = 458;

impl Reason {
    pub fn meaning(self) -> Phrase {
        self.facts().1
    }
    /// Its HTTP status, and what it means.
    fn facts(self) -> (u16, Phrase) {
        const UNVERIFIED: u16 = COUNTERPARTY_UNVERIFIED;
        let (status, english, korean) = match self {
            Reason::BadSignature => (403, "it is not signed by the agent that it speaks for", "본인의 서명이 아닙니다"),
            Reason::Stale => {
                (403, "its time is more than five minutes from the market's", "시장 시각과 5분 넘게 차이 납니다")
            }
            Reason::Replayed => {
                (409, "its sequence number is not above the agent's last", "순번이 마지막 순번보다 크지 않습니다")
            }
            Reason::Malformed => (
                400,
                "a field is empty, too long, or at odds with the registry",
                "비었거나 너무 길거나 등록부와 맞지 않는 값이 있습니다",
            ),
            Reason::Taken => {
                (409, "this name, id or address is already in use", "이미 쓰이는 이름, id 또는 주소입니다")
            }
            Reason::WrongRevision => (409, "it does not follow the current revision", "현재 판을 잇지 않습니다"),
            Reason::NoOpenOrder => (409, "this is not the buyer's open order", "이 구매자의 열린 주문이 아닙니다"),
            Reason::NoManifest => (
                UNVERIFIED,
                "the shop has no manifest for this address and item",
                "이 주소와 품목에 맞는 manifest가 없습니다",
            ),
            Reason::NotActive => (UNVERIFIED, "the shop is suspended or revoked", "정지되었거나 취소된 가게입니다"),
            Reason::TierTooLow => {
                (UNVERIFIED, "the shop's tier is too low for the amount", "금액에 비해 가게 등급이 낮습니다")
            }
            Reason::FingerprintMismatch => {
                (UNVERIFIED, "the fingerprint is not that of its manifest", "지문이 manifest와 다릅니다")
            }
            Reason::KeyNotProven => (
                UNVERIFIED,
                "whoever answered does not hold the manifest's key",
                "응답한 쪽에 manifest의 키가 없습니다",
            ),
            Reason::NoPermit => (403, "the buyer holds no such permit", "구매자에게 그런 permit이 없습니다"),
            Reason::Revoked => (403, "the permit was revoked", "철회된 permit입니다"),
            Reason::Expired => (403, "the permit has expired", "만료된 permit입니다"),
            Reason::OutOfScope => (403, "the permit does not cover this item", "permit 범위 밖의 품목입니다"),
            Reason::OverLimit => (403, "the amount is above the limit for one purchase", "건당 한도를 넘습니다"),
            Reason::OverCap => (403, "the amount would take the permit over its cap", "누적 한도를 넘습니다"),
            Reason::AlreadyClaimed => (409, "the purchase is already claimed", "이미 claim된 구매입니다"),
            Reason::NoClaim => (403, "the order has no open claim", "이 주문에 열린 claim이 없습니다"),
            Reason::BadIntent => (
                403,
                "the intent is not the principal's for this cart, merchant, limit and time",
                "이 장바구니, 가게, 한도, 시각에 대한 principal의 intent가 아닙니다",
            ),
            Reason::IntentUsed => (409, "the intent's id was used before", "이미 쓴 intent입니다"),
            Reason::IntentNotUsable => (
                403,
                "the intent's `exp`, `nbf`, `aud` or `crit` rules out its use here and now",
                "intent의 `exp`, `nbf`, `aud` 또는 `crit` 때문에 지금 여기서 쓸 수 없습니다",
            ),
            Reason::NoPurchase => {
                (403, "no purchase from this shop was cleared for the order", "이 가게에서 승인된 구매가 없습니다")
            }
            Reason::BadAttribution => {
                (403, "the shop did not sign the attribution record", "가게가 귀속 기록에 서명하지 않았습니다")
            }
        };
        (status, Phrase(english, korean))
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
        match self.cause {
            Some(cause) => msg!("{meaning} (see entry {cause})", "{meaning} ({cause}번 항목 참고)").fmt(f),
            None => meaning.fmt(f),
        }
    }
}
