//! What a house shop answers beyond A2A: a buyer's fingerprint, and its call for the attribution record.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::json;

use crate::domain::{Receipt, ShopId, Text};
use crate::market::identity::prove;
use crate::market::{Reason, Submission};
use crate::server::api::{Body, Refused, Reply};
use crate::server::{Server, Shared, held};
use crate::sim::cast::Identity;

#[derive(Deserialize)]
struct Sale {
    order: Text,
    receipt: Receipt,
}

fn shop_at(server: &Server, path: &str) -> Result<(ShopId, Identity), Refused> {
    let stalls = held(server.house.stalls.read());
    let found =
        stalls.iter().find(|(_, stall)| stall.path == path).map(|(id, stall)| (*id, stall.seat.identity.clone()));
    found.ok_or_else(|| Refused::new(StatusCode::NOT_FOUND, "no shop has this address"))
}

pub async fn proof(State(server): State<Shared>, Path(path): Path<String>, body: Body) -> Reply {
    let (id, shop) = shop_at(&server, &path)?;
    let (fingerprint, order) = (body.text("fingerprint")?, body.text("order")?.unwrap_or_default());
    let market = &server.exchange.read().market;
    let listed = market.merchants().listed(id).ok_or_else(|| Refused::denied(Reason::NoManifest.into(), None))?;
    listed.judge_fingerprint(fingerprint.as_deref()).map_err(|denial| Refused::denied(denial, None))?;
    Ok(Json(json!({"proof": prove(&shop.key, &listed.fingerprint, &order)})))
}

pub async fn attribution(State(server): State<Shared>, Path(path): Path<String>, body: Body) -> Reply {
    let ((id, shop), Sale { order, receipt }) = (shop_at(&server, &path)?, body.parse()?);
    let market = &server.exchange.read().market;
    let url = market.registry().shops()[id.0].url.clone();
    let record = market.attribution_due(&order, &url, &receipt);
    let record = record.ok_or_else(|| Refused::denied(Reason::NoPurchase.into(), None))?;
    if !market.seller_signed(&Submission { shop: url, receipt: Some(receipt), ..Submission::default() }) {
        return Err(Refused::forbidden("this shop did not sign this receipt"));
    }
    Ok(Json(json!(record.signed(&shop.key))))
}
