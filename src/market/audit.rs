//! Replays a ledger through the market. A restart and a report check the chain and apply; an audit also decides
//! every entry again.

use std::collections::BTreeMap;
use std::fmt;

use rayon::prelude::*;

use super::decide::ORDER_LIFETIME_SECONDS;
use super::{Chain, Check, Effect, Entry, Event, Join, Market, Refusal, Sealed, Settings, SignatureChecks};
use super::{Denial, Refused, Submission, Verdict};
use crate::domain::{Order, PublicKey, Role, Text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    /// Trust the recorded verdicts.
    Chain,
    /// Check every signature and decide every entry again.
    Verdicts,
}

/// The first entry that does not follow from those before it.
#[derive(Debug, PartialEq)]
pub struct BadEntry {
    pub seq: u64,
    pub why: String,
}

impl fmt::Display for BadEntry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "entry {} is bad: {}", self.seq, self.why)
    }
}

impl std::error::Error for BadEntry {}

pub struct Replay {
    pub market: Market,
    pub chain: Chain,
    /// The number of the first entry read. Above 1, the ledger is an excerpt.
    pub first_seq: Option<u64>,
    pub signatures_verified: u64,
    /// What could not be checked, and how often.
    pub unchecked: BTreeMap<String, u64>,
    pub depth: Depth,
    /// The round is one of the real class's later ones, whose rules we do not know.
    foreign_round: bool,
}

impl Replay {
    pub fn new(settings: Settings, depth: Depth) -> Self {
        let (market, chain, unchecked) = (Market::new(settings), Chain::default(), BTreeMap::new());
        Replay { market, chain, first_seq: None, signatures_verified: 0, unchecked, depth, foreign_round: false }
    }

    pub fn is_excerpt(&self) -> bool {
        self.first_seq.is_some_and(|seq| seq > 1)
    }

    /// Takes the next entries, and shows each to `visit` once it is applied.
    pub fn feed(
        &mut self,
        entries: &[Sealed],
        mut visit: impl FnMut(&Market, &Sealed, Effect),
    ) -> Result<(), BadEntry> {
        // Only a join or a profile changes whose key is at an address, so the signatures between two can be checked
        // side by side.
        for stretch in entries.split_inclusive(|sealed| matches!(sealed.entry.event.kind(), "join" | "profile")) {
            let signatures: Vec<SignatureChecks> = match self.depth {
                Depth::Chain => vec![SignatureChecks::default(); stretch.len()],
                Depth::Verdicts => {
                    stretch.par_iter().with_max_len(16).map(|sealed| self.signatures_of(sealed)).collect()
                }
            };
            for (sealed, signatures) in stretch.iter().zip(signatures) {
                self.accept(sealed, signatures).map_err(|why| BadEntry { seq: sealed.seq, why })?;
                let effect = self.market.apply(&sealed.entry);
                visit(&self.market, sealed, effect);
            }
        }
        Ok(())
    }

    fn signatures_of(&self, sealed: &Sealed) -> SignatureChecks {
        match &sealed.entry.event {
            Event::Result(verdict) if verdict.receipt.is_some() => self.market.check_signatures(&verdict.submission()),
            _ => SignatureChecks::default(),
        }
    }

    fn accept(&mut self, sealed: &Sealed, signatures: SignatureChecks) -> Result<(), String> {
        if self.first_seq.is_none() {
            self.begin(sealed)?;
        }
        self.chain.extend(sealed)?;
        let entry = &sealed.entry;
        if let Event::Round(start) = &entry.event {
            self.foreign_round = start.round > 2 && start.rules.is_none();
        }
        if let Some(why) = sealed.misshapen.as_ref().filter(|_| !self.foreign_round) {
            return Err(format!("it is no valid `{}` entry: {why}", entry.event.kind()));
        }
        if self.is_excerpt() {
            self.admit_stranger(entry);
        }
        if self.depth == Depth::Verdicts { self.decide_again(entry, signatures) } else { Ok(()) }
    }

    fn begin(&mut self, first: &Sealed) -> Result<(), String> {
        self.first_seq = Some(first.seq);
        if self.is_excerpt() {
            self.chain = Chain { seq: first.seq - 1, head: first.prev.clone() };
            self.market.entries = self.chain.seq;
            self.market.enter_round(first.entry.round, None);
            self.foreign_round = first.entry.round > 2;
        } else if first.entry.event.kind() != "round" {
            return Err("a ledger starts with a `round` entry".into());
        }
        Ok(())
    }

