use std::path::PathBuf;

use super::Finding;
use super::flags::Changes;
use crate::a2a::http::web_url;
use crate::config::{CLASS, Config};
use crate::market::ORDER_GAP_MILLIS;
use crate::report::Lang;
use crate::server::{self, Opened, Options};
use crate::system::terminal;

const ADMIN_TOKEN: &str = "MARKET_ADMIN_TOKEN";

#[derive(clap::Args)]
#[command(after_help = "The admin token is MARKET_ADMIN_TOKEN. If that is not set, one is made and printed.")]
pub struct Args {
    /// A config file, or the name of an embedded one. `house` has no simulated students
    #[arg(default_value = CLASS)]
    config: String,
    /// The port to listen on; 0 takes any free one
    #[arg(long, value_name = "P", default_value_t = 8000)]
    port: u16,
    /// The folder for the ledger and the keys. The market goes on from what it holds
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// The address to listen on; 0.0.0.0 lets other machines in
    #[arg(long, value_name = "H", default_value = "127.0.0.1")]
    host: String,
    /// The round in which a new market opens [default: 0]
    #[arg(long, value_name = "N")]
    round: Option<usize>,
    /// The least time between two orders of one outside buyer
    #[arg(long, value_name = "SECONDS", default_value_t = ORDER_GAP_MILLIS as f64 / 1000.0, value_parser = gap)]
    order_gap: f64,
    /// How many times faster than in class the house buyers and attackers act; 0 stills them
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = pace)]
    pace: f64,
    /// Where students reach this server, such as a tunnel's address. House shops are listed under it
    #[arg(long, value_name = "URL", value_parser = public_url)]
    public_url: Option<String>,
    /// Let shops join from private addresses, such as a classroom's 192.168.x.x
    #[arg(long)]
    allow_private: bool,
    /// Calls a second for one token; an address gets ten times this for calls with no token
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    rate_limit: u32,
    /// The language of the dashboard
    #[arg(long, value_enum, ignore_case = true, default_value = "en")]
    lang: Lang,
    /// Say where the market is as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    changes: Changes,
}

fn gap(typed: &str) -> Result<f64, &'static str> {
    typed.parse().ok().filter(|seconds| (0.0..=86_400.0).contains(seconds)).ok_or("expected 0 to 86400 seconds")
}

fn pace(typed: &str) -> Result<f64, &'static str> {
    let fits = |pace: &f64| *pace == 0.0 || (0.01..=10_000.0).contains(pace);
    typed.parse().ok().filter(fits).ok_or("expected 0, or 0.01 to 10000")
}

fn public_url(typed: &str) -> anyhow::Result<String> {
    Ok(web_url(typed)?.as_str().trim_end_matches('/').to_owned())
}

pub fn run(args: Args) -> anyhow::Result<Finding> {
    let mut config = Config::open(&args.config)?;
    args.changes.apply(&mut config)?;
    let admin_token =
        std::env::var(ADMIN_TOKEN).ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
    let is_token_given = admin_token.is_some();
    let options = Options {
        host: args.host.clone(),
        port: args.port,
        data: args.data.clone(),
        round: args.round.unwrap_or(0),
        order_gap_millis: (args.order_gap * 1000.0).round() as u64,
        pace: args.pace,
        public_url: args.public_url.clone(),
        allows_private: args.allow_private,
        calls_per_second: args.rate_limit,
        admin_token,
        lang: args.lang,
    };
    match server::serve(config.scenario()?, options, |opened| announce(&args, &opened, is_token_given))? {}
}

fn announce(args: &Args, opened: &Opened, is_token_given: bool) {
    let Opened { url, address, admin_token, round, entries } = opened;
    if args.round.is_some_and(|asked| asked != *round) {
        terminal::warn(format!(
            "--round opens a new market, and this one is in round {round}; switch it on the dashboard"
        ));
    }
    if address.ip().is_unspecified() && args.public_url.is_none() {
        terminal::warn(format!("other machines cannot reach house shops listed under {url}; give --public-url"));
    }
    let made_token = (!is_token_given).then_some(*admin_token);
    if args.json {
        let port = address.port();
        return terminal::say_json(
            &serde_json::json!({"url": url, "port": port, "round": round, "entries": entries, "admin_token": made_token}),
        );
    }
    terminal::say(format!(
        "The market is open at {url} in round {round}, with {entries} entries in its ledger.\n  \
         Dashboard    {url}/\n  \
         Students     python market_kit.py join --market {url}\n  \
         Admin token  {}\n\
         Ctrl+C stops it. Start it with the same --data to go on.",
        made_token.unwrap_or("as in MARKET_ADMIN_TOKEN")
    ));
}
