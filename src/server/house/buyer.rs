//! A house buyer's thread: it takes an order, makes the simulator's own visit, and hands in the result.

use std::time::{Duration, Instant};

use rand::RngExt;

use super::outsider::{self, Outsider};
use super::papers::Papers;
use super::street::{Door, Street};
use crate::a2a::http::runtime;
use crate::domain::random::IdSequence;
use crate::domain::{BuyerId, Order, Role};
use crate::haggle::{Fault, Ware};
use crate::market::Submission;
use crate::server::folder::from_the_system;
use crate::server::{Shared, now};
use crate::sim::cast::{BuyerSeat, ShopSeat};
use crate::sim::visit::{Errand, Floor};
use crate::sim::{Trade, kit};
use crate::system::terminal;

struct Shopper {
    server: Shared,
    seat: BuyerSeat,
    tasks: IdSequence,
}

/// Trades until the buyer's time is up, its strategy faults or the ledger fails.
pub fn keep_shopping(server: Shared, seat: BuyerSeat, id: BuyerId) {
    let (mut draws, exchange) = (from_the_system(), &server.exchange);
    let every = Duration::from_millis(exchange.scenario.tick_millis).div_f64(server.options.pace);
    let mut shopper = Shopper { server: server.clone(), seat, tasks: IdSequence::new(draws.random()) };
    // Each starts at a moment of its own, or they would all come at once.
    std::thread::sleep(every.mul_f64(draws.random()));
    while super::moment(&server) < shopper.seat.seat.leaves && runtime().block_on(exchange.journal.flushed()).is_ok() {
        let started = Instant::now();
        if let Ok(order) = exchange.order(id, 0)
            && let Err(fault) = shopper.fill(&order)
        {
            let fault = shopper.seat.seat.fault(exchange.scenario.seed, Some(order.id), *fault);
            return terminal::warn(format!("{fault}\nIt has left the market."));
        }
        std::thread::sleep(every.saturating_sub(started.elapsed()));
    }
}

impl Shopper {
    /// Closes `order` with a result, whatever happens. Only the buyer's own fault is an error.
    fn fill(&mut self, order: &Order) -> Result<(), Box<Fault>> {
        let submission =
            Submission { buyer: order.buyer.clone(), order: Some(order.id.clone()), ..Submission::default() };
        let mut errand = Errand { submission, ..Errand::default() };
        // An order from before a restart may be for an item that the config has since dropped.
        let item = self.server.exchange.scenario.items.iter().position(|item| item.name == order.item);
        let visited = item.map_or(Ok(()), |item| self.visit(order, item, &mut errand));
        let buyer = Some((order, &self.seat.seat.identity));
        self.server.exchange.submit(errand.submission, |market, submission| {
            kit::stamp(market, submission, &self.seat.seat.identity, now());
            kit::countersign(market, submission, buyer)
        });
        visited
    }

    fn visit(&mut self, order: &Order, item: usize, errand: &mut Errand) -> Result<(), Box<Fault>> {
        errand.trade = Trade { item, budget: order.budget, ..Trade::default() };
        let papers = Papers { server: &self.server, seat: self.seat.seat.clone() };
        let mut street = Street::of(&self.server);
        // A refusal is on the ledger, and the order then ends with no visit.
        let Ok(order) = &papers.prepare(order, errand) else { return Ok(()) };
        street.doors.retain(|door| outsider::has_room(&self.server, door));
        let mut shops: Vec<ShopSeat> = street.doors.iter().map(|door| self.stand_in(door)).collect();
        let mut seats = vec![0; street.doors.last().map_or(0, |door| door.id.0 + 1)];
        street.doors.iter().enumerate().for_each(|(seat, door)| seats[door.id.0] = seat);
        let (rules, listing) = (&street.rules, &street.listing());
        let mut floor = Floor { rules, listing, shops: &mut shops, seats: &seats, tasks: &mut self.tasks };
        if let Err((Role::Buyer, fault)) =
            floor.visit_through(&mut self.seat, order, errand, |_, shop| papers.clear(order, shop))
        {
            return Err(fault);
        }
        if let Some(shop) = errand.shop.filter(|_| errand.shop_signs) {
            let quoted = errand.trade.haggle.agreed().filter(|_| rules.signed_quote);
            kit::sign_as_shop(&mut errand.submission, &shops[shop].seat.identity.key, quoted);
        }
        papers.finish(errand);
        Ok(())
    }

    fn stand_in(&self, door: &Door) -> ShopSeat {
        match door.stall.clone() {
            Some(stall) => ShopSeat::stand_in(stall.seat, Box::new(stall.shop), stall.wares, stall.can_sign),
            // It signs for itself, so nothing reads its seat, and the buyer's own fills the place.
            None => {
                let catalog = &self.server.exchange.scenario.items;
                let wares = catalog.iter().map(|item| Ware::new(item, catalog, 1.0)).collect();
                ShopSeat::stand_in(
                    self.seat.seat.clone(),
                    Box::new(Outsider::new(self.server.clone(), door)),
                    wares,
                    false,
                )
            }
        }
    }
}
