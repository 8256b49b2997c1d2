//! Shops that are served elsewhere: vetting one at its join, reaching it, and noticing when it falls silent.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use reqwest::Client;
use serde_json::Value;

use super::addresses::AddressRules;
use super::books::Presence;
use super::{Shared, now};
use crate::a2a::http::{Peer, client_builder, fetch_card, read_json, web_url};
use crate::domain::{ShopId, clipped};

const REPLY_WAIT: Duration = Duration::from_secs(10);
const REPLY_BYTES: usize = 64 << 10;
const WATCH_EVERY: Duration = Duration::from_secs(30);
/// Each costs a look-up of its host.
const INTERFACES: usize = 16;

#[derive(Clone)]
pub struct Outside {
    rules: AddressRules,
    client: Client,
}

impl Outside {
    pub fn new(rules: AddressRules) -> anyhow::Result<Self> {
        // A proxy would look names up by itself, out of the rules' sight.
        let client = client_builder().no_proxy().dns_resolver(Arc::new(rules.clone())).build()?;
        Ok(Outside { rules, client })
    }

    async fn allow(&self, url: &str, is_local_caller: bool) -> anyhow::Result<()> {
        let checked = self.rules.check(url, is_local_caller).await;
        checked.map_err(|why| anyhow!("the market will not call `{}`: {why}", clipped(url, 200)))
    }

    /// A shop may join if its card answers, and neither it nor its card points where the market will not go.
    pub async fn vet(&self, url: &str, is_local_caller: bool) -> anyhow::Result<()> {
        self.allow(url, is_local_caller).await?;
        let card = fetch_card(&self.client, url).await?;
        ensure!(card.supported_interfaces.len() <= INTERFACES, "a card may list up to {INTERFACES} interfaces");
        // Only the first is ever called. The others may have bindings, such as gRPC, that are not reached by a URL.
        let (first, others) = card.supported_interfaces.split_at(card.supported_interfaces.len().min(1));
        for interface in first.iter().chain(others.iter().filter(|other| web_url(&other.url).is_ok())) {
            self.allow(&interface.url, is_local_caller).await.context("in the shop's card")?;
        }
        Ok(())
    }

    /// For a shop that has joined. Only a local caller can have registered a loopback URL.
    pub async fn connect(&self, url: &str) -> anyhow::Result<Peer> {
        self.allow(url, true).await?;
        Peer::connect(self.client.clone(), url).await
    }

    /// A call beside A2A, to a shop that has joined.
    pub async fn post(&self, url: &str, body: &Value) -> anyhow::Result<Value> {
        self.allow(url, true).await?;
        read_json(self.client.post(url).json(body), REPLY_WAIT, REPLY_BYTES).await
    }

    async fn answers(&self, url: &str) -> bool {
        self.allow(url, true).await.is_ok() && fetch_card(&self.client, url).await.is_ok()
    }
}

/// Asks each outside shop for its card, each in a task of its own, for ever.
pub async fn watch(server: Shared) {
    loop {
        tokio::time::sleep(WATCH_EVERY).await;
        let state = server.exchange.read();
        for (index, shop) in state.market.registry().shops().iter().enumerate() {
            if let Presence::Answered(_) = state.books.presence[index] {
                let (server, url) = (server.clone(), shop.url.clone());
                tokio::spawn(async move {
                    if server.outside.answers(&url).await {
                        server.exchange.pen().state.books.note_answer(ShopId(index), now());
                    }
                });
            }
        }
    }
}