    /// A buyer that joined before an excerpt starts gets a place without a key, so that its orders are known.
    fn admit_stranger(&mut self, entry: &Entry) {
        if let Event::Order(Order { buyer, .. }) = &entry.event
            && self.market.registry.buyer_named(buyer).is_none()
        {
            let pubkey = PublicKey::Foreign(Text::default());
            self.market.registry.add(&Join { name: buyer.clone(), pubkey, role: Role::Buyer, url: None });
        }
    }

    fn skip(&mut self, what: impl Into<String>) {
        *self.unchecked.entry(what.into()).or_default() += 1;
    }

    fn decide_again(&mut self, entry: &Entry, signatures: SignatureChecks) -> Result<(), String> {
        let round = if let Event::Round(start) = &entry.event { start.round } else { self.market.round };
        if entry.round != round {
            return Err(format!("it is marked round {} during round {round}", entry.round));
        }
        let refusal = match &entry.event {
            Event::Round(_) => None,
            Event::Join(join) => self.market.decide_join(entry.ts, join.clone()).err(),
            Event::Order(order) => {
                self.require_buyer(&order.buyer)?;
                if let Some(why) = self.flaw_of(entry, order).filter(|_| !self.foreign_round) {
                    return Err(why.into());
                }
                self.market.desk.order(&order.id).map(|_| Refusal::OrderIdTaken)
            }
            Event::Review(review) => {
                self.require_author(&review.author)?;
                self.market.decide_review(entry.ts, review.clone()).err()
            }
            Event::Result(verdict) => return self.decide_result_again(entry, verdict, signatures),
            Event::Action(_) | Event::Refusal(_) if self.is_excerpt() => {
                self.skip("signed actions and refusals, which rest on entries before the excerpt");
                None
            }
            Event::Action(_) | Event::Refusal(_) if !self.market.rules.takes_actions() => Some(Refusal::NoActions),
            Event::Action(signed) => {
                self.signatures_verified += 1;
                return same_answer(None, self.market.judge(entry.ts, &signed.action, Some(&signed.stamp)).err());
            }
            Event::Refusal(refused) => {
                let Refused { action, stamp, denial } = &**refused;
                return same_answer(Some(*denial), self.market.judge(entry.ts, action, stamp.as_ref()).err());
            }
            Event::Foreign { kind, .. } => {
                self.skip(format!("entries of kind `{kind}`: only their hashes"));
                None
            }
        };
        match refusal {
            None => {}
            Some(Refusal::UnknownShop | Refusal::NameTaken) if self.is_excerpt() => self.skip(KEYS),
            Some(_) if self.foreign_round => self.skip(LATER_ROUNDS),
            Some(refusal) => return Err(format!("the market would have refused it: {refusal}")),
        }
        Ok(())
    }

