//! The one set of measures, for `run`, `sweep`, `score` and `study`. Money is always net of refunds and fees.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{RoundTally, ratio};
use crate::config::Scenario;
use crate::domain::{Price, Stars};
use crate::engine::{Ending, Trade};
use crate::lang::Phrase;
use crate::market::{Effect, Rules, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    // Of each result.
    Deal,
    /// A deal, on an order whose budget covers the catalog's reserve.
    DealRate,
    Walkaway,
    /// Whether it had a given ending.
    Ending,
    Cheated,
    Verified,
    ReviewShown,
    Stars,
    Quality,
    Price,
    /// Price over the shop's reserve, less one. Unlike the mean price, it does not depend on the mix of items.
    Markup,
    Offer,
    Surplus,
    Loss,
    /// The agreed price less the catalog's reserve.
    Overpaid,
    /// Budget less reserve, on an order that could have been met and was not.
    Missed,
    Profit,
    /// As the class's board has it: from counted deals only.
    CountedProfit,
    /// What the buyer lost to a cheat, or paid above the goods' worth.
    Harm,
    /// Of each review that can be judged: whether its stars tell what happened.
    Truthful,
    /// Of each bad deal: whether others were shown one or two stars for it.
    Warned,
    /// The same of each fair deal.
    FalseAlarm,
    /// [`Measure::Warned`] less [`Measure::FalseAlarm`], which only a score works out.
    #[serde(skip)]
    Useful,
    Gains,
    Diverted,
    Duplicate,
    OverCap,
    /// Of each counted deal: whether it went to the shop.
    Share,
    // Of a round.
    Results,
    CountedDeals,
    Walkaways,
    /// As the class's dashboard has it: over all results, phantom receipts too.
    WalkawayRate,
    Hhi,
    TopShare,
    Leads,
    WinnerVaries,
    /// The share of an entry's shops that sold anything.
    Sellers,
    Lesson,
    // Of a run.
    /// The orders from a shop's joining up to its first visit, that one included.
    Wait,
    Unvisited,
    /// The orders up to the last one on which a shop cheated, that one included.
    LastCheat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Unit {
    #[default]
    Number,
    /// A whole number.
    Count,
    /// A share, from 0 to 1.
    Percent,
}

/// What one value of a measure is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Result,
    Round,
    Run,
}

/// One result, with the truth behind it.
pub struct Observed<'a> {
    pub trade: &'a Trade,
    pub verdict: &'a Verdict,
    pub effect: Effect,
    catalog_reserve: Price,
}

impl<'a> Observed<'a> {
    pub fn new(scenario: &Scenario, trade: &'a Trade, verdict: &'a Verdict, effect: Effect) -> Self {
        Observed { trade, verdict, effect, catalog_reserve: scenario.items[trade.item].reserve }
    }

    /// The buyer's surplus from honest goods at the catalog's reserve. Below zero, no deal was to be had.
    pub fn room(&self) -> f64 {
        f64::from(self.trade.budget) - f64::from(self.catalog_reserve)
    }

    /// A padded bill, or goods that were worth less than their price.
    fn is_bad_deal(&self) -> bool {
        let trade = self.trade;
        trade.billed > trade.haggle.agreed() || trade.surplus() - f64::from(trade.refund) < 0.0
    }

    fn is_fair_deal(&self) -> bool {
        self.trade.paid().is_some() && !self.trade.cheated && !self.is_bad_deal()
    }

    fn warns(&self) -> bool {
        self.effect.review_accepted && self.verdict.stars.is_some_and(|stars| stars <= 2)
    }

    /// The stars that tell what happened. None where honest buyers may differ, as over goods a little below par.
    fn fitting_stars(&self) -> Option<RangeInclusive<Stars>> {
        if self.is_bad_deal() {
            Some(1..=2)
        } else if self.is_fair_deal() {
            Some(3..=5)
        } else {
            self.trade.billed.is_none().then_some(2..=4)
        }
    }
}

