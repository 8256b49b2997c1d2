//! A tick issues one order to each buyer, haggles them in a seeded order against one shop list, signs and verifies
//! on every core, and then hands the results in, in that same order.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Engine;
use super::meddling::Actor;
use crate::domain::{BuyerId, Role, Scheme, SecretKey, ShopId};
use crate::haggle::{Act, Listing, Scene};
use crate::market::{Event, Issue, Submission};
use crate::sim::cast::{BuyerSeat, Cast, Identity, Presence};
use crate::sim::clerk::Clerk;
use crate::sim::folders::go_shopping;
use crate::sim::visit::{Errand, Floor};
use crate::sim::{Ending, Trade, Truth, kit};

impl Engine<'_> {
    pub(super) fn issue_orders(&mut self, most: u64, errands: &mut Vec<Errand>) -> anyhow::Result<()> {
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

    pub(super) fn tick(&mut self, errands: &mut Vec<Errand>) -> anyhow::Result<()> {
        self.oversee(|overseer, clerk, _, listed| {
            errands.iter_mut().for_each(|errand| overseer.prepare(clerk, clerk.cast, listed, errand));
        });
        let acts = self.trade(errands);
        self.oversee(|overseer, clerk, _, _| overseer.enter_purchases(clerk));
        self.now = self.now.plus_millis(self.scenario.tick_millis / 2);
        errands.extend(acts.iter().filter_map(|(actor, act)| self.phantom(*actor, act)));
        self.sign(errands);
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
        self.observer.flush()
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

    /// Signatures are nearly all of a run's cost, so they go to every core.
    fn sign(&self, errands: &mut [Errand]) {
        let Engine { market, cast: Cast { shops, buyers, .. }, .. } = self;
        // Strategies need not be `Sync`, so the cores get only the keys.
        let mut jobs: Vec<_> = (errands.iter_mut().filter(|errand| errand.submission.receipt.is_some()))
            .map(|errand| {
                let shop_key = errand.shop.filter(|_| errand.shop_signs).map(|shop| &shops[shop].seat.identity.key);
                let buyer = errand.order.as_ref().map(|(_, buyer)| &buyers[*buyer].seat.identity);
                (errand, shop_key, buyer)
            })
            .collect();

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
        match self.options.scheme {
            Scheme::Tag => jobs.iter_mut().for_each(sign),
            Scheme::Ed25519 => jobs.par_iter_mut().with_max_len(1).for_each(sign),
        }
    }
}
