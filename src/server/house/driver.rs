//! Steps the world by the wall clock.
//!
//! A tick is as in the simulator, one order for each buyer, but its orders are spread over its length and each is
//! handed in as soon as it is done.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::Value;

use super::external_shop::StudentShop;
use super::history::History;
use super::hosting::Hosts;
use super::patience::{Patience, Wait};
use super::shop_list::ShopListCopy;
use crate::a2a::Call;
use crate::domain::random::{IdSequence, Stream};
use crate::domain::{Role, ShopId, Time};
use crate::engine::{
    Commit, ExternalShop, Naming, OrderInFlight, Presence, Progress, Surroundings, Verification, World,
};
use crate::haggle::Listing;
use crate::lang::msg;
use crate::market::{Entry, Market, Refusal, Sealed};
use crate::remote::session::Session;
use crate::remote::{Programs, StateFiles};
use crate::server::Options;
use crate::server::data_folder::from_the_system;
use crate::server::live_market::{LiveMarket, Writer};
use crate::server::operator_keys::OperatorKeys;
use crate::server::records::{Agent, ShopStatus};
use crate::server::shop_client::ShopClient;
use crate::system::{cannot_write, terminal};

/// The longest time between two looks at the market.
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// Attackers make up for at most this much of a pause, so that one does not end in a flood.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// Where Python strategies keep their state, in the data folder.
const STATE_FOLDER: &str = "strategies";

pub struct Driver {
    pub world: World<'static>,
    pub hosts: Hosts,
    live: Arc<LiveMarket>,
    client: ShopClient,
    history: History,
    patience: Patience,
    pace: f64,
    /// None while the house is still.
    tick_length: Option<Duration>,
    next_tick: Instant,
    last_look: Instant,
    /// The buyers that have yet to order in this tick, the next one last.
    turns: Vec<Turn>,
    trips: Vec<Trip>,
    draws: Stream,
    /// The ledger so far, if a house shop reads it.
    entries: Vec<Entry>,
}

struct Turn {
    buyer: usize,
    due: Instant,
}

/// A house buyer's order, and the shop list as it stood when the order was issued.
struct Trip {
    order: OrderInFlight,
    list: ShopListCopy,
    /// Set once it has reached a student's shop.
    wait: Option<Wait>,
}

impl Driver {
    pub fn new(
        live: Arc<LiveMarket>,
        keys: OperatorKeys,
        client: ShopClient,
        has_neutral_names: bool,
        options: &Options,
    ) -> anyhow::Result<Self> {
        let scenario = live.scenario;
        let naming = if has_neutral_names {
            let entries = scenario.shops.iter().map(|group| group.name.clone()).collect();
            Naming::NeutralShops { entries, seed: keys.names_seed() }
        } else {
            Naming::AsConfigured
        };
        let pace = options.pace;
        let mut world = build_world(&live, keys.clone(), naming, Session::new(options.models.clone())?)?;
        let history = History::open(&live, &mut world)?;
        let tick_length = (pace > 0.0).then(|| Duration::from_millis(scenario.tick_millis).div_f64(pace));
        Ok(Driver {
            world,
            hosts: Hosts::new(keys),
            live,
            client,
            history,
            patience: Patience::new(tick_length.unwrap_or_default(), scenario.shoppers()),
            pace,
            tick_length,
            next_tick: Instant::now(),
            last_look: Instant::now(),
            turns: Vec::new(),
            trips: Vec::new(),
            draws: from_the_system(),
            entries: Vec::new(),
        })
    }

    /// Does what is due at `now`, and says when more will be.
    pub fn step(&mut self, now: Instant) -> Instant {
        let look_every = self.tick_length.unwrap_or(LOOK_EVERY).min(LOOK_EVERY);
        if now >= self.last_look + look_every {
            let passed = now - std::mem::replace(&mut self.last_look, now);
            if let Err(refusal) = self.come_and_go().and_then(|()| self.act(passed)) {
                terminal::warn(msg!(
                    "a house agent could not join: {refusal}",
                    "하우스 에이전트가 참가하지 못했습니다: {refusal}"
                ));
            }
        }
        self.issue_orders(now);
        self.advance_trips(now);
        let next_look = self.last_look + look_every;
        self.turns.last().map_or(next_look, |turn| turn.due.min(next_look))
    }

    pub fn come_and_go(&mut self) -> Result<(), Refusal> {
        self.report_faults();
        let live = self.live.clone();
        let mut writer = live.writer();
        let moment = self.moment(&writer);
        let joined = self.world.come_and_go(&mut writer, moment);
        self.publish(writer);
        joined
    }

