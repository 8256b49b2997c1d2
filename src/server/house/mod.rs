//! The config's agents, in real time. They are the simulator's own, with keys from the data folder.
//!
//! One thread, the [`manager`], lets them come and go and carries out the attackers' acts. Each buyer has a thread
//! of its own, so a slow shop holds up only its visitors. Outsiders reach the shops over A2A, at their [`stall`]s.

mod buyer;
mod manager;
mod names;
mod outsider;
mod papers;
pub mod proofs;
mod shared_shop;
mod stall;
mod street;

use std::collections::HashMap;
use std::sync::{Mutex, RwLock};

pub use manager::open;
pub use stall::routes;

use super::{Server, now};
use crate::domain::ShopId;

#[derive(Default)]
pub struct House {
    /// The house shops that are open.
    stalls: RwLock<HashMap<ShopId, stall::Stall>>,
    /// How many house buyers are at each outside shop.
    visitors: Mutex<HashMap<ShopId, usize>>,
    principals: Mutex<papers::Principals>,
}

/// The time in rounds, as `joins` and `leaves` count it. A round that is not switched never quite ends.
fn moment(server: &Server) -> f64 {
    let (state, scenario) = (server.exchange.read(), &server.exchange.scenario);
    let ticks = scenario.orders_in(&scenario.rounds[state.market.round()]) as f64 / scenario.shoppers() as f64;
    let played_millis = now().millis_since(state.books.round_started) as f64 * server.options.pace;
    state.market.round() as f64 + (played_millis / (ticks.max(1.0) * scenario.tick_millis as f64)).min(0.999)
}
