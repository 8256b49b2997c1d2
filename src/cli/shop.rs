use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::Finding;
use super::buy::AgentFlags;
use crate::a2a::http::{Listener, REQUEST_BYTES, client_for, router};
use crate::agent_kit::selling::{ClassSeller, open_key};
use crate::domain::Role;
use crate::lang::{Message, msg};
use crate::system::terminal;

const READ_MARKET_EVERY: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// The port to serve on; 0 takes any free one
    /// ko: 열 포트. 0이면 비어 있는 아무 포트나 씁니다
    #[arg(long, value_name = "P")]
    port: u16,
    /// The address to serve on
    /// ko: 열 주소
    #[arg(long, value_name = "H", default_value = "127.0.0.1")]
    host: IpAddr,
    /// Read the round and the shop's own reviews from this market
    /// ko: 이 시장에서 라운드와 자기 가게의 후기를 읽습니다
    #[arg(long, value_name = "URL")]
    market: Option<String>,
    /// The key that signs receipts; it is made if it is missing
    /// ko: 영수증에 서명할 키. 없으면 만듭니다
    #[arg(long, value_name = "FILE", default_value = "shop_key.pem")]
    key: PathBuf,
    #[command(flatten)]
    agent: AgentFlags,
}

pub fn run(args: Args) -> anyhow::Result<Finding> {
    let agent = args.agent.open(Role::Shop)?;
    let market = args.market.map(|url| client_for(&url).map(|client| (client, url))).transpose()?;
    let name = agent.name.clone();
    let session = agent.session.clone();
    let mut has_named_model = false;
    let seller = Arc::new(ClassSeller::open(agent, open_key(&args.key)?)?);
    let listener = Listener::start(SocketAddr::new(args.host, args.port), router("", seller.clone()), REQUEST_BYTES)?;
    terminal::say(msg!("{name} is open at {}", "{name} 가게를 열었습니다: {}", listener.url()));
    let mut last_news = Message::default();
    loop {
        if let Some((client, url)) = &market {
            let news = seller
                .read_market(client, url)
                .unwrap_or_else(|why| msg!("cannot read {url}: {why:#}", "{url} 주소를 읽을 수 없습니다: {why:#}"));
            if news != last_news {
                terminal::warn(&news);
            }
            last_news = news;
        }
        if !has_named_model && session.harness_used().is_some() {
            has_named_model = true;
            super::folders::tell(&session);
        }
        thread::sleep(READ_MARKET_EVERY);
    }
}
