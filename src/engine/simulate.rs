//! Steps the world in virtual time.
//!
//! A tick issues one order to each buyer, plays them in a seeded order against one shop list, signs them on every
//! core, and hands the results in, in that same order.

use std::borrow::Cow;

use rand::seq::SliceRandom;

use super::names::SeededKeys;
use super::{AgentFault, Commit, ExternalShop, Factory, Naming, OrderInFlight, Outsiders, Presence, Progress};
use super::{PlannedAct, Surroundings, Tick, Truth, Verification, World};
use crate::config::{Length, Memory, Round, Scenario};
use crate::domain::{Scheme, Time};
use crate::haggle::Listing;
use crate::market::{Effect, Entry, Market};

/// Every run starts at the same moment, so that no clock reaches the outputs.
const OPENING: Time = Time::from_seconds(1_792_494_000);

#[derive(Clone, Copy)]
pub struct Options {
    pub seed: u64,
    pub scheme: Scheme,
    /// Give every agent a neutral name, and shuffle the order in which they join.
    pub blind: bool,
    /// Otherwise an agent that faults leaves, and the others play on.
    pub stop_at_fault: bool,
}

impl Options {
    pub fn new(seed: u64, scheme: Scheme) -> Self {
        Options { seed, scheme, blind: false, stop_at_fault: true }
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

/// Plays every round of `scenario`, and gives the faults of its strategies.
pub fn simulate<O: Observer + ?Sized>(
    scenario: &Scenario,
    options: &Options,
    factory: &dyn Factory,
    observer: &mut O,
) -> anyhow::Result<Vec<AgentFault>> {
    let redrawn = scenario.redraw.then(|| scenario.redrawn(options.seed));
    let scenario = redrawn.as_ref().unwrap_or(scenario);
    let has_folders = scenario.has_folders();
    // A folder makes and checks real signatures.
    let scheme = if has_folders { Scheme::Ed25519 } else { options.scheme };
    let mut market = Market::new(scenario.market_settings());
    market.expect_orders(scenario.orders() as usize);
    let mut outsiders = factory.outsiders(scenario, options.seed);
    let naming = if options.blind {
        Naming::Blind
    } else if scenario.disguise {
        Naming::Disguised
    } else {
        Naming::AsConfigured
    };
    let keys = Box::new(SeededKeys { scheme, seed: options.seed });
    let world = World::new(scenario, options.seed, naming, keys, &mut *outsiders, &market)?;
    let entries = world.reads_ledger().then(Vec::new);
    let mut run = Run {
        world,
        ledger: Ledger { market, now: OPENING, observer, folders: has_folders.then_some(outsiders), entries },
        verification: Verification::for_simulation(scheme),
        stop_at_fault: options.stop_at_fault,
        factory,
        orders: Vec::new(),
    };
    for (number, round) in scenario.rounds.iter().enumerate() {
        if !run.has_stopped() {
            run.play_round(number, round)?;
        }
    }
    run.verification.finish()?;
    if let Some(memory) = run.world.memory().filter(|memory| !memory.is_empty()) {
        run.ledger.observer.remember(memory.clone());
    }
    run.ledger.observer.flush()?;
    Ok(run.world.faults)
}

struct Run<'a, O: ?Sized> {
    world: World<'a>,
    ledger: Ledger<'a, O>,
    verification: Verification,
    stop_at_fault: bool,
    factory: &'a dyn Factory,
    /// This tick's.
    orders: Vec<OrderInFlight>,
}

impl<O: Observer + ?Sized> Run<'_, O> {
    fn has_stopped(&self) -> bool {
        self.stop_at_fault && !self.world.faults.is_empty()
    }

    fn play_round(&mut self, number: usize, round: &Round) -> anyhow::Result<()> {
        let start = self.ledger.market.decide_round(self.ledger.now, number, round.rules);
        self.ledger.commit(start, Truth::None);
        self.world.come_and_go(&mut self.ledger, number as f64)?;
        let (Length::Orders(total) | Length::Ticks(total)) = round.length;
        let mut done = 0;
        while done < total && !self.has_stopped() {
            let is_in_orders = matches!(round.length, Length::Orders(_));
            self.issue_orders(if is_in_orders { (total - done) as usize } else { usize::MAX });
            done = if !is_in_orders {
                done + 1
            } else if self.orders.is_empty() {
                // With no buyer here, the round moves on to where the next one joins.
                self.orders_before_next_buyer(number, total).max(done + 1)
            } else {
                done + self.orders.len() as u64
            };
            self.play_tick()?;
            if done < total {
                self.world.come_and_go(&mut self.ledger, number as f64 + done as f64 / total as f64)?;
            }
        }
        Ok(())
    }

