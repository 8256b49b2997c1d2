//! The market's calls. Each gives an entry or a refusal, and changes nothing.

use std::fmt;

use super::{Check, Checks, Entry, Event, Join, Market, OpenReview, QuoteTerms, Reviews, RoundStart, Rules};
use super::{Submission, Verdict};
use crate::domain::{BuyerId, Order, Price, Text, Time, limits};
use crate::lang::msg;

pub(super) const ORDER_LIFETIME_SECONDS: u64 = 600;

/// Why a call left no entry. A result that fails a check is no refusal: it is recorded.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    BadName,
    NameTaken,
    NoUrl,
    UrlTaken,
    OrderIdTaken,
    TooSoon { wait_millis: u64 },
    ReviewsClosed,
    BadStars,
    UnknownShop,
    NoActions,
    MoveByProfile,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let most = limits::NAME_CHARS;
        let why = match self {
            Refusal::BadName => {
                msg!("a name needs 1 to {most} printable characters", "이름은 보이는 글자 1~{most}자여야 합니다")
            }
            Refusal::NameTaken => msg!("another key holds this name", "다른 키가 이 이름을 쓰고 있습니다"),
            Refusal::NoUrl => msg!("a shop needs a URL", "가게에는 URL이 필요합니다"),
            Refusal::UrlTaken => msg!("another shop holds this URL", "다른 가게가 이 URL을 쓰고 있습니다"),
            Refusal::OrderIdTaken => msg!("an earlier order has this id", "앞선 주문과 id가 같습니다"),
            Refusal::TooSoon { wait_millis } => {
                msg!("the next order comes in {} s", "다음 주문은 {}초 뒤에 나옵니다", wait_millis.div_ceil(1000))
            }
            Refusal::ReviewsClosed => {
                msg!("this round takes no review without a result", "이 라운드에서는 결과 없는 후기를 받지 않습니다")
            }
            Refusal::BadStars => msg!("stars must be a whole number from 1 to 5", "별점은 1~5의 정수여야 합니다"),
            Refusal::UnknownShop => msg!("no shop has this URL", "이 URL을 쓰는 가게가 없습니다"),
            Refusal::NoActions => {
                msg!("this round takes no signed actions", "이 라운드에서는 서명된 요청을 받지 않습니다")
            }
            Refusal::MoveByProfile => msg!(
                "in this round a shop moves by a signed profile change",
                "이 라운드에서 가게 주소는 서명된 프로필 변경으로 바꿉니다"
            ),
        };
        why.fmt(f)
    }
}

impl std::error::Error for Refusal {}

/// The random part of an order, which the caller draws.
#[derive(Clone)]
pub struct Need {
    pub id: Text,
    pub nonce: Text,
    pub item: Text,
    pub budget: Price,
}

#[expect(clippy::large_enum_variant, reason = "matched as soon as it is returned")]
pub enum Issue {
    Fresh(Entry),
    /// The buyer's order that is still open, with the current round.
    Open(Order),
}

/// The costly checks. They depend only on the registry, so many can run side by side before any is applied.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SignatureChecks {
    pub seller: bool,
    pub buyer: bool,
    pub quote: bool,
}

impl Market {
    pub(super) fn entry(&self, now: Time, event: Event) -> Entry {
        Entry { ts: now, round: self.round, event }
    }

    pub fn decide_round(&self, now: Time, round: usize, rules: Rules) -> Entry {
        let rules = Some(rules).filter(|rules| Some(*rules) != Rules::of_class_round(round));
        Entry { ts: now, round, event: Event::Round(RoundStart { round, rules }) }
    }

    /// Gives no entry when the agent is already registered just so.
    pub fn decide_join(&self, now: Time, join: Join) -> Result<Option<Entry>, Refusal> {
        let is_news = self.registry.is_news(&join)?;
        if is_news && self.rules.signed_actions && self.registry.holder(&join.name, join.role).is_some() {
            return Err(Refusal::MoveByProfile);
        }
        Ok(is_news.then(|| self.entry(now, Event::Join(join))))
    }

    /// Calls `draw` only when a new order is due.
    pub fn decide_order(&self, now: Time, buyer: BuyerId, draw: impl FnOnce() -> Need) -> Result<Issue, Refusal> {
        self.decide_order_after(self.settings.order_gap_millis, now, buyer, draw)
    }

    /// The same, for a buyer whose orders come at least `gap_millis` apart.
    pub fn decide_order_after(
        &self,
        gap_millis: u64,
        now: Time,
        buyer: BuyerId,
        draw: impl FnOnce() -> Need,
    ) -> Result<Issue, Refusal> {
        if let Some(open) = self.desk.open_order(buyer, now) {
            return Ok(Issue::Open(Order { round: self.round, ..open.clone() }));
        }
        let waited = self.desk.last_issued_at(buyer).map_or(u64::MAX, |then| now.millis_since(then));
        if waited < gap_millis {
            return Err(Refusal::TooSoon { wait_millis: gap_millis - waited });
        }
        let Need { id, nonce, item, budget } = draw();
        if self.desk.order(&id).is_some() {
            return Err(Refusal::OrderIdTaken);
        }
        let buyer = self.registry.buyers()[buyer.0].name.clone();
        let expires = now.whole_seconds() + ORDER_LIFETIME_SECONDS;
        let order = Order { id, buyer, item, budget, expires, nonce, round: self.round };
        Ok(Issue::Fresh(self.entry(now, Event::Order(order))))
    }

