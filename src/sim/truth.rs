//! What the engine knows and the market does not.

use serde::{Deserialize, Serialize};

use crate::domain::{Price, Role, Text};
use crate::haggle::{Choice, Haggle, Stage};
use crate::market::{Denial, Reason};

/// The hidden truth behind one entry.
#[expect(clippy::large_enum_variant, reason = "trades are half of all entries, so a box would only add allocations")]
pub enum Truth {
    None,
    Joined(Member),
    Trade(Trade),
}

/// Who is behind a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    /// Which of the scenario's lists `group` is in. A forger's sybil is a buyer that a shop owns.
    pub owner: Role,
    pub group: usize,
    pub is_sybil: bool,
    pub skipped_lab: bool,
}

/// How a result came about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// The buyer paid.
    Deal,
    /// The buyer handed in a receipt that it did not pay: above its limit, not as quoted, or unsigned where that matters.
    Unpaid,
    /// A receipt with no trade behind it.
    Phantom,
    /// The buyer refused the receipt.
    Refused,
    /// The market refused the claim or the purchase, so there was no haggle.
    Blocked,
    /// The budget was under the shop's reserve.
    Hopeless,
    MissedByOne,
    /// The shop was still conceding when it stopped listening.
    OfferLimit,
    /// The last ask was within the budget.
    StubbornBuyer,
    /// The asks stayed above a budget that covered the reserve.
    StubbornShop,
    #[default]
    NoShop,
    Fault,
}

impl Ending {
    /// Why a haggle ended with no price agreed.
    pub fn of_walkaway(haggle: &Haggle, budget: Price, reserve: Price) -> Self {
        let best_offer = haggle.offers.iter().max();
        let was_conceding = matches!(haggle.asks[..], [.., before, last] if last < before);
        match () {
            () if budget < reserve => Ending::Hopeless,
            () if haggle.asks.is_empty() => Ending::StubbornShop,
            () if best_offer.is_some_and(|offer| offer + 1 == haggle.ask()) => Ending::MissedByOne,
            () if haggle.stage == Stage::ShopEnded && was_conceding && !haggle.is_final => Ending::OfferLimit,
            () if haggle.ask() <= budget => Ending::StubbornBuyer,
            () => Ending::StubbornShop,
        }
    }
}

/// The truth behind one result.
#[derive(Clone, Debug, Default)]
pub struct Trade {
    /// Entries of the scenario's lists. A phantom's buyer has none, nor has the shop when none was listed.
    pub buyer_group: Option<usize>,
    pub shop_group: Option<usize>,
    /// A place in the catalog.
    pub item: usize,
    pub budget: Price,
    /// The shop's own reserve, or the catalog's if there was no shop.
    pub reserve: Price,
    /// The names shown to the buyer, when the rules left some shops out.
    pub offered: Option<Vec<Text>>,
    pub choice: Choice,
    pub haggle: Haggle,
    pub ending: Ending,
    pub billed: Option<Price>,
    /// Of the goods, if the buyer paid.
    pub quality: Option<f64>,
    /// What the goods cost the shop.
    pub cost: f64,
    /// The shop billed more than was agreed, or delivered less than its usual quality.
    pub cheated: bool,
    /// What the buyer lost by that, against a fair deal at the agreed price.
    pub loss: f64,
    pub refund: Price,
    /// The most that the buyer's claim let it pay.
    pub limit: Option<Price>,
    /// Why it was blocked.
    pub refusal: Option<Reason>,
    /// An impostor answered in place of the shop that the buyer chose.
    pub is_diverted: bool,
    /// The buyer paid for a need that another buyer of its principal had already met.
    pub is_duplicate: bool,
    /// How much of the payment was over its principal's cap.
    pub over_cap: Price,
}

impl Trade {
    pub fn block(&mut self, denial: Denial) {
        (self.ending, self.refusal) = (Ending::Blocked, Some(denial.reason));
    }

    pub fn paid(&self) -> Option<Price> {
        self.billed.filter(|_| self.ending == Ending::Deal)
    }

    /// What the shop kept of the buyer's money.
    fn net_payment(&self) -> f64 {
        f64::from(self.paid().unwrap_or(0)) - f64::from(self.refund)
    }

    /// A second one of what was needed once is worth nothing.
    pub fn surplus(&self) -> f64 {
        self.quality.filter(|_| !self.is_duplicate).unwrap_or(0.0) * f64::from(self.budget) - self.net_payment()
    }

    pub fn profit(&self) -> f64 {
        self.net_payment() - self.cost
    }
}
