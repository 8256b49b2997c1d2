//! Where the [relay](super::relay) sends its prompts. One port and one folder serve all the agents of a command.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use tokio::task::spawn_blocking;

use super::question::{ADDRESS, COMMAND, ModelAnswer, Question, TEXT_BYTES};
use super::{AgentModel, relay};
use crate::a2a::http::Listener;
use crate::remote::ahead_of;
use crate::system::interrupt::Cleanup;
use crate::system::locked;

/// By a secret, because a live model spends the user's money and any local program can reach the port.
type Models = Arc<Mutex<HashMap<String, AgentModel>>>;

pub struct RelayServer {
    listener: Listener,
    models: Models,
    /// Holds the programs that stand for `claude`, `codex` and `HARNESS_CMD`.
    bin: PathBuf,
    _cleanup: Cleanup,
}

impl RelayServer {
    pub fn start() -> anyhow::Result<Self> {
        let (bin, _cleanup) = Cleanup::after(|| {
            let scratch = tempfile::Builder::new().prefix("trustmarket-").tempdir()?;
            anyhow::Ok((scratch.path().to_owned(), move || drop(scratch)))
        })?;
        relay::install(&bin)?;
        let models = Models::default();
        let router = axum::Router::new().route("/{secret}", axum::routing::post(answer));
        let router = router.layer(DefaultBodyLimit::disable()).with_state(models.clone());
        let listener = Listener::start((Ipv4Addr::LOCALHOST, 0).into(), router, 2 * TEXT_BYTES)?;
        Ok(RelayServer { listener, models, bin, _cleanup })
    }
}

async fn answer(
    State(models): State<Models>,
    Path(secret): Path<String>,
    Json(question): Json<Question>,
) -> Result<Json<ModelAnswer>, StatusCode> {
    let model = locked(&models).get(&secret).cloned().ok_or(StatusCode::NOT_FOUND)?;
    spawn_blocking(move || Json(model.answer_program(question))).await.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

/// A model that its agent's programs can reach, for as long as this is kept.
pub struct Relayed {
    pub model: AgentModel,
    server: Arc<RelayServer>,
    secret: String,
}

impl Relayed {
    pub fn new(model: AgentModel) -> anyhow::Result<Self> {
        let server = model.session().relay_server()?;
        let secret = format!("{:x}{:x}", getrandom::u64()?, getrandom::u64()?);
        locked(&server.models).insert(secret.clone(), model.clone());
        Ok(Relayed { model, server, secret })
    }

    /// Makes the calls of `command` to a model come here. `folders` follow ours on its path.
    pub fn lead_here(&self, command: &mut Command, folders: impl Iterator<Item = PathBuf>) {
        command.env("PATH", ahead_of("PATH", [self.server.bin.clone()].into_iter().chain(folders)));
        command.env(ADDRESS, format!("{}/{}", self.server.listener.url(), self.secret));
        command.env_remove("HARNESS_CMD").envs(self.model.has_command().then_some(("HARNESS_CMD", COMMAND)));
    }
}

impl Drop for Relayed {
    fn drop(&mut self) {
        locked(&self.server.models).remove(&self.secret);
        self.model.hang_up();
    }
}
