//! The one loopback port behind all that a folder calls: the market, and the proxy that refuses the rest.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::a2a::http::Listener;
use crate::domain::clipped;
use crate::lang::msg;
use crate::remote::session::Notebook;
use crate::system::locked;

const BODY_BYTES: usize = 16 << 20;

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

struct Routes {
    host: Mutex<Host>,
    notes: Notebook,
}

pub struct LoopbackProxy {
    listener: Listener,
    routes: Arc<Routes>,
}

impl LoopbackProxy {
    pub fn start(notes: Notebook) -> anyhow::Result<Self> {
        let routes = Arc::new(Routes { host: Mutex::new(Arc::new(|_| Response::not_found())), notes });
        let router = axum::Router::new()
            .fallback(answer_any)
            .layer(axum::extract::DefaultBodyLimit::disable())
            .with_state(routes.clone());
        Ok(LoopbackProxy { listener: Listener::start((Ipv4Addr::LOCALHOST, 0).into(), router, BODY_BYTES)?, routes })
    }

    pub fn url(&self) -> String {
        self.listener.url()
    }

    pub fn host(&self, host: Host) {
        *locked(&self.routes.host) = host;
    }
}

async fn answer_any(
    State(routes): State<Arc<Routes>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, Json<Value>) {
    let answered = spawn_blocking(move || routes.answer(Request { method, uri, headers, body })).await;
    let Response(status, body) = answered.unwrap_or(Response(StatusCode::INTERNAL_SERVER_ERROR, Value::Null));
    (status, Json(body))
}

impl Routes {
    fn answer(&self, request: Request) -> Response {
        // Only a request to a proxy names a host.
        if let Some(host) = request.uri.host() {
            self.notes.add(msg!(
                "tried to reach {}, and was refused; MARKET_URL names this market",
                "{}에 접속하려 해서 막았습니다. 이 시장의 주소는 MARKET_URL에 있습니다",
                clipped(host, 80)
            ));
            return Response(StatusCode::FORBIDDEN, json!({"error": "trustmarket lets no request leave this machine"}));
        }
        let host = locked(&self.host).clone();
        host(request)
    }
}
