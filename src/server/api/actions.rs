//! Signed actions. Each is decided and entered under one lock, so of two that race, one sees the other.

use std::net::SocketAddr;

use axum::Json;
use axum::extract::{ConnectInfo, State};
use axum::http::HeaderMap;
use serde_json::json;

use super::request::Body;
use super::{Instructor, Refused, Reply};
use crate::domain::{Receipt, Role, Text};
use crate::market::identity::Profile;
use crate::market::{Action, Event, Signed};
use crate::server::Shared;
use crate::server::addresses::is_direct_local;
use crate::server::books::Agent;
use crate::server::exchange::Written;
use crate::sim::beyond::Counter;

pub async fn act(
    State(server): State<Shared>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    (agent, instructor): (Result<Agent, Refused>, Result<Instructor, Refused>),
    headers: HeaderMap,
    body: Body,
) -> Reply {
    // The signature says who acts. The token only keeps strangers from filling the ledger with refusals.
    if instructor.is_err() {
        agent?;
    }
    let signed: Signed = body.parse()?;
    match &signed.action {
        Action::Registrar(_) => return Err(Refused::forbidden("this market holds the registry's key itself")),
        Action::Principal(_) => instructor.map(|Instructor| ())?,
        Action::Profile(Profile { url: Some(url), .. }) if url.ends_with('/') => {
            return Err(Refused::bad("a signed `url` has no trailing slash"));
        }
        Action::Profile(Profile { url: Some(url), .. }) if would_pass(&server, &signed) => {
            let vetted = server.outside.vet(url, is_direct_local(peer.ip(), &headers)).await;
            return vetted
                .map_err(|error| Refused::bad(format!("{error:#}")))
                .and_then(|()| enter(&server, signed, true));
        }
        _ => {}
    }
    enter(&server, signed, false)
}

fn would_pass(server: &Shared, signed: &Signed) -> bool {
    let decided = server.exchange.read().market.decide_action(crate::server::now(), signed.clone());
    decided.is_ok_and(|entry| entry.is_some_and(|entry| matches!(entry.event, Event::Action(_))))
}

fn enter(server: &Shared, signed: Signed, has_vetted_url: bool) -> Reply {
    let (mut pen, action) = (server.exchange.pen(), signed.action.clone());
    let Some(entry) = pen.market().decide_action(pen.now, signed)? else {
        let Action::Profile(change) = action else { unreachable!("only a profile change can be retried") };
        return Ok(Json(json!({"ledger": pen.market().profile(&change.name, change.role).map(|(_, entry)| entry)})));
    };
    let moves = matches!((&action, &entry.event), (Action::Profile(Profile { url: Some(_), .. }), Event::Action(_)));
    if moves && !has_vetted_url {
        return Err(Refused::too_soon("the market changed during this call; send it again", 100));
    }
    let written = pen.commit(entry);
    refuse_if_refused(&written)?;
    let mut reply = json!({"ledger": written.chain.seq, "hash": written.chain.head});
    match action {
        Action::Genesis(_) | Action::Profile(_) => server.update_manifests(&mut pen),
        Action::Purchase(purchase) => {
            reply["attribution"] =
                json!(pen.market().attribution_due(&purchase.order, &purchase.shop, &Receipt::default()));
        }
        _ => {}
    }
    Ok(Json(reply))
}

/// A `refusal` entry is an error for its sender, with the status of its reason.
pub fn refuse_if_refused(Written { entry, chain, .. }: &Written) -> Result<(), Refused> {
    match &entry.event {
        Event::Refusal(refused) => Err(Refused::denied(refused.denial, Some(chain.seq))),
        _ => Ok(()),
    }
}

/// What an agent needs to know before it signs.
pub async fn me(State(server): State<Shared>, Agent { role, name }: Agent) -> Reply {
    let market = &server.exchange.read().market;
    let id = market.registry().holder(&name, role).map(|key| key.agent_id()).unwrap_or_default();
    let profile = market.profile(&name, role).map(|(profile, _)| profile);
    let shop = market.registry().shop_named(&name).filter(|_| role == Role::Shop);
    Ok(Json(json!({
        "agent": id, "name": name, "role": role, "seq": market.next_sequence(&id), "rules": market.rules(),
        "revision": profile.map_or(0, Profile::revision),
        "about": profile.map_or(&Text::default(), |profile| &profile.about),
        "merchant": shop.and_then(|shop| market.merchants().of(shop)).map(|merchant| &merchant.id),
    })))
}
