//! Permits as they stand, and the default principal that the server plays for a buyer that has no other.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::json;

use super::error::{ApiError, Reply};
use super::request::{Body, Parameters};
use crate::config::Principal;
use crate::domain::{Role, Time};
use crate::engine::{Commit, Identity, Wallet};
use crate::market::permits::Held;
use crate::market::{Market, Refusal};
use crate::server::app::Shared;
use crate::server::clock::now;
use crate::server::records::Agent;

fn statement(market: &Market, permit: &str, now: Time) -> Reply {
    let account = market.wallets().account(permit);
    let account = account.ok_or_else(|| ApiError::new(StatusCode::NOT_FOUND, "no permit has this id"))?;
    let claim = |Held { claim, entry, .. }: &Held| json!({"claim": claim, "ledger": entry});
    Ok(Json(json!({
        "permit": account.permit, "ledger": account.entry, "revoked": account.revoked, "spent": account.spent,
        "pubkey": market.wallets().principal_key(&account.permit.principal),
        "claims": market.wallets().open_claims(account, now).map(claim).collect::<Vec<_>>(),
    })))
}

/// It is named by its own agent id, so that no choice of a buyer's name reaches another principal's key.
fn default_principal(app: &Shared, market: &Market, agent: &Agent) -> Result<Identity, ApiError> {
    if agent.role != Role::Buyer || !market.rules().has_permits() {
        return Err(ApiError::forbidden("only buyers have a principal, and only in a round with permits"));
    }
    let key = app.keys.default_principal(&agent.name);
    Ok(Identity::new(key.public().agent_id(), key))
}

pub async fn permit(State(app): State<Shared>, query: Parameters) -> Reply {
    statement(&app.live.read().market, query.text("id")?, now())
}

pub async fn default_permit(State(app): State<Shared>, agent: Agent) -> Reply {
    let mut writer = app.live.writer();
    let principal = default_principal(&app, writer.market(), &agent)?;
    // Otherwise a buyer whose permit is tight, or was revoked, could simply ask for a looser one.
    if writer.market().wallets().principals_of(&agent.name).any(|other| *other != principal.name) {
        return Err(ApiError::forbidden("another principal has given this buyer a permit, so it gets no default one"));
    }
    let mut wallet = Wallet::new(Principal::default(), principal, &app.live.scenario.items);
    wallet.buyers.push(agent.name);
    // The default terms revoke nothing, so the moment in the round does not matter.
    let permit = wallet.permit(&mut writer, 0.0);
    statement(writer.market(), &permit, writer.now())
}

/// The terms of the intent that a claim needs, and the token too if the default principal is the one to sign it.
pub async fn intent(State(app): State<Shared>, agent: Agent, body: Body) -> Reply {
    let market = &app.live.read().market;
    let now = now();
    let principal = default_principal(&app, market, &agent)?;
    let shop = market.registry().shop_at(&body.url("shop")?).ok_or(Refusal::UnknownShop)?;
    let held = market.open_claim(&body.text("order")?.unwrap_or_default(), now);
    let held = held.map_err(|denial| ApiError::denied(denial, None))?;
    let terms = if held.claim.buyer == agent.name { market.intent_due(held, shop, now) } else { None };
    let terms = terms.ok_or_else(|| ApiError::forbidden("this claim is another buyer's"))?;
    let token = (terms.iss == principal.name).then(|| terms.clone().signed(&principal.key));
    Ok(Json(json!({"terms": terms, "intent": token})))
}
