//! The registry's calls: its key, a shop's manifest, the signed search, and the instructor's rulings.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::error::{ApiError, Reply};
use super::request::{Body, Instructor, Parameters};
use crate::domain::{ShopId, Text};
use crate::engine::{Commit, Keys, Registrar};
use crate::market::identity::{Lifecycle, TOP_TIER, Tier};
use crate::market::{Market, Reason};
use crate::server::app::Shared;
use crate::server::clock::now;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ruling {
    /// Its name.
    shop: Text,
    state: Option<Lifecycle>,
    tier: Option<Tier>,
}

fn require_manifests(market: &Market) -> Result<(), ApiError> {
    if market.rules().manifests { Ok(()) } else { Err(ApiError::forbidden("this round has no manifests")) }
}

fn current(market: &Market, shop: Option<ShopId>) -> Reply {
    let listed = shop.and_then(|shop| market.merchants().listed(shop));
    let listed = listed.ok_or_else(|| ApiError::denied(Reason::NoManifest.into(), None))?;
    Ok(Json(json!({"manifest": listed.signed, "fingerprint": listed.fingerprint, "ledger": listed.entry})))
}

pub async fn key(State(app): State<Shared>) -> Reply {
    let pubkey = app.keys.registrar().public();
    Ok(Json(json!({"agent": pubkey.agent_id(), "pubkey": pubkey})))
}

pub async fn resolve(State(app): State<Shared>, query: Parameters) -> Reply {
    let market = &app.live.read().market;
    require_manifests(market)?;
    current(market, market.registry().shop_at(&query.text("shop")?.trim_end_matches('/').into()))
}

pub async fn search(State(app): State<Shared>, query: Parameters) -> Reply {
    let wanted = (query.text("item")?.into(), query.number("min_tier")?.unwrap_or(1));
    let state = app.live.read();
    let now = now();
    require_manifests(&state.market)?;
    Ok(Json(json!(state.market.search(state.records.listed(now), wanted, &app.keys.registrar(), now))))
}

pub async fn rule(State(app): State<Shared>, _: Instructor, body: Body) -> Reply {
    let Ruling { shop, state, tier } = body.parse()?;
    if tier.is_some_and(|tier| !(1..=TOP_TIER).contains(&tier)) {
        return Err(ApiError::bad(format!("`tier` goes from 1 to {TOP_TIER}")));
    }
    let mut writer = app.live.writer();
    require_manifests(writer.market())?;
    let shop = writer.market().registry().shop_named(&shop).ok_or_else(|| ApiError::bad("no shop has this name"))?;
    if writer.market().merchants().listed(shop).is_some_and(|listed| listed.manifest.state == Lifecycle::Revoked) {
        return Err(ApiError::new(StatusCode::CONFLICT, "a shop that is revoked stays so"));
    }
    Registrar(app.keys.registrar()).rule(&mut writer, shop, state, tier);
    current(writer.market(), Some(shop))
}