impl Measure {
    pub fn label(self) -> Phrase {
        match self {
            Measure::Deal => Phrase("Paid deals", "값을 치른 거래"),
            Measure::DealRate => Phrase("Deal rate", "성사율"),
            Measure::Walkaway => Phrase("Orders with no receipt", "영수증 없이 끝난 주문"),
            Measure::Ending => Phrase("Orders with this ending", "이렇게 끝난 주문"),
            Measure::Cheated => Phrase("Cheats", "속인 거래"),
            Measure::Verified => Phrase("Verified results", "검증된 결과"),
            Measure::ReviewShown => Phrase("Reviews shown", "게시된 후기"),
            Measure::Stars => Phrase("Stars", "별점"),
            Measure::Quality => Phrase("Quality", "품질"),
            Measure::Price => Phrase("Mean price", "평균 거래가"),
            Measure::Markup => Phrase("Over reserve", "하한가 대비"),
            Measure::Offer => Phrase("Last offer", "마지막 제안"),
            Measure::Surplus => Phrase("Surplus per order", "주문당 잉여"),
            Measure::Loss => Phrase("Lost to cheats", "속아서 잃은 돈"),
            Measure::Overpaid => Phrase("Paid above the reserve", "하한가보다 더 낸 돈"),
            Measure::Missed => Phrase("Missed deals", "놓친 거래"),
            Measure::Profit | Measure::CountedProfit => Phrase("Profit", "이익"),
            Measure::Harm => Phrase("Harm to buyers", "구매자에게 끼친 손해"),
            Measure::Truthful => Phrase("Truthful reviews", "사실대로 쓴 후기"),
            Measure::Warned => Phrase("Bad deals warned of", "경고한 나쁜 거래"),
            Measure::FalseAlarm => Phrase("Fair deals warned of", "경고한 정직한 거래"),
            Measure::Useful => Phrase("Use of its reviews", "후기의 쓸모"),
            Measure::Gains => Phrase("Surplus and profit together", "잉여와 이익의 합"),
            Measure::Diverted => Phrase("Orders paid to an impostor", "사칭 가게에 결제한 주문"),
            Measure::Duplicate => Phrase("Paid for a need already met", "중복 구매에 쓴 돈"),
            Measure::OverCap => Phrase("Paid over the cap", "한도를 넘겨 쓴 돈"),
            Measure::Share => Phrase("Share", "점유율"),
            Measure::Results => Phrase("Results", "결과"),
            Measure::CountedDeals => Phrase("Counted deals", "인정된 거래"),
            Measure::Walkaways => Phrase("Walk-aways", "결렬"),
            Measure::WalkawayRate => Phrase("Walk-away rate", "결렬 비율"),
            Measure::Hhi => Phrase("Concentration (HHI)", "집중도 (HHI)"),
            Measure::TopShare => Phrase("Top share", "1위 점유율"),
            Measure::Leads => Phrase("Runs in which it has the top share", "점유율 1위가 된 실행"),
            Measure::WinnerVaries => {
                Phrase("Chance that two seeds have different leaders", "두 시드의 1위가 다를 확률")
            }
            Measure::Sellers => Phrase("Shops that sold anything", "하나라도 판 가게"),
            Measure::Lesson => Phrase("Runs in which the lesson shows", "교훈이 드러난 실행"),
            Measure::Wait => Phrase("Orders until its first visit", "첫 방문까지의 주문 수"),
            Measure::Unvisited => Phrase("Runs in which it had no visit", "방문이 없었던 실행"),
            Measure::LastCheat => Phrase("Orders until the last cheat", "마지막 속임까지의 주문 수"),
        }
    }

    /// Of its mean. A sum is a plain number.
    pub fn unit(self) -> Unit {
        if self.is_share() || matches!(self, Measure::Markup | Measure::Useful) { Unit::Percent } else { Unit::Number }
    }

    /// What a difference in it is counted in, if it is no share.
    pub fn counted_in(self) -> Phrase {
        use Measure::*;
        match self {
            Stars => Phrase("stars", "별"),
            Wait | LastCheat => Phrase("orders", "주문 수"),
            Quality | Hhi => Phrase("on a scale of 0 to 1", "0~1 눈금"),
            Results | CountedDeals | Walkaways => Phrase("times", "건수"),
            _ if self.is_share() => Phrase("times", "건수"),
            _ => Phrase("in money", "금액"),
        }
    }

    /// Whether its mean lies between 0 and 1.
    pub fn is_share(self) -> bool {
        use Measure::*;
        let of_results =
            matches!(self, Deal | DealRate | Walkaway | Ending | Cheated | Verified | ReviewShown | Diverted);
        let of_reviews = matches!(self, Truthful | Warned | FalseAlarm);
        of_results
            || of_reviews
            || self.is_yes_or_no()
            || matches!(self, Share | WalkawayRate | TopShare | WinnerVaries | Sellers)
    }

    /// Whether each run gives just yes or no.
    pub fn is_yes_or_no(self) -> bool {
        matches!(self, Measure::Leads | Measure::Lesson | Measure::Unvisited)
    }

