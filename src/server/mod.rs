//! The market over HTTP, in real time: the class's API, the house agents, the dashboard and the ledger file.
//!
//! [`exchange`] is the one way to the market, for the API and the house agents alike.

mod addresses;
mod api;
mod books;
mod dashboard;
mod exchange;
mod folder;
mod house;
mod journal;
mod ledger_file;
mod office;
mod outside;
mod rate;

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, LockResult, Mutex};
use std::time::{Duration, SystemTime};

use anyhow::{Context, anyhow, ensure};
use axum::serve::ListenerExt;

use self::addresses::AddressRules;
use self::exchange::Exchange;
use self::outside::Outside;
use self::rate::Rate;
use crate::config::Scenario;
use crate::domain::Time;
use crate::report::Lang;

/// After a failed write, how long the calls under way get to hear of it.
const LAST_REPLIES: Duration = Duration::from_secs(1);

pub struct Options {
    pub host: String,
    pub port: u16,
    pub data: PathBuf,
    /// The round in which a new ledger opens.
    pub round: usize,
    pub order_gap_millis: u64,
    /// How many times faster than the config says the house agents act. At 0 they do not.
    pub pace: f64,
    /// Where others reach this server, if not at its own address.
    pub public_url: Option<String>,
    pub allows_private: bool,
    pub calls_per_second: u32,
    /// Otherwise it derives from the data folder's secret.
    pub admin_token: Option<String>,
    pub lang: Lang,
}

pub struct Server {
    options: Options,
    /// With no trailing slash.
    url: String,
    admin_token: String,
    exchange: Exchange,
    outside: Outside,
    house: house::House,
    rate: Mutex<Rate>,
    panels: dashboard::Panels,
}

type Shared = Arc<Server>;

/// What the instructor needs to know once the market is open.
pub struct Opened<'a> {
    pub url: &'a str,
    pub address: SocketAddr,
    pub admin_token: &'a str,
    pub round: usize,
    pub entries: u64,
}

/// Serves until an interrupt ends the program, or until the ledger cannot be written.
pub fn serve(scenario: Scenario, options: Options, announce: impl FnOnce(Opened)) -> anyhow::Result<Infallible> {
    let (server, socket) = open(scenario, options)?;
    house::open(&server)?;
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.block_on(server.exchange.journal.flushed()).map_err(|why| server.stopped(why))?;
    let (round, entries) = (server.exchange.read().market.round(), server.exchange.journal.progress().seq);
    announce(Opened {
        url: &server.url,
        address: socket.local_addr()?,
        admin_token: &server.admin_token,
        round,
        entries,
    });
    let why = runtime.block_on(listen(server.clone(), socket))?;
    runtime.shutdown_background();
    Err(server.stopped(why))
}

impl Server {
    fn stopped(&self, why: String) -> anyhow::Error {
        let ledger = self.exchange.folder.ledger.display();
        anyhow!("{why}\nEvery acknowledged entry is in {ledger}. Make room, and start again with the same --data.")
    }
}

fn open(scenario: Scenario, options: Options) -> anyhow::Result<(Shared, TcpListener)> {
    let Options { host, port, round, .. } = &options;
    let last = scenario.rounds.len() - 1;
    ensure!(*round <= last, "there is no round {round}: the rounds of `{}` go from 0 to {last}", scenario.name);
    ensure!(
        !scenario.has_folders(),
        "a student's folder joins a live market through the kit, so take it out of the config"
    );
    let exchange = Exchange::open(scenario, &options)?;
    let socket = TcpListener::bind((host.as_str(), *port))
        .with_context(|| format!("cannot listen on {host}, port {port}; try another --port"))?;
    if exchange.read().market.entries() == 0 {
        exchange.switch_round(*round).map_err(anyhow::Error::msg)?;
    }
    let mut address = socket.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let server = Server {
        url: options.public_url.clone().unwrap_or_else(|| format!("http://{address}")),
        admin_token: options.admin_token.clone().unwrap_or_else(|| exchange.folder.secret.token(&["admin"])),
        exchange,
        outside: Outside::new(AddressRules::new(options.allows_private))?,
        house: Default::default(),
        rate: Mutex::new(Rate::new(options.calls_per_second)),
        panels: Default::default(),
        options,
    };
    Ok((Arc::new(server), socket))
}

/// Gives the reason why it had to stop.
async fn listen(server: Shared, socket: TcpListener) -> anyhow::Result<String> {
    socket.set_nonblocking(true)?;
    // A reply that waits for the next packet costs a haggle more than all its signatures.
    let socket = tokio::net::TcpListener::from_std(socket)?.tap_io(|stream| drop(stream.set_nodelay(true)));
    let calls = api::router(server.clone()).into_make_service_with_connect_info::<SocketAddr>();
    tokio::spawn(axum::serve(socket, calls).into_future());
    tokio::spawn(outside::watch(server.clone()));
    let why = server.exchange.journal.failure().await;
    tokio::time::sleep(LAST_REPLIES).await;
    Ok(why)
}

fn now() -> Time {
    Time(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
}

/// A thread that panicked under a lock may have left the market half changed, so nobody may go on with it.
fn held<T>(lock: LockResult<T>) -> T {
    lock.unwrap_or_else(|_| panic!("another thread failed while it held this lock"))
}
