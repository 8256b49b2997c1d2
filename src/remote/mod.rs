//! Strategies that run outside this process.

mod channel;
pub mod folder;
mod plugin_buyer;
mod plugin_shop;
pub mod python;
mod wire;

use std::path::Path;

use crate::agents::Setup;
use crate::agents::buyers::Assembled;
use crate::config::{External, Scenario};
use crate::domain::Role;
use crate::haggle::{Buyer, Shop};
use crate::market::View;

/// What it takes to start one agent. An error from starting one is a `Box<Fault>` if the strategy is to blame.
pub struct Launch<'a> {
    pub setup: Setup<'a>,
    pub scenario: &'a Scenario,
    pub logs: Option<&'a Path>,
}

pub fn buyer(external: &External, house: Assembled, launch: &Launch) -> anyhow::Result<Box<dyn Buyer>> {
    match external {
        External::Plugin(path) => Ok(Box::new(plugin_buyer::PluginBuyer::start(path, house, launch)?)),
    }
}

pub fn shop(external: &External, launch: &Launch) -> anyhow::Result<Box<dyn Shop>> {
    match external {
        External::Plugin(path) => Ok(Box::new(plugin_shop::PluginShop::start(path, launch)?)),
    }
}

/// What a strategy can play, and what it needs to see.
pub struct Profile {
    pub roles: Vec<Role>,
    pub view: View,
}

pub fn profile(external: &External) -> anyhow::Result<Profile> {
    match external {
        External::Plugin(path) => channel::profile(path),
    }
}
