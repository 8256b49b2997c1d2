use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::{ArgGroup, value_parser};
use serde::Deserialize;

use super::{Finding, flags, folders, models};
use crate::agent_kit::Agent;
use crate::agent_kit::buying::{buy_among, buy_at, read_shop_list};
use crate::config::{CLASS, Config, parse_value};
use crate::domain::{Order, Price, Role, Text, limits};
use crate::lang::msg;
use crate::remote::session::Session;
use crate::system::{read_text, terminal};

/// Flags that `shop` shares.
#[derive(clap::Args)]
pub struct AgentFlags {
    /// A built-in's name, or a strategy file
    /// ko: 내장 전략의 이름 또는 전략 파일
    strategy: String,
    /// Its name, on receipts and for its memory [default: the strategy's]
    /// ko: 영수증과 기억에 쓸 이름 [기본값: 전략의 이름]
    #[arg(long)]
    name: Option<String>,
    /// Set one of the strategy's parameters, such as explore=0.1
    /// ko: 전략의 매개변수를 정합니다. 예: explore=0.1
    #[arg(long, value_name = "KEY=VALUE", value_parser = flags::key_and_value)]
    param: Vec<(String, String)>,
    /// The seed of its random draws [default: one from the system, kept in its memory]
    /// ko: 난수의 시드 [기본값: 시스템이 고른 뒤 기억해 둔 값]
    #[arg(long, value_name = "N", env = "TRUSTMARKET_SEED")]
    seed: Option<u64>,
    /// The folder for its memory and its log
    /// ko: 기억과 로그를 둘 폴더
    #[arg(long, value_name = "DIR", default_value = crate::agent_kit::MEMORY_FOLDER)]
    memory: PathBuf,
    /// The config whose items and reserves it trades
    /// ko: 물건과 하한가를 가져올 설정
    #[arg(long, default_value = CLASS)]
    config: String,
    #[command(flatten)]
    models: models::Flags,
}

impl AgentFlags {
    pub fn open(&self, role: Role) -> anyhow::Result<Agent> {
        let read = |(key, value): &(String, String)| Ok((key.clone(), parse_value(key, value)?));
        let params = self.param.iter().map(read).collect::<anyhow::Result<_>>()?;
        let config = Config::open(&self.config)?;
        let mut agent = Agent::new(role, &self.strategy, self.name.as_deref(), params, config, &self.memory)?;
        agent.seed = self.seed;
        agent.session = Session::new(self.models.settings_in(&self.memory))?;
        Ok(agent)
    }
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("where").args(["shops", "url"]).required(true))]
pub struct Args {
    /// Choose among the shops in this file, as a `market_buyer`
    /// ko: `market_buyer`로서 이 파일의 가게 중에서 고릅니다
    #[arg(long, value_name = "FILE")]
    shops: Option<PathBuf>,
    /// Haggle with this shop, as a `buyer`
    /// ko: `buyer`로서 이 가게와 흥정합니다
    #[arg(long)]
    url: Option<String>,
    /// What to buy
    /// ko: 살 물건
    #[arg(long, value_name = "I")]
    item: Text,
    /// The most to offer
    /// ko: 제안할 수 있는 최고 금액
    #[arg(long, value_name = "B", value_parser = value_parser!(Price).range(1..=i64::from(limits::PRICE)))]
    budget: Price,
    /// The course kit's order file, which tells the strategy the order's id and round
    /// ko: 키트의 주문 파일. 전략에 주문의 id와 라운드를 알려 줍니다
    #[arg(long, value_name = "FILE")]
    order: Option<PathBuf>,
    /// Stop haggling after this long; the kit waits 300
    /// ko: 이 시간이 지나면 흥정을 멈춥니다. 키트는 300초를 기다립니다
    #[arg(long, value_name = "SECONDS", default_value_t = 240, value_parser = value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    #[command(flatten)]
    agent: AgentFlags,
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
                .with_context(|| msg!("{} is no order", "주문 파일이 아닙니다: {}", path.display()))?,
            None => {
                OrderFile { order: format!("o-{:08x}", getrandom::u32()?).into(), round: self.shops.is_some().into() }
            }
        };
        Ok(Order { id, round, buyer: buyer.clone(), item: self.item.clone(), budget: self.budget, ..Order::default() })
    }
}

pub fn run(args: Args) -> anyhow::Result<Finding> {
    let mut agent = args.agent.open(Role::Buyer)?;
    let order = args.order(&agent.name)?;
    agent.works_on(&order.id);
    let patience = Duration::from_secs(args.timeout);
    let result = match &args.shops {
        Some(path) => buy_among(&agent, &order, &read_shop_list(path)?, patience)?,
        None => buy_at(&agent, &order, &args.url.unwrap_or_default(), patience)?,
    };
    folders::tell(&agent.session);
    terminal::say_json(&serde_json::to_value(result)?);
    Ok(Finding::Sound)
}
