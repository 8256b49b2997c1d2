//! Who may spend: principals' permits, buyers' claims on purchases, intents and attribution records.

mod intent;
#[cfg(test)]
mod tests;
mod wallets;

use serde::{Deserialize, Serialize};

pub use intent::{Intent, IntentTerms};
pub use wallets::{Account, Held, Wallets};

use crate::domain::{Labelled, Price, PublicKey, SecretKey, Signature, Text, Time};

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Permit {
    pub id: Text,
    pub principal: Text,
    pub buyers: Vec<Text>,
    /// The items that it covers.
    pub scope: Vec<Text>,
    pub per_purchase: Price,
    /// For all its buyers' purchases together.
    pub cap: u64,
    /// Whole Unix seconds.
    pub expires: u64,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Revocation {
    pub permit: Text,
}

/// A buyer's word that it will meet one of its principal's needs with this order, for at most `amount`.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    pub buyer: Text,
    pub order: Text,
    pub permit: Text,
    /// The need's id, which the principal's buyers share.
    pub purchase: Text,
    pub amount: Price,
}

/// Who bought from whom, on whose word. Fields are in canon order.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AttributionRecord {
    pub agent: Text,
    pub fingerprint: Option<Text>,
    /// The intent's one-use id.
    pub intent: Text,
    pub merchant: Text,
    pub price: Price,
    pub principal: Text,
    pub task: Text,
    /// When the purchase was cleared, in Unix milliseconds.
    pub ts: u64,
}

/// Fields are in canon order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attribution {
    pub record: AttributionRecord,
    pub sig: Signature,
}

const ATTRIBUTION: &str = "attribution";

impl AttributionRecord {
    pub(super) fn before_the_bill(intent: IntentTerms, fingerprint: Option<Text>, now: Time) -> Self {
        let IntentTerms { iss: principal, sub: agent, jti: intent, merchant, .. } = intent;
        AttributionRecord {
            agent,
            fingerprint,
            intent,
            merchant,
            price: 0,
            principal,
            task: Text::default(),
            ts: now.0,
        }
    }

    pub fn signed(self, shop: &SecretKey) -> Attribution {
        Attribution { sig: shop.sign(&Labelled(ATTRIBUTION, &self)), record: self }
    }
}

impl Attribution {
    pub fn is_by(&self, shop: &PublicKey) -> bool {
        shop.verifies(&Labelled(ATTRIBUTION, &self.record), &self.sig)
    }
}
