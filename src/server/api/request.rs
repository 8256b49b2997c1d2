//! What a handler can ask of a request: who sent it, its body and its query.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use axum::body::Bytes;
use axum::extract::{ConnectInfo, FromRequest, FromRequestParts, Query, Request};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use subtle::ConstantTimeEq;

use super::error::ApiError;
use crate::domain::Text;
use crate::server::addresses::is_direct_local;
use crate::server::app::Shared;
use crate::server::clock::now;
use crate::server::ledger_file::{VALUE_DEPTH, is_storable};
use crate::server::locks::held;
use crate::server::rate::BYTES_PER_HOUR;
use crate::server::records::Agent;

/// Of a URL or an order id.
const FIELD_CHARS: usize = 2000;
/// What the ledger adds to a body: the hashes, the time and the verdict.
const ENTRY_FRAME_BYTES: usize = 400;

pub fn bearer(app: &Shared, headers: &HeaderMap) -> Option<Agent> {
    let (scheme, token) = headers.get("authorization")?.to_str().ok()?.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("bearer") {
        return None;
    }
    app.live.read().records.bearer(token.trim()).cloned()
}

impl FromRequestParts<Shared> for Agent {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Shared) -> Result<Self, ApiError> {
        let why = "join first, and send the token as `Authorization: Bearer TOKEN`";
        let agent = bearer(app, &parts.headers).ok_or_else(|| ApiError::unauthorized(why))?;
        if app.live.read().records.removed().contains(&agent) {
            return Err(ApiError::removed());
        }
        Ok(agent)
    }
}

/// Proof that a request carries the admin token.
pub struct Instructor;

impl FromRequestParts<Shared> for Instructor {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Shared) -> Result<Self, ApiError> {
        match parts.headers.get("x-admin-token") {
            Some(token) if token.as_bytes().ct_eq(app.admin_token.as_bytes()).into() => Ok(Instructor),
            _ => Err(ApiError::forbidden("this call needs the admin token in `x-admin-token`")),
        }
    }
}

/// Where a request comes from.
pub struct Origin {
    pub address: IpAddr,
    /// Whether it looks like a program on this machine.
    pub is_local: bool,
}

impl FromRequestParts<Shared> for Origin {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Shared) -> Result<Self, ApiError> {
        let ConnectInfo(peer) =
            ConnectInfo::<SocketAddr>::from_request_parts(parts, app).await.map_err(ApiError::bad)?;
        Ok(Origin { address: peer.ip(), is_local: is_direct_local(peer.ip(), &parts.headers) })
    }
}

impl Origin {
    /// Counts an entry that closes no order. The gap between orders already bounds those that do.
    pub fn admit_entry(&self, app: &Shared, agent: &Agent, body_bytes: usize) -> Result<(), ApiError> {
        let bytes = (body_bytes + ENTRY_FRAME_BYTES) as u64;
        held(app.limits.lock()).admit_bytes(agent, self.address, bytes, now()).map_err(|wait_millis| {
            let why = format!(
                "over the limit on entries that close no order: {} MiB an hour for one agent",
                BYTES_PER_HOUR >> 20
            );
            ApiError::too_soon(why, wait_millis)
        })
    }
}

pub struct Parameters(HashMap<String, String>);

impl FromRequestParts<Shared> for Parameters {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, ApiError> {
        Query::try_from_uri(&parts.uri).map(|Query(pairs)| Parameters(pairs)).map_err(ApiError::bad)
    }
}

impl Parameters {
    pub fn text(&self, key: &str) -> Result<&str, ApiError> {
        self.0.get(key).map(String::as_str).ok_or_else(|| ApiError::bad(format!("the query needs `{key}`")))
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Result<Option<T>, ApiError> {
        let typed = self.0.get(key).filter(|typed| !typed.is_empty());
        typed
            .map(|typed| typed.parse())
            .transpose()
            .map_err(|_| ApiError::bad(format!("`{key}` must be a whole number")))
    }
}

/// A JSON object, whatever content type it came with.
pub struct Body {
    fields: Map<String, Value>,
    /// Its length as it was sent.
    pub bytes: usize,
}

impl FromRequest<Shared> for Body {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &Shared) -> Result<Self, ApiError> {
        Body::read(&Bytes::from_request(request, app).await.map_err(ApiError::bad)?)
    }
}

impl Body {
    fn read(bytes: &[u8]) -> Result<Self, ApiError> {
        let json = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        match json.map_err(|error| ApiError::bad(format!("the body is not JSON: {error}")))? {
            value if !is_storable(&value) => Err(ApiError::bad(format!(
                "the body nests deeper than {VALUE_DEPTH} levels, or has a `$serde_json` key"
            ))),
            Value::Object(fields) => Ok(Body { fields, bytes: bytes.len() }),
            _ => Err(ApiError::bad("the body must be a JSON object")),
        }
    }

    pub fn parse<T: DeserializeOwned>(self) -> Result<T, ApiError> {
        serde_path_to_error::deserialize(Value::Object(self.fields)).map_err(ApiError::bad)
    }

    /// An absent value is null.
    pub fn get(&self, key: &str) -> &Value {
        self.fields.get(key).unwrap_or(&Value::Null)
    }

    /// For a value that goes into the ledger as it is.
    pub fn bounded(&self, key: &str, most_bytes: usize) -> Result<Option<Value>, ApiError> {
        match self.get(key) {
            Value::Null => Ok(None),
            value if value.to_string().len() <= most_bytes => Ok(Some(value.clone())),
            _ => Err(ApiError::bad(format!("`{key}` has at most {most_bytes} bytes"))),
        }
    }

    pub fn text(&self, key: &str) -> Result<Option<Text>, ApiError> {
        match self.get(key) {
            Value::Null => Ok(None),
            Value::String(text) if text.chars().count() <= FIELD_CHARS => Ok(Some(text.into())),
            _ => Err(ApiError::bad(format!("`{key}` must be a string of at most {FIELD_CHARS} characters"))),
        }
    }

    /// Without its trailing slashes, and empty if it is absent.
    pub fn url(&self, key: &str) -> Result<Text, ApiError> {
        Ok(self.text(key)?.unwrap_or_default().trim_end_matches('/').into())
    }
}
