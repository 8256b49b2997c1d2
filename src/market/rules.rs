//! Rule sets are data: named bundles of switches.

use serde::{Deserialize, Serialize};

use super::identity::Tier;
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
    pub signed_actions: bool,
    pub manifests: bool,
    pub tier_1_limit: Price,
    pub tier_2_limit: Price,
    pub promotion_deals: u32,
    pub permits: bool,
    pub claims: bool,
    pub intents: bool,
    pub notes: Notes,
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
    ("signed_actions", "results and profile changes are signed, numbered and fresh, so that a replay fails"),
    ("manifests", "a buyer deals only with a shop that proves an active manifest from the registry"),
    ("tier_1_limit", "under manifests, the largest amount open to a shop of tier 1; 0 is no limit"),
    ("tier_2_limit", "the same for tier 2; tier 3 has no limit"),
    ("promotion_deals", "the verified deals with no complaint that raise a shop by one tier"),
    ("permits", "a buyer spends only under a principal's live permit"),
    ("claims", "permits, and a claim keeps others off its purchase and holds its amount against the cap"),
    ("intents", "permits, and each purchase carries the principal's JWT and leaves an attribution record"),
    ("notes", "the kit keeps a buyer from shops that cheated: none, own (cheated it) or shared (its principal)"),
];

/// Where the switches of the rule sets beyond Round 2 start in [`SWITCHES`].
const FIRST_FURTHER_SWITCH: usize = 15;

/// Whose bad deals a buyer's kit remembers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Notes {
    #[default]
    None,
    Own,
    Shared,
}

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
    RuleSet {
        name: "identity",
        about: "ours, after `signed`: shops prove who they are, newcomers start small, and a replay fails",
        rules: Rules::identity,
    },
    RuleSet {
        name: "permits",
        about: "ours, after `identity`: buyers claim each purchase under a principal's permit, and share notes",
        rules: Rules::permits,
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

    pub fn identity() -> Self {
        Rules {
            signed_actions: true,
            manifests: true,
            tier_1_limit: 150,
            tier_2_limit: 300,
            promotion_deals: 5,
            entry_fee: 300,
            ..Rules::signed()
        }
    }

    pub fn permits() -> Self {
        Rules { permits: true, claims: true, intents: true, notes: Notes::Shared, ..Rules::identity() }
    }

    /// Claims and intents rest on a permit, so either switches permits on.
    pub fn has_permits(&self) -> bool {
        self.permits || self.claims || self.intents
    }

    /// Whether the market takes signed actions at all.
    pub fn takes_actions(&self) -> bool {
        self.signed_actions || self.manifests || self.has_permits()
    }

    /// Whether a shop that cannot sign is at a loss.
    pub fn asks_for_signatures(&self) -> bool {
        self.verified_only || self.manifests || self.has_permits()
    }

    /// The lowest tier that is fit for `amount`.
    pub fn tier_for(&self, amount: Price) -> Tier {
        let is_over = |limit: &Price| *limit > 0 && amount > *limit;
        [self.tier_1_limit, self.tier_2_limit].iter().rposition(is_over).map_or(1, |below| below as Tier + 2)
    }

    /// As a `round` entry states them. While the further switches are all off, it is as if there were none.
    pub(super) fn stated(&self) -> serde_json::Value {
        let [mut tree, off] = [self, &Rules::default()].map(|rules| serde_json::json!(rules));
        let further = &SWITCHES[FIRST_FURTHER_SWITCH..];
        if let Some(switches) = tree.as_object_mut().filter(|on| further.iter().all(|(name, _)| on[*name] == off[name]))
        {
            switches.retain(|name, _| further.iter().all(|(later, _)| later != name));
        }
        tree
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
