//! Rule sets are data: named bundles of switches.

use serde::{Deserialize, Serialize};

use crate::domain::Price;

/// Every switch. A ledger that lacks one was written without it, so each defaults to Round 0's setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub choice: bool,
    pub memory: bool,
    pub reviews: Reviews,
    pub verified_only: bool,
    pub view: View,
    pub signed_quote: bool,
    pub victim_reviews: bool,
    pub starting_cap: Price,
    pub cap_per_turnover: f64,
    pub deposit: Price,
    pub entry_fee: Price,
    pub newcomer_slot: f64,
    pub public_offer_limit: bool,
    pub final_offer: bool,
    pub visible_quality: bool,
}

/// What `list` says about each switch.
pub const SWITCHES: &[(&str, &str)] = &[
    ("choice", "the buyer picks the shop; otherwise the kit picks one at random"),
    ("memory", "buyers remember their own deals"),
    ("reviews", "which reviews show: none, open (anyone's) or verified"),
    ("verified_only", "a receipt counts only if every check passes"),
    ("view", "class (newest 10 reviews), details (with author, item, price, time), history (all), or full (both)"),
    ("signed_quote", "the shop signs the agreed price first, and a bill that differs is not paid"),
    ("victim_reviews", "a review also shows when only the buyer signed for its own order"),
    ("starting_cap", "the largest budget that a shop with no turnover may serve; 0 is no cap"),
    ("cap_per_turnover", "how much the cap grows for each unit of verified turnover"),
    ("deposit", "each shop keeps this much with the market; a verified one-star deal is refunded from it"),
    ("entry_fee", "what each new shop name costs"),
    ("newcomer_slot", "the share of orders that list only shops with no counted deal"),
    ("public_offer_limit", "buyers are told how many offers a shop will hear"),
    ("final_offer", "a buyer may mark one offer as final, which ends the haggle either way"),
    ("visible_quality", "buyers see a shop's usual quality before they offer"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reviews {
    #[default]
    None,
    Open,
    Verified,
}

/// How much of the reviews buyers see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    #[default]
    Class,
    Details,
    History,
    Full,
}

impl View {
    pub fn has_details(self) -> bool {
        matches!(self, View::Details | View::Full)
    }

    pub fn has_history(self) -> bool {
        matches!(self, View::History | View::Full)
    }

    /// Whether a strategy that needs `needed` can run under this view.
    pub fn covers(self, needed: View) -> bool {
        self.has_details() >= needed.has_details() && self.has_history() >= needed.has_history()
    }

    pub fn name(self) -> &'static str {
        match self {
            View::Class => "class",
            View::Details => "details",
            View::History => "history",
            View::Full => "full",
        }
    }
}

pub struct RuleSet {
    pub name: &'static str,
    pub about: &'static str,
    pub rules: fn() -> Rules,
}

pub const RULE_SETS: &[RuleSet] = &[
    RuleSet {
        name: "open",
        about: "Round 0: a random shop, no memory, no reviews; every receipt counts",
        rules: Rules::open,
    },
    RuleSet { name: "reviews", about: "Round 1: buyers choose and remember; anyone may review", rules: Rules::reviews },
    RuleSet {
        name: "signed",
        about: "Round 2: only results that pass the seven checks count or show",
        rules: Rules::signed,
    },
];

impl Rules {
    pub fn open() -> Self {
        Rules::default()
    }

    pub fn reviews() -> Self {
        Rules { choice: true, memory: true, reviews: Reviews::Open, ..Rules::open() }
    }

    pub fn signed() -> Self {
        Rules { reviews: Reviews::Verified, verified_only: true, ..Rules::reviews() }
    }

    /// The rules that the class plays in `round`. Its later rounds are not ours to know.
    pub fn of_class_round(round: usize) -> Option<Self> {
        [Rules::open, Rules::reviews, Rules::signed].get(round).map(|rules| rules())
    }

    /// The name of the rule set that these are, if they are one.
    pub fn name(&self) -> Option<&'static str> {
        RULE_SETS.iter().find(|set| (set.rules)() == *self).map(|set| set.name)
    }

    /// The largest deal open to a shop with this much verified turnover.
    pub fn cap(&self, turnover: u64) -> Option<u64> {
        let earned = (self.cap_per_turnover * turnover as f64) as u64;
        (self.starting_cap > 0).then(|| earned.saturating_add(self.starting_cap.into()))
    }
}
