//! A deterministic simulator of a classroom agent market. `ARCHITECTURE.md` maps the modules.
//!
//! To play a strategy written in Rust, implement [`haggle::Buyer`] or [`haggle::Shop`], add it to a
//! [`config::Scenario`] and call [`sim::run`]. `examples/custom_buyer.rs` does so.

pub mod a2a;
pub mod agent_kit;
pub mod agents;
pub mod cli;
pub mod config;
pub mod domain;
pub mod haggle;
pub mod lab;
pub mod ledger;
pub mod market;
pub mod metrics;
pub mod remote;
pub mod report;
pub mod server;
pub mod sim;
pub mod system;
