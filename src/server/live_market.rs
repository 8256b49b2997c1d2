//! The market behind one lock, with every entry on its way to disk.
//!
//! A call that writes takes the [`Writer`], asks the market to decide, and enters the entry. Nothing slow happens under
//! the lock: no network, no disk and no strategy.

use std::sync::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use anyhow::{Context, ensure};
use rand::RngExt;
use smol_str::format_smolstr;

use super::clock::now;
use super::data_folder::{DataFolder, from_the_system};
use super::journal::Journal;
use super::ledger_file;
use super::locks::held;
use super::records::{Agent, Records};
use crate::config::Scenario;
use crate::domain::random::Stream;
use crate::domain::{BuyerId, Order, Time};
use crate::engine::{Commit, Truth};
use crate::lang::msg;
use crate::market::api::ledger_page;
use crate::market::{Chain, Effect, Entry, Event, Issue, Market, Need, Refusal, Settings, Submission};
use crate::system::cannot_write;

/// The ledger has no entry for a removal, so that it stays in the class's format.
const REMOVED_FILE: &str = "removed.json";

pub struct LiveMarket {
    pub scenario: &'static Scenario,
    pub folder: DataFolder,
    pub journal: Journal,
    state: RwLock<State>,
    /// Held while the file of removed agents is rewritten.
    removing: Mutex<()>,
}

pub struct State {
    pub market: Market,
    pub records: Records,
    draws: Stream,
}

/// The sole right to write, and the time at which it was taken.
pub struct Writer<'a> {
    pub state: RwLockWriteGuard<'a, State>,
    now: Time,
    live: &'a LiveMarket,
}

/// An entry, and where it went.
pub struct Written {
    pub entry: Entry,
    pub effect: Effect,
    pub chain: Chain,
}

impl LiveMarket {
    /// Brings the market back to where the folder's ledger ends.
    pub fn open(scenario: &'static Scenario, folder: DataFolder, order_gap_millis: u64) -> anyhow::Result<Self> {
        let settings = Settings { order_gap_millis, ..scenario.market_settings() };
        let mut records = Records::new(&scenario.items);
        let replay =
            folder.replay(settings, |market, entry, effect| records.record(market, entry, effect, &folder.secret))?;
        let market = replay.market;
        ensure!(
            market.round() < scenario.rounds.len(),
            msg!(
                "{} is in round {}, which the config `{}` does not have",
                "{} 원장은 라운드 {}에 있는데 `{}` 설정에는 그 라운드가 없습니다",
                folder.ledger.display(),
                market.round(),
                scenario.name
            )
        );
        for agent in folder.read_json::<Vec<Agent>>(REMOVED_FILE)?.unwrap_or_default() {
            records.set_removed(&market, agent, true);
        }
        let journal = Journal::open(&folder.ledger, replay.chain).with_context(|| cannot_write(&folder.ledger))?;
        let state = RwLock::new(State { market, records, draws: from_the_system() });
        Ok(LiveMarket { scenario, folder, journal, state, removing: Mutex::default() })
    }

    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        held(self.state.read())
    }

    pub fn writer(&self) -> Writer<'_> {
        Writer { state: held(self.state.write()), now: now(), live: self }
    }

    /// The lines of the ledger on disk that `?after=` asks for.
    pub fn page(&self, after: i64) -> std::io::Result<Vec<String>> {
        let on_disk = self.journal.progress();
        let page = ledger_page(after, on_disk.seq);
        ledger_file::page(&self.folder.ledger, on_disk.bytes, page.start, (page.end - page.start) as usize)
    }

    /// None if the config has no such round.
    pub fn switch_round(&self, round: usize) -> Option<Written> {
        let rules = self.scenario.rounds.get(round)?.rules;
        let mut writer = self.writer();
        Some(writer.enter(writer.market().decide_round(writer.now, round, rules)))
    }

    /// A student's open order, or else a new one if it is time for that.
    pub fn order(&self, buyer: BuyerId) -> Result<Order, Refusal> {
        let mut writer = self.writer();
        loop {
            let State { market, draws, .. } = &mut *writer.state;
            let id = format_smolstr!("o-{:012x}", draws.random::<u64>() >> 16);
            match market.decide_order(writer.now, buyer, || Need::draw(&self.scenario.items, id, draws).1) {
                Ok(Issue::Open(order)) => return Ok(order),
                Ok(Issue::Fresh(entry)) => match writer.enter(entry).entry.event {
                    Event::Order(order) => return Ok(order),
                    _ => unreachable!("an order call gives an order entry"),
                },
                Err(Refusal::OrderIdTaken) => {}
                Err(refusal) => return Err(refusal),
            }
        }
    }

    /// Decides a student's result, and gives the entry with the right to enter it. Signatures are checked side by
    /// side before that right is taken, and again only if a key changed in between.
    pub fn decide_result(&self, submission: Submission) -> (Writer<'_>, Entry) {
        let state = self.read();
        let mut signatures = state.market.check_signatures(&submission);
        let revision = state.records.revision;
        drop(state);
        let writer = self.writer();
        if writer.state.records.revision != revision {
            signatures = writer.market().check_signatures(&submission);
        }
        let entry = writer.market().decide_result(writer.now, submission, signatures);
        (writer, entry)
    }

    /// Returns once the change is on disk.
    pub fn set_removed(&self, agent: Agent, is_removed: bool) -> anyhow::Result<()> {
        let _alone = held(self.removing.lock());
        let mut removed = self.read().records.removed().clone();
        if is_removed {
            removed.insert(agent.clone());
        } else {
            removed.remove(&agent);
        }
        self.folder.write_json(REMOVED_FILE, &removed)?;
        let State { market, records, .. } = &mut *self.writer().state;
        records.set_removed(market, agent, is_removed);
        Ok(())
    }
}

impl Writer<'_> {
    /// Applies `entry` and queues it for the disk. The API holds every reply back until it is there.
    pub fn enter(&mut self, entry: Entry) -> Written {
        let State { market, records, .. } = &mut *self.state;
        let chain = self.live.journal.append(&entry);
        let effect = market.apply(&entry);
        records.record(market, &entry, effect, &self.live.folder.secret);
        Written { entry, effect, chain }
    }
}

impl Commit for Writer<'_> {
    fn market(&self) -> &Market {
        &self.state.market
    }

    fn now(&self) -> Time {
        self.now
    }

    /// The truth about a class's trades is only partly known, so none is kept.
    fn commit(&mut self, entry: Entry, _truth: Truth) {
        self.enter(entry);
    }
}
