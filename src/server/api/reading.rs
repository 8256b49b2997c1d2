//! The calls that anyone may make, and that change nothing.

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::error::{ApiError, Reply};
use super::request::{Instructor, Parameters};
use crate::a2a::CARD_PATH;
use crate::domain::{Role, ShopId};
use crate::market::api::{ListedShop, ShopList};
use crate::metrics;
use crate::server::app::Shared;
use crate::server::clock::now;
use crate::server::live_market;
use crate::server::records::{Agent, ShopStatus};

pub async fn shops(State(app): State<Shared>) -> Json<ShopList> {
    let live_market::State { market, records, .. } = &*app.live.read();
    let listed = |id: ShopId| {
        let shop = &market.registry().shops()[id.0];
        ListedShop::new(&shop.name, shop.url.clone(), Some(&shop.key), &market.reputation(id))
    };
    Json(ShopList { round: market.round(), shops: records.listed(now()).map(listed).collect() })
}

/// The lines go out as they are stored, so their hashes hold for any reader.
pub async fn ledger(State(app): State<Shared>, query: Parameters) -> Result<impl IntoResponse, ApiError> {
    let after = query.number("after")?.unwrap_or(0);
    let lines = tokio::task::block_in_place(|| app.live.page(after)).map_err(ApiError::unavailable)?;
    Ok(([(header::CONTENT_TYPE, "application/json")], format!("[{}]", lines.join(","))))
}

pub async fn stats(State(app): State<Shared>) -> Json<Value> {
    let state = app.live.read();
    Json(metrics::stats::stats(&state.records.digest.tally, state.market.round()))
}

pub async fn trades(State(app): State<Shared>, query: Parameters) -> Reply {
    Ok(Json(app.live.read().records.board.trades(query.number("after")?)))
}

pub async fn board(State(app): State<Shared>, instructor: Result<Instructor, ApiError>, query: Parameters) -> Reply {
    let live_market::State { market, records, .. } = &*app.live.read();
    let round = query.number("round")?.unwrap_or(market.round());
    let now = now();
    let mut board =
        records.board.of_round(round, market, &records.digest.tally, |shop| records.statuses[shop.0].is_listed(now));
    for row in board["shops"].as_array_mut().into_iter().flatten() {
        let Some(shop) = row["name"].as_str().and_then(|name| market.registry().shop_named(name)) else { continue };
        row["card"] = json!(format!("{}{CARD_PATH}", market.registry().shops()[shop.0].url));
        row["house"] = json!(matches!(records.statuses[shop.0], ShopStatus::House { .. }));
        row["joined"] = json!(records.joined[shop.0]);
    }
    if instructor.is_ok() {
        for (list, role) in [("shops", Role::Shop), ("buyers", Role::Buyer)] {
            for row in board[list].as_array_mut().into_iter().flatten() {
                let name = row["name"].as_str().unwrap_or_default().into();
                row["role"] = json!(records.roles.get(&Agent { role, name }));
            }
        }
    }
    Ok(Json(board))
}
