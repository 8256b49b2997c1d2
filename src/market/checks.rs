//! The checks that a result passes or fails.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::domain::Text;

/// The class's seven in the lecture's order, then those that a switch adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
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
    pub const ALL: &[Check] = <Check as strum::VariantArray>::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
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
        let known = Check::ALL.iter().copied().filter_map(|check| Some((check.name(), self.get(check)?)));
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
            match name.parse() {
                Ok(check) => checks.set(check, passed),
                Err(_) => checks.foreign.push((name, passed)),
            }
        }
        Ok(checks)
    }
}
