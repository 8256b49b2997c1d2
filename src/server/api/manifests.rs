//! The registry's calls: its key, a shop's manifest, the signed search, and the instructor's rulings.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::request::Body;
use super::{Instructor, Parameters, Refused, Reply};
use crate::domain::{ShopId, Text};
use crate::market::identity::{Lifecycle, TOP_TIER, Tier};
use crate::market::{Market, Reason};
use crate::server::{Shared, now};
use crate::sim::beyond::Counter;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ruling {
    /// Its name.
    shop: Text,
    state: Option<Lifecycle>,
    tier: Option<Tier>,
}

fn require_manifests(market: &Market) -> Result<(), Refused> {
    if market.rules().manifests { Ok(()) } else { Err(Refused::forbidden("this round has no manifests")) }
}

fn current(market: &Market, shop: Option<ShopId>) -> Reply {
    let listed = shop.and_then(|shop| market.merchants().listed(shop));
    let listed = listed.ok_or_else(|| Refused::denied(Reason::NoManifest.into(), None))?;
    Ok(Json(json!({"manifest": listed.signed, "fingerprint": listed.fingerprint, "ledger": listed.entry})))
}

pub async fn key(State(server): State<Shared>) -> Reply {
    let pubkey = server.registrar().0.public();
    Ok(Json(json!({"agent": pubkey.agent_id(), "pubkey": pubkey})))
}

pub async fn resolve(State(server): State<Shared>, query: Parameters) -> Reply {
    let market = &server.exchange.read().market;
    require_manifests(market)?;
    current(market, market.registry().shop_at(query.text("shop")?.trim_end_matches('/')))
}

pub async fn search(State(server): State<Shared>, query: Parameters) -> Reply {
    let wanted = (query.text("item")?.into(), query.number("min_tier")?.unwrap_or(1));
    let (state, now) = (server.exchange.read(), now());
    require_manifests(&state.market)?;
    Ok(Json(json!(state.market.search(state.books.listed(now), wanted, &server.registrar().0, now))))
}

pub async fn rule(State(server): State<Shared>, _: Instructor, body: Body) -> Reply {
    let Ruling { shop, state, tier } = body.parse()?;
    if tier.is_some_and(|tier| !(1..=TOP_TIER).contains(&tier)) {
        return Err(Refused::bad(format!("`tier` goes from 1 to {TOP_TIER}")));
    }
    let mut pen = server.exchange.pen();
    require_manifests(pen.market())?;
    let shop = pen.market().registry().shop_named(&shop).ok_or_else(|| Refused::bad("no shop has this name"))?;
    if pen.market().merchants().listed(shop).is_some_and(|listed| listed.manifest.state == Lifecycle::Revoked) {
        return Err(Refused::new(StatusCode::CONFLICT, "a shop that is revoked stays so"));
    }
    server.registrar().rule(&mut pen, shop, state, tier);
    current(pen.market(), Some(shop))
}
