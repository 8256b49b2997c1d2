//! The one world: seeded agents that arrive, shop, cheat and leave, and the hidden truth about it all.
//!
//! [`World`] has no files, processes, sockets or clock. A driver steps it: [`simulate`] in virtual time, and the
//! server by the wall clock. Strategies from outside reach it through a [`Factory`].

mod acts;
mod arrivals;
mod cast;
mod commit;
mod factory;
pub mod history;
mod impostors;
mod kit;
mod names;
mod oracle;
mod order;
mod outages;
mod principals;
mod purchase;
mod registrar;
mod results;
mod shopping;
mod signing;
mod simulate;
mod trip;
mod truth;
mod visit;
mod wallet;
mod world;

pub use acts::PlannedAct;
pub use cast::{AgentFault, BuyerSeat, Identity, Presence, Seat, ShopSeat, is_fault};
pub use commit::Commit;
pub use factory::{BuiltInsOnly, Factory, OutsideShop, Outsiders, build_buyer, build_shop};
pub use kit::shown_shops;
pub use names::{Keys, Naming, seeded_key};
pub use order::{OrderInFlight, Tick};
pub use registrar::Registrar;
pub use shopping::{ExternalShop, Surroundings};
pub use signing::Verification;
pub use simulate::{Observer, Options, simulate};
pub use trip::{Trip, TripResult};
pub use truth::{Ending, Member, Trade, Truth};
pub use visit::{Parties, Progress, Visit};
pub use wallet::Wallet;
pub use world::World;
