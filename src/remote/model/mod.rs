//! The one way to a language model, for built-ins, plug-ins and folders: the stand-in, a real model, or a recording.

mod agent;
mod command;
mod endpoint;
mod live;
mod question;
mod recording;
mod relay;
mod relay_server;
pub mod transcript;
mod usage;

pub use agent::{AgentModel, Asker, Patience};
pub use live::{Limits, Live};
pub use recording::Recording;
pub use relay::answer_as_model;
pub use relay_server::{RelayServer, Relayed};
pub use usage::Usage;
