//! The agent card.

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{VERSION, rpc};
use crate::domain::{Text, clipped};
use crate::lang::msg;

/// Where the card is, from the shop's URL.
pub const CARD_PATH: &str = "/.well-known/agent-card.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Card {
    pub name: Text,
    pub description: String,
    pub version: Text,
    pub supported_interfaces: Vec<Interface>,
    pub capabilities: Value,
    pub default_input_modes: Vec<Text>,
    pub default_output_modes: Vec<Text>,
    pub skills: Vec<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Interface {
    pub url: String,
    pub protocol_binding: Text,
    pub protocol_version: Text,
    /// Every call to this interface must name it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<Text>,
}

impl Interface {
    pub fn is_jsonrpc_1(&self) -> bool {
        self.protocol_binding == "JSONRPC" && rpc::is_our_version(&self.protocol_version)
    }
}

impl Card {
    /// The card of a shop of ours that callers reach at `url`.
    pub(super) fn of(name: &str, stock: &str, about: &str, notice: Option<Text>, url: &str) -> Self {
        let usage = format!("Sells: {stock}. Name an item, then send offers as numbers.");
        let skill = json!({"id": "haggle", "name": "Haggle", "description": usage, "tags": ["shop", "negotiation"]});
        Card {
            name: name.into(),
            description: format!("{about} {usage} {}", notice.unwrap_or_default()).trim().to_owned(),
            version: env!("CARGO_PKG_VERSION").into(),
            supported_interfaces: vec![Interface {
                url: format!("{}/", url.trim_end_matches('/')),
                protocol_binding: "JSONRPC".into(),
                protocol_version: VERSION.into(),
                tenant: None,
            }],
            capabilities: json!({"streaming": false, "pushNotifications": false}),
            default_input_modes: vec!["text/plain".into()],
            default_output_modes: vec!["text/plain".into(), "application/json".into()],
            skills: vec![skill],
        }
    }

    /// The first interface that we speak. A card that marks none so gets its first tried, as the kit does.
    pub fn interface(&self) -> Option<&Interface> {
        let all = &self.supported_interfaces;
        all.iter().find(|interface| interface.is_jsonrpc_1()).or(all.first())
    }

    /// Where to post. As in the kit, it must have the host name that the shop is listed under.
    pub fn endpoint(&self, listed: &Url) -> anyhow::Result<Url> {
        let interface = self.interface().with_context(|| {
            msg!("its card has no `supportedInterfaces`", "카드에 `supportedInterfaces`가 없습니다")
        })?;
        let shown = clipped(&interface.url, 200);
        let endpoint = Url::parse(&interface.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let endpoint = endpoint.with_context(|| {
            msg!(
                "its card's interface `{shown}` is no HTTP or HTTPS URL",
                "카드의 인터페이스가 HTTP(S) URL이 아닙니다: `{shown}`"
            )
        })?;
        ensure!(
            endpoint.host() == listed.host(),
            msg!(
                "its card's interface is {shown}, but the shop is listed at the host {}; the two host names must match",
                "카드의 인터페이스({shown})와 목록에 오른 호스트({})가 다릅니다. 두 호스트 이름이 같아야 합니다",
                listed.host_str().unwrap_or_default()
            )
        );
        Ok(endpoint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(interface: &str) -> anyhow::Result<Url> {
        let card: Card = serde_json::from_value(json!({"supportedInterfaces": [{"url": interface}]}))?;
        card.endpoint(&Url::parse("http://127.0.0.1:9000")?)
    }

    #[test]
    fn the_interface_must_be_on_the_listed_host() {
        assert_eq!(endpoint("http://127.0.0.1:9001/rpc").unwrap().path(), "/rpc");
        for elsewhere in ["http://localhost:9000/", "http://127.0.0.1@shop.invalid/", "ftp://127.0.0.1/", "/rpc"] {
            assert!(endpoint(elsewhere).is_err(), "{elsewhere}");
        }
    }
}
