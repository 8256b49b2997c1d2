//! Every error is `{"error": text}`, with the status that the kit acts on.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::market::{Denial, Refusal};

pub type Reply = Result<Json<Value>, ApiError>;

pub struct ApiError {
    status: StatusCode,
    body: Value,
}

impl ApiError {
    pub fn new(status: StatusCode, why: impl ToString) -> Self {
        ApiError { status, body: json!({"error": why.to_string()}) }
    }

    pub fn bad(why: impl ToString) -> Self {
        ApiError::new(StatusCode::BAD_REQUEST, why)
    }

    pub fn unauthorized(why: impl ToString) -> Self {
        ApiError::new(StatusCode::UNAUTHORIZED, why)
    }

    pub fn unavailable(why: impl ToString) -> Self {
        ApiError::new(StatusCode::SERVICE_UNAVAILABLE, why)
    }

    pub fn removed() -> Self {
        ApiError::forbidden("the instructor has removed this agent from the market")
    }

    pub fn forbidden(why: impl ToString) -> Self {
        ApiError::new(StatusCode::FORBIDDEN, why)
    }

    /// `entry` is the `refusal` entry, if the call left one.
    pub fn denied(denial: Denial, entry: Option<u64>) -> Self {
        let status = StatusCode::from_u16(denial.reason.status()).unwrap_or(StatusCode::FORBIDDEN);
        let body =
            json!({"error": denial.to_string(), "reason": denial.reason, "cause": denial.cause, "ledger": entry});
        ApiError { status, body }
    }

    pub fn too_soon(why: impl ToString, wait_millis: u64) -> Self {
        let mut error = ApiError::new(StatusCode::TOO_MANY_REQUESTS, why);
        error.body["wait"] = (wait_millis.div_ceil(100) as f64 / 10.0).into();
        error
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::TooSoon { wait_millis } => ApiError::too_soon(refusal, wait_millis),
            Refusal::NameTaken | Refusal::UrlTaken => ApiError::new(StatusCode::CONFLICT, refusal),
            Refusal::ReviewsClosed | Refusal::NoActions | Refusal::MoveByProfile => ApiError::forbidden(refusal),
            _ => ApiError::bad(refusal),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(self.body)).into_response()
    }
}