    /// Answers a student's A2A call to the house shop at `path`.
    pub fn answer(&mut self, path: &str, call: Call) -> Option<Value> {
        let state = self.live.read();
        let round = state.market.round();
        let rules = *state.market.rules();
        drop(state);
        self.hosts.answer(&mut self.world, &mut self.history, path, call, round, &rules)
    }

    /// The time in rounds, as `joins` and `leaves` count it. A round that is not switched never quite ends.
    fn moment(&self, ledger: &impl Commit) -> f64 {
        let scenario = self.world.scenario;
        let round = ledger.market().round();
        let ticks = scenario.orders_in(&scenario.rounds[round]) as f64 / scenario.shoppers() as f64;
        let played_millis = ledger.now().millis_since(ledger.market().round_started()) as f64 * self.pace;
        round as f64 + (played_millis / (ticks.max(1.0) * scenario.tick_millis as f64)).min(0.999)
    }

    fn report_faults(&mut self) {
        for fault in std::mem::take(&mut self.world.faults) {
            self.history.note_fault(&fault);
            terminal::warn(msg!("{fault}\nIt has left the market.", "{fault}\n이 에이전트는 시장을 떠났습니다."));
        }
    }

    /// Tells the rest of the server who the house agents are. The lock under which they joined is still held, so
    /// nobody can take one of them for a student's.
    fn publish(&mut self, mut writer: Writer) {
        self.hosts.update(&self.world);
        let state = &mut *writer.state;
        let roles = &mut state.records.roles;
        for (place, record) in state.market.registry().shops().iter().enumerate() {
            let Some(shop) = self.world.seat_of(ShopId(place)) else { continue };
            let seat = &self.world.shops[shop].seat;
            state.records.statuses[place] = ShopStatus::House { is_open: seat.presence == Presence::Here(place) };
            roles.insert(Agent { role: Role::Shop, name: record.name.clone() }, seat.strategy.clone());
            state.records.members.insert(record.name.clone(), seat.member);
        }
        for seat in self.world.seats() {
            let sybils = seat.sybils.iter().map(|sybil| (sybil, true));
            for (identity, is_sybil) in sybils.chain([(&seat.identity, false)]) {
                if state.market.registry().buyer_key(&identity.name) == Some(&identity.public) {
                    let role =
                        || if is_sybil { format!("sybil of {}", seat.label).into() } else { seat.strategy.clone() };
                    roles.entry(Agent { role: Role::Buyer, name: identity.name.clone() }).or_insert_with(role);
                }
            }
        }
        drop(writer);
        self.history.note_arrivals_and_departures(&self.world);
    }

    /// Shows the shops and the bots the market, and carries out what they ask for.
    fn act(&mut self, passed: Duration) -> Result<(), Refusal> {
        let list = ShopListCopy::of(&self.live.read());
        let shops = list.listings(&self.world);
        let tick = list.tick(&shops);
        if self.world.reads_ledger() {
            self.read_new_entries();
        }
        let acts = self.world.plan_acts(&tick, passed.min(LONGEST_PAUSE).as_secs_f64() * self.pace, &self.entries);
        self.history.note_records(&self.world, &tick);
        if acts.is_empty() {
            return Ok(());
        }
        let live = self.live.clone();
        let mut writer = live.writer();
        let done = self.world.hand_in(&mut writer, &mut Vec::new(), acts, &mut Verification::AtOnce);
        self.publish(writer);
        done
    }

    /// A page that cannot be read now is tried again at the next look.
    fn read_new_entries(&mut self) {
        let page = self.live.page(self.entries.len() as i64).unwrap_or_default();
        self.entries.extend(page.iter().map_while(|line| Sealed::read_as_stored(line).ok()).map(|sealed| sealed.entry));
    }

    fn issue_orders(&mut self, now: Instant) {
        let Some(tick_length) = self.tick_length else { return };
        if self.turns.is_empty() && now >= self.next_tick {
            self.start_tick(now, tick_length);
        }
        while let Some(Turn { buyer, .. }) = self.turns.pop_if(|turn| turn.due <= now) {
            if self.trips.iter().all(|trip| trip.order.buyer != Some(buyer)) {
                self.issue_order(buyer, now);
            }
        }
    }

    fn start_tick(&mut self, now: Instant, length: Duration) {
        // Ticks keep their rhythm, but those that were missed are not made up for.
        let start = if now < self.next_tick + length { self.next_tick } else { now };
        self.next_tick = start + length;
        self.world.start_tick(&self.live.writer());
        let mut buyers: Vec<usize> = (0..self.world.buyers.len()).collect();
        buyers.shuffle(&mut self.draws);
        let spacing = length.div_f64(buyers.len().max(1) as f64);
        let turn = |(place, buyer): (usize, usize)| Turn { buyer, due: start + spacing.mul_f64(place as f64) };
        self.turns = buyers.into_iter().enumerate().map(turn).rev().collect();
    }

