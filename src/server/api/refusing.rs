//! Every error is `{"error": text}`, with the status that the kit acts on.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::market::{Denial, Refusal};

pub type Reply = Result<Json<Value>, Refused>;

pub struct Refused {
    status: StatusCode,
    body: Value,
}

impl Refused {
    pub fn new(status: StatusCode, why: impl ToString) -> Self {
        Refused { status, body: json!({"error": why.to_string()}) }
    }

    pub fn bad(why: impl ToString) -> Self {
        Refused::new(StatusCode::BAD_REQUEST, why)
    }

    pub fn forbidden(why: impl ToString) -> Self {
        Refused::new(StatusCode::FORBIDDEN, why)
    }

    /// `entry` is the `refusal` entry, if the call left one.
    pub fn denied(denial: Denial, entry: Option<u64>) -> Self {
        let status = StatusCode::from_u16(denial.reason.status()).unwrap_or(StatusCode::FORBIDDEN);
        let body =
            json!({"error": denial.to_string(), "reason": denial.reason, "cause": denial.cause, "ledger": entry});
        Refused { status, body }
    }

    pub fn too_soon(why: impl ToString, wait_millis: u64) -> Self {
        let mut refused = Refused::new(StatusCode::TOO_MANY_REQUESTS, why);
        refused.body["wait"] = (wait_millis.div_ceil(100) as f64 / 10.0).into();
        refused
    }
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::TooSoon { wait_millis } => Refused::too_soon(refusal, wait_millis),
            Refusal::NameTaken | Refusal::UrlTaken => Refused::new(StatusCode::CONFLICT, refusal),
            Refusal::ReviewsClosed | Refusal::NoActions | Refusal::MoveByProfile => Refused::forbidden(refusal),
            _ => Refused::bad(refusal),
        }
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        (self.status, Json(self.body)).into_response()
    }
}
