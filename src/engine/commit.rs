//! The world's way into the market. The simulator and the server each have one.

use super::Truth;
use crate::domain::{SecretKey, Time};
use crate::market::{Action, Denial, Entry, Event, Market};

pub trait Commit {
    fn market(&self) -> &Market;

    fn now(&self) -> Time;

    /// Applies `entry` and records it.
    fn commit(&mut self, entry: Entry, truth: Truth);

    /// Signs `action` and hands it in. A round that takes no signed actions lets it pass unrecorded.
    fn act(&mut self, action: Action, key: &SecretKey) -> Result<(), Denial> {
        let Some(entry) = decide(self.market(), self.now(), action, key) else { return Ok(()) };
        let answer = answer_of(&entry);
        self.commit(entry, Truth::None);
        answer
    }

    /// For an action whose refusal is on the ledger, and changes nothing for its sender.
    fn announce(&mut self, action: Action, key: &SecretKey) {
        self.act(action, key).unwrap_or_default();
    }
}

/// The entry that `action` gives once it is signed.
pub fn decide(market: &Market, now: Time, action: Action, key: &SecretKey) -> Option<Entry> {
    market.decide_action(now, market.stamped(action, key, now)).ok()?
}

pub fn answer_of(entry: &Entry) -> Result<(), Denial> {
    if let Event::Refusal(refused) = &entry.event { Err(refused.denial) } else { Ok(()) }
}
