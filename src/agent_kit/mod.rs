//! From here to class: a strategy as the three commands of `agent.json`, and the class's test of such a folder.

mod agent;
pub mod buying;
pub mod check;
mod diary;
mod memory;
pub mod selling;
mod shop_list;
mod template;

pub use agent::Agent;
pub use shop_list::{ListedShop, read_shop_list};
pub use template::write_agent_folder;
