//! The class's HTTP API.
//!
//! A new call is a handler and a line in [`router`]. It gets the rate limit, and its reply waits for the disk.

mod actions;
mod admin;
pub mod error;
mod joining;
mod manifests;
mod proofs;
mod reading;
pub mod request;
mod trading;
mod wallets;

use std::net::SocketAddr;

use axum::Router;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::{get, post};

use self::error::ApiError;
use super::app::Shared;
use super::clock::now;
use super::locks::held;
use super::rate::Caller;
use crate::a2a::http;

/// `pages` are served beside the API.
pub fn router(app: Shared, pages: Router<Shared>) -> Router {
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
        .route("/api/admin/round", post(admin::round))
        .route("/api/admin/remove", post(admin::remove))
        .merge(identity_and_permits())
        .merge(pages)
        .merge(http::router("/shops/{path}", app.house.clone()).with_state(()))
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "this market has no such call"))
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "wrong method for this call")
        })
        .layer(from_fn_with_state(app.clone(), around_every_call))
        .with_state(app)
}

fn identity_and_permits() -> Router<Shared> {
    Router::new()
        .route("/api/me", get(actions::me))
        .route("/api/actions", post(actions::act))
        .route("/api/registry", get(manifests::key))
        .route("/api/registry/manifest", get(manifests::resolve))
        .route("/api/registry/search", get(manifests::search))
        .route("/api/permits", get(wallets::permit).post(wallets::default_permit))
        .route("/api/intents", post(wallets::intent))
        .route("/api/admin/manifest", post(manifests::rule))
        .route("/api/admin/memory", get(admin::memory))
        .route("/shops/{path}/proof", post(proofs::proof))
        .route("/shops/{path}/attribution", post(proofs::attribution))
}

/// Reads wait for the disk too, so that nobody learns of an entry that a crash could take back.
async fn around_every_call(
    State(app): State<Shared>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let agent = request::bearer(&app, request.headers());
    let caller = agent.map_or(Caller::Address(peer.ip()), Caller::Agent);
    held(app.limits.lock())
        .admit_call(caller, now())
        .map_err(|limit| ApiError::too_soon(format!("over the limit of {limit} calls a second"), 1000))?;
    let response = next.run(request).await;
    app.live.journal.flushed().await.map_err(ApiError::unavailable)?;
    Ok(response)
}
