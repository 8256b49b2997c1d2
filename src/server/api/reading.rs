//! The calls that anyone may make, and that change nothing.

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Instructor, Parameters, Refused, Reply};
use crate::domain::{PublicKey, Role, ShopId, Text};
use crate::market::{Details, Review};
use crate::metrics;
use crate::server::books::Agent;
use crate::server::{Shared, now};

const LEDGER_PAGE: usize = 500;
const TRADES_PAGE: usize = 5000;

#[derive(Serialize)]
struct ShopList<'a> {
    round: usize,
    shops: Vec<ListedShop<'a>>,
}

#[derive(Serialize)]
struct ListedShop<'a> {
    name: &'a Text,
    url: &'a Text,
    pubkey: &'a PublicKey,
    reviews: Vec<ListedReview<'a>>,
}

#[derive(Serialize)]
struct ListedReview<'a> {
    #[serde(flatten)]
    review: &'a Review,
    /// Only where the round's rules show more than the class's.
    #[serde(flatten)]
    details: Option<&'a Details>,
}

pub async fn shops(State(server): State<Shared>) -> impl IntoResponse {
    let state = server.exchange.read();
    let listed = |id: ShopId| {
        let (shop, reputation) = (&state.market.registry().shops()[id.0], state.market.reputation(id));
        let reviews =
            reputation.reviews.iter().rev().map(|review| ListedReview { review, details: reputation.detailed(review) });
        ListedShop { name: &shop.name, url: &shop.url, pubkey: &shop.key, reviews: reviews.collect() }
    };
    Json(ShopList { round: state.market.round(), shops: state.books.listed(now()).map(listed).collect() })
        .into_response()
}

/// The lines go out as they are stored, so their hashes hold for any reader.
pub async fn ledger(State(server): State<Shared>, query: Parameters) -> Result<impl IntoResponse, Refused> {
    let after = query.number("after")?.unwrap_or(0);
    let lines = tokio::task::block_in_place(|| server.exchange.page(after, LEDGER_PAGE));
    let lines = lines.map_err(|error| Refused::new(StatusCode::SERVICE_UNAVAILABLE, error))?;
    Ok(([(header::CONTENT_TYPE, "application/json")], format!("[{}]", lines.join(","))))
}

pub async fn stats(State(server): State<Shared>) -> Json<Value> {
    let state = server.exchange.read();
    Json(metrics::stats::stats(&state.books.tally, state.market.round()))
}

pub async fn trades(State(server): State<Shared>, query: Parameters) -> Reply {
    Ok(Json(server.exchange.read().books.board.trades(query.number("after")?.unwrap_or(0), TRADES_PAGE)))
}

pub async fn board(State(server): State<Shared>, instructor: Result<Instructor, Refused>, query: Parameters) -> Reply {
    let state = server.exchange.read();
    let (round, books, now) = (query.number("round")?.unwrap_or(state.market.round()), &state.books, now());
    let mut board =
        books.board.of_round(round, &state.market, &books.tally, |shop| books.presence[shop.0].is_listed(now));
    if instructor.is_ok() {
        for (list, role) in [("shops", Role::Shop), ("buyers", Role::Buyer)] {
            for row in board[list].as_array_mut().into_iter().flatten() {
                let name = row["name"].as_str().unwrap_or_default().into();
                row["role"] = json!(books.roles.get(&Agent { role, name }));
            }
        }
    }
    Ok(Json(board))
}
