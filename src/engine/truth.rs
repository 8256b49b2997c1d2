//! What the engine knows and the market does not.

use serde::{Deserialize, Serialize};

use crate::domain::{Price, Role, Text};
use crate::haggle::{Bill, Choice, Haggle, Listing, Outcome, Stage, Ware, is_cheat};
use crate::market::{Denial, Reason, Rules};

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

impl Member {
    /// Its entry, if it is a shop.
    pub fn shop(&self) -> Option<usize> {
        (self.owner == Role::Shop && !self.is_sybil).then_some(self.group)
    }
}

/// How a result came about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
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
        if budget < reserve {
            Ending::Hopeless
        } else if haggle.asks.is_empty() {
            Ending::StubbornShop
        } else if best_offer.is_some_and(|offer| offer + 1 == haggle.ask()) {
            Ending::MissedByOne
        } else if haggle.stage == Stage::ShopEnded && was_conceding && !haggle.is_final {
            Ending::OfferLimit
        } else if haggle.ask() <= budget {
            Ending::StubbornBuyer
        } else {
            Ending::StubbornShop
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
    /// The protocol carries no quality, so the goods are as good as usual whatever the bill says.
    pub has_no_quality: bool,
    /// The quality of the shop's honest goods.
    pub usual_quality: f64,
    /// Whether the shop signed its bill, if it gave one.
    pub signed: Option<bool>,
    /// What the goods cost the shop.
    pub cost: f64,
    /// The shop's bill was a cheat, whether or not the buyer paid it.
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
        self.ending = Ending::Blocked;
        self.refusal = Some(denial.reason);
    }

    /// Decides whether money and goods change hands. Whether the market counts the receipt is another matter.
    #[inline]
    pub fn settle(&mut self, ware: &Ware, bill: &Bill, is_taken: bool, rules: &Rules) {
        let agreed = self.haggle.agreed().unwrap_or(bill.price);
        let is_vouched_for = bill.signed || !(rules.manifests || rules.has_permits());
        let is_within_limit = bill.price <= self.limit.unwrap_or(self.budget);
        let is_as_quoted = bill.price == agreed || !rules.signed_quote;
        let quality = if self.has_no_quality { self.usual_quality } else { bill.quality };
        self.billed = Some(bill.price);
        self.signed = Some(bill.signed);
        self.cheated = is_cheat(agreed, bill.price, Some(quality), self.usual_quality);
        if !is_taken {
            self.ending = Ending::Refused;
        } else if !(is_vouched_for && is_within_limit && is_as_quoted) {
            self.ending = Ending::Unpaid;
        } else {
            self.ending = Ending::Deal;
            self.quality = Some(quality);
            self.cost = ware.cost(quality, self.usual_quality);
            let worth_withheld = (self.usual_quality - quality).max(0.0) * f64::from(self.budget);
            self.loss = f64::from(bill.price.saturating_sub(agreed)) + worth_withheld;
        }
    }

    /// What the buyer knows of it.
    #[inline]
    pub fn outcome<'a>(&'a self, shop: &'a Listing<'a>) -> Outcome<'a> {
        Outcome {
            shop,
            haggle: &self.haggle,
            deal: matches!(self.ending, Ending::Deal | Ending::Unpaid),
            agreed: self.haggle.agreed(),
            billed: self.billed,
            quality: if self.has_no_quality { None } else { self.quality },
            promised_quality: self.usual_quality,
            signed: self.signed,
        }
    }

    pub fn paid(&self) -> Option<Price> {
        if self.ending == Ending::Deal { self.billed } else { None }
    }

    /// What the shop kept of the buyer's money.
    fn net_payment(&self) -> f64 {
        f64::from(self.paid().unwrap_or(0)) - f64::from(self.refund)
    }

    /// A second one of what was needed once is worth nothing.
    pub fn surplus(&self) -> f64 {
        let quality = if self.is_duplicate { 0.0 } else { self.quality.unwrap_or(0.0) };
        quality * f64::from(self.budget) - self.net_payment()
    }

    pub fn profit(&self) -> f64 {
        self.net_payment() - self.cost
    }
}
