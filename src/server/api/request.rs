//! What a handler can ask of a request: who sent it, its body and its query.

use std::collections::HashMap;
use std::str::FromStr;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use subtle::ConstantTimeEq;

use super::Refused;
use crate::domain::Text;
use crate::server::Shared;
use crate::server::books::Agent;

pub const BODY_BYTES: usize = 64 << 10;
const BODY_TIME: Duration = Duration::from_secs(30);
/// Parts of a body go into an entry, which is deeper still and must stay readable.
const BODY_DEPTH: usize = 32;
/// Of a URL or an order id.
const FIELD_CHARS: usize = 2000;

pub fn bearer(server: &Shared, headers: &HeaderMap) -> Option<Agent> {
    let (scheme, token) = headers.get("authorization")?.to_str().ok()?.split_once(' ')?;
    server.exchange.read().books.bearer(token.trim()).filter(|_| scheme.eq_ignore_ascii_case("bearer")).cloned()
}

impl FromRequestParts<Shared> for Agent {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self, Refused> {
        let why = "join first, and send the token as `Authorization: Bearer TOKEN`";
        bearer(server, &parts.headers).ok_or_else(|| Refused::new(StatusCode::UNAUTHORIZED, why))
    }
}

/// Proof that a request carries the admin token.
pub struct Instructor;

impl FromRequestParts<Shared> for Instructor {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self, Refused> {
        match parts.headers.get("x-admin-token") {
            Some(token) if token.as_bytes().ct_eq(server.admin_token.as_bytes()).into() => Ok(Instructor),
            _ => Err(Refused::forbidden("this call needs the admin token in `x-admin-token`")),
        }
    }
}

pub struct Parameters(HashMap<String, String>);

impl FromRequestParts<Shared> for Parameters {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Refused> {
        Query::try_from_uri(&parts.uri).map(|Query(pairs)| Parameters(pairs)).map_err(Refused::bad)
    }
}

impl Parameters {
    pub fn text(&self, key: &str) -> Result<&str, Refused> {
        self.0.get(key).map(String::as_str).ok_or_else(|| Refused::bad(format!("the query needs `{key}`")))
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Result<Option<T>, Refused> {
        let typed = self.0.get(key).filter(|typed| !typed.is_empty());
        typed
            .map(|typed| typed.parse())
            .transpose()
            .map_err(|_| Refused::bad(format!("`{key}` must be a whole number")))
    }
}

/// A JSON object, whatever content type it came with.
pub struct Body(Map<String, Value>);

impl FromRequest<Shared> for Body {
    type Rejection = Refused;

    async fn from_request(request: Request, server: &Shared) -> Result<Self, Refused> {
        let bytes = tokio::time::timeout(BODY_TIME, Bytes::from_request(request, server)).await;
        let bytes = bytes.map_err(|_| Refused::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"))?;
        let why = format!("a body must arrive whole, in at most {BODY_BYTES} bytes");
        Body::read(&bytes.map_err(|rejection| Refused::new(rejection.status(), why))?)
    }
}

/// `serde_json` gives keys that start with its own name a meaning, so an entry with one would not read back the same.
fn is_storable(value: &Value, depth_left: usize) -> bool {
    let inner = |value| depth_left > 0 && is_storable(value, depth_left - 1);
    match value {
        Value::Array(items) => items.iter().all(inner),
        Value::Object(fields) => fields.iter().all(|(key, value)| !key.starts_with("$serde_json") && inner(value)),
        _ => true,
    }
}

impl Body {
    fn read(bytes: &[u8]) -> Result<Self, Refused> {
        let json = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        match json.map_err(|error| Refused::bad(format!("the body is not JSON: {error}")))? {
            value if !is_storable(&value, BODY_DEPTH) => {
                Err(Refused::bad(format!("the body nests deeper than {BODY_DEPTH} levels, or has a `$serde_json` key")))
            }
            Value::Object(fields) => Ok(Body(fields)),
            _ => Err(Refused::bad("the body must be a JSON object")),
        }
    }

    pub fn parse<T: DeserializeOwned>(self) -> Result<T, Refused> {
        serde_path_to_error::deserialize(Value::Object(self.0)).map_err(Refused::bad)
    }

    /// An absent value is null.
    pub fn get(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key).filter(|value| !value.is_null())
    }

    pub fn text(&self, key: &str) -> Result<Option<Text>, Refused> {
        match self.get(key) {
            Value::Null => Ok(None),
            Value::String(text) if text.chars().count() <= FIELD_CHARS => Ok(Some(text.into())),
            _ => Err(Refused::bad(format!("`{key}` must be a string of at most {FIELD_CHARS} characters"))),
        }
    }

    /// Without its trailing slashes, and empty if it is absent.
    pub fn url(&self, key: &str) -> Result<Text, Refused> {
        Ok(self.text(key)?.unwrap_or_default().trim_end_matches('/').into())
    }
}
