use super::Tally;
use super::excerpt::Excerpt;
use super::moments::Moments;
use crate::domain::Item;
use crate::market::{Effect, Entry, Market};

/// All that the viewer shows of a ledger. It grows with the shops and the rounds, and not with the entries.
#[derive(Default)]
pub struct Digest {
    pub tally: Tally,
    pub moments: Moments,
    pub excerpt: Excerpt,
}

impl Digest {
    pub fn new(catalog: &[Item]) -> Self {
        Digest { tally: Tally::new(catalog), ..Digest::default() }
    }

    /// Notes an entry that `market` has just applied.
    pub fn record(&mut self, market: &Market, entry: &Entry, effect: Effect) {
        self.tally.record(market, entry, effect);
        self.moments.record(market, &self.tally, entry, effect);
        self.excerpt.record(market, &self.tally, entry, effect);
    }
}
