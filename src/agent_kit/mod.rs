//! From here to class: a strategy as the three commands of `agent.json`, and the class's test of such a folder.

mod agent;
pub mod buying;
pub mod check;
mod diary;
mod evidence;
mod memory;
pub mod selling;
mod template;

pub use agent::Agent;
pub use evidence::{MEMORY_FOLDER, remembered_by};

pub use template::write_agent_folder;

/// The most that a shop list may hold.
const LIST_BYTES: usize = 16 << 20;
