//! Talking to a shop that nobody vouches for: every wait and every body has a bound.

use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use reqwest::{Client, ClientBuilder, RequestBuilder, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::{Host, Url};

use crate::a2a::{CARD_PATH, Card, Message, State, Status, Task, VERSION, VERSION_HEADER};
use crate::domain::clipped;
use crate::lang::msg;

const CARD_WAIT: Duration = Duration::from_secs(10);
const CARD_BYTES: usize = 64 << 10;
/// A seller may be waiting for a language model.
const REPLY_WAIT: Duration = Duration::from_secs(120);
const REPLY_BYTES: usize = 1 << 20;
const POLL_EVERY: Duration = Duration::from_millis(200);

/// A client that follows no redirect. Add your own resolver or proxy rule to it.
pub fn client_builder() -> ClientBuilder {
    // It fails only when the provider is installed already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with no CMake or NASM")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().redirect(redirect::Policy::none()).connect_timeout(CARD_WAIT).timeout(REPLY_WAIT)
}

/// A client for `url`. It takes the environment's proxy, except to this machine.
pub fn client_for(url: &str) -> anyhow::Result<Client> {
    let url = web_url(url)?;
    let builder = client_builder();
    let builder = match (is_loopback(&url), url.scheme()) {
        // Loading the system's certificates takes longer than a whole local haggle.
        (true, "http") => builder.no_proxy().tls_certs_only([]),
        (true, _) => builder.no_proxy(),
        (false, _) => builder,
    };
    Ok(builder.build()?)
}

pub fn web_url(url: &str) -> anyhow::Result<Url> {
    let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    parsed.with_context(|| {
        msg!("`{}` is no http:// or https:// URL", "http://나 https:// 주소가 아닙니다: `{}`", clipped(url, 200))
    })
}

pub fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

/// Sends `request` and reads a 200 reply of at most `most_bytes`, all within `wait`.
pub async fn read_json<T: DeserializeOwned>(
    request: RequestBuilder,
    wait: Duration,
    most_bytes: usize,
) -> anyhow::Result<T> {
    let explain = |error: reqwest::Error| {
        if error.is_timeout() { too_slow(wait) } else { anyhow!("{}", anyhow::Error::new(error).root_cause()) }
    };
    let mut response = request.timeout(wait).send().await.map_err(explain)?;
    ensure!(response.status() == 200, msg!("it answered HTTP {}", "HTTP {} 응답이 왔습니다", response.status()));
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(explain)? {
        body.extend_from_slice(&chunk);
        ensure!(
            body.len() <= most_bytes,
            msg!("its reply is over the limit of {most_bytes} bytes", "응답이 한도 {most_bytes}바이트를 넘습니다")
        );
    }
    // Serde's own words would quote the reply, which whoever sees this error may have no right to read.
    let unfit = |error: serde_json::Error| {
        msg!(
            "its reply is not the JSON due, at line {}, column {}",
            "응답이 기대한 JSON이 아닙니다({}행 {}열)",
            error.line(),
            error.column()
        )
    };
    Ok(serde_json::from_slice(&body).map_err(unfit)?)
}

fn too_slow(wait: Duration) -> anyhow::Error {
    msg!("no full answer came within {:.0} s", "{:.0}초 안에 답이 다 오지 않았습니다", wait.as_secs_f64()).into()
}

fn brief(what: impl ToString) -> String {
    clipped(&what.to_string(), 200).to_owned()
}

pub async fn fetch_card(client: &Client, url: &str) -> anyhow::Result<Card> {
    let at = web_url(&format!("{}{CARD_PATH}", url.trim_end_matches('/')))?;
    let request = client.get(at.clone()).header(VERSION_HEADER, VERSION);
    read_json(request, CARD_WAIT, CARD_BYTES).await.with_context(|| msg!("no card at {at}", "카드가 없습니다: {at}"))
}

/// A shop whose card has answered.
#[derive(Clone)]
pub struct Peer {
    pub card: Card,
    pub endpoint: Url,
    /// How long one answer may take.
    pub wait: Duration,
    client: Client,
}

#[derive(Deserialize)]
struct Sent {
    task: Option<Task>,
    message: Option<Message>,
}

impl Peer {
    pub async fn connect(client: Client, url: &str) -> anyhow::Result<Self> {
        let card = fetch_card(&client, url).await?;
        Ok(Peer { endpoint: card.endpoint(&web_url(url)?)?, card, wait: REPLY_WAIT, client })
    }

    /// Says `text`, within `task` or to begin one, and waits until the shop has answered.
    pub async fn say(&self, text: &str, task: Option<&Task>) -> anyhow::Result<Task> {
        tokio::time::timeout(self.wait, self.exchange(text, task)).await.map_err(|_| too_slow(self.wait))?
    }

    async fn exchange(&self, text: &str, task: Option<&Task>) -> anyhow::Result<Task> {
        let id = format!("{:016x}", getrandom::u64()?);
        let message = Message::new(Message::BUYER, &id, text, task);
        let mut task = match self.call("SendMessage", json!({"message": message}), self.wait).await? {
            Sent { task: Some(task), .. } => task,
            // A bare message leaves the talk open.
            Sent { message: Some(message), .. } => Task {
                id: message.task_id.clone().or_else(|| task.map(|task| task.id.clone())).unwrap_or_default(),
                context_id: message.context_id.clone().unwrap_or_default(),
                status: Status { state: State::InputRequired, message: Some(message) },
                artifacts: vec![],
            },
            _ => bail!(msg!("its result has neither `task` nor `message`", "결과에 `task`도 `message`도 없습니다")),
        };
        while matches!(task.status.state, State::Submitted | State::Working) {
            tokio::time::sleep(POLL_EVERY).await;
            task = self.call("GetTask", json!({"id": task.id}), self.wait).await?;
        }
        Ok(task)
    }

    /// Walks away. That needs no consent, so the shop's answer does not matter.
    pub async fn cancel(&self, task: &Task) {
        let _ = self.call::<Value>("CancelTask", json!({"id": task.id}), self.wait.min(CARD_WAIT)).await;
    }

    /// The whole reply to one call, be it a result or an error.
    pub async fn post(&self, method: &str, mut params: Value, wait: Duration) -> anyhow::Result<Value> {
        let tenant = self.card.interface().and_then(|interface| interface.tenant.as_deref()).unwrap_or_default();
        if !tenant.is_empty()
            && let Some(params) = params.as_object_mut()
        {
            params.insert("tenant".to_owned(), tenant.into());
        }
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let request = self.client.post(self.endpoint.clone()).header(VERSION_HEADER, VERSION).json(&body);
        read_json(request, wait, REPLY_BYTES).await
    }

    async fn call<T: DeserializeOwned>(&self, method: &str, params: Value, wait: Duration) -> anyhow::Result<T> {
        let reply = self.post(method, params, wait).await?;
        let error = &reply["error"];
        ensure!(
            error.is_null(),
            msg!(
                "it answered {method} with the error {}: {}",
                "{method} 호출에 오류 {}로 답했습니다: {}",
                brief(&error["code"]),
                brief(&error["message"])
            )
        );
        T::deserialize(&reply["result"]).map_err(|error| {
            msg!("its result is not A2A 1.0: {}", "결과가 A2A 1.0이 아닙니다: {}", brief(&error)).into()
        })
    }
}
