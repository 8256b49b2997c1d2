//! The one market that the simulator, the server and the auditor share.
//!
//! Deciding (`decide.rs`: a call gives an entry) is apart from applying (`apply.rs`: an entry changes the
//! state). The market has no clock and no randomness, and does not know who cheats.

mod actions;
pub mod api;
mod apply;
pub mod audit;
mod board;
mod chain;
mod checks;
mod decide;
mod desk;
mod entry;
pub mod identity;
pub mod permits;
mod registry;
mod rules;
mod stored_json;
#[cfg(test)]
mod testing;

pub use actions::{
    Action, Authority, Denial, FRESH_MILLIS, Papers, Purchase, Reason, RefusedAction, ResultSummary, Signed, Stamp,
};
pub use apply::Effect;
pub use board::{Details, LISTED_REVIEWS, Reputation, Review, count_new};
pub use chain::{Chain, Sealed};
pub use checks::{Check, Checks};
pub use decide::{Issue, Need, Refusal, SignatureChecks};
pub use desk::{Desk, Issued};
pub use entry::{Entry, Event, Join, OpenReview, Quote, QuoteTerms, RoundStart, Submission, Verdict};
pub use registry::{BuyerRecord, Registry, ShopRecord};
pub use rules::{Notes, RULE_SETS, Reviews, RuleSet, Rules, View};

use crate::domain::{ShopId, Time};

/// The least time between two orders of one buyer, in class.
pub const ORDER_GAP_MILLIS: u64 = 20_000;

/// What the operator fixes when the market opens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub order_gap_millis: u64,
    /// Keep reviews that have fallen off the list, because some round shows the whole history.
    pub keeps_history: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { order_gap_millis: ORDER_GAP_MILLIS, keeps_history: false }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Market {
    settings: Settings,
    round: usize,
    round_started: Time,
    rules: Rules,
    entries: u64,
    last_result: u64,
    registry: Registry,
    desk: Desk,
    /// By shop.
    standings: Vec<board::Standing>,
    records: actions::Records,
}

impl Market {
    pub fn new(settings: Settings) -> Self {
        Market { settings, ..Market::default() }
    }

    /// Makes room at once, which spares a long run the rehashing.
    pub fn expect_orders(&mut self, orders: usize) {
        self.desk.reserve(orders);
    }

    pub fn round(&self) -> usize {
        self.round
    }

    pub fn round_started(&self) -> Time {
        self.round_started
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The number of the last entry applied.
    pub fn entries(&self) -> u64 {
        self.entries
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    pub fn desk(&self) -> &Desk {
        &self.desk
    }

    pub fn reputation(&self, shop: ShopId) -> Reputation<'_> {
        self.standings[shop.0].reputation(&self.rules)
    }
}
