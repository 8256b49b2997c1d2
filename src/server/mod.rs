//! The market over HTTP, in real time: the class's API, the house agents, the dashboard and the ledger file.
//!
//! [`live_market`] is the one way to the market, for the API and the house agents alike.

mod addresses;
mod api;
mod app;
mod clock;
mod dashboard;
mod data_folder;
mod house;
mod journal;
mod ledger_file;
mod live_market;
mod locks;
mod operator_keys;
mod options;
mod rate;
mod records;
mod remembered;
mod shop_client;

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};

use self::addresses::AddressRules;
use self::app::{App, Shared};
use self::data_folder::DataFolder;
use self::house::House;
use self::live_market::LiveMarket;
use self::operator_keys::OperatorKeys;
pub use self::options::Options;
use self::rate::Limits;
pub use self::remembered::ConfigRequest;
use self::shop_client::ShopClient;
use crate::a2a::http::{self, REQUEST_BYTES};
use crate::config::Scenario;
use crate::lang::{Message, msg};

/// After a failed write, how long the calls under way get to hear of it.
const LAST_REPLIES: Duration = Duration::from_secs(1);

/// What the instructor needs to know once the market is open.
pub struct Opened<'a> {
    pub url: &'a str,
    pub address: SocketAddr,
    pub admin_token: &'a str,
    pub config: &'a str,
    pub round: usize,
    pub entries: u64,
}

/// Serves until an interrupt ends the program, or until the ledger cannot be written.
pub fn serve(config: &ConfigRequest, options: &Options, announce: impl FnOnce(Opened)) -> anyhow::Result<Infallible> {
    let (app, socket) = open(config, options)?;
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.block_on(app.live.journal.flushed()).map_err(|why| stopped(&app, why))?;
    let round = app.live.read().market.round();
    announce(Opened {
        url: &app.url,
        address: socket.local_addr()?,
        admin_token: &app.admin_token,
        config: &app.live.scenario.name,
        round,
        entries: app.live.journal.progress().seq,
    });
    app.house.start()?;
    let why = runtime.block_on(listen(app.clone(), socket))?;
    runtime.shutdown_background();
    Err(stopped(&app, why))
}

fn stopped(app: &App, why: Message) -> anyhow::Error {
    let ledger = app.live.folder.ledger.display();
    anyhow!(msg!(
        "{why}\nEvery acknowledged entry is in {ledger}. Make room, and start again with the same --data.",
        "{why}\n응답을 보낸 항목은 모두 {ledger} 파일에 있습니다. 공간을 확보한 뒤 같은 --data로 다시 시작하세요."
    ))
}

fn open(config: &ConfigRequest, options: &Options) -> anyhow::Result<(Shared, TcpListener)> {
    let folder = DataFolder::open(&options.data)?;
    let chosen = remembered::choose(&folder, config)?;
    let scenario = chosen.config.scenario_with_visible_cheats()?;
    check(&scenario, options.round)?;
    // The house's world borrows it for as long as the program runs.
    let scenario = Box::leak(Box::new(scenario));
    let live = Arc::new(LiveMarket::open(scenario, folder, options.order_gap_millis)?);

    let Options { host, port, .. } = options;
    let socket = TcpListener::bind((host.as_str(), *port)).with_context(|| {
        msg!(
            "cannot listen on {host}, port {port}; try another --port",
            "{host} 주소의 {port}번 포트를 열 수 없습니다. 다른 --port를 써 보세요"
        )
    })?;
    let mut address = socket.local_addr()?;
    // A bare TCP tunnel looks just like a caller on this machine.
    let is_public = options.public_url.is_some() || !address.ip().is_loopback();
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let url = options.public_url.clone().unwrap_or_else(|| format!("http://{address}"));
    let keys = OperatorKeys::new(live.folder.secret.clone(), url.clone());
    let shop_client = ShopClient::new(AddressRules::new(options.allows_private, !is_public))?;
    let house = House::new(live.clone(), keys.clone(), shop_client.clone(), chosen.has_neutral_names, options)?;

    chosen.save(&live.folder)?;
    if live.read().market.entries() == 0 {
        live.switch_round(options.round);
    }
    house.let_agents_in()?;
    let app = App {
        url,
        admin_token: options.admin_token.clone().unwrap_or_else(|| live.folder.secret.token(&["admin"])),
        lang: options.lang,
        live,
        keys,
        shop_client,
        house: Arc::new(house),
        limits: Mutex::new(Limits::new(options.calls_per_second)),
    };
    Ok((Arc::new(app), socket))
}

fn check(scenario: &Scenario, round: usize) -> anyhow::Result<()> {
    let name = &scenario.name;
    let last = scenario.rounds.len() - 1;
    ensure!(
        round <= last,
        msg!(
            "there is no round {round}: the rounds of `{name}` go from 0 to {last}",
            "{round}번 라운드는 없습니다. `{name}` 설정의 라운드는 0~{last}입니다"
        )
    );
    ensure!(
        !scenario.disguise && !scenario.redraw,
        msg!(
            "`disguise` and `redraw` are for simulations, so take them out of the config",
            "`disguise`와 `redraw`는 시뮬레이션용입니다. 설정에서 빼 주세요"
        )
    );
    ensure!(
        !scenario.has_folders(),
        msg!(
            "a student's folder joins a live market through the kit, so take it out of the config",
            "학생 폴더는 kit으로 실시간 시장에 참가합니다. 설정에서 빼 주세요"
        )
    );
    Ok(())
}

/// Gives the reason why it had to stop.
async fn listen(app: Shared, socket: TcpListener) -> anyhow::Result<Message> {
    socket.set_nonblocking(true)?;
    let socket = tokio::net::TcpListener::from_std(socket)?;
    tokio::spawn(http::serve(socket, api::router(app.clone(), dashboard::routes()), REQUEST_BYTES));
    tokio::spawn(app.shop_client.clone().watch_cards(app.live.clone()));
    let why = app.live.journal.failure().await;
    tokio::time::sleep(LAST_REPLIES).await;
    Ok(why)
}
