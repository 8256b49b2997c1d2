//! For Rust programs: plays a scenario, with any Python strategies and folders that it names started on this machine.

use crate::config::Scenario;
pub use crate::engine::{AgentFault, Ending, Member, Observer, Options, Trade, Truth};
use crate::remote::Programs;

/// Plays every round of `scenario`, and gives the faults of its strategies.
pub fn run(scenario: &Scenario, options: &Options, observer: &mut dyn Observer) -> anyhow::Result<Vec<AgentFault>> {
    crate::engine::simulate(scenario, options, &Programs::default(), observer)
}
