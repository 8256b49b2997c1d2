//! Haggling over A2A 1.0 JSON-RPC. Only [`http`] knows of sockets.

mod card;
mod host;
#[cfg(feature = "native")]
pub mod http;
pub mod prose;
mod rpc;
mod wire;

pub use card::{CARD_PATH, Card, Interface};
pub use host::{Served, ShopHost, Talk};
pub use rpc::{Call, Code, RpcError, VERSION, VERSION_HEADER};
pub use wire::{Artifact, Message, Part, State, Status, Task};
