//! A card and an endpoint under any path.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use axum::body::Bytes;
use axum::extract::{FromRequestParts, OriginalUri, RawPathParams, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, spawn_blocking};

use super::{runtime, serve};
use crate::a2a::{CARD_PATH, Call, Card, VERSION_HEADER};
use crate::lang::msg;

/// The class's limit on a request's body.
pub const REQUEST_BYTES: usize = 64 << 10;

/// Whoever owns the shops. Calls come on threads that may block. `None` means that there is no such shop.
pub trait HostedShops: Send + Sync + 'static {
    fn card(&self, address: &Address) -> Option<Card>;

    fn call(&self, address: &Address, call: Call) -> Option<Value>;
}

/// Which shop a request is for.
pub struct Address {
    /// The shop's URL as the caller knows it, through a tunnel too. It has no trailing slash.
    pub url: String,
    /// The value of each `{placeholder}` in the router's prefix.
    pub params: Vec<String>,
}

/// Serves `PREFIX/.well-known/agent-card.json` and `PREFIX`. The prefix is empty, or like `/shops/{name}`.
pub fn router(prefix: &str, host: Arc<dyn HostedShops>) -> Router {
    let routes =
        Router::new().route(&format!("{prefix}{CARD_PATH}"), get(card)).route(&format!("{prefix}/"), post(call));
    let routes = if prefix.is_empty() { routes } else { routes.route(prefix, post(call)) };
    routes.with_state(host)
}

async fn card(State(host): State<Arc<dyn HostedShops>>, address: Address) -> Response {
    respond(move || host.card(&address)).await
}

async fn call(
    State(host): State<Arc<dyn HostedShops>>,
    address: Address,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    respond(move || host.call(&address, Call { version: version_of(&uri, &headers), body: &body })).await
}

/// The A2A version that a request names, in its header or its query (A2A 3.6.1).
pub fn version_of<'a>(uri: &'a Uri, headers: &'a HeaderMap) -> Option<&'a str> {
    let mut pairs = uri.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    let in_query = pairs.find(|(name, _)| name.eq_ignore_ascii_case(VERSION_HEADER)).map(|(_, version)| version);
    header(headers, VERSION_HEADER).or(in_query)
}

async fn respond<T: Serialize + Send + 'static>(work: impl FnOnce() -> Option<T> + Send + 'static) -> Response {
    match spawn_blocking(work).await {
        Ok(Some(body)) => Json(body).into_response(),
        Ok(None) => (StatusCode::NOT_FOUND, Json(json!({"error": "there is no such shop"}))).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().filter(|value| !value.is_empty())
}

impl<S: Send + Sync> FromRequestParts<S> for Address {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let params = RawPathParams::from_request_parts(parts, state).await.map_err(IntoResponse::into_response)?;
        let Ok(OriginalUri(uri)) = OriginalUri::from_request_parts(parts, state).await;
        // A proxy adds to these lists, so the first member is what the caller typed.
        let first = |name| header(&parts.headers, name).and_then(|list| list.split(',').next());
        let scheme = first("x-forwarded-proto").filter(|scheme| *scheme == "https").unwrap_or("http");
        let host = first("x-forwarded-host").or_else(|| first("host")).unwrap_or("127.0.0.1");
        let path = uri.path().trim_end_matches(CARD_PATH).trim_end_matches('/');
        let params = params.iter().map(|(_, value)| value.to_owned()).collect();
        Ok(Address { url: format!("{scheme}://{host}{path}"), params })
    }
}

/// A server in the background, for code that is not async. Dropping it closes the port.
pub struct Listener {
    pub address: SocketAddr,
    serving: JoinHandle<()>,
}

impl Listener {
    /// Port 0 takes any free one.
    pub fn start(address: SocketAddr, router: Router, body_bytes: usize) -> anyhow::Result<Self> {
        let socket = runtime().block_on(TcpListener::bind(address));
        let socket = socket.with_context(|| msg!("cannot listen on {address}", "{address} 주소를 열 수 없습니다"))?;
        let address = socket.local_addr()?;
        let serving = runtime().spawn(serve(socket, router, body_bytes));
        Ok(Listener { address, serving })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.serving.abort();
    }
}
