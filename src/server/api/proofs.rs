//! What a house shop answers beyond A2A: a buyer's fingerprint, and its call for the attribution record.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::error::{ApiError, Reply};
use super::request::Body;
use crate::domain::{Receipt, SecretKey, ShopId, Text};
use crate::market::identity::prove;
use crate::market::{Reason, Submission};
use crate::server::app::Shared;

#[derive(Deserialize)]
struct Sale {
    order: Text,
    receipt: Receipt,
}

fn shop_at(app: &Shared, path: &str) -> Result<(ShopId, SecretKey), ApiError> {
    let found = tokio::task::block_in_place(|| app.house.shop_at(path));
    found.ok_or_else(|| ApiError::new(StatusCode::NOT_FOUND, "no shop has this address"))
}

pub async fn proof(State(app): State<Shared>, Path(path): Path<String>, body: Body) -> Reply {
    let (id, key) = shop_at(&app, &path)?;
    let fingerprint = body.text("fingerprint")?;
    let order = body.text("order")?.unwrap_or_default();
    let market = &app.live.read().market;
    let listed = market.merchants().listed(id).ok_or_else(|| ApiError::denied(Reason::NoManifest.into(), None))?;
    listed.judge_fingerprint(fingerprint.as_deref()).map_err(|denial| ApiError::denied(denial, None))?;
    Ok(Json(json!({"proof": prove(&key, &listed.fingerprint, &order)})))
}

pub async fn attribution(State(app): State<Shared>, Path(path): Path<String>, body: Body) -> Reply {
    let (id, key) = shop_at(&app, &path)?;
    let Sale { order, receipt } = body.parse()?;
    let market = &app.live.read().market;
    let url = market.registry().shops()[id.0].url.clone();
    let record = market.attribution_due(&order, &url, &receipt);
    let record = record.ok_or_else(|| ApiError::denied(Reason::NoPurchase.into(), None))?;
    if !market.seller_signed(&Submission { shop: url, receipt: Some(receipt), ..Submission::default() }) {
        return Err(ApiError::forbidden("this shop did not sign this receipt"));
    }
    Ok(Json(json!(record.signed(&key))))
}