    fn orders_before_next_buyer(&self, round: usize, total: u64) -> u64 {
        let expected = self.world.buyers.iter().filter(|buyer| buyer.seat.presence == Presence::Expected);
        let next = expected.map(|buyer| buyer.seat.joins - round as f64).fold(1.0, f64::min);
        (next * total as f64).ceil() as u64
    }

    fn issue_orders(&mut self, most: usize) {
        let Run { world, ledger, orders, .. } = self;
        world.start_tick(ledger);
        let mut turns: Vec<usize> =
            (0..world.buyers.len()).filter(|buyer| world.buyers[*buyer].seat.is_here()).collect();
        turns.shuffle(&mut world.turns);
        for buyer in turns.into_iter().take(most) {
            world.take_order(ledger, buyer, orders);
        }
        if world.principals.is_some() {
            let listed = world.open.clone();
            for order in orders {
                world.prepare(ledger, &listed, order);
            }
        }
    }

    fn play_tick(&mut self) -> anyhow::Result<()> {
        let tick_millis = self.world.scenario.tick_millis;
        let (acts, purchases) = self.trade();
        self.factory.check()?;
        for entry in purchases {
            self.ledger.commit(entry, Truth::None);
        }
        self.ledger.now = self.ledger.now.plus_millis(tick_millis / 2);
        self.world.hand_in(&mut self.ledger, &mut self.orders, acts, &mut self.verification)?;
        self.ledger.now = self.ledger.now.plus_millis(tick_millis.div_ceil(2));
        self.ledger.observer.flush()?;
        self.verification.catch_up()
    }

    /// Everything that strategies do in a tick. The market stands still meanwhile, so it gives the purchases to enter.
    fn trade(&mut self) -> (Vec<PlannedAct>, Vec<Entry>) {
        let Run { world, ledger, orders, .. } = self;
        let market = &ledger.market;
        let records = market.registry().shops();
        let shops: Vec<Listing> =
            world.open.iter().map(|id| world.listing(*id, &records[id.0], market.reputation(*id))).collect();
        let mut listed = Cow::from(&shops);
        if world.scenario.disguise {
            listed.to_mut().sort_by_key(|shop| shop.number);
        }
        ledger.observer.listed(&listed);
        let tick = Tick { round: market.round(), rules: market.rules(), shops: &shops, listed: &listed };
        let seconds = world.scenario.tick_millis as f64 / 1000.0;
        let acts = world.plan_acts(&tick, seconds, ledger.entries.as_deref().unwrap_or_default());
        if let Some(folders) = &mut ledger.folders {
            folders.send_out(market, &tick, (&mut world.shops, &mut world.buyers), orders);
        }
        let mut still = StillMarket { market, now: ledger.now, purchases: Vec::new() };
        // Each pass takes the slow answers that the pass before it started, in the seeded order. So they overlap, and
        // nothing depends on which of them was ready first.
        let mut is_any_waiting = true;
        while is_any_waiting {
            is_any_waiting = false;
            for order in orders.iter_mut() {
                is_any_waiting |= world.advance(&tick, order, &mut still) == Progress::Waiting;
            }
        }
        (acts, still.purchases)
    }
}

/// The market of a run, and those who are shown its entries.
struct Ledger<'a, O: ?Sized> {
    market: Market,
    now: Time,
    observer: &'a mut O,
    folders: Option<Box<dyn Outsiders + 'a>>,
    /// Kept only for a shop that reads them.
    entries: Option<Vec<Entry>>,
}

impl<O: Observer + ?Sized> Commit for Ledger<'_, O> {
    fn market(&self) -> &Market {
        &self.market
    }

    fn now(&self) -> Time {
        self.now
    }

    // An entry and its truth are large, and a call would copy them.
    #[inline(always)]
    fn commit(&mut self, entry: Entry, truth: Truth) {
        let effect = self.market.apply(&entry);
        if let Some(folders) = &mut self.folders {
            folders.record(&self.market, &entry, effect);
        }
        if let Some(entries) = &mut self.entries {
            entries.push(entry.clone());
        }
        self.observer.record(&self.market, entry, effect, truth);
    }
}

struct StillMarket<'a> {
    market: &'a Market,
    now: Time,
    purchases: Vec<Entry>,
}

impl Surroundings for StillMarket<'_> {
    fn read<T>(&mut self, look: impl FnOnce(&Market) -> T) -> T {
        look(self.market)
    }

    fn enter(&mut self, decide: impl FnOnce(&Market, Time) -> Option<Entry>) {
        self.purchases.extend(decide(self.market, self.now));
    }

    fn connect(&mut self, _shop: &Listing) -> Box<dyn ExternalShop> {
        unreachable!("every shop of a simulation has a seat")
    }
}
