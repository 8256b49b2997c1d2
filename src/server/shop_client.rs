//! Calls to shops that are served elsewhere: vetting one at its join, reaching it, and noticing when it falls silent.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use reqwest::Client;
use serde_json::Value;

use super::addresses::AddressRules;
use super::clock::now;
use super::live_market::LiveMarket;
use super::records::ShopStatus;
use crate::a2a::http::{Peer, client_builder, fetch_card, read_json, web_url};
use crate::domain::{ShopId, Text, clipped};

const REPLY_WAIT: Duration = Duration::from_secs(10);
const REPLY_BYTES: usize = 64 << 10;
const WATCH_EVERY: Duration = Duration::from_secs(30);
/// Each costs a look-up of its host.
const INTERFACES: usize = 16;

#[derive(Clone)]
pub struct ShopClient {
    rules: AddressRules,
    client: Client,
}

impl ShopClient {
    pub fn new(rules: AddressRules) -> anyhow::Result<Self> {
        // A proxy would look names up by itself, out of the rules' sight.
        let client = client_builder().no_proxy().dns_resolver(Arc::new(rules.clone())).build()?;
        Ok(ShopClient { rules, client })
    }

    async fn allow(&self, url: &str, is_local_caller: bool) -> anyhow::Result<()> {
        let refuse = |why: &str| anyhow!("the market will not call `{}`: {why}", clipped(url, 200));
        // Either would swallow the path that is added to the URL, and so let a caller choose what is fetched.
        ensure!(!url.contains(['?', '#']), refuse("a shop's URL has no query or fragment"));
        self.rules.check(url, is_local_caller).await.map_err(|why| refuse(&why))
    }

    /// For a shop that has joined. Only a local caller can have registered a loopback URL.
    async fn allow_joined(&self, url: &str) -> anyhow::Result<()> {
        self.allow(url, true).await
    }

    /// A shop may join if its card answers, and neither it nor its card points where the market will not go. The
    /// error repeats nothing that was fetched.
    pub async fn vet(&self, url: &str, is_local_caller: bool) -> anyhow::Result<()> {
        self.allow(url, is_local_caller).await?;
        let card = fetch_card(&self.client, url).await?;
        ensure!(card.supported_interfaces.len() <= INTERFACES, "a card may list up to {INTERFACES} interfaces");
        let called = card.interface().map(|interface| &interface.url);
        for (number, interface) in (1..).zip(&card.supported_interfaces) {
            // Other bindings, such as gRPC, are not reached by a URL.
            if Some(&interface.url) == called || web_url(&interface.url).is_ok() {
                let checked = self.rules.check(&interface.url, is_local_caller).await;
                checked
                    .map_err(|why| anyhow!("the market will not call interface {number} in the shop's card: {why}"))?;
            }
        }
        Ok(())
    }

    pub async fn connect(&self, url: &str) -> anyhow::Result<Peer> {
        self.allow_joined(url).await?;
        Peer::connect(self.client.clone(), url).await
    }

    /// A call beside A2A.
    pub async fn post(&self, url: &str, body: &Value) -> anyhow::Result<Value> {
        self.allow_joined(url).await?;
        read_json(self.client.post(url).json(body), REPLY_WAIT, REPLY_BYTES).await
    }

    /// Asks each student's shop for its card, each in a task of its own, for ever.
    pub async fn watch_cards(self, live: Arc<LiveMarket>) {
        loop {
            tokio::time::sleep(WATCH_EVERY).await;
            let state = live.read();
            for (index, shop) in state.market.registry().shops().iter().enumerate() {
                if let ShopStatus::Answered(_) = state.records.statuses[index] {
                    tokio::spawn(self.clone().check_card(live.clone(), ShopId(index), shop.url.clone()));
                }
            }
        }
    }

    async fn check_card(self, live: Arc<LiveMarket>, shop: ShopId, url: Text) {
        if self.allow_joined(&url).await.is_ok() && fetch_card(&self.client, &url).await.is_ok() {
            live.writer().state.records.note_answer(shop, now());
        }
    }
}
