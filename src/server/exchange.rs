//! The live market: the shared core behind one lock, with every entry on its way to disk.
//!
//! A call that writes takes a [`Pen`], asks the market to decide, and commits the entry. Nothing slow happens under
//! the lock: no network, no disk and no strategy.

use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use anyhow::{Context, ensure};
use rand::RngExt;
use smol_str::format_smolstr;

use super::books::Books;
use super::folder::{Folder, from_the_system};
use super::journal::Journal;
use super::{Options, held, ledger_file, now};
use crate::config::Scenario;
use crate::domain::random::Stream;
use crate::domain::{BuyerId, Order, Time};
use crate::ledger;
use crate::market::audit::{BadEntry, Depth, Replay};
use crate::market::{Chain, Effect, Entry, Event, Issue, Market, Refusal, Settings, SignatureChecks, Submission};
use crate::sim::cast::draw_need;
use crate::system::terminal;

pub struct Exchange {
    pub scenario: Scenario,
    pub folder: Folder,
    pub journal: Journal,
    state: RwLock<State>,
}

pub struct State {
    pub market: Market,
    pub books: Books,
    draws: Stream,
}

/// The sole right to write, and the time at which it was taken.
pub struct Pen<'a> {
    pub state: RwLockWriteGuard<'a, State>,
    pub now: Time,
    exchange: &'a Exchange,
}

/// An entry, and where it went.
pub struct Written {
    pub entry: Entry,
    pub effect: Effect,
    pub chain: Chain,
}

impl Exchange {
    /// Opens the data folder, and brings the market back to where its ledger ends.
    pub fn open(scenario: Scenario, options: &Options) -> anyhow::Result<Self> {
        let folder = Folder::open(&options.data)?;
        let path = folder.ledger.display().to_string();
        let torn = ledger_file::mend(&folder.ledger).context(path.clone())?;
        if torn > 0 {
            terminal::warn(format!("{path}: cut off an unfinished last line of {torn} bytes, never acknowledged"));
        }
        let settings = Settings { order_gap_millis: options.order_gap_millis, ..scenario.market_settings() };
        let (mut replay, mut books) = (Replay::new(settings, Depth::Chain), Books::new(&scenario.items));
        if folder.ledger.metadata()?.len() > 0 {
            ledger::replay(&folder.ledger, &mut replay, |market, sealed, effect| {
                books.record(market, &sealed.entry, effect, &folder.secret);
            })?;
        }
        if let Some(seq) = replay.first_seq.filter(|_| replay.is_excerpt()) {
            let why = "it is the first, so the entries before it are missing".to_owned();
            return Err(BadEntry { seq, why }).context(path);
        }
        ensure!(
            replay.market.round() < scenario.rounds.len(),
            "{path} is in round {}, which the config `{}` does not have",
            replay.market.round(),
            scenario.name
        );
        let journal = Journal::open(&folder.ledger, replay.chain).context(path)?;
        let state = RwLock::new(State { market: replay.market, books, draws: from_the_system() });
        Ok(Exchange { scenario, folder, journal, state })
    }

    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        held(self.state.read())
    }

    pub fn pen(&self) -> Pen<'_> {
        Pen { state: held(self.state.write()), now: now(), exchange: self }
    }

    /// Up to `most` lines of the ledger on disk: those after entry `after`, or the last few if it is negative.
    pub fn page(&self, after: i64, most: usize) -> std::io::Result<Vec<String>> {
        let on_disk = self.journal.progress();
        let from_the_end = |_| on_disk.seq.saturating_sub(after.unsigned_abs().min(most as u64));
        ledger_file::page(&self.folder.ledger, on_disk.bytes, u64::try_from(after).unwrap_or_else(from_the_end), most)
    }

    pub fn switch_round(&self, round: usize) -> Result<Written, String> {
        let rounds = &self.scenario.rounds;
        let rules = rounds.get(round).ok_or_else(|| format!("the rounds go from 0 to {}", rounds.len() - 1))?.rules;
        let mut pen = self.pen();
        Ok(pen.commit(pen.state.market.decide_round(pen.now, round, rules)))
    }

    /// The buyer's open order, or else a new one if `gap_millis` have passed since its last.
    pub fn order(&self, buyer: BuyerId, gap_millis: u64) -> Result<Order, Refusal> {
        let mut pen = self.pen();
        loop {
            let State { market, draws, .. } = &mut *pen.state;
            let id = format_smolstr!("o-{:012x}", draws.random::<u64>() >> 16);
            let draw = || draw_need(&self.scenario.items, id, draws).1;
            match market.decide_order_after(gap_millis, pen.now, buyer, draw) {
                Ok(Issue::Open(order)) => return Ok(order),
                Ok(Issue::Fresh(entry)) => match pen.commit(entry).entry.event {
                    Event::Order(order) => return Ok(order),
                    _ => unreachable!("an order call gives an order entry"),
                },
                Err(Refusal::OrderIdTaken) => {}
                Err(refusal) => return Err(refusal),
            }
        }
    }

    /// `check` gives the verdict on the signatures. Many run side by side before the pen is taken, and one is
    /// repeated only if a key changed in between.
    pub fn submit(
        &self,
        mut submission: Submission,
        check: impl FnOnce(&Market, &mut Submission) -> SignatureChecks,
    ) -> Written {
        let (mut signatures, revision) = {
            let state = self.read();
            (check(&state.market, &mut submission), state.books.revision)
        };
        let mut pen = self.pen();
        if pen.state.books.revision != revision {
            signatures = pen.state.market.check_signatures(&submission);
        }
        pen.commit(pen.state.market.decide_result(pen.now, submission, signatures))
    }
}

impl Pen<'_> {
    /// Applies `entry` and queues it for the disk. The API holds every reply back until it is there.
    pub fn commit(&mut self, entry: Entry) -> Written {
        let State { market, books, .. } = &mut *self.state;
        let (chain, effect) = (self.exchange.journal.append(&entry), market.apply(&entry));
        books.record(market, &entry, effect, &self.exchange.folder.secret);
        Written { entry, effect, chain }
    }
}
