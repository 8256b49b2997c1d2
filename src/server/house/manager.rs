//! Lets house agents come and go, restocks the shops for each round, and carries out what attackers decide.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use smol_str::format_smolstr;

use super::names::Guise;
use super::shared_shop::SharedShop;
use super::stall::{Stall, new_task_id};
use super::street::Street;
use super::{buyer, moment, papers};
use crate::a2a::Tasks;
use crate::a2a::http::runtime;
use crate::config::Ruling;
use crate::domain::{BuyerId, Role, Scheme, ShopId, limits};
use crate::haggle::{Act, Scene};
use crate::market::OpenReview;
use crate::server::books::{Agent, Presence as Listed};
use crate::server::{Server, Shared, held, now};
use crate::sim::beyond::{Counter, enrol};
use crate::sim::cast::{BotSeat, BuyerSeat, Cast, Presence, Seat, ShopSeat};
use crate::sim::{Options, kit};
use crate::system::terminal;

const BEAT: Duration = Duration::from_millis(100);

struct Manager {
    server: Shared,
    shops: Vec<Keeper>,
    /// Those that have not joined yet. The others have threads of their own.
    buyers: Vec<BuyerSeat>,
    bots: Vec<BotSeat>,
    /// The round that the shops are stocked for.
    round: Option<usize>,
}

/// A house shop, through all its names.
struct Keeper {
    own: ShopSeat,
    shared: SharedShop,
    tasks: Arc<Mutex<Tasks>>,
    /// Those of the config's that the registry has yet to make on it.
    rulings: Vec<Ruling>,
}

/// Returns once those who are due have joined.
pub fn open(server: &Shared) -> anyhow::Result<()> {
    let scenario = &server.exchange.scenario;
    let Cast { shops, buyers, bots, faults, .. } = Cast::new(scenario, &Options::new(scenario.seed, Scheme::Ed25519))?;
    if let Some(fault) = faults.into_iter().next() {
        return Err(fault.into());
    }
    papers::open_wallets(server, &buyers);
    let shops = shops.into_iter().map(|shop| Keeper::new(server, shop)).collect();
    let mut manager = Manager { server: server.clone(), shops, buyers, bots, round: None };
    manager.come_and_go()?;
    std::thread::Builder::new().spawn(move || {
        while runtime().block_on(manager.server.exchange.journal.flushed()).is_ok() {
            std::thread::sleep(BEAT);
            if let Err(error) = manager.come_and_go().and_then(|()| manager.meddle()) {
                terminal::warn(format!("a house agent could not join: {error:#}"));
            }
        }
    })?;
    Ok(())
}

/// Whether the agent is to join now. If so, its sybils have.
fn arrives(server: &Server, seat: &mut Seat, moment: f64) -> anyhow::Result<bool> {
    if seat.presence != Presence::Expected || !(seat.joins..seat.leaves).contains(&moment) {
        return Ok(false);
    }
    // A bot has no name of its own in the registry. The others get their place when they join.
    seat.presence = Presence::Here(0);
    let role = format_smolstr!("sybil of {}", seat.label);
    for sybil in &mut seat.sybils {
        *sybil = Guise { role: Role::Buyer, label: &sybil.name, life: 1 }.join(server, &role)?.1;
    }
    Ok(true)
}

