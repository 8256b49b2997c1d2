//! A2A on real sockets: a router for our shops, and a client for other people's.

mod client;
mod connections;
mod remote_shop;
mod router;

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

pub use client::{Peer, client_builder, client_for, fetch_card, is_loopback, read_json, web_url};
pub use connections::serve;
pub use remote_shop::RemoteShop;
pub use router::{Address, HostedShops, Listener, REQUEST_BYTES, router, version_of};

/// Carries the sockets of code that is not async itself. Never block on it from an async task.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("the system can start a thread")
    });
    &RUNTIME
}