    pub fn decide_review(&self, now: Time, review: OpenReview) -> Result<Entry, Refusal> {
        if self.rules.reviews != Reviews::Open {
            return Err(Refusal::ReviewsClosed);
        }
        if !(1..=5).contains(&review.stars) {
            return Err(Refusal::BadStars);
        }
        self.registry.shop_at(&review.shop).ok_or(Refusal::UnknownShop)?;
        Ok(self.entry(now, Event::Review(review)))
    }

    pub fn check_signatures(&self, submission: &Submission) -> SignatureChecks {
        SignatureChecks {
            seller: self.seller_signed(submission),
            buyer: self.buyer_signed(submission),
            quote: self.quote_signed(submission),
        }
    }

    pub fn seller_signed(&self, Submission { shop, receipt, .. }: &Submission) -> bool {
        let check = || {
            let receipt = receipt.as_ref()?;
            Some(self.registry.shop_key(shop)?.verifies(&receipt.seller_terms(), receipt.sig_seller.as_ref()?))
        };
        check() == Some(true)
    }

    pub fn buyer_signed(&self, Submission { buyer, order, receipt, sig_buyer, .. }: &Submission) -> bool {
        let check = || {
            let signature = sig_buyer.as_ref()?;
            let terms = receipt.as_ref()?.buyer_terms(order.as_deref());
            Some(self.registry.buyer_key(buyer)?.verifies(&terms, signature))
        };
        check() == Some(true)
    }

    pub fn quote_signed(&self, Submission { shop, receipt, quote, .. }: &Submission) -> bool {
        let check = || {
            let quote = quote.as_ref()?;
            let task = &receipt.as_ref()?.task;
            Some(self.registry.shop_key(shop)?.verifies(&QuoteTerms { quote: quote.price, task }, &quote.sig))
        };
        check() == Some(true)
    }

    /// `signatures` is what [`Market::check_signatures`] gives for this submission. Under `signed_actions`, one that
    /// is not freshly stamped by its buyer gives a `refusal` entry, and its order stays open.
    #[inline]
    pub fn decide_result(&self, now: Time, submission: Submission, signatures: SignatureChecks) -> Entry {
        if self.rules.signed_actions
            && let Some(refusal) = self.turn_away(now, &submission)
        {
            return refusal;
        }
        self.decide_verdict(now, submission, signatures)
    }

    #[inline(always)]
    pub(super) fn decide_verdict(&self, now: Time, submission: Submission, signatures: SignatureChecks) -> Entry {
        let mut checks = self.run_checks(&submission, signatures);
        let denial = self
            .rules
            .takes_actions()
            .then(|| self.check_papers(now, &submission, &mut checks))
            .flatten()
            .map(Box::new);
        let verified = checks.all_passed();
        let Submission { buyer, order, shop, receipt, sig_buyer, quote, papers, stars, review } = submission;
        let refundable = verified && stars == Some(1) && self.rules.deposit > 0;
        let refund = match &receipt {
            Some(receipt) if refundable => Some(receipt.price.min(self.rules.deposit)),
            _ => None,
        };
        let id = self.last_result + 1;
        let verdict = Verdict {
            id,
            buyer,
            order,
            shop,
            receipt,
            sig_buyer,
            quote,
            papers,
            stars,
            review,
            checks,
            denial,
            verified,
            refund,
        };
        self.entry(now, Event::Result(verdict))
    }

    /// Expiry, the nonce, the agreed price and the receipt's shop name go unchecked, as in class: they are the lesson.
    pub(super) fn run_checks(&self, submission: &Submission, signatures: SignatureChecks) -> Checks {
        let mut checks = Checks::default();
        let Some(receipt) = &submission.receipt else { return checks };
        let order = submission.order.as_ref().and_then(|id| self.desk.order(id));
        let buyer = self.registry.buyer_named(&submission.buyer);
        checks.set(Check::OrderIssuedToBuyer, order.is_some_and(|order| order.is_for(buyer)));
        checks.set(Check::OneResultPerOrder, order.is_some_and(|order| !order.closed));
        checks.set(Check::ItemMatches, order.is_some_and(|order| *self.desk.item_of(order) == receipt.item));
        checks.set(Check::PriceWithinBudget, order.is_some_and(|order| receipt.price <= order.budget));
        checks.set(Check::TaskNotSeen, !receipt.task.is_empty() && !self.desk.has_task(&receipt.task));
        checks.set(Check::SigSellerOk, signatures.seller);
        checks.set(Check::SigBuyerOk, signatures.buyer);
        if self.rules.signed_quote {
            let quoted = submission.quote.as_ref().map(|quote| quote.price);
            checks.set(Check::PriceAsQuoted, signatures.quote && quoted == Some(receipt.price));
        }
        if self.rules.starting_cap > 0 {
            let turnover = self.registry.shop_at(&submission.shop).map_or(0, |shop| self.standings[shop.0].turnover);
            checks.set(Check::PriceWithinCap, Some(u64::from(receipt.price)) <= self.rules.cap(turnover));
        }
        checks
    }
}
