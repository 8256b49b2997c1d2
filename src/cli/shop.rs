use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::Finding;
use super::buy::AgentFlags;
use crate::a2a::http::{Listener, client_for, router};
use crate::agent_kit::selling::{Stall, open_key};
use crate::domain::Role;
use crate::system::terminal;

const READ_MARKET_EVERY: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    agent: AgentFlags,
    /// The port to serve on; 0 takes any free one
    #[arg(long, value_name = "P")]
    port: u16,
    /// The address to serve on
    #[arg(long, value_name = "H", default_value = "127.0.0.1")]
    host: IpAddr,
    /// Read the round and the shop's own reviews from this market
    #[arg(long, value_name = "URL")]
    market: Option<String>,
    /// The key that signs receipts; it is made if it is missing
    #[arg(long, value_name = "FILE", default_value = "shop_key.pem")]
    key: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<Finding> {
    let agent = args.agent.open(Role::Shop)?;
    let market = args.market.map(|url| client_for(&url).map(|client| (client, url))).transpose()?;
    let name = agent.name.clone();
    let stall = Arc::new(Stall::open(agent, open_key(&args.key)?)?);
    let listener = Listener::start(SocketAddr::new(args.host, args.port), router("", stall.clone()))?;
    terminal::say(format!("{name} is open at {}", listener.url()));
    let mut last_news = String::new();
    loop {
        if let Some((client, url)) = &market {
            let news = stall.read_market(client, url).unwrap_or_else(|why| format!("cannot read {url}: {why:#}"));
            if news != last_news {
                terminal::warn(&news);
            }
            last_news = news;
        }
        thread::sleep(READ_MARKET_EVERY);
    }
}
