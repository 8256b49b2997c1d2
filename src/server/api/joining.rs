//! `POST /api/join`.

use std::sync::LazyLock;

use axum::Json;
use axum::extract::State;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{ApiError, Reply};
use super::request::{Body, Instructor, Origin};
use crate::domain::{PublicKey, Role, Signature, Text, Time, limits};
use crate::engine::Commit;
use crate::market::{Entry, Join, Refusal, Registry};
use crate::server::app::Shared;
use crate::server::clock::now;
use crate::server::live_market;
use crate::server::locks::held;
use crate::server::rate::JOINS_PER_HOUR;
use crate::server::records::Agent;

const FRESH_SECONDS: f64 = 600.0;

/// Characters that show, and plain spaces. An emoji may be followed by the mark that asks for its colour form.
static VISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\p{Extended_Pictographic}\x{FE0F}| |[^\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\x{2800}])*$")
        .expect("a fixed pattern")
});

pub async fn join(
    State(app): State<Shared>,
    origin: Origin,
    instructor: Result<Instructor, ApiError>,
    body: Body,
) -> Reply {
    let join = read(&body, app.live.read().market.registry())?;
    // What will be refused anyway is refused before the wait for a card.
    decide(&app.live.read(), now(), &join, &body)?;
    if let Some(url) = &join.url {
        app.shop_client.vet(url, origin.is_local).await.map_err(|error| ApiError::bad(format!("{error:#}")))?;
    }
    let mut writer = app.live.writer();
    if let Some(entry) = decide(&writer.state, writer.now(), &join, &body)? {
        if instructor.is_err() {
            held(app.limits.lock()).admit_join(origin.address, writer.now()).map_err(|wait_millis| {
                ApiError::too_soon(
                    format!("over the limit of {JOINS_PER_HOUR} joins an hour from one address"),
                    wait_millis,
                )
            })?;
        }
        writer.enter(entry);
    }
    if let Some(shop) = join.url.and_then(|url| writer.market().registry().shop_at(&url)) {
        writer.state.records.note_answer(shop, now());
    }
    let agent = Agent { role: join.role, name: join.name };
    let token = agent.token(&app.live.folder.secret);
    Ok(Json(json!({"token": token, "name": agent.name, "role": agent.role, "round": writer.market().round()})))
}

fn read(body: &Body, registry: &Registry) -> Result<Join, ApiError> {
    let role = Role::deserialize(body.get("role")).map_err(|_| ApiError::bad("`role` must be `shop` or `buyer`"))?;
    let pubkey = PublicKey::from_text(&body.text("pubkey")?.unwrap_or_default());
    if !matches!(pubkey, PublicKey::Ed25519(_)) {
        return Err(ApiError::bad("`pubkey` must be the 32 bytes of an Ed25519 key, in padded standard base64"));
    }
    let url = (role == Role::Shop).then(|| body.url("url")).transpose()?;
    let sent = body.text("name")?.unwrap_or_default();
    // Whoever holds a name keeps it, however it is spelt.
    let name = if registry.holder(&sent, role) == Some(&pubkey) { sent } else { new_name(&sent)? };
    Ok(Join { name, pubkey, role, url })
}

fn new_name(sent: &str) -> Result<Text, Refusal> {
    let name = sent.trim();
    if VISIBLE.is_match(name) { Ok(name.into()) } else { Err(Refusal::BadName) }
}

fn decide(state: &live_market::State, now: Time, join: &Join, body: &Body) -> Result<Option<Entry>, ApiError> {
    let entry = state.market.decide_join(now, join.clone())?;
    let registry = state.market.registry();
    let removed = state.records.removed();
    if removed.contains(&Agent { role: join.role, name: join.name.clone() }) {
        return Err(ApiError::removed());
    }
    match registry.holder(&join.name, join.role) {
        // A public key is in the ledger for all to see, so showing it proves nothing.
        Some(_) if !is_signed(join, body, now) => Err(ApiError::unauthorized(format!(
            "joining again needs `sig` over {{name, role, url, ts}}, with `ts` within {FRESH_SECONDS} s of now"
        ))),
        None if registry.shops().len() + registry.buyers().len() >= limits::AGENTS + removed.len() => {
            Err(ApiError::forbidden(format!("the market is full: it takes {} agents", limits::AGENTS)))
        }
        _ => Ok(entry),
    }
}

/// The signature may cover the name and the URL as they were sent, or as they are stored.
fn is_signed(join: &Join, body: &Body, now: Time) -> bool {
    let ts = body.get("ts");
    let sig = Signature::from(body.get("sig").clone());
    let covers = |name: &Value, url: &Value| {
        join.pubkey.verifies(&json!({"name": name, "role": join.role, "url": url, "ts": ts}), &sig)
    };
    let covers_name = |name: &Value| covers(name, &json!(join.url)) || covers(name, body.get("url"));
    let is_fresh = ts.as_f64().is_some_and(|ts| (ts - now.seconds()).abs() <= FRESH_SECONDS);
    is_fresh && (covers_name(&json!(join.name)) || covers_name(body.get("name")))
}
