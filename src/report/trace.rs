//! A line of `trace.jsonl`: what `explain` needs and the ledger lacks.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::domain::{Price, Text};
use crate::metrics::rounded;
use crate::sim::{Ending, Trade};

pub const FILE_NAME: &str = "trace.jsonl";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub order: Text,
    /// The open shops. It is written only when they change, and holds until the next line that has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listed: Option<Vec<Text>>,
    /// Those that this order was shown, if the rules left some out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offered: Option<Vec<Text>>,
    pub reason: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    pub asks: SmallVec<[Price; 8]>,
    pub offers: SmallVec<[Price; 8]>,
    pub ending: Ending,
    pub reserve: Price,
    pub agreed: Option<Price>,
    pub billed: Option<Price>,
    pub quality: Option<f64>,
    pub surplus: f64,
}

impl Trace {
    pub fn new(order: Text, listed: Option<Vec<Text>>, trade: Trade) -> Self {
        let (agreed, surplus, score) =
            (trade.haggle.agreed(), cents(trade.surplus()), trade.choice.score.map(|score| rounded(score, 3)));
        let Trade { offered, choice, haggle, ending, reserve, billed, quality, .. } = trade;
        let (reason, asks, offers) = (choice.reason, haggle.asks, haggle.offers);
        Trace { order, listed, offered, reason, score, asks, offers, ending, reserve, agreed, billed, quality, surplus }
    }
}

/// Money, without a float's tail of noise.
pub fn cents(amount: f64) -> f64 {
    (amount * 100.0).round() / 100.0 + 0.0
}
