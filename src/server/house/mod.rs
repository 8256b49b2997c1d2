//! The config's agents in real time: the simulator's own world, stepped by the wall clock on one thread.
//!
//! Students reach its shops over A2A, and its buyers reach students' shops without holding each other up. The house's
//! lock is taken before the market's, never after.

mod driver;
mod external_shop;
mod history;
mod hosting;
mod patience;
mod shop_list;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::Value;

use self::driver::Driver;
use super::live_market::LiveMarket;
use super::locks::held;
use super::operator_keys::OperatorKeys;
use super::options::Options;
use super::shop_client::ShopClient;
use crate::a2a::http::{Address, HostedShops, runtime};
use crate::a2a::{Call, Card};
use crate::config::Memory;
use crate::domain::{SecretKey, ShopId};

/// Its calls block while a strategy is thinking.
pub struct House {
    live: Arc<LiveMarket>,
    keys: OperatorKeys,
    has_public_url: bool,
    driver: Mutex<Driver>,
}

impl House {
    /// Starts the strategies, and shows them their past. It writes nothing to the ledger.
    pub fn new(
        live: Arc<LiveMarket>,
        keys: OperatorKeys,
        client: ShopClient,
        has_neutral_names: bool,
        options: &Options,
    ) -> anyhow::Result<Self> {
        let driver = Driver::new(live.clone(), keys.clone(), client, has_neutral_names, options)?;
        Ok(House { live, keys, has_public_url: options.public_url.is_some(), driver: Mutex::new(driver) })
    }

    /// Returns once those who are due have joined.
    pub fn let_agents_in(&self) -> anyhow::Result<()> {
        Ok(held(self.driver.lock()).come_and_go()?)
    }

    /// Keeps the agents trading until the ledger cannot be written.
    pub fn start(self: &Arc<Self>) -> std::io::Result<()> {
        let house = self.clone();
        let keep_stepping = move || {
            // Waiting for the disk keeps a fast house from running ahead of it.
            while runtime().block_on(house.live.journal.flushed()).is_ok() {
                let next = held(house.driver.lock()).step(Instant::now());
                // A student's shop wakes this thread when it answers.
                std::thread::park_timeout(next.saturating_duration_since(Instant::now()));
            }
        };
        std::thread::Builder::new().name("house".into()).spawn(keep_stepping).map(drop)
    }

    /// What the house buyers have noted about shops.
    pub fn memory(&self) -> Memory {
        held(self.driver.lock()).world.memory().cloned().unwrap_or_default()
    }

    /// The open house shop whose URL ends in `path`, and its key.
    pub fn shop_at(&self, path: &str) -> Option<(ShopId, SecretKey)> {
        let driver = held(self.driver.lock());
        driver.hosts.find(&driver.world, path)
    }
}

impl HostedShops for House {
    fn card(&self, address: &Address) -> Option<Card> {
        let path = address.params.first()?;
        // The kit refuses an interface on another host than the one that it was listed under.
        let url = if self.has_public_url { self.keys.url_of(path) } else { address.url.as_str().into() };
        let driver = held(self.driver.lock());
        driver.hosts.card(&driver.world, path, &url)
    }

    fn call(&self, address: &Address, call: Call) -> Option<Value> {
        held(self.driver.lock()).answer(address.params.first()?, call)
    }
}