impl Manager {
    fn come_and_go(&mut self) -> anyhow::Result<()> {
        let (server, moment) = (&self.server, moment(&self.server));
        let is_new_round = self.round.replace(moment as usize) != self.round;
        for keeper in &mut self.shops {
            if is_new_round {
                keeper.restock(server, moment as usize);
            }
            keeper.come_or_go(server, moment)?;
        }
        if server.exchange.read().market.rules().manifests {
            let mut pen = server.exchange.pen();
            self.shops.iter().for_each(|keeper| keeper.enrol(server, &mut pen));
            server.update_manifests(&mut pen);
            self.shops.iter_mut().for_each(|keeper| keeper.hear_rulings(server, &mut pen, moment));
        }
        for mut buyer in std::mem::take(&mut self.buyers) {
            if !arrives(server, &mut buyer.seat, moment)? {
                self.buyers.push(buyer);
                continue;
            }
            let guise = Guise { role: Role::Buyer, label: &buyer.seat.label, life: 1 };
            let (server, (place, identity)) = (server.clone(), guise.join(server, &buyer.seat.strategy)?);
            buyer.seat.identity = identity;
            if server.options.pace > 0.0 {
                std::thread::Builder::new().spawn(move || buyer::keep_shopping(server, buyer, BuyerId(place)))?;
            }
        }
        self.bots.retain(|bot| moment < bot.seat.leaves);
        self.bots.iter_mut().try_for_each(|bot| arrives(server, &mut bot.seat, moment).map(drop))
    }

    /// Shows the shops and the bots the market, and does what they ask.
    fn meddle(&mut self) -> anyhow::Result<()> {
        let (server, street) = (&*self.server, Street::of(&self.server));
        let (listing, seconds) = (street.listing(), BEAT.as_secs_f64() * server.options.pace);
        let catalog = &server.exchange.scenario.items;
        let scene = Scene { round: street.round, rules: &street.rules, seconds, shops: &listing, catalog };
        let mut acts = Vec::new();
        for keeper in &mut self.shops {
            if let Some(me) = listing.iter().find(|listed| Some(listed.id) == keeper.id()) {
                keeper.own.shop.upkeep(me, &scene, &mut acts);
                acts.drain(..).try_for_each(|act| keeper.act(server, act))?;
            }
        }
        for BotSeat { seat, bot } in self.bots.iter_mut().filter(|bot| bot.seat.presence != Presence::Expected) {
            bot.meddle(&scene, &mut acts);
            acts.drain(..).for_each(|act| post_review(server, seat, act));
        }
        Ok(())
    }
}

/// Outside Round 1 the market turns it down, as in class.
fn post_review(server: &Server, seat: &Seat, act: Act) {
    let Act::Review { sybil, shop, rating } = act else { return };
    let Some(author) = seat.sybils.get(sybil) else { return };
    let mut pen = server.exchange.pen();
    let shop = pen.state.market.registry().shops()[shop.0].url.clone();
    let review = OpenReview { author: author.name.clone(), shop, stars: rating.stars, review: rating.text };
    if let Ok(entry) = pen.state.market.decide_review(pen.now, review) {
        pen.commit(entry);
    }
}

impl Keeper {
    /// Finds the names that the shop had before a restart. It goes on under the last.
    fn new(server: &Server, mut own: ShopSeat) -> Self {
        let shared = SharedShop::new(own.shop);
        own.shop = Box::new(shared.clone());
        let state = &mut *server.exchange.pen().state;
        let guises = (1..).map(|life| Guise { role: Role::Shop, label: &own.seat.label, life });
        for (life, (place, name)) in (1..).zip(guises.map_while(|guise| guise.find(server, &state.market))) {
            state.books.presence[place] = Listed::House { is_open: false };
            state.books.roles.insert(Agent { role: Role::Shop, name }, own.seat.strategy.clone());
            (own.names_used, own.seat.joins) = (life, 0.0);
        }
        let (scenario, group) = (&server.exchange.scenario, own.seat.member.group);
        let rulings = scenario.authorities.rulings.iter().filter(|ruling| ruling.shops == scenario.shops[group].name);
        Keeper { own, shared, tasks: Arc::default(), rulings: rulings.cloned().collect() }
    }

    fn id(&self) -> Option<ShopId> {
        if let Presence::Here(place) = self.own.seat.presence { Some(ShopId(place)) } else { None }
    }

