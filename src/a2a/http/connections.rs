//! Accepts connections, so that those which say nothing cannot keep a class out.
//!
//! Each takes one of the process's open files. One that is slow to send its request is closed, and when files run
//! short, so is the one that has been quiet longest.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::ConnectInfo;
use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tower::ServiceExt;

use crate::lang::msg;
use crate::system::{locked, terminal};

/// For a request's head, and between two requests on one connection.
const HEAD_TIME: Duration = Duration::from_secs(20);
const BODY_TIME: Duration = Duration::from_secs(30);

const MOST_CONNECTIONS: u64 = 10_000;
const WARN_EVERY: Duration = Duration::from_secs(60);

/// The connections that are waiting for a request, or for the rest of one.
#[derive(Default)]
struct Connections {
    open: usize,
    /// The first is the first to be closed: those that never sent a whole request, and of them the oldest.
    quiet: BTreeMap<(bool, u64), Arc<Notify>>,
    turns: u64,
}

struct Connection {
    all: Arc<Mutex<Connections>>,
    close: Arc<Notify>,
    place: Mutex<(bool, u64)>,
}

impl Connection {
    fn new(all: &Arc<Mutex<Connections>>) -> Self {
        let connection = Connection { all: all.clone(), close: Arc::default(), place: Mutex::default() };
        locked(all).open += 1;
        connection.fall_quiet(false);
        connection
    }

    fn fall_quiet(&self, has_spoken: bool) {
        let mut all = locked(&self.all);
        all.turns += 1;
        let place = (has_spoken, all.turns);
        all.quiet.insert(place, self.close.clone());
        *locked(&self.place) = place;
    }

    fn get_busy(&self) {
        locked(&self.all).quiet.remove(&*locked(&self.place));
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.get_busy();
        locked(&self.all).open -= 1;
    }
}

/// How many connections there may be. The other files are for the ledger, and for our own calls to shops.
fn room() -> usize {
    // macOS starts a process at 256 files. Windows has no such limit, and gives back what it was asked for.
    let files = rlimit::increase_nofile_limit(2 * MOST_CONNECTIONS).unwrap_or(256);
    (files * 3 / 4).saturating_sub(16).clamp(8, MOST_CONNECTIONS) as usize
}

/// Serves until it is dropped.
pub async fn serve(socket: TcpListener, router: Router, body_bytes: usize) {
    let all = Arc::<Mutex<Connections>>::default();
    let room = room();
    let mut last_warning: Option<Instant> = None;
    loop {
        let accepted = socket.accept().await;
        if accepted.is_err() || locked(&all).open >= room {
            if last_warning.is_none_or(|then| then.elapsed() > WARN_EVERY) {
                last_warning = Some(Instant::now());
                terminal::warn(msg!(
                    "{} connections are open, so idle ones are being closed",
                    "연결이 {}개 열려 있어 놀고 있는 연결부터 닫습니다",
                    locked(&all).open
                ));
            }
            make_room(&all).await;
        }
        if let Ok((stream, peer)) = accepted {
            tokio::spawn(serve_one(stream, peer, router.clone(), body_bytes, Connection::new(&all)));
        }
    }
}

/// Closes one quiet connection, and waits a moment for that, or for a busy one to end.
async fn make_room(all: &Mutex<Connections>) {
    let before = locked(all).open;
    if let Some((_, close)) = locked(all).quiet.pop_first() {
        close.notify_one();
    }
    let started = Instant::now();
    while locked(all).open >= before && started.elapsed() < Duration::from_millis(20) {
        tokio::task::yield_now().await;
    }
}

async fn serve_one(stream: TcpStream, peer: SocketAddr, router: Router, body_bytes: usize, connection: Connection) {
    // A reply that waits for the next packet costs a haggle more than all its signatures.
    let _ = stream.set_nodelay(true);
    let connection = &connection;
    let router = &router;
    let answer = service_fn(|request: Request<Incoming>| async move {
        let (mut head, body) = request.into_parts();
        let body = match whole_body(body, body_bytes).await {
            Ok(body) => body,
            Err(refusal) => return Ok(refusal),
        };
        connection.get_busy();
        head.extensions.insert(ConnectInfo(peer));
        let response = router.clone().oneshot(Request::from_parts(head, Body::from(body))).await;
        connection.fall_quiet(true);
        response
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME);
    tokio::select! {
        // A reply that is ready goes out first. An error here is the caller's, who has gone.
        biased;
        _ = http.serve_connection(TokioIo::new(stream), answer) => {}
        () = connection.close.notified() => {}
    }
}

/// Until its body is there, a request counts as quiet.
async fn whole_body(body: Incoming, most_bytes: usize) -> Result<Bytes, Response> {
    let refuse = |status: StatusCode, why: &str| (status, axum::Json(json!({"error": why}))).into_response();
    match tokio::time::timeout(BODY_TIME, to_bytes(Body::new(body), most_bytes)).await {
        Ok(Ok(bytes)) => Ok(bytes),
        Ok(Err(_)) => Err(refuse(
            StatusCode::PAYLOAD_TOO_LARGE,
            &format!("a body must arrive whole, in at most {most_bytes} bytes"),
        )),
        Err(_) => Err(refuse(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time")),
    }
}
