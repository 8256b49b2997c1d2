//! A deterministic simulator of a classroom agent market. `ARCHITECTURE.md` maps the modules.
//!
//! To play a strategy written in Rust, implement [`haggle::Buyer`] or [`haggle::Shop`], add it to a
//! [`config::Scenario`] and call [`sim::run`]. `examples/custom_buyer.rs` does so.

pub mod a2a;
pub mod agents;
pub mod config;
pub mod domain;
pub mod engine;
pub mod haggle;
pub mod lab;
pub mod lang;
pub mod market;
pub mod metrics;
pub mod model;
pub mod plugin;
pub mod report;
pub mod results;
pub mod schema;

#[cfg(feature = "native")]
pub mod agent_kit;
#[cfg(feature = "native")]
pub mod cli;
#[cfg(feature = "native")]
pub mod ledger;
#[cfg(feature = "native")]
pub mod output;
#[cfg(feature = "native")]
pub mod remote;
#[cfg(feature = "native")]
pub mod server;
#[cfg(feature = "native")]
pub mod sim;
#[cfg(feature = "native")]
pub mod system;

#[cfg(feature = "web")]
pub mod web;
