//! Replays a ledger through the market. A restart and a report check the chain and apply; an audit also decides
//! every entry again.

mod again;

use std::collections::BTreeMap;
use std::fmt;

use rayon::prelude::*;

use super::{Chain, Effect, Entry, Event, Join, Market, Sealed, Settings, SignatureChecks};
use crate::domain::{Order, PublicKey, Role, Text};
use crate::lang::{Message, msg};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    /// Take whatever entries there are, in rising order, and trust the recorded verdicts.
    Excerpt,
    /// Require an unbroken chain, and trust the recorded verdicts.
    Chain,
    /// Also check every signature and decide every entry again.
    Verdicts,
}

/// The first entry that does not follow from those before it.
#[derive(Debug, PartialEq)]
pub struct BadEntry {
    pub seq: u64,
    pub why: Message,
}

impl fmt::Display for BadEntry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        msg!("entry {} is bad: {}", "{}번 항목이 잘못되었습니다: {}", self.seq, self.why).fmt(f)
    }
}

impl std::error::Error for BadEntry {}

pub struct Replay {
    pub market: Market,
    pub chain: Chain,
    /// The number of the first entry read.
    pub first_seq: Option<u64>,
    /// How many entries before the last one read are not there.
    pub missing: u64,
    pub signatures_verified: u64,
    /// What could not be checked, and how often.
    pub unchecked: BTreeMap<Message, u64>,
    pub depth: Depth,
    /// The round is one of the real class's later ones, whose rules we do not know.
    foreign_round: bool,
}

impl Replay {
    pub fn new(settings: Settings, depth: Depth) -> Self {
        Replay {
            market: Market::new(settings),
            chain: Chain::default(),
            first_seq: None,
            missing: 0,
            signatures_verified: 0,
            unchecked: BTreeMap::new(),
            depth,
            foreign_round: false,
        }
    }

    pub fn is_excerpt(&self) -> bool {
        self.missing > 0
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
            let signatures: Vec<SignatureChecks> = if self.depth == Depth::Verdicts {
                stretch.par_iter().with_max_len(16).map(|sealed| self.signatures_of(sealed)).collect()
            } else {
                vec![SignatureChecks::default(); stretch.len()]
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

    fn accept(&mut self, sealed: &Sealed, signatures: SignatureChecks) -> Result<(), Message> {
        let entry = &sealed.entry;
        let is_first = self.first_seq.is_none();
        self.first_seq.get_or_insert(sealed.seq);
        if sealed.seq.saturating_sub(self.chain.seq) > 1 && (is_first || self.depth == Depth::Excerpt) {
            self.skip_to(sealed, is_first);
        } else if is_first && entry.event.kind() != "round" {
            return Err(msg!("a ledger starts with a `round` entry", "원장은 `round` 항목으로 시작해야 합니다"));
        }
        self.chain.extend(sealed)?;
        if let Event::Round(start) = &entry.event {
            self.foreign_round = start.round > 2 && start.rules.is_none();
        }
        if let Some(why) = &sealed.misshapen
            && !self.foreign_round
        {
            let kind = entry.event.kind();
            return Err(msg!("it is no valid `{kind}` entry: {why}", "올바른 `{kind}` 항목이 아닙니다: {why}"));
        }
        if self.is_excerpt() {
            self.admit_stranger(entry);
        }
        if self.depth == Depth::Verdicts { self.decide_again(sealed, signatures) } else { Ok(()) }
    }

    /// Passes over the entries that are missing before `next`.
    fn skip_to(&mut self, next: &Sealed, is_first: bool) {
        self.missing += next.seq - 1 - self.chain.seq;
        self.chain = Chain { seq: next.seq - 1, head: next.prev.clone() };
        self.market.entries = self.chain.seq;
        if is_first || next.entry.round != self.market.round {
            self.market.enter_round(next.entry.round, None);
            self.foreign_round = next.entry.round > 2;
        }
    }

    /// A buyer whose join is not in the excerpt gets a place without a key, so that its orders are known.
    fn admit_stranger(&mut self, entry: &Entry) {
        if let Event::Order(Order { buyer, .. }) = &entry.event
            && self.market.registry.buyer_named(buyer).is_none()
        {
            let pubkey = PublicKey::Foreign(Text::default());
            self.market.registry.add(&Join { name: buyer.clone(), pubkey, role: Role::Buyer, url: None });
        }
    }
}
