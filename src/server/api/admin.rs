//! The instructor's calls.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::json;
use tokio::task::block_in_place;

use super::error::{ApiError, Reply};
use super::request::{Body, Instructor};
use crate::domain::{Role, Text};
use crate::server::app::Shared;
use crate::server::records::Agent;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Removal {
    name: Text,
    role: Role,
    /// Lets the agent back in.
    #[serde(default)]
    undo: bool,
}

pub async fn round(State(app): State<Shared>, _: Instructor, body: Body) -> Reply {
    let round = body.get("round").as_u64().and_then(|round| usize::try_from(round).ok());
    let last = app.live.scenario.rounds.len() - 1;
    let written = round.and_then(|round| app.live.switch_round(round));
    let written = written.ok_or_else(|| ApiError::bad(format!("the rounds go from 0 to {last}")))?;
    Ok(Json(json!({"round": written.entry.round, "ledger": written.chain.seq})))
}

pub async fn remove(State(app): State<Shared>, _: Instructor, body: Body) -> Reply {
    let Removal { name, role, undo } = body.parse()?;
    let agent = Agent { role, name: name.clone() };
    let state = app.live.read();
    if state.market.registry().holder(&name, role).is_none() {
        return Err(ApiError::bad(format!("no {} has this name", role.name())));
    }
    if state.records.roles.contains_key(&agent) {
        return Err(ApiError::bad(
            "this is a house agent; take it out of the config, and start again with --change-config",
        ));
    }
    drop(state);
    block_in_place(|| app.live.set_removed(agent, !undo))
        .map_err(|error| ApiError::unavailable(format!("{error:#}")))?;
    Ok(Json(json!({"name": name, "role": role, "removed": !undo})))
}

/// What the house buyers have noted, in the form that a config's `memory` takes.
pub async fn memory(State(app): State<Shared>, _: Instructor) -> Reply {
    Ok(Json(json!(block_in_place(|| app.house.memory()))))
}
