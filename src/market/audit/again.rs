//! Decides an entry again, and compares that with what the ledger records.

use super::Replay;
use crate::domain::{Order, PublicKey, Text};
use crate::lang::{Message, Phrase, msg};
use crate::market::decide::ORDER_LIFETIME_SECONDS;
use crate::market::{
    Check, Denial, Entry, Event, Market, Reason, Refusal, RefusedAction, Sealed, SignatureChecks, Verdict,
};

// What an audit may be unable to check.
const KEYS: Phrase = Phrase(
    "agents whose key is not in this ledger, or is not Ed25519",
    "키가 이 원장에 없거나 Ed25519가 아닌 에이전트",
);
const LATER_ROUNDS: Phrase = Phrase(
    "verdicts that differ from Round 2's rules, in later rounds that state no rules",
    "규칙이 적혀 있지 않은 이후 라운드에서 라운드 2의 규칙과 다르게 나온 판정",
);
const IRREGULAR: Phrase = Phrase(
    "checks on a result that did not verify, and has a field of an unusual type",
    "형식이 특이한 값이 들어 있고 검증도 통과하지 못한 결과의 검사",
);
const EARLIER_ACTIONS: Phrase = Phrase(
    "signed actions and refusals, which rest on entries before the excerpt",
    "발췌본 앞의 항목에 근거한 서명된 요청과 거절",
);
const EARLIER_ORDERS: Phrase =
    Phrase("checks against orders issued before the excerpt", "발췌본 앞에서 나온 주문에 대한 검사");
const EARLIER_TASKS: Phrase =
    Phrase("whether a task was billed before the excerpt", "발췌본 앞에서 같은 task가 청구되었는지");
const EARLIER_RULES: Phrase =
    Phrase("checks under rules set before the excerpt", "발췌본 앞에서 정한 규칙에 따른 검사");
const LENIENT_INTENTS: Phrase = Phrase(
    "intents taken despite their `exp`, `nbf`, `aud` or `crit`, as release 0.1.0 did",
    "`exp`, `nbf`, `aud`, `crit`에 어긋나는데도 0.1.0이 받아들인 intent",
);

impl Replay {
    fn skip(&mut self, what: impl std::fmt::Display) {
        *self.unchecked.entry(Message::of(what)).or_default() += 1;
    }

    pub(super) fn decide_again(&mut self, sealed: &Sealed, signatures: SignatureChecks) -> Result<(), Message> {
        let entry = &sealed.entry;
        let round = if let Event::Round(start) = &entry.event { start.round } else { self.market.round };
        if entry.round != round {
            return Err(msg!(
                "it is marked round {} during round {round}",
                "라운드 {round} 중인데 라운드 {}의 항목으로 적혀 있습니다",
                entry.round
            ));
        }
        let refusal = match &entry.event {
            Event::Round(_) => None,
            Event::Join(join) => self.market.decide_join(entry.ts, join.clone()).err(),
            Event::Order(order) => {
                self.require_buyer(&order.buyer)?;
                if !self.foreign_round {
                    self.check_order(entry, order)?;
                }
                self.market.desk.order(&order.id).map(|_| Refusal::OrderIdTaken)
            }
            Event::Review(review) => {
                self.require_author(&review.author)?;
                self.market.decide_review(entry.ts, review.clone()).err()
            }
            Event::Result(verdict) => return self.decide_result_again(sealed, verdict, signatures),
            Event::Action(_) | Event::Refusal(_) if self.is_excerpt() => {
                self.skip(EARLIER_ACTIONS);
                None
            }
            Event::Action(_) | Event::Refusal(_) if !self.market.rules.takes_actions() => Some(Refusal::NoActions),
            Event::Action(signed) => {
                self.signatures_verified += 1;
                match self.market.judge(entry.ts, &signed.action, Some(&signed.stamp)).err() {
                    Some(denial) if denial.reason == Reason::IntentNotUsable => self.skip(LENIENT_INTENTS),
                    due => same_answer(None, due)?,
                }
                None
            }
            Event::Refusal(refused) => {
                let RefusedAction { action, stamp, denial } = &**refused;
                return same_answer(Some(*denial), self.market.judge(entry.ts, action, stamp.as_ref()).err());
            }
            Event::Foreign { kind, .. } => {
                self.skip(msg!("entries of kind `{kind}`: only their hashes", "`{kind}` 종류의 항목(해시만 확인)"));
                None
            }
        };
        match refusal {
            None => {}
            Some(Refusal::UnknownShop | Refusal::NameTaken) if self.is_excerpt() => self.skip(KEYS),
            Some(_) if self.foreign_round => self.skip(LATER_ROUNDS),
            Some(refusal) => {
                return Err(msg!(
                    "the market would have refused it: {refusal}",
                    "시장이 거절했을 항목입니다: {refusal}"
                ));
            }
        }
        Ok(())
    }

    /// The class reads its clock once for the order and once for its entry, so times get a little slack.
    fn check_order(&self, entry: &Entry, order: &Order) -> Result<(), Message> {
        const SLACK_SECONDS: u64 = 2;
        if order.round != entry.round {
            return Err(msg!("the order names another round than its entry", "주문과 항목의 라운드가 다릅니다"));
        }
        if order.expires.abs_diff(entry.ts.whole_seconds() + ORDER_LIFETIME_SECONDS) > SLACK_SECONDS {
            return Err(msg!(
                "the order does not expire ten minutes after its entry",
                "주문의 만료 시각이 항목 시각의 10분 뒤가 아닙니다"
            ));
        }
        let later = entry.ts.plus_millis(SLACK_SECONDS * 1000);
        let buyer = self.market.registry.buyer_named(&order.buyer);
        if buyer.is_some_and(|buyer| self.market.desk.open_order(buyer, later).is_some()) {
            return Err(msg!("its buyer still has an open order", "구매자에게 아직 열린 주문이 있습니다"));
        }
        Ok(())
    }

