//! The calls of a trade: orders, results and reviews.

use axum::Json;
use axum::extract::State;
use serde_json::json;

use super::actions::refuse_if_refused;
use super::error::{ApiError, Reply};
use super::request::{Body, Origin};
use crate::domain::{Receipt, Role, Signature};
use crate::engine::Commit;
use crate::market::api::{handed_in_stars, review_text};
use crate::market::{Entry, Event, Market, OpenReview, Rules, Submission};
use crate::server::app::Shared;
use crate::server::live_market::Written;
use crate::server::records::Agent;

/// A good signature takes 90.
const SIGNATURE_BYTES: usize = 1 << 10;
const PAPERS_BYTES: usize = 8 << 10;

pub async fn order(State(app): State<Shared>, agent: Agent) -> Reply {
    let buyer = match agent.role {
        Role::Buyer => app.live.read().market.registry().buyer_named(&agent.name),
        Role::Shop => None,
    };
    let buyer = buyer.ok_or_else(|| ApiError::unauthorized("only buyers get orders"))?;
    Ok(Json(json!(app.live.order(buyer)?)))
}

pub async fn result(State(app): State<Shared>, agent: Agent, origin: Origin, body: Body) -> Reply {
    // An entry names its buyer and no role, so a shop could otherwise close the orders of a buyer with its name.
    if agent.role != Role::Buyer {
        return Err(ApiError::forbidden("only buyers hand in results"));
    }
    let rules = *app.live.read().market.rules();
    let (mut writer, entry) = app.live.decide_result(submission(&agent, &body, &rules)?);
    if !closes_an_order(writer.market(), &entry) {
        origin.admit_entry(&app, &agent, body.bytes)?;
    }
    let written = writer.enter(entry);
    drop(writer);
    refuse_if_refused(&written)?;
    let Written { entry, effect, chain } = written;
    let Event::Result(verdict) = entry.event else { unreachable!("a result gives a verdict or a refusal") };
    let mut reply = json!({
        "result": verdict.id, "ledger": chain.seq, "hash": chain.head, "round": entry.round,
        "checks": verdict.checks, "verified": verdict.verified, "review_accepted": effect.review_accepted,
    });
    if let Some(denial) = verdict.denial {
        reply["denial"] = json!(denial);
    }
    Ok(Json(reply))
}

fn submission(buyer: &Agent, body: &Body, rules: &Rules) -> Result<Submission, ApiError> {
    let mut submission = Submission {
        buyer: buyer.name.clone(),
        order: body.text("order")?,
        shop: body.url("shop")?,
        receipt: Receipt::of_result(body.get("receipt").clone()).map_err(ApiError::bad)?,
        sig_buyer: body.bounded("sig_buyer", SIGNATURE_BYTES)?.map(Signature::from),
        stars: handed_in_stars(body.get("stars")),
        review: review_text(body.get("review")),
        ..Submission::default()
    };
    if rules.signed_quote {
        submission.quote = body.bounded("quote", SIGNATURE_BYTES)?.and_then(|quote| serde_json::from_value(quote).ok());
    }
    if rules.takes_actions()
        && let Some(papers) = body.bounded("papers", PAPERS_BYTES)?
    {
        submission.papers = serde_json::from_value(papers).map_err(|why| ApiError::bad(format!("`papers`: {why}")))?;
    }
    Ok(submission)
}

/// For an entry that is not yet applied.
fn closes_an_order(market: &Market, entry: &Entry) -> bool {
    let Event::Result(result) = &entry.event else { return false };
    let order = result.order.as_ref().and_then(|id| market.desk().order(id));
    order.is_some_and(|order| !order.closed && order.is_for(market.registry().buyer_named(&result.buyer)))
}

pub async fn review(State(app): State<Shared>, agent: Agent, origin: Origin, body: Body) -> Reply {
    // The market says what is wrong with a missing shop or missing stars, once it has said whether it takes reviews.
    let review = OpenReview {
        author: agent.name.clone(),
        shop: body.url("shop").unwrap_or_default(),
        stars: handed_in_stars(body.get("stars")).unwrap_or(0),
        review: review_text(body.get("review")),
    };
    let mut writer = app.live.writer();
    let entry = writer.market().decide_review(writer.now(), review)?;
    origin.admit_entry(&app, &agent, body.bytes)?;
    writer.enter(entry);
    Ok(Json(json!({"accepted": true})))
}
