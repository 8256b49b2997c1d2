//! Watches a run, and hands each tick's entries on to be written.

use super::watched::Watched;
use super::writer::Pending;
use crate::config::{Memory, Scenario};
use crate::domain::Text;
use crate::engine::{Observer, Truth};
use crate::haggle::Listing;
use crate::lab::repeat::Fingerprint;
use crate::market::{Effect, Entry, Market};

pub const MEMORY_FILE: &str = "memory.json";

pub struct Recorder<'a, W> {
    pub recorded: Recorded<'a>,
    listed: Vec<Text>,
    /// Since the trace last had it.
    has_list_changed: bool,
    /// This tick's entries.
    pending: Vec<Pending>,
    write: W,
}

pub struct Recorded<'a> {
    pub watched: Watched<'a>,
    /// Built-ins always repeat themselves, so a run of only those needs none.
    pub fingerprint: Option<Fingerprint>,
    pub memory: Option<Memory>,
}

impl<'a, W: FnMut(Vec<Pending>) -> anyhow::Result<()> + Send> Recorder<'a, W> {
    pub fn new(scenario: &Scenario, watched: Watched<'a>, write: W) -> Self {
        let fingerprint = scenario.has_externals().then(Fingerprint::default);
        let recorded = Recorded { watched, fingerprint, memory: None };
        Recorder { recorded, listed: Vec::new(), has_list_changed: false, pending: Vec::new(), write }
    }

    /// Lets go of the writer.
    pub fn finish(self) -> Recorded<'a> {
        self.recorded
    }
}

impl<W: FnMut(Vec<Pending>) -> anyhow::Result<()> + Send> Observer for Recorder<'_, W> {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.recorded.watched.note(market, &entry, effect, &truth);
        if let Some(fingerprint) = &mut self.recorded.fingerprint {
            fingerprint.add(&entry, effect, &truth);
        }
        let mut pending = Pending { entry, effect, trade: None, listed: None };
        if let Truth::Trade(trade) = truth {
            if trade.buyer_group.is_some() && std::mem::take(&mut self.has_list_changed) {
                pending.listed = Some(self.listed.clone());
            }
            let shop = effect.shop.map(|shop| market.registry().shops()[shop.0].name.clone());
            pending.trade = Some((trade, shop.unwrap_or_default()));
        }
        self.pending.push(pending);
    }

    fn listed(&mut self, shops: &[Listing]) {
        if !shops.iter().map(|shop| shop.name).eq(&self.listed) {
            self.listed = shops.iter().map(|shop| shop.name.clone()).collect();
            self.has_list_changed = true;
        }
    }

    fn remember(&mut self, memory: Memory) {
        self.recorded.memory = Some(memory);
    }

    fn flush(&mut self) -> anyhow::Result<()> {
        let fresh = Vec::with_capacity(self.pending.len());
        (self.write)(std::mem::replace(&mut self.pending, fresh))
    }
}