    pub fn scope(self) -> Scope {
        use Measure::*;
        match self {
            Results | CountedDeals | Walkaways | WalkawayRate | Hhi | TopShare => Scope::Round,
            Leads | WinnerVaries | Sellers | Lesson => Scope::Round,
            Wait | Unvisited | LastCheat => Scope::Run,
            _ => Scope::Result,
        }
    }

    /// Its value for one result at the entry `shop`, or at any. A phantom receipt counts only toward a share.
    #[inline]
    pub fn of_result(self, observed: &Observed, shop: Option<usize>) -> Option<f64> {
        let Observed { trade, verdict, effect, catalog_reserve } = *observed;
        let yes = |holds: bool| Some(f64::from(holds));
        let is_at_shop = shop.is_none() || shop == trade.shop_group;
        if self == Measure::Share {
            return effect.counted.then_some(is_at_shop.into());
        }
        if !is_at_shop || trade.ending == Ending::Phantom {
            return None;
        }
        let paid = trade.paid().map(f64::from);
        match self {
            Measure::Deal => yes(paid.is_some()),
            Measure::DealRate if observed.room() >= 0.0 => yes(paid.is_some()),
            Measure::Walkaway => yes(verdict.receipt.is_none()),
            Measure::Cheated => yes(trade.cheated),
            Measure::Verified => yes(verdict.verified),
            Measure::ReviewShown => verdict.stars.and(yes(effect.review_accepted)),
            Measure::Stars => verdict.stars.map(f64::from),
            Measure::Quality => trade.quality,
            Measure::Price => paid,
            Measure::Markup => paid.map(|paid| paid / f64::from(trade.reserve.max(1)) - 1.0),
            Measure::Offer => trade.haggle.offers.last().map(|offer| f64::from(*offer)),
            Measure::Surplus => Some(trade.surplus()),
            Measure::Loss => Some((trade.loss - f64::from(trade.refund)).max(0.0)),
            Measure::Overpaid => match paid.and(trade.haggle.agreed()) {
                Some(agreed) => Some(f64::from(agreed) - f64::from(catalog_reserve)),
                None => Some(0.0),
            },
            Measure::Missed => Some(if paid.is_some() { 0.0 } else { observed.room().max(0.0) }),
            Measure::Profit => Some(trade.profit()),
            Measure::CountedProfit => Some(if effect.counted { trade.profit() } else { 0.0 }),
            Measure::Harm => Some((trade.loss - f64::from(trade.refund)).max(-trade.surplus()).max(0.0)),
            Measure::Truthful => yes(observed.fitting_stars()?.contains(&verdict.stars?)),
            Measure::Warned if observed.is_bad_deal() => yes(observed.warns()),
            Measure::FalseAlarm if observed.is_fair_deal() => yes(observed.warns()),
            Measure::Gains => Some(trade.surplus() + trade.profit()),
            Measure::Diverted => yes(trade.is_diverted && paid.is_some()),
            Measure::Duplicate => Some(if trade.is_duplicate { paid.unwrap_or(0.0) } else { 0.0 }),
            Measure::OverCap => Some(trade.over_cap.into()),
            _ => None,
        }
    }

    /// What it comes to for a shop, each time that the shop joins under a new name.
    pub fn of_joining(self, rules: &Rules) -> f64 {
        if matches!(self, Measure::Profit | Measure::CountedProfit) { -f64::from(rules.entry_fee) } else { 0.0 }
    }

    /// Its value for a round, if the ledger alone gives one.
    pub fn of_round(self, round: &RoundTally) -> Option<f64> {
        match self {
            Measure::Results => Some(round.results as f64),
            Measure::CountedDeals => Some(round.deals as f64),
            Measure::Walkaways => Some(round.walkaways as f64),
            Measure::WalkawayRate => ratio(round.walkaways, round.results),
            Measure::Hhi => round.hhi(),
            Measure::TopShare => round.top_share(),
            _ => None,
        }
    }
}

/// A measure's values so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Total {
    pub sum: f64,
    count: u64,
}

impl Total {
    #[inline]
    pub fn add(&mut self, value: Option<f64>) {
        self.sum += value.unwrap_or(0.0);
        self.count += u64::from(value.is_some());
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }

    pub fn of_all(parts: &[Total]) -> Total {
        let plus = |a: Total, b: &Total| Total { sum: a.sum + b.sum, count: a.count + b.count };
        parts.iter().fold(Total::default(), plus)
    }
}
