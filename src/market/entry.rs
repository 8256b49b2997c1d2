//! What the ledger records. Struct fields are in canon order, so that hashing needs no sort.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Action, Checks, Denial, Papers, RefusedAction, Rules, Signed};
use crate::domain::{
    Order, Price, PublicKey, Receipt, Role, Signable, Signature, Stars, Text, Time, canon, text_of, write_presorted,
};

/// An entry before the chain gives it a number and a hash.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub ts: Time,
    pub round: usize,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "results are half of all entries, so a box would only add allocations")]
pub enum Event {
    Round(RoundStart),
    Join(Join),
    Order(Order),
    Result(Verdict),
    Review(OpenReview),
    /// A signed action that was accepted. The entry's kind is the action's.
    Action(Box<Signed>),
    Refusal(Box<RefusedAction>),
    /// A kind that we do not know, as real ledgers have after Round 2.
    Foreign {
        kind: Text,
        data: Value,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoundStart {
    pub round: usize,
    /// Left out when the round plays the class's own rules for its number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<Rules>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Join {
    pub name: Text,
    pub pubkey: PublicKey,
    pub role: Role,
    pub url: Option<Text>,
}

/// A review with no order behind it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenReview {
    pub author: Text,
    pub review: Text,
    /// The shop's URL.
    pub shop: Text,
    pub stars: Stars,
}

/// What a buyer hands in when an order ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Submission {
    pub buyer: Text,
    pub order: Option<Text>,
    /// The shop's URL, or empty.
    pub shop: Text,
    pub receipt: Option<Receipt>,
    pub sig_buyer: Option<Signature>,
    pub quote: Option<Quote>,
    pub papers: Option<Box<Papers>>,
    pub stars: Option<Stars>,
    pub review: Text,
}

/// The agreed price, signed by the shop before it bills.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub price: Price,
    pub sig: Signature,
}

/// What a [`Quote`] signs. Its keys differ from a receipt's, so neither signature can pass as the other.
#[derive(Hash, Serialize)]
pub struct QuoteTerms<'a> {
    pub quote: Price,
    pub task: &'a str,
}

impl Signable for QuoteTerms<'_> {
    fn signed_bytes(&self) -> Vec<u8> {
        canon(self)
    }
}

/// A submission and what the market made of it: the data of a `result` entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub buyer: Text,
    pub checks: Checks,
    /// Why the first failed check of a permit or a manifest failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub denial: Option<Box<Denial>>,
    pub id: u64,
    pub order: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub papers: Option<Box<Papers>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<Quote>,
    pub receipt: Option<Receipt>,
    /// Paid to the buyer out of the shop's deposit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refund: Option<Price>,
    pub review: Text,
    pub shop: Text,
    pub sig_buyer: Option<Signature>,
    pub stars: Option<Stars>,
    pub verified: bool,
}

impl Verdict {
    pub fn has_irregular_receipt(&self) -> bool {
        self.receipt.as_ref().is_some_and(|receipt| receipt.irregular.is_some())
    }

    /// What was handed in, so that an auditor can decide it again.
    pub fn submission(&self) -> Submission {
        let Verdict { buyer, order, shop, receipt, sig_buyer, quote, papers, stars, review, .. } = self.clone();
        Submission { buyer, order, shop, receipt, sig_buyer, quote, papers, stars, review }
    }
}

impl Event {
    pub fn kind(&self) -> &str {
        match self {
            Event::Round(_) => "round",
            Event::Join(_) => "join",
            Event::Order(_) => "order",
            Event::Result(_) => "result",
            Event::Review(_) => "review",
            Event::Action(signed) => signed.action.kind(),
            Event::Refusal(_) => "refusal",
            Event::Foreign { kind, .. } => kind,
        }
    }

    /// Appends the canonical JSON of the entry's `data`.
    pub fn write_data(&self, bytes: &mut Vec<u8>) {
        match self {
            Event::Round(RoundStart { round, rules: Some(rules) }) => {
                bytes.extend(canon(&json!({"round": round, "rules": rules.stated()})));
            }
            Event::Round(start) => bytes.extend(canon(start)),
            Event::Join(join) => write_presorted(join, bytes),
            Event::Order(order) => write_presorted(order, bytes),
            Event::Result(verdict) => write_presorted(verdict, bytes),
            Event::Review(review) => write_presorted(review, bytes),
            Event::Action(signed) => bytes.extend(canon(signed)),
            Event::Refusal(refused) => bytes.extend(canon(refused)),
            Event::Foreign { data, .. } => write_presorted(data, bytes),
        }
    }

    /// The class's server stores what an agent sent, whatever its type. This reads each such field as that server
    /// meant it: `true` is one star, and `{}` is no receipt.
    pub fn read_irregular(kind: &str, data: &str) -> serde_json::Result<Self> {
        let mut fields: serde_json::Map<String, Value> = serde_json::from_str(data)?;
        for (key, value) in &mut fields {
            *value = match (kind, key.as_str(), value.take()) {
                ("result" | "review", "stars", Value::Bool(true)) => 1.into(),
                ("result" | "review", "stars", stars) => json!(super::api::whole_stars(&stars)),
                ("result" | "review", "review" | "shop", text) => json!(text_of(&text)),
                ("result", "receipt", receipt) if receipt.as_object().is_none_or(|keys| keys.is_empty()) => Value::Null,
                ("result", "order", text) | ("join", "url", text) if !text.is_null() => json!(text_of(&text)),
                (_, _, unchanged) => unchanged,
            };
        }
        Event::read(kind, &Value::Object(fields).to_string())
    }

    pub fn read(kind: &str, data: &str) -> serde_json::Result<Self> {
        Ok(match kind {
            "round" => Event::Round(serde_json::from_str(data)?),
            "join" => Event::Join(serde_json::from_str(data)?),
            "order" => Event::Order(serde_json::from_str(data)?),
            "result" => Event::Result(serde_json::from_str(data)?),
            "review" => Event::Review(serde_json::from_str(data)?),
            "refusal" => Event::Refusal(serde_json::from_str(data)?),
            _ if Action::KINDS.contains(&kind) => match serde_json::from_str::<Box<Signed>>(data)? {
                signed if signed.action.kind() == kind => Event::Action(signed),
                _ => return Err(serde::de::Error::custom("it holds an action of another kind")),
            },
            _ => Event::Foreign { kind: kind.into(), data: serde_json::from_str(data)? },
        })
    }
}
