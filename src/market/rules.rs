//! Rule sets are data: named bundles of switches.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::identity::Tier;
use crate::domain::Price;
use crate::lang::Phrase;
use crate::schema::parameters;

parameters! {
    /// Every switch. A ledger that lacks one was written without it, so each defaults to Round 0's setting.
    #[derive(Copy, Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct Rules {
        choice: bool,
            "the buyer picks the shop; otherwise the kit picks one at random",
            "구매자가 가게를 고릅니다. 끄면 키트가 무작위로 고릅니다";
        memory: bool,
            "buyers remember their own deals",
            "구매자가 자기 거래를 기억합니다";
        reviews: Reviews,
            "which reviews show: none, open (anyone's) or verified",
            "보이는 후기: none(없음), open(누구의 것이든), verified(검증된 것만)";
        verified_only: bool,
            "a receipt counts only if every check passes",
            "모든 검사를 통과한 영수증만 거래로 인정합니다";
        view: View,
            "class (newest 10 reviews), details (with author, item, price, time), history (all), or full (both)",
            "class(최근 후기 10개), details(작성자, 품목, 가격, 시각 포함), history(전부), full(둘 다)";
        signed_quote: bool,
            "the shop signs the agreed price first, and a bill that differs is not paid",
            "가게가 합의 가격에 먼저 서명하고, 그와 다른 청구는 치르지 않습니다";
        victim_reviews: bool,
            "a review also shows when only the buyer signed for its own order",
            "구매자만 자기 주문에 서명한 경우에도 후기가 보입니다";
        starting_cap: Price,
            "the largest budget that a shop with no turnover may serve; 0 is no cap",
            "매출이 없는 가게가 받을 수 있는 가장 큰 예산. 0이면 제한 없음";
        cap_per_turnover: f64 [0.0, 1e12],
            "how much the cap grows for each unit of verified turnover",
            "검증된 매출 1마다 늘어나는 한도";
        deposit: Price,
            "each shop keeps this much with the market; a verified one-star deal is refunded from it",
            "가게가 시장에 맡기는 보증금. 검증된 별 1개 거래는 여기서 환불합니다";
        entry_fee: Price,
            "what each new shop name costs",
            "새 가게 이름 하나의 값";
        newcomer_slot: f64 [0.0, 1.0],
            "the share of orders that list only shops with no counted deal",
            "인정된 거래가 없는 가게만 보여 주는 주문의 비율";
        public_offer_limit: bool,
            "buyers are told how many offers a shop will hear",
            "가게가 제안을 몇 번까지 듣는지 구매자에게 알립니다";
        final_offer: bool,
            "a buyer may mark one offer as final, which ends the haggle either way",
            "구매자가 마지막 제안임을 밝힐 수 있고, 그러면 어느 쪽으로든 흥정이 끝납니다";
        visible_quality: bool,
            "buyers see a shop's usual quality before they offer",
            "구매자가 제안하기 전에 가게의 평소 품질을 봅니다";
        signed_actions: bool,
            "results and profile changes are signed, numbered and fresh, so that a replay fails",
            "결과와 프로필 변경에 서명, 순번, 시각을 붙여 재전송을 막습니다";
        manifests: bool,
            "a buyer deals only with a shop that proves an active manifest from the registry",
            "등록소가 낸 유효한 manifest를 증명하는 가게와만 거래합니다";
        tier_1_limit: Price,
            "under manifests, the largest amount open to a shop of tier 1; 0 is no limit",
            "manifest가 있을 때 1등급 가게가 받을 수 있는 가장 큰 금액. 0이면 제한 없음";
        tier_2_limit: Price,
            "the same for tier 2; tier 3 has no limit",
            "2등급의 한도. 3등급은 제한이 없습니다";
        promotion_deals: u32,
            "the verified deals with no complaint that raise a shop by one tier",
            "한 등급 오르는 데 필요한, 불만 없이 검증된 거래 수";
        permits: bool,
            "a buyer spends only under a principal's live permit",
            "구매자는 principal의 유효한 permit이 있어야 돈을 씁니다";
        claims: bool,
            "permits, and a claim keeps others off its purchase and holds its amount against the cap",
            "permits에 더해, claim이 같은 구매를 막고 그 금액을 한도에서 미리 잡아 둡니다";
        intents: bool,
            "permits, and each purchase carries the principal's JWT and leaves an attribution record",
            "permits에 더해, 구매마다 principal의 JWT가 붙고 귀속 기록이 남습니다";
        notes: Notes,
            "the kit keeps a buyer from shops that cheated: none, own (cheated it) or shared (its principal)",
            "속인 가게를 키트가 빼 줍니다: none, own(자기를 속인 곳), shared(같은 principal을 속인 곳)";
    }
}

