//! The class's HTTP API.
//!
//! A new call is a handler and a line in [`router`]. It gets the rate limit, and its reply waits for the disk.

mod actions;
mod joining;
mod manifests;
mod reading;
mod refusing;
mod request;
mod trading;
mod wallets;

use std::net::SocketAddr;

use axum::Router;
use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::{get, post};

pub use refusing::{Refused, Reply};
pub use request::{Body, Instructor, Parameters};

use super::rate::Caller;
use super::{Shared, dashboard, held, house, now};

pub fn router(server: Shared) -> Router {
    Router::new()
        .route("/api/join", post(joining::join))
        .route("/api/shops", get(reading::shops))
        .route("/api/orders", post(trading::order))
        .route("/api/results", post(trading::result))
        .route("/api/reviews", post(trading::review))
        .route("/api/ledger", get(reading::ledger))
        .route("/api/stats", get(reading::stats))
        .route("/api/trades", get(reading::trades))
        .route("/api/board", get(reading::board))
        .route("/api/admin/round", post(trading::round))
        .merge(beyond_round_2())
        .merge(dashboard::routes())
        .merge(house::routes(server.clone()).with_state(()))
        .fallback(async || Refused::new(StatusCode::NOT_FOUND, "this market has no such call"))
        .method_not_allowed_fallback(async || {
            Refused::new(StatusCode::METHOD_NOT_ALLOWED, "wrong method for this call")
        })
        .layer(DefaultBodyLimit::max(request::BODY_BYTES))
        .layer(from_fn_with_state(server.clone(), around_every_call))
        .with_state(server)
}

fn beyond_round_2() -> Router<Shared> {
    Router::new()
        .route("/api/me", get(actions::me))
        .route("/api/actions", post(actions::act))
        .route("/api/registry", get(manifests::key))
        .route("/api/registry/manifest", get(manifests::resolve))
        .route("/api/registry/search", get(manifests::search))
        .route("/api/permits", get(wallets::permit).post(wallets::default_permit))
        .route("/api/intents", post(wallets::intent))
        .route("/api/admin/manifest", post(manifests::rule))
        .route("/api/admin/memory", get(wallets::memory))
        .route("/shops/{path}/proof", post(house::proofs::proof))
        .route("/shops/{path}/attribution", post(house::proofs::attribution))
}

/// Reads wait for the disk too, so that nobody learns of an entry that a crash could take back.
async fn around_every_call(
    State(server): State<Shared>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Result<Response, Refused> {
    let agent = request::bearer(&server, request.headers());
    let caller = agent.map_or(Caller::Address(peer.ip()), Caller::Agent);
    held(server.rate.lock())
        .admit(caller, now())
        .map_err(|limit| Refused::too_soon(format!("over the limit of {limit} calls a second"), 1000))?;
    let response = next.run(request).await;
    server.exchange.journal.flushed().await.map_err(|why| Refused::new(StatusCode::SERVICE_UNAVAILABLE, why))?;
    Ok(response)
}