    fn require_buyer(&self, name: &Text) -> Result<(), Message> {
        if self.market.registry.buyer_named(name).is_some() || self.is_excerpt() || self.foreign_round {
            return Ok(());
        }
        Err(msg!("its buyer `{name}` never joined", "가입한 적 없는 구매자입니다: `{name}`"))
    }

    /// A shop's token can post too.
    fn require_author(&self, name: &Text) -> Result<(), Message> {
        if self.market.registry.shop_named(name).is_some() { Ok(()) } else { self.require_buyer(name) }
    }

    fn decide_result_again(
        &mut self,
        sealed: &Sealed,
        recorded: &Verdict,
        signatures: SignatureChecks,
    ) -> Result<(), Message> {
        self.require_author(&recorded.buyer)?;
        let decide = if self.is_excerpt() { Market::decide_verdict } else { Market::decide_result };
        let due = match decide(&self.market, sealed.entry.ts, recorded.submission(), signatures).event {
            Event::Result(due) => due,
            Event::Refusal(refused) => return same_answer(None, Some(refused.denial)),
            _ => unreachable!("a result call gives a result or a refusal"),
        };
        self.compare_checks(recorded, &due, sealed.is_irregular)?;
        let verified = [signatures.seller, signatures.buyer, signatures.quote];
        self.signatures_verified += verified.into_iter().map(u64::from).sum::<u64>();
        if self.foreign_round {
            return Ok(());
        }
        if recorded.verified != recorded.checks.all_passed() {
            return Err(msg!(
                "`verified` is recorded as {}, which its checks contradict",
                "기록된 `verified` 값({})이 검사 결과와 어긋납니다",
                recorded.verified
            ));
        }
        if recorded.stars.is_some_and(|stars| !(1..=5).contains(&stars)) {
            return Err(Message::of(Refusal::BadStars));
        }
        if self.is_excerpt() {
            return Ok(());
        }
        if recorded.id != due.id {
            return Err(msg!(
                "it is result {}, but is numbered {}",
                "{}번째 결과인데 번호는 {}입니다",
                due.id,
                recorded.id
            ));
        }
        if recorded.refund != due.refund {
            return Err(msg!("its refund does not follow from the rules", "환불액이 규칙과 맞지 않습니다"));
        }
        same_answer(recorded.denial.as_deref().copied(), due.denial.as_deref().copied())
    }

    fn compare_checks(&mut self, recorded: &Verdict, due: &Verdict, is_irregular: bool) -> Result<(), Message> {
        for &check in Check::ALL {
            let said = recorded.checks.get(check);
            let found = due.checks.get(check);
            match self.why_uncheckable(check, recorded) {
                Some(why) if said.is_some() => self.skip(why),
                _ if said == found => {}
                _ if self.foreign_round => self.skip(LATER_ROUNDS),
                // The class's server may read such a field otherwise than we do. What it called verified must hold.
                _ if is_irregular && !recorded.verified => self.skip(IRREGULAR),
                _ => {
                    return Err(msg!(
                        "`{}` is recorded as {}, but is {}",
                        "`{}` 검사의 기록은 '{}'인데 다시 해 보면 '{}'입니다",
                        check.name(),
                        shown(said),
                        shown(found)
                    ));
                }
            }
        }
        for (name, _) in &recorded.checks.foreign {
            self.skip(msg!("the check `{name}`, which is not one of ours", "trustmarket에 없는 검사 `{name}`"));
        }
        Ok(())
    }

    /// Why this ledger cannot settle `check`, if it cannot.
    fn why_uncheckable(&self, check: Check, recorded: &Verdict) -> Option<Phrase> {
        let Market { registry, desk, .. } = &self.market;
        let excerpt = self.is_excerpt();
        let lacks = |key: Option<&PublicKey>| key.map_or(excerpt, |key| matches!(key, PublicKey::Foreign(_)));
        match check {
            Check::OrderIssuedToBuyer | Check::OneResultPerOrder | Check::ItemMatches | Check::PriceWithinBudget => {
                (excerpt && recorded.order.as_ref().is_some_and(|id| desk.order(id).is_none()))
                    .then_some(EARLIER_ORDERS)
            }
            // A task seen within the excerpt is surely seen. One that is new here may not be.
            Check::TaskNotSeen => {
                let is_seen_here = || recorded.receipt.as_ref().is_some_and(|receipt| desk.has_task(&receipt.task));
                (excerpt && !is_seen_here()).then_some(EARLIER_TASKS)
            }
            Check::SigSellerOk => lacks(registry.shop_key(&recorded.shop)).then_some(KEYS),
            Check::SigBuyerOk => lacks(registry.buyer_key(&recorded.buyer)).then_some(KEYS),
            _ => excerpt.then_some(EARLIER_RULES),
        }
    }
}

fn same_answer(recorded: Option<Denial>, due: Option<Denial>) -> Result<(), Message> {
    if recorded == due {
        return Ok(());
    }
    let told = |denial: Option<Denial>| match denial {
        Some(denial) => msg!("refused, as {denial}", "거절({denial})"),
        None => msg!("accepted", "승인"),
    };
    Err(msg!("it is recorded as {}, but is {}", "기록은 '{}'인데 다시 판정하면 '{}'입니다", told(recorded), told(due)))
}

fn shown(verdict: Option<bool>) -> Phrase {
    match verdict {
        Some(true) => Phrase("passed", "통과"),
        Some(false) => Phrase("failed", "실패"),
        None => Phrase("not run", "하지 않음"),
    }
}
