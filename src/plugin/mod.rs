//! Strategies that speak the plug-in protocol, which `docs/protocol.md` specifies. A [`Link`] carries its lines: to a
//! process in `remote`, and to Pyodide in `web`.

mod acts;
mod buyer;
mod channel;
pub mod python;
mod shop;
mod wire;

pub use buyer::PluginBuyer;
pub use channel::{Begun, Channel, House, Launch, Link, PluginReply, Prompt, house_line, model_line};
pub use shop::PluginShop;
