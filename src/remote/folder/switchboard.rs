//! The one loopback port behind all that a folder calls: the market, its model, and the proxy that refuses the rest.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use super::harness::Model;
use super::session::{Notebook, locked};
use crate::a2a::{CARD_PATH, http::Listener};
use crate::domain::clipped;

/// A folder's call to its `MARKET_URL`.
pub struct Request {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub struct Response(pub StatusCode, pub Value);

impl Response {
    pub fn ok(body: Value) -> Self {
        Response(StatusCode::OK, body)
    }

    pub fn not_found() -> Self {
        Response(StatusCode::NOT_FOUND, json!({"error": "the simulated market has no such page"}))
    }
}

type Host = Arc<dyn Fn(Request) -> Response + Send + Sync>;

struct Lines {
    model: Model,
    /// Secret, because a live model spends the user's money and any local program can reach the port.
    model_path: String,
    host: Mutex<Host>,
    notes: Notebook,
}

pub struct Switchboard {
    listener: Listener,
    lines: Arc<Lines>,
}

impl Switchboard {
    pub fn start(model: Model, notes: Notebook) -> anyhow::Result<Self> {
        let model_path = format!("/model/{:x}{:x}", getrandom::u64()?, getrandom::u64()?);
        let lines = Arc::new(Lines { model, model_path, host: Mutex::new(Arc::new(|_| Response::not_found())), notes });
        let router = axum::Router::new().fallback(pick_up).with_state(lines.clone());
        Ok(Switchboard { listener: Listener::start((Ipv4Addr::LOCALHOST, 0).into(), router)?, lines })
    }

    pub fn url(&self) -> String {
        self.listener.url()
    }

    pub fn model(&self) -> &Model {
        &self.lines.model
    }

    /// The port and the path for [`call`], with a space between.
    pub fn model_address(&self) -> String {
        format!("{} {}", self.listener.address.port(), self.lines.model_path)
    }

    pub fn host(&self, host: Host) {
        *locked(&self.lines.host) = host;
    }
}

impl Drop for Switchboard {
    fn drop(&mut self) {
        self.lines.model.hang_up();
    }
}

async fn pick_up(
    State(lines): State<Arc<Lines>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, Json<Value>) {
    let answered = spawn_blocking(move || lines.answer(Request { method, uri, headers, body })).await;
    let Response(status, body) = answered.unwrap_or(Response(StatusCode::INTERNAL_SERVER_ERROR, Value::Null));
    (status, Json(body))
}

impl Lines {
    fn answer(&self, request: Request) -> Response {
        // Only a request to a proxy names a host.
        if let Some(host) = request.uri.host() {
            self.notes
                .add(format!("tried to reach {}, and was refused; MARKET_URL names this market", clipped(host, 80)));
            return Response(StatusCode::FORBIDDEN, json!({"error": "trustmarket lets no request leave this machine"}));
        }
        if request.uri.path() == self.model_path {
            let answer = serde_json::from_slice(&request.body).map(|question| self.model.answer(question));
            return answer.map_or_else(|_| Response::not_found(), |answer| Response::ok(json!(answer)));
        }
        let host = locked(&self.host).clone();
        host(request)
    }
}

/// Sends one request to a loopback port. The reply ends when the stream does.
pub fn call(port: u16, method: &str, path: &str, body: &str) -> io::Result<TcpStream> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    let head = format!("Host: 127.0.0.1:{port}\r\nConnection: close\r\nContent-Length: {}", body.len());
    stream.write_all(format!("{method} {path} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())?;
    Ok(stream)
}

pub fn serves_card(port: u16) -> bool {
    let mut reply = Vec::new();
    if let Ok(stream) = call(port, "GET", CARD_PATH, "") {
        // Hanging up early would put a traceback in the seller's log. Whatever has come by an error still counts.
        let _ = stream.set_read_timeout(Some(Duration::from_secs(1)));
        let _ = stream.take(64 << 10).read_to_end(&mut reply);
    }
    reply.get(8..12) == Some(b" 200")
}
