//! Plays a run again, to see whether it comes out the same: with other signatures, or just a second time.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::config::{Length, Scenario};
use crate::domain::Scheme;
use crate::engine::{Factory, Observer, Options, Truth, simulate};
use crate::market::{Effect, Entry, Event, Market};

/// A stretch of a round has this many orders, or two for each buyer if that is more.
const STRETCH_ORDERS: u64 = 60;

/// A hash of all that agents and the market decided in a run. Keys and signatures are left out.
#[derive(Clone, Default)]
pub struct Fingerprint(DefaultHasher);

impl Fingerprint {
    /// None if the run did not get to its end without a fault.
    pub fn of(scenario: &Scenario, options: &Options, factory: &dyn Factory) -> Option<Self> {
        let mut fingerprint = Fingerprint::default();
        let faults = simulate(scenario, options, factory, &mut fingerprint).ok()?;
        faults.is_empty().then_some(fingerprint)
    }

    pub fn add(&mut self, entry: &Entry, effect: Effect, truth: &Truth) {
        let hasher = &mut self.0;
        (entry.event.kind(), effect.counted, effect.review_accepted).hash(hasher);
        if let Event::Result(verdict) = &entry.event {
            (&verdict.buyer, &verdict.shop, verdict.stars, &verdict.review, verdict.refund).hash(hasher);
            verdict.checks.iter().for_each(|check| check.hash(hasher));
        }
        if let Truth::Trade(trade) = truth {
            (&trade.choice.reason, &trade.haggle.asks, &trade.haggle.offers).hash(hasher);
            (trade.billed, trade.quality.map(f64::to_bits), trade.ending as u8).hash(hasher);
        }
    }
}

impl PartialEq for Fingerprint {
    fn eq(&self, other: &Self) -> bool {
        self.0.finish() == other.0.finish()
    }
}

impl Observer for Fingerprint {
    fn record(&mut self, _market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.add(&entry, effect, &truth);
    }
}

/// The scenario with a short stretch of each round.
pub fn stretch_of(scenario: &Scenario) -> Scenario {
    let most = STRETCH_ORDERS.max(2 * scenario.shoppers() as u64);
    let mut short = scenario.clone();
    for round in &mut short.rounds {
        round.length = Length::Orders(scenario.orders_in(round).min(most));
    }
    short
}

/// Whether a run that left this `fingerprint` leaves it again. One with side effects is not played twice, and gets a no.
pub fn comes_out_the_same(
    scenario: &Scenario,
    options: &Options,
    factory: &dyn Factory,
    fingerprint: &Fingerprint,
) -> bool {
    !scenario.has_folders()
        && !factory.saw_side_effects()
        && Fingerprint::of(scenario, &Options { scheme: Scheme::Tag, ..*options }, factory).as_ref()
            == Some(fingerprint)
}
