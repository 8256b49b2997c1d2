//! The checks that a result passes or fails.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::domain::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    OrderIssuedToBuyer,
    OneResultPerOrder,
    ItemMatches,
    PriceWithinBudget,
    TaskNotSeen,
    SigSellerOk,
    SigBuyerOk,
    PriceAsQuoted,
    PriceWithinCap,
    CounterpartyVerified,
    ClaimOpen,
    PriceWithinLimit,
    AttributionOk,
}

impl Check {
    /// The class's seven in the lecture's order, then those that a switch adds.
    pub const ALL: [Check; 13] = [
        Check::OrderIssuedToBuyer,
        Check::OneResultPerOrder,
        Check::ItemMatches,
        Check::PriceWithinBudget,
        Check::TaskNotSeen,
        Check::SigSellerOk,
        Check::SigBuyerOk,
        Check::PriceAsQuoted,
        Check::PriceWithinCap,
        Check::CounterpartyVerified,
        Check::ClaimOpen,
        Check::PriceWithinLimit,
        Check::AttributionOk,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Check::OrderIssuedToBuyer => "order_issued_to_buyer",
            Check::OneResultPerOrder => "one_result_per_order",
            Check::ItemMatches => "item_matches",
            Check::PriceWithinBudget => "price_within_budget",
            Check::TaskNotSeen => "task_not_seen",
            Check::SigSellerOk => "sig_seller_ok",
            Check::SigBuyerOk => "sig_buyer_ok",
            Check::PriceAsQuoted => "price_as_quoted",
            Check::PriceWithinCap => "price_within_cap",
            Check::CounterpartyVerified => "counterparty_verified",
            Check::ClaimOpen => "claim_open",
            Check::PriceWithinLimit => "price_within_limit",
            Check::AttributionOk => "attribution_ok",
        }
    }
}

/// The verdict of each check that ran. With no receipt, none does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checks {
    known: [Option<bool>; Check::ALL.len()],
    /// Checks of a real ledger's later rounds, which we cannot run again.
    pub foreign: Vec<(Text, bool)>,
}

impl Checks {
    pub fn set(&mut self, check: Check, passed: bool) {
        self.known[check as usize] = Some(passed);
    }

    pub fn get(&self, check: Check) -> Option<bool> {
        self.known[check as usize]
    }

    pub fn passed(&self, check: Check) -> bool {
        self.get(check) == Some(true)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, bool)> {
        let known = Check::ALL.into_iter().filter_map(|check| Some((check.name(), self.get(check)?)));
        known.chain(self.foreign.iter().map(|(name, passed)| (name.as_str(), *passed)))
    }

    /// Whether some check ran and none failed.
    pub fn all_passed(&self) -> bool {
        self.known.contains(&Some(true))
            && !self.known.contains(&Some(false))
            && self.foreign.iter().all(|(_, passed)| *passed)
    }
}

impl Serialize for Checks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().collect::<BTreeMap<_, _>>())
    }
}

impl<'de> Deserialize<'de> for Checks {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut checks = Checks::default();
        for (name, passed) in BTreeMap::<Text, bool>::deserialize(deserializer)? {
            match Check::ALL.into_iter().find(|check| check.name() == name) {
                Some(check) => checks.set(check, passed),
                None => checks.foreign.push((name, passed)),
            }
        }
        Ok(checks)
    }
}
