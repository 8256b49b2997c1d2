use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::{ArgGroup, value_parser};
use serde::Deserialize;

use super::{Finding, flags};
use crate::agent_kit::buying::{buy_among, buy_at};
use crate::agent_kit::{Agent, read_shop_list};
use crate::config::{CLASS, Config, parse_value};
use crate::domain::{Order, Price, Role, Text, limits};
use crate::system::{read_text, terminal};

/// Flags that `shop` shares.
#[derive(clap::Args)]
pub struct AgentFlags {
    /// A built-in's name, or a strategy file
    strategy: String,
    /// Its name, on receipts and for its memory [default: the strategy's]
    #[arg(long)]
    name: Option<String>,
    /// Set one of the strategy's parameters, such as explore=0.1
    #[arg(long, value_name = "KEY=VALUE", value_parser = flags::key_and_value)]
    param: Vec<(String, String)>,
    /// The seed of its random draws [default: one from the system, kept in its memory]
    #[arg(long, value_name = "N", env = "TRUSTMARKET_SEED")]
    seed: Option<u64>,
    /// The folder for its memory and its log
    #[arg(long, value_name = "DIR", default_value = ".trustmarket")]
    memory: PathBuf,
    /// The config whose items and reserves it trades
    #[arg(long, default_value = CLASS)]
    config: String,
}

impl AgentFlags {
    pub fn open(&self, role: Role) -> anyhow::Result<Agent> {
        let params = self.param.iter().map(|(key, value)| (key.clone(), parse_value(value)));
        let config = Config::open(&self.config)?;
        let mut agent = Agent::new((role, &self.strategy), self.name.as_deref(), params, config, &self.memory)?;
        agent.seed = self.seed;
        Ok(agent)
    }
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("where").args(["shops", "url"]).required(true))]
pub struct Args {
    #[command(flatten)]
    agent: AgentFlags,
    /// Choose among the shops in this file, as a `market_buyer`
    #[arg(long, value_name = "FILE")]
    shops: Option<PathBuf>,
    /// Haggle with this shop, as a `buyer`
    #[arg(long)]
    url: Option<String>,
    /// What to buy
    #[arg(long, value_name = "I")]
    item: Text,
    /// The most to offer
    #[arg(long, value_name = "B", value_parser = value_parser!(Price).range(1..=i64::from(limits::PRICE)))]
    budget: Price,
    /// The kit's order file, which tells the strategy the order's id and round
    #[arg(long, value_name = "FILE")]
    order: Option<PathBuf>,
    /// Stop haggling after this long; the kit waits 300
    #[arg(long, value_name = "SECONDS", default_value_t = 240, value_parser = value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

#[derive(Deserialize)]
struct OrderFile {
    order: Text,
    round: usize,
}

impl Args {
    fn order(&self, buyer: &Text) -> anyhow::Result<Order> {
        let OrderFile { order: id, round } = match &self.order {
            Some(path) => serde_json::from_str(&read_text(path, limits::CONFIG_BYTES)?)
                .with_context(|| format!("{} is no order", path.display()))?,
            None => {
                OrderFile { order: format!("o-{:08x}", getrandom::u32()?).into(), round: self.shops.is_some().into() }
            }
        };
        Ok(Order { id, round, buyer: buyer.clone(), item: self.item.clone(), budget: self.budget, ..Order::default() })
    }
}

pub fn run(args: Args) -> anyhow::Result<Finding> {
    let agent = args.agent.open(Role::Buyer)?;
    let (order, patience) = (args.order(&agent.name)?, Duration::from_secs(args.timeout));
    let result = match &args.shops {
        Some(path) => buy_among(&agent, &order, &read_shop_list(path)?, patience)?,
        None => buy_at(&agent, &order, &args.url.unwrap_or_default(), patience)?,
    };
    terminal::say_json(&serde_json::to_value(result)?);
    Ok(Finding::Sound)
}
