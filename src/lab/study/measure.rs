//! What a study can measure in a run: a figure of each result, filtered and then summed or averaged, or a figure
//! of the whole market.

use serde::{Deserialize, Serialize};

use super::file::Wording;
use crate::metrics::watch::Question;
use crate::sim::Ending;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Take {
    // Of each result with an order.
    Deal,
    Walkaway,
    /// Whether it has the measure's `ending`.
    Ending,
    Cheated,
    Verified,
    ReviewShown,
    Stars,
    Quality,
    Price,
    Offer,
    Surplus,
    Loss,
    Profit,
    /// The buyer's surplus and the shop's profit together.
    Gains,
    /// Whether the buyer paid an impostor in place of the shop that it chose.
    Diverted,
    /// What was paid for a need that was already met, and what was paid over the principal's cap.
    Duplicate,
    OverCap,
    /// Of each counted deal: whether it went to the measure's `shop`.
    Share,
    // Of a round.
    Hhi,
    Leads,
    /// The chance that two seeds have different leaders.
    WinnerVaries,
    /// The share of the `shop` entry's members that sold anything.
    Sellers,
    Lesson,
    /// The orders from the `shop`'s joining up to its first visit, that one included.
    Wait,
    /// Whether it had no visit in its first `within` orders.
    Unvisited,
    /// The orders up to the last one on which a shop cheated, that one included.
    LastCheat,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measure {
    #[serde(skip_serializing)]
    pub label: Option<Wording>,
    pub take: Take,
    /// Add up over the run, and do not average.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sum: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shop: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buyer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cheated: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<Question>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<u64>,
}

impl Measure {
    /// Whether each run gives just yes or no.
    pub fn is_yes_or_no(&self) -> bool {
        matches!(self.take, Take::Leads | Take::Lesson | Take::Unvisited)
    }

    pub fn is_share(&self) -> bool {
        use Take::*;
        self.is_yes_or_no()
            || (!self.sum
                && matches!(
                    self.take,
                    Deal | Walkaway
                        | Ending
                        | Cheated
                        | Diverted
                        | Verified
                        | ReviewShown
                        | Share
                        | WinnerVaries
                        | Sellers
                ))
    }

    /// The key that this kind of measure needs and lacks.
    pub fn missing_key(&self) -> Option<&'static str> {
        match self.take {
            Take::Share | Take::Leads | Take::Sellers | Take::Wait | Take::Unvisited if self.shop.is_none() => {
                Some("shop")
            }
            Take::Ending if self.ending.is_none() => Some("ending"),
            Take::Lesson if self.question.is_none() => Some("question"),
            Take::Unvisited if self.within.is_none() => Some("within"),
            _ => None,
        }
    }
}
