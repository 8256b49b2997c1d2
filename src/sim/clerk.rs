//! The engine's way into the market: every entry is applied here, and shown to whoever is watching.

use super::beyond::Counter;
use super::cast::Cast;
use super::{Observer, Trade, Truth};
use crate::domain::Time;
use crate::market::{Entry, Event, Market, SignatureChecks, Submission};

pub struct Clerk<'a> {
    pub market: &'a mut Market,
    pub observer: &'a mut dyn Observer,
    pub cast: &'a Cast,
    pub now: Time,
}

impl Clerk<'_> {
    // An entry and its truth are large, and a call would copy them.
    #[inline(always)]
    pub fn commit(&mut self, entry: Entry, truth: Truth) {
        let effect = self.market.apply(&entry);
        if let Some(bulletin) = &self.cast.bulletin {
            bulletin.record(self.market, &entry, effect);
        }
        self.observer.record(self.market, entry, effect, truth);
    }

    #[inline(always)]
    pub fn hand_in(&mut self, submission: Submission, signatures: SignatureChecks, mut trade: Trade) {
        let entry = self.market.decide_result(self.now, submission, signatures);
        let Event::Result(verdict) = &entry.event else { return self.enter(entry) };
        trade.refund = verdict.refund.unwrap_or(0);
        self.commit(entry, Truth::Trade(trade));
    }
}

impl Counter for Clerk<'_> {
    fn market(&self) -> &Market {
        self.market
    }

    fn now(&self) -> Time {
        self.now
    }

    fn enter(&mut self, entry: Entry) {
        self.commit(entry, Truth::None);
    }
}
