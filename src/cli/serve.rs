//! `trustmarket serve`.

use std::path::PathBuf;

use super::Finding;
use super::flags::Changes;
use crate::a2a::http::web_url;
use crate::lang::{Message, Phrase, msg};
use crate::market::ORDER_GAP_MILLIS;
use crate::server::{self, ConfigRequest, Opened, Options};
use crate::system::terminal;

const ADMIN_TOKEN: &str = "MARKET_ADMIN_TOKEN";
const ABOUT_THE_TOKEN: Phrase = Phrase(
    "The admin token is MARKET_ADMIN_TOKEN. If that is not set, one is made and printed.",
    "관리자 토큰은 MARKET_ADMIN_TOKEN 값입니다. 이 환경 변수가 없으면 하나 만들어 출력합니다.",
);

#[derive(clap::Args)]
#[command(after_help = terminal::lang().show(ABOUT_THE_TOKEN))]
pub struct Args {
    /// A config file, or the name of an embedded one. `house` has no simulated students [default: the data folder's, or `class`]
    /// ko: 설정 파일 또는 내장 설정의 이름. `house`에는 가상의 학생이 없습니다 [기본값: 데이터 폴더의 설정, 없으면 `class`]
    config: Option<String>,
    /// The port to listen on; 0 takes any free one
    /// ko: 열 포트. 0이면 빈 포트를 씁니다
    #[arg(long, value_name = "P", default_value_t = 8000)]
    port: u16,
    /// The folder for the ledger and the keys. The market goes on from what it holds
    /// ko: 원장과 키를 둘 폴더. 시장은 이 폴더의 내용에서 이어집니다
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Go on with another config than the data folder's
    /// ko: 데이터 폴더의 설정과 다른 설정으로 이어 갑니다
    #[arg(long)]
    change_config: bool,
    /// The address to listen on; 0.0.0.0 lets other machines in
    /// ko: 열 주소. 0.0.0.0이면 다른 컴퓨터도 접속할 수 있습니다
    #[arg(long, value_name = "H", default_value = "127.0.0.1")]
    host: String,
    /// The round in which a new market opens [default: 0]
    /// ko: 새 시장이 시작할 라운드 [기본값: 0]
    #[arg(long, value_name = "N")]
    round: Option<usize>,
    /// The least time between two orders of one student's buyer
    /// ko: 학생 구매자 하나가 받는 주문 사이의 최소 간격
    #[arg(long, value_name = "SECONDS", default_value_t = ORDER_GAP_MILLIS as f64 / 1000.0, value_parser = gap)]
    order_gap: f64,
    /// How many times faster than in class the house buyers and attackers act; at 0 they do nothing
    /// ko: 하우스 구매자와 공격자가 수업보다 몇 배 빠르게 움직일지. 0이면 멈춥니다
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = pace)]
    pace: f64,
    /// Where students reach this server, such as a tunnel's address. House shops are listed under it
    /// ko: 터널 주소처럼 학생들이 접속하는 주소. 하우스 가게가 이 주소 아래에 실립니다
    #[arg(long, value_name = "URL", value_parser = public_url)]
    public_url: Option<String>,
    /// Let shops join from private addresses, such as a classroom's 192.168.x.x
    /// ko: 강의실의 192.168.x.x 같은 사설 주소의 가게도 참가하게 합니다
    #[arg(long)]
    allow_private: bool,
    /// Calls a second for one token; an address gets ten times this for calls with no token
    /// ko: 토큰 하나의 초당 호출 수. 토큰 없는 호출은 주소마다 그 열 배까지 받습니다
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    rate_limit: u32,
    /// Say where the market is as one line of JSON
    /// ko: 시장의 주소를 JSON 한 줄로 출력합니다
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    models: super::models::Flags,
}

fn gap(typed: &str) -> Result<f64, Message> {
    let seconds = typed.parse().ok().filter(|seconds| (0.0..=86_400.0).contains(seconds));
    seconds.ok_or_else(|| msg!("expected 0 to 86400 seconds", "0~86400초여야 합니다"))
}

fn pace(typed: &str) -> Result<f64, Message> {
    let fits = |pace: &f64| *pace == 0.0 || (0.01..=10_000.0).contains(pace);
    typed
        .parse()
        .ok()
        .filter(fits)
        .ok_or_else(|| msg!("expected 0, or 0.01 to 10000", "0이거나 0.01~10000이어야 합니다"))
}

fn public_url(typed: &str) -> anyhow::Result<String> {
    anyhow::ensure!(
        !typed.contains(['?', '#']),
        msg!("expected a URL with no ? or #", "?나 #이 없는 URL이어야 합니다")
    );
    Ok(web_url(typed)?.as_str().trim_end_matches('/').to_owned())
}

pub fn run(args: Args) -> anyhow::Result<Finding> {
    let config = ConfigRequest {
        named: args.config.as_deref(),
        apply_changes: &|config| args.changes.apply(config),
        may_differ: args.change_config,
    };
    let admin_token = std::env::var(ADMIN_TOKEN).ok().map(|token| token.trim().to_owned());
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
        admin_token: admin_token.filter(|token| !token.is_empty()),
        lang: terminal::lang(),
        models: args.models.settings_in(&args.data),
    };
    match server::serve(&config, &options, |opened| announce(&args, &opened, options.admin_token.is_some()))? {}
}

fn announce(args: &Args, opened: &Opened, is_token_given: bool) {
    let Opened { url, address, admin_token, config, round, entries } = opened;
    if args.round.is_some_and(|asked| asked != *round) {
        terminal::warn(msg!(
            "--round opens a new market, and this one is in round {round}; switch it on the dashboard",
            "--round는 새 시장에만 적용됩니다. 이 시장은 라운드 {round}에 있으니 대시보드에서 바꾸세요"
        ));
    }
    if address.ip().is_unspecified() && args.public_url.is_none() {
        terminal::warn(msg!(
            "other machines cannot reach house shops listed under {url}; give --public-url",
            "다른 컴퓨터는 {url} 아래의 하우스 가게에 접속할 수 없습니다. --public-url을 주세요"
        ));
    }
    let made_token = (!is_token_given).then_some(*admin_token);
    if args.json {
        return terminal::say_json(&serde_json::json!({
            "url": url, "port": address.port(), "config": config, "round": round, "entries": entries,
            "admin_token": made_token,
        }));
    }
    let token = made_token.unwrap_or(terminal::lang().pick("as in MARKET_ADMIN_TOKEN", "MARKET_ADMIN_TOKEN 값"));
    terminal::say(msg!(
        "The market `{config}` is open at {url} in round {round}, with {entries} entries in its ledger.\n  \
         Dashboard    {url}/\n  \
         Students     python market_kit.py join --market {url}\n  \
         Admin token  {token}\n\
         Ctrl+C stops it. Start it with the same --data to go on.",
        "`{config}` 시장이 {url} 주소에 열렸습니다. 라운드 {round}, 원장 항목 {entries}개.\n  \
         대시보드     {url}/\n  \
         학생         python market_kit.py join --market {url}\n  \
         관리자 토큰  {token}\n\
         Ctrl+C로 끕니다. 같은 --data로 다시 시작하면 이어집니다."
    ));
}
