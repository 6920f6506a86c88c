//! A refusal, as OAuth words it.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode, header};
use serde_json::json;

use crate::account::secret::CryptoError;
use crate::account::store::StoreError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    AccessDenied,
    InvalidClient,
    InvalidClientMetadata,
    InvalidGrant,
    InvalidRedirectUri,
    InvalidRequest,
    InvalidTarget,
    ServerError,
    TemporarilyUnavailable,
    TooManyRequests { wait: Duration },
    UnsupportedGrantType,
    UnsupportedResponseType,
}

impl ErrorCode {
    pub fn name(self) -> &'static str {
        match self {
            Self::AccessDenied => "access_denied",
            Self::InvalidClient => "invalid_client",
            Self::InvalidClientMetadata => "invalid_client_metadata",
            Self::InvalidGrant => "invalid_grant",
            Self::InvalidRedirectUri => "invalid_redirect_uri",
            Self::InvalidRequest => "invalid_request",
            Self::InvalidTarget => "invalid_target",
            Self::ServerError => "server_error",
            Self::TemporarilyUnavailable | Self::TooManyRequests { .. } => {
                "temporarily_unavailable"
            }
            Self::UnsupportedGrantType => "unsupported_grant_type",
            Self::UnsupportedResponseType => "unsupported_response_type",
        }
    }

    pub fn because(self, description: impl Into<String>) -> OAuthError {
        OAuthError {
            code: self,
            description: description.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OAuthError {
    pub code: ErrorCode,
    pub description: String,
}

impl OAuthError {
    /// The status of a page that shows it.
    pub fn status(&self) -> StatusCode {
        match self.code {
            ErrorCode::TemporarilyUnavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorCode::TooManyRequests { .. } => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::BAD_REQUEST,
        }
    }
}

impl IntoResponse for OAuthError {
    fn into_response(self) -> Response {
        let body = json!({ "error": self.code.name(), "error_description": self.description });
        let mut response = (self.status(), Json(body)).into_response();
        match self.code {
            ErrorCode::InvalidClient => {
                *response.status_mut() = StatusCode::UNAUTHORIZED;
                let challenge = HeaderValue::from_static("Basic realm=\"forgeline\"");
                (response.headers_mut()).insert(header::WWW_AUTHENTICATE, challenge);
            }
            ErrorCode::TooManyRequests { wait } => {
                (response.headers_mut()).insert(header::RETRY_AFTER, wait.as_secs().into());
            }
            _ => {}
        }
        response
    }
}

impl From<StoreError> for OAuthError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::InvalidGrant(_) => ErrorCode::InvalidGrant.because(error.to_string()),
            // The one code on which both TypeScript SDKs keep their tokens and open the browser.
            StoreError::NeedsConsent => ErrorCode::ServerError.because(error.to_string()),
            StoreError::TooManyClients => {
                ErrorCode::TemporarilyUnavailable.because(error.to_string())
            }
            // Not `invalid_grant`: a host would throw its tokens away over a passing fault.
            _ => {
                tracing::error!(%error, "account request failed");
                ErrorCode::TemporarilyUnavailable
                    .because("The account database failed. The server's log has the cause.")
            }
        }
    }
}

impl From<CryptoError> for OAuthError {
    fn from(error: CryptoError) -> Self {
        StoreError::from(error).into()
    }
}
