//! The rule sets beyond Round 2 at play. The registry, the principals and the kit's paperwork serve the simulator
//! and the server alike; [`Overseer`] stages them, and the impostors, for the tick loop.

mod counter;
mod household;
mod impostors;
mod overseer;
pub mod paperwork;
mod registrar;
mod wallet;

pub use counter::Counter;
pub(super) use impostors::look_alike_stem;
pub(super) use overseer::Overseer;
pub use registrar::{Registrar, enrol};
pub use wallet::{Clock, Wallet};
