//! Plain-text refusals.

use std::time::Duration;

use axum::response::{IntoResponse, Response};
use http::{HeaderName, HeaderValue, StatusCode, header};

use crate::auth::Denial;

/// An answer outside MCP, whose text gives the cause and the fix.
pub(super) struct Refusal {
    status: StatusCode,
    pub message: String,
    header: Option<(HeaderName, HeaderValue)>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            header: None,
        }
    }

    pub fn method_not_allowed(allowed: &'static str) -> Self {
        Self::new(
            StatusCode::METHOD_NOT_ALLOWED,
            format!("This path takes only {allowed}."),
        )
        .with(header::ALLOW, HeaderValue::from_static(allowed))
    }

    /// A refusal that did nothing, and says when to try again.
    pub fn for_now(status: StatusCode, reason: &str, wait: Duration) -> Self {
        let seconds = wait.as_secs() + u64::from(wait.subsec_nanos() > 0);
        Self::new(
            status,
            format!("{reason} Nothing was done; try again in {seconds} s."),
        )
        .with(header::RETRY_AFTER, seconds.into())
    }

    /// Puts OAuth's challenge in place of a 401's bare one.
    pub fn challenging(self, challenge: Option<HeaderValue>) -> Self {
        match challenge.filter(|_| self.status == StatusCode::UNAUTHORIZED) {
            Some(challenge) => self.with(header::WWW_AUTHENTICATE, challenge),
            None => self,
        }
    }

    fn with(self, name: HeaderName, value: HeaderValue) -> Self {
        Self {
            header: Some((name, value)),
            ..self
        }
    }
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::Unauthorized(message) => Self::new(StatusCode::UNAUTHORIZED, message)
                .with(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
            Denial::Unavailable(reason) => Self::for_now(
                StatusCode::SERVICE_UNAVAILABLE,
                &reason,
                Duration::from_secs(5),
            ),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, self.message + "\n").into_response();
        let headers = response.headers_mut();
        headers.insert(
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        );
        headers.extend(self.header);
        response
    }
}
