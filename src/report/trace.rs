//! A line of `trace.jsonl`: what `explain` needs and the ledger lacks.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::domain::{Price, Text};
use crate::engine::{Ending, Trade};
use crate::metrics::rounded;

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
        Trace {
            order,
            listed,
            agreed: trade.haggle.agreed(),
            surplus: cents(trade.surplus()),
            offered: trade.offered,
            reason: trade.choice.reason,
            score: trade.choice.score.map(|score| rounded(score, 3)),
            asks: trade.haggle.asks,
            offers: trade.haggle.offers,
            ending: trade.ending,
            reserve: trade.reserve,
            billed: trade.billed,
            quality: trade.quality,
        }
    }
}

/// Money, without a float's tail of noise.
pub fn cents(amount: f64) -> f64 {
    (amount * 100.0).round() / 100.0 + 0.0
}
