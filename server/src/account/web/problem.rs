//! A refusal, as the page's script reads it.

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::response::{IntoResponse, Response};
use http::{StatusCode, header};
use serde_json::json;

use super::session::set_cookie;
use super::throttle::TooMany;
use crate::account::draft::DraftError;
use crate::account::secret::CryptoError;
use crate::account::store::StoreError;

#[derive(Debug)]
pub(super) struct Problem {
    status: StatusCode,
    message: String,
    /// The input at fault.
    field: Option<&'static str>,
    retry_after_seconds: Option<u64>,
    clears_cookie: bool,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            field: None,
            retry_after_seconds: None,
            clears_cookie: false,
        }
    }

    pub fn not_found() -> Self {
        StoreError::NotFound.into()
    }

    /// Also clears the cookie, so that the page stays at its sign-in form.
    pub fn sign_in_again(message: String) -> Self {
        Self {
            clears_cookie: true,
            field: Some("session"),
            ..Self::new(StatusCode::UNAUTHORIZED, message)
        }
    }

    pub fn about(self, field: &'static str) -> Self {
        Self {
            field: Some(field),
            ..self
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (
            self.status,
            self.clears_cookie.then(|| set_cookie(String::new(), 0)),
            Json(json!({ "message": self.message, "field": self.field })),
        )
            .into_response();
        response.headers_mut().extend(
            self.retry_after_seconds
                .map(|seconds| (header::RETRY_AFTER, seconds.into())),
        );
        response
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        let status = match error {
            StoreError::SessionEnded => StatusCode::UNAUTHORIZED,
            StoreError::NotFound => StatusCode::NOT_FOUND,
            StoreError::TooManyCredentials | StoreError::TooManyGrants => StatusCode::CONFLICT,
            StoreError::AlreadyIssued => {
                return Self::new(StatusCode::CONFLICT, error.to_string()).about("request_key");
            }
            _ => {
                tracing::error!(%error, "account request failed");
                return Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "The account database failed. The server's log has the cause.",
                );
            }
        };
        Self::new(status, error.to_string())
    }
}

impl From<TooMany> for Problem {
    fn from(excess: TooMany) -> Self {
        Self {
            retry_after_seconds: Some(excess.seconds),
            ..Self::new(StatusCode::TOO_MANY_REQUESTS, excess.to_string())
        }
    }
}

impl From<CryptoError> for Problem {
    fn from(error: CryptoError) -> Self {
        StoreError::from(error).into()
    }
}

impl From<DraftError> for Problem {
    fn from(error: DraftError) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, error.to_string()).about(error.field())
    }
}

impl From<JsonRejection> for Problem {
    fn from(rejection: JsonRejection) -> Self {
        Self::new(rejection.status(), rejection.body_text())
    }
}

impl From<QueryRejection> for Problem {
    fn from(_: QueryRejection) -> Self {
        Self::new(
            StatusCode::BAD_REQUEST,
            "The cursor is not one that this list gave.",
        )
    }
}
