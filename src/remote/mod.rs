//! Strategies that run outside this process.

mod channel;
pub mod folder;
mod plugin_buyer;
mod plugin_shop;
pub mod python;
mod wire;

use std::path::Path;
use std::time::Duration;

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
        External::Folder(path) => Err(haggles_by_itself(path)),
    }
}

pub fn shop(external: &External, launch: &Launch) -> anyhow::Result<Box<dyn Shop>> {
    match external {
        External::Plugin(path) => Ok(Box::new(plugin_shop::PluginShop::start(path, launch)?)),
        External::Folder(path) => Err(haggles_by_itself(path)),
    }
}

fn haggles_by_itself(folder: &Path) -> anyhow::Error {
    anyhow::anyhow!("{} is a student's folder, which has its own commands; give a built-in or a file", folder.display())
}

/// `TRUSTMARKET_TIMEOUT`, or else the usual limit.
pub fn patience(usual_seconds: f64) -> Duration {
    let seconds = std::env::var("TRUSTMARKET_TIMEOUT").ok().and_then(|seconds| seconds.parse().ok());
    Duration::try_from_secs_f64(seconds.unwrap_or(usual_seconds)).unwrap_or(Duration::MAX)
}

/// The file for what one agent prints. No two names share one.
pub fn log_name(role: Role, agent: &str) -> String {
    let escaped = |c: char| {
        if c.is_alphanumeric() || "-_. ".contains(c) { c.to_string() } else { format!("%{:x}%", u32::from(c)) }
    };
    format!("{}-{}.log", role.name(), agent.chars().map(escaped).collect::<String>())
}

/// What a strategy can play, and what it needs to see.
pub struct Profile {
    pub roles: Vec<Role>,
    pub view: View,
}

pub fn profile(external: &External) -> anyhow::Result<Profile> {
    match external {
        External::Plugin(path) => channel::profile(path),
        External::Folder(path) => Ok(Profile { roles: folder::Manifest::read(path)?.roles(), view: View::Class }),
    }
}
