//! The market's counter, as the simulator and the server both offer it.

use crate::domain::{SecretKey, Time};
use crate::market::{Action, Denial, Entry, Event, Market};

pub trait Counter {
    fn market(&self) -> &Market;

    fn now(&self) -> Time;

    fn enter(&mut self, entry: Entry);

    /// Signs `action` and hands it in. A round that takes no signed actions lets it pass unrecorded.
    fn act(&mut self, action: Action, key: &SecretKey) -> Result<(), Denial> {
        let Some((entry, answer)) = decide(self.market(), self.now(), action, key) else { return Ok(()) };
        self.enter(entry);
        answer
    }

    /// For an action whose refusal is on the ledger, and changes nothing for its sender.
    fn announce(&mut self, action: Action, key: &SecretKey) {
        self.act(action, key).unwrap_or_default();
    }
}

/// The entry that `action` gives once it is signed, and the market's answer.
pub fn decide(market: &Market, now: Time, action: Action, key: &SecretKey) -> Option<(Entry, Result<(), Denial>)> {
    let entry = market.decide_action(now, market.stamped(action, key, now)).ok()??;
    let answer = if let Event::Refusal(refused) = &entry.event { Err(refused.denial) } else { Ok(()) };
    Some((entry, answer))
}
