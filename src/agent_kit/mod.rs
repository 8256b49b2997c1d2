//! From here to class: a strategy as the three commands of `agent.json`, and the class's test of such a folder.

mod template;

pub use template::write_agent_folder;
