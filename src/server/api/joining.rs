//! `POST /api/join`.

use std::net::SocketAddr;

use axum::Json;
use axum::extract::{ConnectInfo, State};
use axum::http::HeaderMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::request::Body;
use super::{Refused, Reply};
use crate::domain::{PublicKey, Role, Signature, Time, limits};
use crate::market::{Entry, Join, Market};
use crate::server::addresses::is_direct_local;
use crate::server::books::Agent;
use crate::server::{Shared, now};

const FRESH_SECONDS: f64 = 600.0;

pub async fn join(
    State(server): State<Shared>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    let join = read(&body)?;
    // What will be refused anyway is refused before the wait for a card.
    decide(&server.exchange.read().market, now(), &join, &body)?;
    if let Some(url) = &join.url {
        server
            .outside
            .vet(url, is_direct_local(peer.ip(), &headers))
            .await
            .map_err(|error| Refused::bad(format!("{error:#}")))?;
    }
    let mut pen = server.exchange.pen();
    if let Some(entry) = decide(&pen.state.market, pen.now, &join, &body)? {
        pen.commit(entry);
    }
    if let Some(shop) = join.url.and_then(|url| pen.state.market.registry().shop_at(&url)) {
        pen.state.books.note_answer(shop, now());
    }
    let agent = Agent { role: join.role, name: join.name };
    let token = agent.token(&server.exchange.folder.secret);
    Ok(Json(json!({"token": token, "name": agent.name, "role": agent.role, "round": pen.state.market.round()})))
}

fn read(body: &Body) -> Result<Join, Refused> {
    let role = Role::deserialize(body.get("role")).map_err(|_| Refused::bad("`role` must be `shop` or `buyer`"))?;
    let pubkey = PublicKey::from_text(&body.text("pubkey")?.unwrap_or_default());
    if !matches!(pubkey, PublicKey::Ed25519(_)) {
        return Err(Refused::bad("`pubkey` must be the 32 bytes of an Ed25519 key, in padded standard base64"));
    }
    let url = (role == Role::Shop).then(|| body.url("url")).transpose()?;
    Ok(Join { name: body.text("name")?.unwrap_or_default(), pubkey, role, url })
}

fn decide(market: &Market, now: Time, join: &Join, body: &Body) -> Result<Option<Entry>, Refused> {
    let (entry, registry) = (market.decide_join(now, join.clone())?, market.registry());
    match registry.holder(&join.name, join.role) {
        // A public key is in the ledger for all to see, so showing it proves nothing.
        Some(_) if !is_signed(join, body, now) => Err(Refused::forbidden(format!(
            "joining again needs `sig` over {{name, role, url, ts}}, with `ts` within {FRESH_SECONDS} s of now"
        ))),
        None if registry.shops().len() + registry.buyers().len() >= limits::AGENTS => {
            Err(Refused::forbidden(format!("the market is full: it takes {} agents", limits::AGENTS)))
        }
        _ => Ok(entry),
    }
}

/// The signature may cover the URL as it was sent, or as it is stored.
fn is_signed(join: &Join, body: &Body, now: Time) -> bool {
    let (ts, sig) = (body.get("ts"), Signature::from(body.get("sig").clone()));
    let covers =
        |url: &Value| join.pubkey.verifies(&json!({"name": join.name, "role": join.role, "url": url, "ts": ts}), &sig);
    ts.as_f64().is_some_and(|ts| (ts - now.seconds()).abs() <= FRESH_SECONDS)
        && (covers(&json!(join.url)) || covers(body.get("url")))
}
