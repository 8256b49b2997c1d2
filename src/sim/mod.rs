//! The engine: seeded agents trade in the real market, in virtual time, and the hidden truth is kept beside it.

pub mod beyond;
pub mod cast;
mod clerk;
mod engine;
mod folders;
pub mod kit;
mod names;
mod oracle;
mod truth;
pub(crate) mod visit;

use std::fmt;
use std::path::Path;

pub use engine::run;
pub use truth::{Ending, Member, Trade, Truth};

use crate::config::Memory;
use crate::domain::{Role, Scheme, Text};
use crate::haggle::{Fault, Listing};
use crate::market::{Effect, Entry, Market};
use crate::remote::folder::Session;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub seed: u64,
    pub scheme: Scheme,
    /// Give every agent a neutral name, and shuffle the order in which they join.
    pub blind: bool,
    /// The folder for what strategies print. With none, only the end is kept, for a fault's report.
    pub logs: Option<&'a Path>,
    /// Otherwise an agent that faults leaves, and the others play on.
    pub stop_at_fault: bool,
    /// How students' folders are run, and where the notes on them go. With none, they get the stand-in.
    pub folders: Option<&'a Session>,
}

impl Options<'_> {
    pub fn new(seed: u64, scheme: Scheme) -> Self {
        Options { seed, scheme, blind: false, logs: None, stop_at_fault: true, folders: None }
    }
}

/// Whoever wants to know what happens in a run.
pub trait Observer: Send {
    /// Called for each entry, once it is applied.
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth);

    /// Called once a tick, with the shop list, before any visit.
    fn listed(&mut self, _shops: &[Listing]) {}

    /// Called at the end of a run in which buyers kept notes on shops, with all that they have noted.
    fn remember(&mut self, _memory: Memory) {}

    /// Called after each tick, and once at the end. An error ends the run.
    fn flush(&mut self) -> anyhow::Result<()> {
        Ok(())
    }
}

/// A fault, with what it takes to meet it again.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentFault {
    pub role: Role,
    pub agent: Text,
    pub strategy: Text,
    pub seed: u64,
    /// None while it was starting.
    pub order: Option<Text>,
    pub fault: Fault,
}

impl fmt::Display for AgentFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let AgentFault { role, agent, strategy, seed, order, fault } = self;
        let when = order.as_ref().map_or("while starting".into(), |order| format!("on order {order}"));
        write!(f, "the {} `{agent}` ({strategy}) faulted {when}, with seed {seed}: {fault}", role.name())
    }
}

impl std::error::Error for AgentFault {}