// A `round` entry states these two lists of switches even where they are off. Neither may ever change, or the same
// seed would give other hashes. A switch that is in neither is stated only while it is on.
const ALWAYS_STATED: [&str; 15] = [
    "choice",
    "memory",
    "reviews",
    "verified_only",
    "view",
    "signed_quote",
    "victim_reviews",
    "starting_cap",
    "cap_per_turnover",
    "deposit",
    "entry_fee",
    "newcomer_slot",
    "public_offer_limit",
    "final_offer",
    "visible_quality",
];
const STATED_TOGETHER: [&str; 9] = [
    "signed_actions",
    "manifests",
    "tier_1_limit",
    "tier_2_limit",
    "promotion_deals",
    "permits",
    "claims",
    "intents",
    "notes",
];

/// Whose bad deals a buyer's kit remembers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Notes {
    #[default]
    None,
    Own,
    Shared,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reviews {
    #[default]
    None,
    Open,
    Verified,
}

/// How much of the reviews buyers see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    pub about: Phrase,
    pub rules: fn() -> Rules,
}

pub const RULE_SETS: &[RuleSet] = &[
    RuleSet {
        name: "open",
        about: Phrase(
            "Round 0: a random shop, no memory, no reviews; every receipt counts",
            "라운드 0: 가게는 무작위이고 기억도 후기도 없으며, 모든 영수증을 인정합니다",
        ),
        rules: Rules::open,
    },
    RuleSet {
        name: "reviews",
        about: Phrase(
            "Round 1: buyers choose and remember; anyone may review",
            "라운드 1: 구매자가 고르고 기억하며, 누구나 후기를 씁니다",
        ),
        rules: Rules::reviews,
    },
    RuleSet {
        name: "signed",
        about: Phrase(
            "Round 2: only results that pass the seven checks count or show",
            "라운드 2: 일곱 가지 검사를 통과한 결과만 인정하고 보여 줍니다",
        ),
        rules: Rules::signed,
    },
    RuleSet {
        name: "identity",
        about: Phrase(
            "ours, after `signed`: shops prove who they are, newcomers start small, and a replay fails",
            "`signed` 다음의 자체 규칙: 가게가 신원을 증명하고, 새 가게는 작게 시작하며, 재전송은 실패합니다",
        ),
        rules: Rules::identity,
    },
    RuleSet {
        name: "permits",
        about: Phrase(
            "ours, after `identity`: buyers claim each purchase under a principal's permit, and share notes",
            "`identity` 다음의 자체 규칙: 구매마다 principal의 permit으로 claim하고, 메모를 함께 씁니다",
        ),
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

    /// As a `round` entry states them.
    pub(super) fn stated(&self) -> serde_json::Value {
        stated(serde_json::json!(self), &serde_json::json!(Rules::default()))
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

fn stated(mut switches: serde_json::Value, off: &serde_json::Value) -> serde_json::Value {
    let any_is_on = STATED_TOGETHER.iter().any(|name| switches[name] != off[name]);
    if let Some(switches) = switches.as_object_mut() {
        switches.retain(|name, value| {
            let name = name.as_str();
            ALWAYS_STATED.contains(&name) || (any_is_on && STATED_TOGETHER.contains(&name)) || *value != off[name]
        });
    }
    switches
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_switch_that_is_added_later_changes_no_entry_until_it_is_on() {
        let with_later = |rules: Rules, is_on: bool| {
            let mut switches = json!(rules);
            switches["later"] = is_on.into();
            switches
        };
        let off = with_later(Rules::default(), false);
        for (rules, count) in [(Rules::signed(), 15), (Rules::identity(), 24), (Rules::permits(), 24)] {
            assert_eq!(rules.stated().as_object().unwrap().len(), count);
            assert_eq!(stated(with_later(rules, false), &off), rules.stated());
            assert_eq!(stated(with_later(rules, true), &off)["later"], true);
        }
    }
}
