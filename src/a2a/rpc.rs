//! The JSON-RPC envelope, and the specification's error codes.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::domain::clipped;

pub const VERSION: &str = "1.0";
pub const VERSION_HEADER: &str = "a2a-version";

/// One POST to a shop's endpoint.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The `A2A-Version` header.
    pub version: Option<&'a str>,
    pub body: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    UnknownMethod = -32601,
    InvalidParams = -32602,
    UnknownTask = -32001,
    NotCancelable = -32002,
    NoPush = -32003,
    Unsupported = -32004,
    MediaType = -32005,
    Version = -32009,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RpcError {
    pub code: Code,
    pub message: String,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> RpcError {
        RpcError { code: self, message: message.into() }
    }
}

pub(super) struct Request {
    pub method: String,
    params: Value,
}

impl Request {
    pub fn params<T: DeserializeOwned>(&self) -> Result<T, RpcError> {
        T::deserialize(&self.params).map_err(|error| Code::InvalidParams.because(clipped(&error.to_string(), 200)))
    }
}

impl Call<'_> {
    /// Opens the envelope, lets `method` answer what is in it, and wraps the answer.
    pub(super) fn reply(self, method: impl FnOnce(Request) -> Result<Value, RpcError>) -> Value {
        let mut id = Value::Null;
        match self.open(&mut id).and_then(method) {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(RpcError { code, message }) => {
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": message}})
            }
        }
    }

    fn open(self, id: &mut Value) -> Result<Request, RpcError> {
        let body: Value = serde_json::from_slice(self.body).map_err(|error| Code::Parse.because(error.to_string()))?;
        let has_id = body["id"].is_string() || body["id"].is_number();
        if has_id {
            *id = body["id"].clone();
        }
        let is_call = has_id && body["jsonrpc"] == "2.0";
        let method = if is_call { body["method"].as_str() } else { None };
        let Some(method) = method else {
            return Err(Code::InvalidRequest.because(r#"send one object with "jsonrpc": "2.0", an id and a method"#));
        };
        if !self.version.is_some_and(is_our_version) {
            let version = clipped(self.version.unwrap_or("0.3"), 20);
            return Err(Code::Version.because(format!("A2A {version} is not spoken here; send `A2A-Version: 1.0`")));
        }
        Ok(Request { method: method.to_owned(), params: body["params"].clone() })
    }
}

/// A patch number does not matter.
pub(super) fn is_our_version(version: &str) -> bool {
    version.trim().split('.').take(2).eq(VERSION.split('.'))
}
