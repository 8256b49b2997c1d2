//! Permits as they stand, and the default principal that the server plays for a buyer that has no other.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::json;

use super::request::Body;
use super::{Instructor, Parameters, Refused, Reply};
use crate::config::Principal;
use crate::domain::{Role, Time};
use crate::market::permits::Held;
use crate::market::{Market, Refusal};
use crate::server::books::Agent;
use crate::server::{Server, Shared, now};
use crate::sim::beyond::{Clock, Counter, Wallet};
use crate::sim::cast::Identity;

fn statement(market: &Market, permit: &str, now: Time) -> Reply {
    let account = market.wallets().account(permit);
    let account = account.ok_or_else(|| Refused::new(StatusCode::NOT_FOUND, "no permit has this id"))?;
    let claim = |Held { claim, entry, .. }: &Held| json!({"claim": claim, "ledger": entry});
    Ok(Json(json!({
        "permit": account.permit, "ledger": account.entry, "revoked": account.revoked, "spent": account.spent,
        "pubkey": market.wallets().principal_key(&account.permit.principal),
        "claims": market.wallets().open_claims(account, now).map(claim).collect::<Vec<_>>(),
    })))
}

/// It is named by its own agent id, so that no choice of a buyer's name reaches another principal's key.
fn default_principal(server: &Server, market: &Market, agent: &Agent) -> Result<Identity, Refused> {
    if agent.role != Role::Buyer || !market.rules().has_permits() {
        return Err(Refused::forbidden("only buyers have a principal, and only in a round with permits"));
    }
    let key = server.key_for(&["default principal", &agent.name]);
    Ok(Identity { name: key.public().agent_id(), key })
}

pub async fn permit(State(server): State<Shared>, query: Parameters) -> Reply {
    statement(&server.exchange.read().market, query.text("id")?, now())
}

pub async fn default_permit(State(server): State<Shared>, agent: Agent) -> Reply {
    let mut pen = server.exchange.pen();
    let principal = default_principal(&server, pen.market(), &agent)?;
    // Otherwise a buyer whose permit is tight, or was revoked, could simply ask for a looser one.
    if pen.market().wallets().principals_of(&agent.name).any(|other| *other != principal.name) {
        return Err(Refused::forbidden("another principal has given this buyer a permit, so it gets no default one"));
    }
    let mut wallet = Wallet::new(Principal::default(), principal, &server.exchange.scenario.items);
    wallet.buyers.push(agent.name);
    let clock = Clock { round_started: pen.state.books.round_started, moment: 0.0 };
    let permit = wallet.permit(&mut pen, clock);
    statement(pen.market(), &permit, pen.now)
}

/// The terms of the intent that a claim needs, and the token too if the default principal is the one to sign it.
pub async fn intent(State(server): State<Shared>, agent: Agent, body: Body) -> Reply {
    let (market, now) = (&server.exchange.read().market, now());
    let principal = default_principal(&server, market, &agent)?;
    let shop = market.registry().shop_at(&body.url("shop")?).ok_or(Refusal::UnknownShop)?;
    let held = market.open_claim(&body.text("order")?.unwrap_or_default(), now);
    let held = held.map_err(|denial| Refused::denied(denial, None))?;
    let terms = market.intent_due(held, shop, now).filter(|_| held.claim.buyer == agent.name);
    let terms = terms.ok_or_else(|| Refused::forbidden("this claim is another buyer's"))?;
    let token = (terms.iss == principal.name).then(|| terms.clone().signed(&principal.key));
    Ok(Json(json!({"terms": terms, "intent": token})))
}

/// What the house buyers have noted, in the form that a config's `memory` takes.
pub async fn memory(State(server): State<Shared>, _: Instructor) -> Reply {
    Ok(Json(json!(server.house.memory())))
}
