//! Signed actions. Each is decided and entered under one lock, so of two that race, one sees the other.

use axum::Json;
use axum::extract::State;
use serde_json::json;

use super::error::{ApiError, Reply};
use super::request::{Body, Instructor, Origin};
use crate::domain::{Receipt, Role, Text};
use crate::engine::{Commit, Keys, Registrar};
use crate::market::identity::Profile;
use crate::market::{Action, Event, Signed};
use crate::server::app::Shared;
use crate::server::clock::now;
use crate::server::live_market::Written;
use crate::server::records::Agent;

pub async fn act(
    State(app): State<Shared>,
    origin: Origin,
    agent: Result<Agent, ApiError>,
    instructor: Result<Instructor, ApiError>,
    body: Body,
) -> Reply {
    // The signature says who acts. The token only keeps strangers from filling the ledger with refusals.
    if instructor.is_err() {
        origin.admit_entry(&app, &agent?, body.bytes)?;
    }
    let signed: Signed = body.parse()?;
    let mut has_vetted_url = false;
    match &signed.action {
        Action::Registrar(_) => return Err(ApiError::forbidden("this market holds the registry's key itself")),
        Action::Principal(_) => instructor.map(|Instructor| ())?,
        Action::Profile(Profile { url: Some(url), .. }) if url.ends_with('/') => {
            return Err(ApiError::bad("a signed `url` has no trailing slash"));
        }
        Action::Profile(Profile { url: Some(url), .. }) if would_pass(&app, &signed) => {
            app.shop_client.vet(url, origin.is_local).await.map_err(|error| ApiError::bad(format!("{error:#}")))?;
            has_vetted_url = true;
        }
        _ => {}
    }
    enter(&app, signed, has_vetted_url)
}

fn would_pass(app: &Shared, signed: &Signed) -> bool {
    let decided = app.live.read().market.decide_action(now(), signed.clone());
    decided.is_ok_and(|entry| entry.is_some_and(|entry| matches!(entry.event, Event::Action(_))))
}

fn enter(app: &Shared, signed: Signed, has_vetted_url: bool) -> Reply {
    let action = signed.action.clone();
    let mut writer = app.live.writer();
    let Some(entry) = writer.market().decide_action(writer.now(), signed)? else {
        let Action::Profile(change) = action else { unreachable!("only a profile change can be retried") };
        return Ok(Json(json!({"ledger": writer.market().profile(&change.name, change.role).map(|(_, entry)| entry)})));
    };
    let moves = matches!((&action, &entry.event), (Action::Profile(Profile { url: Some(_), .. }), Event::Action(_)));
    if moves && !has_vetted_url {
        return Err(ApiError::too_soon("the market changed during this call; send it again", 100));
    }
    let written = writer.enter(entry);
    refuse_if_refused(&written)?;
    let mut reply = json!({"ledger": written.chain.seq, "hash": written.chain.head});
    match action {
        Action::Genesis(_) | Action::Profile(_) if writer.market().rules().manifests => {
            Registrar(app.keys.registrar()).upkeep(&mut writer)
        }
        Action::Purchase(purchase) => {
            reply["attribution"] =
                json!(writer.market().attribution_due(&purchase.order, &purchase.shop, &Receipt::default()));
        }
        _ => {}
    }
    Ok(Json(reply))
}

/// A `refusal` entry is an error for its sender, with the status of its reason.
pub fn refuse_if_refused(Written { entry, chain, .. }: &Written) -> Result<(), ApiError> {
    match &entry.event {
        Event::Refusal(refused) => Err(ApiError::denied(refused.denial, Some(chain.seq))),
        _ => Ok(()),
    }
}

/// What an agent needs to know before it signs.
pub async fn me(State(app): State<Shared>, Agent { role, name }: Agent) -> Reply {
    let market = &app.live.read().market;
    let id = market.registry().holder(&name, role).map(|key| key.agent_id()).unwrap_or_default();
    let profile = market.profile(&name, role).map(|(profile, _)| profile);
    let shop = if role == Role::Shop { market.registry().shop_named(&name) } else { None };
    Ok(Json(json!({
        "agent": id, "name": name, "role": role, "seq": market.next_sequence(&id), "rules": market.rules(),
        "revision": profile.map_or(0, Profile::revision),
        "about": profile.map_or(&Text::default(), |profile| &profile.about),
        "merchant": shop.and_then(|shop| market.merchants().of(shop)).map(|merchant| &merchant.id),
    })))
}
