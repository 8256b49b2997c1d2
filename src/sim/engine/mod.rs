//! Plays a scenario, round by round.

mod arrivals;
mod meddling;
mod tick;

use rand::RngExt;

use super::beyond::Overseer;
use super::cast::Cast;
use super::clerk::Clerk;
use super::{AgentFault, Observer, Options, Truth};
use crate::config::{Length, Round, Scenario};
use crate::domain::random::{IdSequence, Stream, stream};
use crate::domain::{Scheme, ShopId, Time};
use crate::market::{Entry, Market};

/// Every run starts at the same moment, so that no clock reaches the outputs.
const OPENING: Time = Time::from_seconds(1_792_494_000);

/// Plays every round of `scenario`, and gives the faults of its strategies.
pub fn run(scenario: &Scenario, options: &Options, observer: &mut dyn Observer) -> anyhow::Result<Vec<AgentFault>> {
    // A folder makes and checks real signatures.
    let options =
        &Options { scheme: if scenario.has_folders() { Scheme::Ed25519 } else { options.scheme }, ..*options };
    let mut ids = stream(options.seed, "ids", "");
    let cast = Cast::new(scenario, options)?;
    let mut engine = Engine {
        scenario,
        options,
        observer,
        market: Market::new(scenario.market_settings()),
        overseer: Overseer::new(scenario, options, &cast),
        cast,
        now: OPENING,
        seats: Vec::new(),
        listed: Vec::new(),
        turns: stream(options.seed, "turns", ""),
        orders: IdSequence::new(ids.random()),
        tasks: IdSequence::new(ids.random()),
    };
    engine.market.expect_orders(scenario.orders() as usize);
    for (number, round) in scenario.rounds.iter().enumerate() {
        if !engine.has_stopped() {
            engine.play_round(number, round)?;
        }
    }
    if let Some(overseer) = engine.overseer.filter(|overseer| !overseer.memory.is_empty()) {
        engine.observer.remember(overseer.memory);
    }
    engine.observer.flush()?;
    Ok(engine.cast.faults)
}

struct Engine<'a> {
    scenario: &'a Scenario,
    options: &'a Options<'a>,
    observer: &'a mut dyn Observer,
    market: Market,
    cast: Cast,
    overseer: Option<Box<Overseer>>,
    now: Time,
    /// The seat behind each shop name, by `ShopId`.
    seats: Vec<usize>,
    /// The shops that are open, in join order.
    listed: Vec<ShopId>,
    turns: Stream,
    orders: IdSequence,
    tasks: IdSequence,
}

impl Engine<'_> {
    fn has_stopped(&self) -> bool {
        self.options.stop_at_fault && !self.cast.faults.is_empty()
    }

    #[inline(always)]
    fn commit(&mut self, entry: Entry, truth: Truth) {
        Clerk { market: &mut self.market, observer: self.observer, cast: &self.cast, now: self.now }
            .commit(entry, truth);
    }

    /// Lends the market to the overseer, if the run has one. It also gets the seat behind each name, and the open shops.
    fn oversee(&mut self, work: impl FnOnce(&mut Overseer, &mut Clerk, &[usize], &[ShopId])) {
        let Engine { overseer: Some(overseer), market, observer, cast, now, seats, listed, .. } = self else { return };
        work(overseer, &mut Clerk { market, observer: *observer, cast, now: *now }, seats, listed);
    }

    fn play_round(&mut self, number: usize, round: &Round) -> anyhow::Result<()> {
        self.commit(self.market.decide_round(self.now, number, round.rules), Truth::None);
        for shop in &mut self.cast.shops {
            shop.stock(&self.scenario.items, &round.costs);
            shop.can_sign |= round.rules.asks_for_signatures() && !shop.seat.member.skipped_lab;
        }
        let (Length::Orders(total) | Length::Ticks(total)) = round.length;
        let (mut done, mut errands) = (0, Vec::new());
        self.come_and_go(number as f64)?;
        while done < total && !self.has_stopped() {
            let is_in_orders = matches!(round.length, Length::Orders(_));
            self.issue_orders(if is_in_orders { total - done } else { u64::MAX }, &mut errands)?;
            done += match errands.len() as u64 {
                _ if !is_in_orders => 1,
                // With no buyer here, the round moves on to where the next one joins.
                0 => self.orders_until_next_buyer(number, total).max(done + 1) - done,
                issued => issued,
            };
            self.tick(&mut errands)?;
            if done < total {
                self.come_and_go(number as f64 + done as f64 / total as f64)?;
            }
        }
        Ok(())
    }
}
