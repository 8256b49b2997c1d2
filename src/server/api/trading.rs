//! The calls that write: orders, results, reviews and the switch of rounds.

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use super::actions::refuse_if_refused;
use super::request::Body;
use super::{Instructor, Refused, Reply};
use crate::domain::{Receipt, Role, Signature, Stars, Text, clipped, limits};
use crate::market::{Event, OpenReview, Submission};
use crate::server::Shared;
use crate::server::books::Agent;
use crate::server::exchange::Written;

pub async fn order(State(server): State<Shared>, agent: Agent) -> Reply {
    let buyer = server.exchange.read().market.registry().buyer_named(&agent.name);
    let buyer =
        buyer.filter(|_| agent.role == Role::Buyer).ok_or_else(|| Refused::forbidden("only buyers get orders"))?;
    Ok(Json(json!(server.exchange.order(buyer, server.options.order_gap_millis)?)))
}

pub async fn result(State(server): State<Shared>, agent: Agent, mut body: Body) -> Reply {
    // An entry names its buyer and no role, so a shop could otherwise close the orders of a buyer with its name.
    if agent.role != Role::Buyer {
        return Err(Refused::forbidden("only buyers hand in results"));
    }
    let rules = *server.exchange.read().market.rules();
    let papers = body.take("papers").filter(|_| rules.takes_actions());
    let submission = Submission {
        buyer: agent.name,
        order: body.text("order")?,
        shop: body.url("shop")?,
        receipt: body.take("receipt").map_or(Ok(None), receipt)?,
        sig_buyer: body.take("sig_buyer").map(Signature::from),
        quote: body.take("quote").filter(|_| rules.signed_quote).and_then(|quote| serde_json::from_value(quote).ok()),
        papers: papers
            .map(serde_json::from_value)
            .transpose()
            .map_err(|why| Refused::bad(format!("`papers`: {why}")))?,
        stars: stars(&body),
        review: review_text(&body),
    };
    let written = server.exchange.submit(submission, |market, sent| market.check_signatures(sent));
    refuse_if_refused(&written)?;
    let Written { entry, effect, chain } = written;
    let Event::Result(verdict) = entry.event else {
        return Err(Refused::forbidden(format!("the market refused this result; entry {} says why", chain.seq)));
    };
    let mut reply = json!({
        "result": verdict.id, "ledger": chain.seq, "hash": chain.head, "round": entry.round,
        "checks": verdict.checks, "verified": verdict.verified, "review_accepted": effect.review_accepted,
    });
    if let Some(denial) = verdict.denial {
        reply["denial"] = json!(denial);
    }
    Ok(Json(reply))
}

pub async fn review(State(server): State<Shared>, agent: Agent, body: Body) -> Reply {
    let (shop, stars) = (body.url("shop").unwrap_or_default(), stars(&body).unwrap_or(0));
    let review = OpenReview { author: agent.name, review: review_text(&body), shop, stars };
    let mut pen = server.exchange.pen();
    pen.commit(pen.state.market.decide_review(pen.now, review)?);
    Ok(Json(json!({"accepted": true})))
}

pub async fn round(State(server): State<Shared>, _: Instructor, body: Body) -> Reply {
    let round = body.get("round").as_u64().and_then(|round| usize::try_from(round).ok());
    let Written { entry, chain, .. } =
        server.exchange.switch_round(round.unwrap_or(usize::MAX)).map_err(Refused::bad)?;
    Ok(Json(json!({"round": entry.round, "ledger": chain.seq})))
}

fn receipt(sent: Value) -> Result<Option<Receipt>, Refused> {
    match sent {
        Value::Object(fields) if fields.is_empty() => Ok(None),
        Value::Object(fields) => Receipt::try_from(fields).map(Some).map_err(Refused::bad),
        _ => Err(Refused::bad("a receipt is a JSON object or null")),
    }
}

fn stars(body: &Body) -> Option<Stars> {
    body.get("stars").as_u64().filter(|stars| (1..=5).contains(stars)).map(|stars| stars as Stars)
}

fn review_text(body: &Body) -> Text {
    match body.get("review") {
        Value::Null => Text::default(),
        Value::String(text) => clipped(text, limits::REVIEW_CHARS).into(),
        other => clipped(&other.to_string(), limits::REVIEW_CHARS).into(),
    }
}