    /// The class reads its clock once for the order and once for its entry, so times get a little slack.
    fn flaw_of(&self, entry: &Entry, order: &Order) -> Option<&'static str> {
        const SLACK_SECONDS: u64 = 2;
        let (buyer, later) =
            (self.market.registry.buyer_named(&order.buyer)?, entry.ts.plus_millis(SLACK_SECONDS * 1000));
        match () {
            () if order.round != entry.round => Some("the order names another round than its entry"),
            () if order.expires.abs_diff(entry.ts.whole_seconds() + ORDER_LIFETIME_SECONDS) > SLACK_SECONDS => {
                Some("the order does not expire ten minutes after its entry")
            }
            () => self.market.desk.open_order(buyer, later).map(|_| "its buyer still has an open order"),
        }
    }

    fn require_buyer(&self, name: &str) -> Result<(), String> {
        let known = self.market.registry.buyer_named(name).is_some() || self.is_excerpt() || self.foreign_round;
        if known { Ok(()) } else { Err(format!("its buyer `{name}` never joined")) }
    }

    /// A shop's token can post too.
    fn require_author(&self, name: &str) -> Result<(), String> {
        if self.market.registry.shop_named(name).is_some() { Ok(()) } else { self.require_buyer(name) }
    }

    fn decide_result_again(
        &mut self,
        entry: &Entry,
        recorded: &Verdict,
        signatures: SignatureChecks,
    ) -> Result<(), String> {
        self.require_author(&recorded.buyer)?;
        let submission = recorded.submission();
        let blind_spots = Check::ALL.map(|check| self.blind_spot(check, &submission, recorded));
        let decide = if self.is_excerpt() { Market::decide_verdict } else { Market::decide_result };
        let due = match decide(&self.market, entry.ts, submission, signatures).event {
            Event::Result(due) => due,
            Event::Refusal(refused) => return same_answer(None, Some(refused.denial)),
            _ => unreachable!("a result call gives a result or a refusal"),
        };
        for (check, blind_spot) in Check::ALL.into_iter().zip(blind_spots) {
            let (said, found) = (recorded.checks.get(check), due.checks.get(check));
            match blind_spot {
                Some(why) if said.is_some() => self.skip(why),
                _ if said == found => {}
                _ if self.foreign_round => self.skip(LATER_ROUNDS),
                _ => return Err(format!("`{}` is recorded as {}, but is {}", check.name(), shown(said), shown(found))),
            }
        }
        self.signatures_verified +=
            u64::from(signatures.seller) + u64::from(signatures.buyer) + u64::from(signatures.quote);
        for (name, _) in &recorded.checks.foreign {
            self.skip(format!("the check `{name}`, which is not one of ours"));
        }
        if self.foreign_round {
            return Ok(());
        }
        if recorded.verified != recorded.checks.all_passed() {
            return Err(format!("`verified` is recorded as {}, which its checks contradict", recorded.verified));
        }
        if recorded.stars.is_some_and(|stars| !(1..=5).contains(&stars)) {
            return Err(Refusal::BadStars.to_string());
        }
        match self.is_excerpt() {
            false if recorded.id != due.id => Err(format!("it is result {}, but is numbered {}", due.id, recorded.id)),
            false if recorded.refund != due.refund => Err("its refund does not follow from the rules".into()),
            false => same_answer(recorded.denial.as_deref().copied(), due.denial.as_deref().copied()),
            true => Ok(()),
        }
    }

    /// Why this ledger cannot settle `check`, if it cannot.
    fn blind_spot(&self, check: Check, submission: &Submission, recorded: &Verdict) -> Option<&'static str> {
        let (registry, excerpt) = (&self.market.registry, self.is_excerpt());
        let lacks = |key: Option<&PublicKey>| key.map_or(excerpt, |key| matches!(key, PublicKey::Foreign(_)));
        let earlier_order =
            || excerpt && submission.order.as_ref().is_some_and(|id| self.market.desk.order(id).is_none());
        match check {
            Check::OrderIssuedToBuyer | Check::OneResultPerOrder | Check::ItemMatches | Check::PriceWithinBudget => {
                earlier_order().then_some("checks against orders issued before the excerpt")
            }
            // A task seen within the excerpt is surely seen. One that is new here may not be.
            Check::TaskNotSeen => {
                let seen_here =
                    || recorded.receipt.as_ref().is_some_and(|receipt| self.market.desk.has_task(&receipt.task));
                (excerpt && !seen_here()).then_some("whether a task was billed before the excerpt")
            }
            Check::SigSellerOk => lacks(registry.shop_key(&submission.shop)).then_some(KEYS),
            Check::SigBuyerOk => lacks(registry.buyer_key(&submission.buyer)).then_some(KEYS),
            _ => excerpt.then_some("checks under rules set before the excerpt"),
        }
    }
}

const KEYS: &str = "agents whose key is not in this ledger, or is not Ed25519";
const LATER_ROUNDS: &str = "verdicts that differ from Round 2's rules, in later rounds that state no rules";

fn same_answer(recorded: Option<Denial>, due: Option<Denial>) -> Result<(), String> {
    let told = |denial: Option<Denial>| denial.map_or("accepted".into(), |denial| format!("refused, as {denial}"));
    if recorded == due { Ok(()) } else { Err(format!("it is recorded as {}, but is {}", told(recorded), told(due))) }
}

fn shown(verdict: Option<bool>) -> &'static str {
    match verdict {
        Some(true) => "passed",
        Some(false) => "failed",
        None => "not run",
    }
}