    fn guise(&self) -> Guise<'_> {
        Guise { role: Role::Shop, label: &self.own.seat.label, life: self.own.names_used }
    }

    fn enrol(&self, server: &Server, counter: &mut impl Counter) {
        if let Some(id) = self.id().filter(|_| self.own.can_sign && self.own.shop.signs()) {
            enrol(counter, id, &self.own.seat.identity, &server.exchange.scenario.items);
        }
    }

    fn hear_rulings(&mut self, server: &Server, counter: &mut impl Counter, moment: f64) {
        let Some(id) = self.id() else { return };
        self.rulings
            .retain(|ruling| moment < ruling.at || !server.registrar().rule(counter, id, ruling.state, ruling.tier));
    }

    fn restock(&mut self, server: &Server, round: usize) {
        let scenario = &server.exchange.scenario;
        self.own.stock(&scenario.items, &scenario.rounds[round].costs);
        let has_had_lab = scenario.rounds[..=round].iter().any(|round| round.rules.asks_for_signatures());
        self.own.can_sign |= has_had_lab && !self.own.seat.member.skipped_lab;
        self.put_up_stall(server);
    }

    fn come_or_go(&mut self, server: &Server, moment: f64) -> anyhow::Result<()> {
        if let Some(fault) = self.shared.fault().filter(|_| self.id().is_some()) {
            let fault = self.own.seat.fault(server.exchange.scenario.seed, None, fault.clone());
            terminal::warn(format!(
                "the shop `{}` ({}) faulted, and has left the market: {}",
                fault.agent, fault.strategy, fault.fault
            ));
            self.close(server);
        } else if moment >= self.own.seat.leaves {
            self.close(server);
        } else if arrives(server, &mut self.own.seat, moment)? {
            self.join(server)?;
        }
        Ok(())
    }

    fn join(&mut self, server: &Server) -> anyhow::Result<()> {
        self.own.seat.presence = Presence::Gone;
        let (place, identity) = self.guise().join(server, &self.own.seat.strategy)?;
        (self.own.seat.presence, self.own.seat.identity) = (Presence::Here(place), identity);
        self.put_up_stall(server);
        Ok(())
    }

    fn put_up_stall(&self, server: &Server) {
        let (Some(id), ShopSeat { seat, wares, can_sign, .. }) = (self.id(), &self.own) else { return };
        let stall = Stall {
            path: self.guise().path(server),
            seat: seat.clone(),
            shop: self.shared.clone(),
            wares: wares.clone(),
            can_sign: *can_sign,
            tasks: self.tasks.clone(),
        };
        held(server.house.stalls.write()).insert(id, stall);
        server.exchange.pen().state.books.presence[id.0] = Listed::House { is_open: true };
    }

    fn close(&mut self, server: &Server) {
        let Some(id) = self.id() else { return };
        server.exchange.pen().state.books.presence[id.0] = Listed::House { is_open: false };
        held(server.house.stalls.write()).remove(&id);
        self.own.seat.presence = Presence::Gone;
    }

    fn act(&mut self, server: &Server, act: Act) -> anyhow::Result<()> {
        let (Some(id), ShopSeat { seat, wares, .. }) = (self.id(), &self.own) else { return Ok(()) };
        match act {
            Act::Phantom { sybil, item, price } => {
                let Some((sybil, ware)) = seat.sybils.get(sybil).zip(wares.get(item)) else { return Ok(()) };
                let task = new_task_id();
                let mut phantom =
                    kit::phantom(&server.exchange.read().market.registry().shops()[id.0], sybil, ware, price, task);
                kit::sign_as_shop(&mut phantom, &seat.identity.key, None);
                server.exchange.submit(phantom, |market, phantom| {
                    kit::stamp(market, phantom, sybil, now());
                    market.check_signatures(phantom)
                });
            }
            Act::Review { .. } => post_review(server, seat, act),
            Act::Rename if self.own.names_used < limits::NAMES_PER_SHOP => {
                self.close(server);
                self.own.names_used += 1;
                self.join(server)?;
            }
            Act::Rename | Act::Leave => self.close(server),
        }
        Ok(())
    }
}