    fn issue_order(&mut self, buyer: usize, now: Instant) {
        let mut writer = self.live.writer();
        let mut orders = Vec::new();
        self.world.take_order(&mut writer, buyer, &mut orders);
        let Some(mut order) = orders.pop() else { return };
        let list = ShopListCopy::of(&writer.state);
        self.world.restock(writer.market().round());
        self.world.prepare(&mut writer, &list.ids(), &mut order);
        order.barred.extend(self.patience.shops_to_avoid(self.trips.iter().filter_map(|trip| trip.wait), now));
        self.trips.push(Trip { order, list, wait: None });
    }

    fn advance_trips(&mut self, now: Instant) {
        let mut given_up = self.patience.give_up(self.trips.iter().filter_map(|trip| trip.wait), now);
        for mut trip in std::mem::take(&mut self.trips) {
            let is_given_up = trip.wait.is_some_and(|wait| given_up.remove(&wait.buyer));
            if is_given_up || self.world.is_ready(&mut trip.order) {
                if self.advance(&mut trip, now) == Progress::Done {
                    self.hand_in(trip.order);
                    continue;
                }
                if let Some(wait) = &mut trip.wait {
                    wait.asked = now;
                }
            }
            self.trips.push(trip);
        }
    }

    fn advance(&mut self, trip: &mut Trip, now: Instant) -> Progress {
        let shops = trip.list.listings(&self.world);
        let tick = trip.list.tick(&shops);
        let mut around = Around { live: &self.live, client: &self.client, connected: None };
        let progress = self.world.advance(&tick, &mut trip.order, &mut around);
        if let (Some(shop), Some(buyer)) = (around.connected, trip.order.buyer) {
            trip.wait = Some(Wait { buyer, shop, arrived: now, asked: now });
        }
        if progress == Progress::Done {
            self.history.note_order(&self.world, &tick, &trip.order);
        }
        progress
    }

    fn hand_in(&mut self, order: OrderInFlight) {
        let handed_in =
            self.world.hand_in(&mut self.live.writer(), &mut vec![order], Vec::new(), &mut Verification::AtOnce);
        debug_assert!(handed_in.is_ok(), "only an act can be refused");
        self.report_faults();
    }
}

fn build_world(
    live: &LiveMarket,
    keys: OperatorKeys,
    naming: Naming,
    session: Session,
) -> anyhow::Result<World<'static>> {
    let scenario = live.scenario;
    let state_folder = std::path::absolute(live.folder.path.join(STATE_FOLDER))?;
    if scenario.has_externals() {
        std::fs::create_dir_all(&state_folder).with_context(|| cannot_write(&state_folder))?;
    }
    let programs = Programs::new(session).keeping(StateFiles::In(state_folder));
    let market = &live.read().market;
    let mut world =
        World::new(scenario, scenario.seed, naming, Box::new(keys), &mut *programs.plugins(scenario), market)?;
    if let Some(fault) = world.faults.drain(..).next() {
        return Err(fault.into());
    }
    // The config's seed is public, and would give the same orders again after each restart.
    let mut draws = from_the_system();
    world.order_ids = IdSequence::new(draws.random());
    world.task_ids = IdSequence::new(draws.random());
    for buyer in &mut world.buyers {
        buyer.orders_rng = from_the_system();
        buyer.kit_rng = from_the_system();
    }
    Ok(world)
}

struct Around<'a> {
    live: &'a LiveMarket,
    client: &'a ShopClient,
    /// The student's shop that the order has just set out for.
    connected: Option<ShopId>,
}

impl Surroundings for Around<'_> {
    fn read<T>(&mut self, look: impl FnOnce(&Market) -> T) -> T {
        look(&self.live.read().market)
    }

    fn enter(&mut self, decide: impl FnOnce(&Market, Time) -> Option<Entry>) {
        let mut writer = self.live.writer();
        if let Some(entry) = decide(writer.market(), writer.now()) {
            writer.enter(entry);
        }
    }

    fn connect(&mut self, shop: &Listing) -> Box<dyn ExternalShop> {
        self.connected = Some(shop.id);
        let key = self.live.read().market.registry().shops()[shop.id.0].key.clone();
        Box::new(StudentShop::connect(self.client.clone(), shop.url.clone(), key))
    }
}
