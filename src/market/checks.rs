//! The checks that a result passes or fails.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::domain::Text;
use crate::lang::Phrase;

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

    /// What it means to have passed it, or not.
    pub fn meaning(self, passed: bool) -> Phrase {
        let (passes, fails) = match self {
            Check::OrderIssuedToBuyer => (
                Phrase("the order is this buyer's", "이 구매자가 받은 주문입니다"),
                Phrase("the buyer has no such order", "구매자에게 그런 주문이 없습니다"),
            ),
            Check::OneResultPerOrder => (
                Phrase("it is the order's first result", "이 주문의 첫 결과입니다"),
                Phrase("it closes no open order", "열려 있는 주문의 결과가 아닙니다"),
            ),
            Check::ItemMatches => (
                Phrase("the item is the one ordered", "주문한 품목입니다"),
                Phrase("the item was not ordered", "주문한 품목이 아닙니다"),
            ),
            Check::PriceWithinBudget => (
                Phrase("the price is within the budget", "가격이 예산 안입니다"),
                Phrase("the price is not within the budget", "가격이 예산 안이 아닙니다"),
            ),
            Check::TaskNotSeen => (
                Phrase("the receipt is new", "처음 나온 영수증입니다"),
                Phrase("the receipt was used before", "이미 쓴 영수증입니다"),
            ),
            Check::SigSellerOk => (
                Phrase("the shop signed it", "가게가 서명했습니다"),
                Phrase("the shop did not sign it", "가게의 올바른 서명이 없습니다"),
            ),
            Check::SigBuyerOk => (
                Phrase("the buyer signed it", "구매자가 서명했습니다"),
                Phrase("the buyer did not sign it", "구매자의 올바른 서명이 없습니다"),
            ),
            Check::PriceAsQuoted => (
                Phrase("the price is the one quoted", "견적과 같은 가격입니다"),
                Phrase("the price is not the one quoted", "견적과 다른 가격입니다"),
            ),
            Check::PriceWithinCap => (
                Phrase("the price is within the shop's cap", "가게의 한도 안입니다"),
                Phrase("the price is above the shop's cap", "가게의 한도를 넘습니다"),
            ),
            Check::CounterpartyVerified => (
                Phrase("the shop proved who it is", "가게가 신원을 증명했습니다"),
                Phrase("the shop did not prove who it is", "가게가 신원을 증명하지 못했습니다"),
            ),
            Check::ClaimOpen => (
                Phrase("the purchase was claimed", "구매를 미리 신청(claim)했습니다"),
                Phrase("the purchase was not claimed", "구매를 미리 신청(claim)하지 않았습니다"),
            ),
            Check::PriceWithinLimit => (
                Phrase("the price is within the permit", "지출 허가(permit)의 한도 안입니다"),
                Phrase("the price is above the permit", "지출 허가(permit)의 한도를 넘습니다"),
            ),
            Check::AttributionOk => (
                Phrase("the shop signed who bought for whom", "가게가 귀속 기록에 서명했습니다"),
                Phrase("the shop did not sign who bought for whom", "귀속 기록에 가게의 서명이 없습니다"),
            ),
        };
        if passed { passes } else { fails }
    }
}

/// The verdict of each check that ran. With no receipt, none does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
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
