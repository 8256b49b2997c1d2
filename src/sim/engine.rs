//! The tick loop. A tick issues one order to each buyer, haggles them in a seeded order against one shop list,
//! signs and verifies on every core, and then hands the results in, in that same order.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::beyond::{Overseer, look_alike_stem};
use super::cast::{BuyerSeat, Cast, Identity, Presence, Seat};
use super::clerk::Clerk;
use super::folders::go_shopping;
use super::visit::{Errand, Floor};
use super::{AgentFault, Ending, Member, Observer, Options, Trade, Truth, kit};
use crate::config::{Length, Round, Scenario};
use crate::domain::random::{IdSequence, Stream, stream};
use crate::domain::{BuyerId, Role, Scheme, SecretKey, ShopId, Time, limits};
use crate::haggle::{Act, Listing, Scene};
use crate::market::{Entry, Event, Issue, Market, OpenReview, Submission};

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

/// Who did something outside an order.
#[derive(Clone, Copy)]
enum Actor {
    Shop(usize),
    Bot(usize),
}

impl Engine<'_> {
    fn has_stopped(&self) -> bool {
        self.options.stop_at_fault && !self.cast.faults.is_empty()
    }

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

    fn orders_until_next_buyer(&self, round: usize, total: u64) -> u64 {
        let expected = self.cast.buyers.iter().filter(|buyer| buyer.seat.presence == Presence::Expected);
        let next = expected.map(|buyer| buyer.seat.joins - round as f64).fold(1.0, f64::min);
        (next * total as f64).ceil() as u64
    }

    /// Lets in those whose time has come, and lets go those whose time is up. `moment` is in rounds.
    fn come_and_go(&mut self, moment: f64) -> anyhow::Result<()> {
        let (mut arrivals, Cast { shops, buyers, bots, .. }) = (Vec::new(), &mut self.cast);
        let shop_seats = shops.iter_mut().enumerate().map(|(index, shop)| (&mut shop.seat, Some((Role::Shop, index))));
        let buyer_seats =
            buyers.iter_mut().enumerate().map(|(index, buyer)| (&mut buyer.seat, Some((Role::Buyer, index))));
        for (seat, place) in shop_seats.chain(buyer_seats).chain(bots.iter_mut().map(|bot| (&mut bot.seat, None))) {
            if moment >= seat.leaves {
                seat.presence = Presence::Gone;
            } else if moment >= seat.joins && seat.presence == Presence::Expected {
                // A bot has no name of its own in the registry. The others get their place when they join.
                seat.presence = Presence::Here(0);
                arrivals.extend(place.map(|place| (seat.identity.clone(), seat.member, Some(place))));
                arrivals.extend(
                    seat.sybils.iter().map(|sybil| (sybil.clone(), Member { is_sybil: true, ..seat.member }, None)),
                );
            }
        }
        if self.options.blind {
            arrivals.shuffle(&mut self.turns);
        }
        arrivals.into_iter().try_for_each(|(identity, member, place)| self.join(&identity, member, place))?;
        self.listed.retain(|id| self.cast.shops[self.seats[id.0]].seat.presence == Presence::Here(id.0));
        let scenario = self.scenario;
        self.oversee(|overseer, clerk, seats, _| overseer.upkeep(clerk, scenario, (clerk.cast, seats), moment));
        Ok(())
    }

    /// `place` is the seat that trades under this name. A sybil has none.
    fn join(&mut self, identity: &Identity, member: Member, place: Option<(Role, usize)>) -> anyhow::Result<()> {
        let mut url = None;
        match place {
            Some((Role::Shop, index)) => {
                self.cast.shops[index].seat.presence = Presence::Here(self.seats.len());
                self.listed.push(ShopId(self.seats.len()));
                self.seats.push(index);
                url = Some(self.cast.names.url());
            }
            Some((Role::Buyer, index)) => {
                self.cast.buyers[index].seat.presence = Presence::Here(self.market.registry().buyers().len())
            }
            None => {}
        }
        let entry = self.market.decide_join(self.now, identity.join(url))?;
        self.commit(
            entry.ok_or_else(|| anyhow::anyhow!("two agents are named `{}`", identity.name))?,
            Truth::Joined(member),
        );
        Ok(())
    }

    fn issue_orders(&mut self, most: u64, errands: &mut Vec<Errand>) -> anyhow::Result<()> {
        let here = |(index, buyer): (usize, &BuyerSeat)| match buyer.seat.presence {
            Presence::Here(id) => Some((index, BuyerId(id))),
            _ => None,
        };
        let mut turns: Vec<_> = self.cast.buyers.iter().enumerate().filter_map(here).collect();
        turns.shuffle(&mut self.turns);
        for (index, id) in turns.into_iter().take(most.try_into().unwrap_or(usize::MAX)) {
            let buyer = &mut self.cast.buyers[index];
            let (mut item, mut need) = buyer.draw_need(&self.scenario.items, self.orders.next_order());
            if let Some(overseer) = &mut self.overseer {
                overseer.assign(index, &mut item, &mut need);
            }
            let Issue::Fresh(entry) = self.market.decide_order(self.now, id, || need)? else {
                unreachable!("every order is closed in its tick")
            };
            let Event::Order(order) = &entry.event else { unreachable!("an order call gives an order entry") };
            let (buyer_group, reserve) = (Some(buyer.seat.member.group), self.scenario.items[item].reserve);
            errands.push(Errand {
                trade: Trade { buyer_group, item, budget: order.budget, reserve, ..Trade::default() },
                submission: Submission {
                    buyer: order.buyer.clone(),
                    order: Some(order.id.clone()),
                    ..Submission::default()
                },
                order: Some((order.clone(), index)),
                ..Errand::default()
            });
            self.commit(entry, Truth::None);
        }
        Ok(())
    }

    fn tick(&mut self, errands: &mut Vec<Errand>) -> anyhow::Result<()> {
        self.oversee(|overseer, clerk, _, listed| {
            errands.iter_mut().for_each(|errand| overseer.prepare(clerk, clerk.cast, listed, errand));
        });
        let acts = self.trade(errands);
        self.oversee(|overseer, clerk, _, _| overseer.enter_purchases(clerk));
        self.now = self.now.plus_millis(self.scenario.tick_millis / 2);
        errands.extend(acts.iter().filter_map(|(actor, act)| self.phantom(*actor, act)));
        self.sign(errands)?;
        let mut clerk = Clerk { market: &mut self.market, observer: self.observer, cast: &self.cast, now: self.now };
        if let Some(overseer) = &mut self.overseer {
            for errand in errands.drain(..) {
                let results = overseer.file((clerk.market, clerk.now), clerk.cast, errand);
                results
                    .into_iter()
                    .for_each(|(submission, signatures, trade)| clerk.hand_in(submission, signatures, trade));
            }
        } else {
            for Errand { submission, signatures, trade, .. } in errands.drain(..) {
                clerk.hand_in(submission, signatures, trade);
            }
        }
        acts.into_iter().try_for_each(|(actor, act)| self.act(actor, act))?;
        self.now = self.now.plus_millis(self.scenario.tick_millis.div_ceil(2));
        Ok(())
    }

    /// Everything that strategies do in a tick. The market does not change meanwhile.
    fn trade(&mut self, errands: &mut [Errand]) -> Vec<(Actor, Act)> {
        let Engine {
            market,
            cast: Cast { shops, buyers, bots, faults, bulletin, .. },
            seats,
            tasks,
            scenario,
            options,
            ..
        } = self;
        let list = |id: &ShopId| {
            let (record, seat) = (&market.registry().shops()[id.0], &shops[seats[id.0]]);
            let public = Listing::new(*id, &record.name, &record.url, market.reputation(*id));
            Listing { notice: seat.shop.notice(), group: Some(seat.seat.member.group), ..public }
        };
        let mut listing: Vec<Listing> = self.listed.iter().map(list).collect();
        self.observer.listed(&listing);
        let seconds = scenario.tick_millis as f64 / 1000.0;
        let scene =
            Scene { round: market.round(), rules: market.rules(), seconds, shops: &listing, catalog: &scenario.items };
        let (mut acts, mut fresh) = (Vec::new(), Vec::new());
        for me in &listing {
            shops[seats[me.id.0]].shop.upkeep(me, &scene, &mut fresh);
            acts.extend(fresh.drain(..).map(|act| (Actor::Shop(seats[me.id.0]), act)));
        }
        for (index, bot) in
            bots.iter_mut().enumerate().filter(|(_, bot)| matches!(bot.seat.presence, Presence::Here(_)))
        {
            bot.bot.meddle(&scene, &mut fresh);
            acts.extend(fresh.drain(..).map(|act| (Actor::Bot(index), act)));
        }
        if let Some(bulletin) = bulletin {
            bulletin.list(market, &listing);
            go_shopping(&mut Floor { rules: market.rules(), listing: &listing, shops, seats, tasks }, buyers, errands);
        }
        // A shop that faults leaves the list, but folders have already been to the shops on the whole of it.
        let whole = bulletin.is_some().then(|| listing.clone());
        for errand in errands {
            let Some((order, buyer)) = errand.order.take() else { continue };
            let shown = whole.as_ref().filter(|_| errand.trip.is_some()).unwrap_or(&listing);
            let mut floor = Floor { rules: market.rules(), listing: shown, shops, seats, tasks };
            let visited = match &mut self.overseer {
                None => floor.visit(&mut buyers[buyer], &order, errand),
                Some(overseer) => {
                    overseer.visit((market, self.now), &mut floor, (buyer, &mut buyers[buyer]), &order, errand)
                }
            };
            if let Err((role, fault)) = visited {
                let seat = match errand.shop.filter(|_| role == Role::Shop) {
                    Some(shop) => &mut shops[shop].seat,
                    None => &mut buyers[buyer].seat,
                };
                if seat.presence != Presence::Gone {
                    faults.push(seat.fault(options.seed, Some(order.id.clone()), *fault));
                }
                seat.presence = Presence::Gone;
                listing.retain(|shop| shops[seats[shop.id.0]].seat.presence != Presence::Gone);
                let Trade { buyer_group, shop_group, item, budget, reserve, .. } = errand.trade;
                errand.trade =
                    Trade { buyer_group, shop_group, item, budget, reserve, ending: Ending::Fault, ..Trade::default() };
            }
            errand.order = Some((order, buyer));
        }
        acts
    }

    fn seat_of(&self, actor: Actor) -> &Seat {
        match actor {
            Actor::Shop(index) => &self.cast.shops[index].seat,
            Actor::Bot(index) => &self.cast.bots[index].seat,
        }
    }

    fn phantom(&mut self, actor: Actor, act: &Act) -> Option<Errand> {
        let (Actor::Shop(index), &Act::Phantom { sybil, item, price }) = (actor, act) else { return None };
        let (shop, task) = (&self.cast.shops[index], self.tasks.next_task());
        let Presence::Here(id) = shop.seat.presence else { return None };
        let (record, ware) = (&self.market.registry().shops()[id], shop.wares.get(item)?);
        let submission = kit::phantom(record, shop.seat.sybils.get(sybil)?, ware, price, task);
        let shop_group = Some(shop.seat.member.group);
        Some(Errand {
            trade: Trade {
                shop_group,
                item,
                reserve: ware.reserve,
                billed: Some(price),
                ending: Ending::Phantom,
                ..Trade::default()
            },
            submission,
            shop: Some(index),
            shop_signs: true,
            ..Errand::default()
        })
    }

    /// Signatures are nearly all of a run's cost, so they go to every core, with the observer's writing beside them.
    fn sign(&mut self, errands: &mut [Errand]) -> anyhow::Result<()> {
        let Engine { market, cast: Cast { shops, buyers, .. }, observer, .. } = self;
        // Strategies need not be `Sync`, so the cores get only the keys.
        let mut jobs: Vec<_> = (errands.iter_mut().filter(|errand| errand.submission.receipt.is_some()))
            .map(|errand| {
                let shop_key = errand.shop.filter(|_| errand.shop_signs).map(|shop| &shops[shop].seat.identity.key);
                let buyer = errand.order.as_ref().map(|(_, buyer)| &buyers[*buyer].seat.identity);
                (errand, shop_key, buyer)
            })
            .collect();
        let market = &*market;
        let sign = |(errand, shop_key, buyer): &mut (&mut Errand, Option<&SecretKey>, Option<&Identity>)| {
            if let Some(key) = shop_key {
                kit::sign_as_shop(
                    &mut errand.submission,
                    key,
                    errand.trade.haggle.agreed().filter(|_| market.rules().signed_quote),
                );
            }
            let order = errand.order.as_ref().map(|(order, _)| order);
            errand.signatures = kit::countersign(market, &mut errand.submission, order.zip(*buyer));
        };
        if self.options.scheme == Scheme::Tag {
            jobs.iter_mut().for_each(sign);
            return observer.flush();
        }
        rayon::join(|| observer.flush(), || jobs.par_iter_mut().with_max_len(1).for_each(sign)).0
    }

    fn act(&mut self, actor: Actor, act: Act) -> anyhow::Result<()> {
        match (actor, act) {
            (_, Act::Review { sybil, shop, rating }) => {
                let (author, shop) =
                    (self.seat_of(actor).sybils.get(sybil), self.market.registry().shops().get(shop.0));
                let Some((author, shop)) = author.zip(shop) else { return Ok(()) };
                let review = OpenReview {
                    author: author.name.clone(),
                    shop: shop.url.clone(),
                    stars: rating.stars,
                    review: rating.text,
                };
                // Outside Round 1 the market turns it down, as in class.
                if let Ok(entry) = self.market.decide_review(self.now, review) {
                    self.commit(entry, Truth::None);
                }
            }
            (Actor::Shop(index), Act::Rename) if self.cast.shops[index].names_used < limits::NAMES_PER_SHOP => {
                let shop = &mut self.cast.shops[index];
                if shop.seat.presence != Presence::Gone {
                    shop.names_used += 1;
                    let name = match look_alike_stem(&self.market, &*shop.shop) {
                        Some(victim) => self.cast.names.like(victim),
                        None => self.cast.names.fresh(Role::Shop, &shop.seat.label, shop.names_used),
                    };
                    shop.seat.identity = Identity::seeded(name, Role::Shop, self.options);
                    let (identity, member) = (shop.seat.identity.clone(), shop.seat.member);
                    self.join(&identity, member, Some((Role::Shop, index)))?;
                }
            }
            (Actor::Shop(index), Act::Rename | Act::Leave) => self.cast.shops[index].seat.presence = Presence::Gone,
            _ => {}
        }
        Ok(())
    }
}
