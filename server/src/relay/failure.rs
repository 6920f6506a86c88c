//! Why a relayed request failed, in the same kinds as a call made here.

use std::error::Error;

use forgeline_registry::mcp::{FAILURE_KIND_KEY, protocol_error};
use forgeline_registry::{Failure, FailureKind};
use rmcp::model::{CallToolResult, ErrorCode};
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::{ErrorData, ServiceError};
use serde::Deserialize;
use serde_json::Value;

use super::Relay;

const MAX_QUOTED_CHARS: usize = 300;

pub(super) enum RelayError {
    /// The server's own answer.
    Protocol(ErrorData),
    /// There was none.
    Link(Failure),
}

impl From<RelayError> for Failure {
    fn from(error: RelayError) -> Self {
        let error = match error {
            RelayError::Link(failure) => return failure,
            RelayError::Protocol(error) => error,
        };
        let stated = error.data.as_ref().map(|data| &data[FAILURE_KIND_KEY]);
        let kind = kind(stated).unwrap_or(match error.code {
            ErrorCode::INVALID_PARAMS => FailureKind::Usage,
            _ => FailureKind::Unavailable,
        });
        Self::new(kind, error.message)
    }
}

impl From<RelayError> for ErrorData {
    fn from(error: RelayError) -> Self {
        match error {
            RelayError::Protocol(error) => error,
            RelayError::Link(failure) => protocol_error(failure),
        }
    }
}

fn kind(stated: Option<&Value>) -> Option<FailureKind> {
    FailureKind::deserialize(stated?).ok()
}

pub(super) fn of_result(result: &CallToolResult) -> Failure {
    let stated = result.meta.as_ref();
    let stated = stated.and_then(|meta| meta.0.get(FAILURE_KIND_KEY));
    match result.content.first().and_then(|block| block.as_text()) {
        Some(block) => Failure::new(kind(stated).unwrap_or(FailureKind::Internal), &block.text),
        None => not_forgeline(),
    }
}

pub(super) fn not_forgeline() -> Failure {
    Failure::unavailable(
        "The reply is not one of a forgeline server's. FORGELINE_URL is the server's origin, or the whole address of its MCP endpoint.",
    )
}

impl Relay {
    pub(super) fn explain(&self, error: ServiceError) -> RelayError {
        RelayError::Link(match error {
            ServiceError::McpError(error) => return RelayError::Protocol(error),
            ServiceError::TransportSend(error) => self.explain_transport(&error),
            other => self.unreachable(&other),
        })
    }

    pub(super) fn explain_start(&self, error: ClientInitializeError) -> RelayError {
        RelayError::Link(match error {
            ClientInitializeError::TransportError { error, .. } => self.explain_transport(&error),
            ClientInitializeError::JsonRpcError(error) => {
                self.with_reply(not_forgeline(), &error.message)
            }
            _ => not_forgeline(),
        })
    }

    fn explain_transport(&self, error: &DynamicTransportError) -> Failure {
        use StreamableHttpError::*;
        let endpoint = &self.endpoint;
        match error
            .error
            .downcast_ref::<StreamableHttpError<reqwest::Error>>()
        {
            Some(AuthRequired(_)) => Failure::refused(format!(
                "{endpoint} refused the credential: it has expired, was revoked, or is not this server's. Issue another on its /account page."
            )),
            Some(HttpStatus(reply)) => {
                let wait = reply.retry_after.as_deref();
                let wait = wait.and_then(|seconds| seconds.parse::<u32>().ok());
                let wait = wait.map_or("later".to_owned(), |seconds| format!("in {seconds} s"));
                Failure::unavailable(format!(
                    "{endpoint} answered {}: it is busy or down, or the server behind it is. Try again {wait}.",
                    reply.status
                ))
            }
            Some(UnexpectedServerResponse(reply))
                if reply.starts_with("HTTP 401") || reply.starts_with("HTTP 403") =>
            {
                let refusal = Failure::refused(format!("{endpoint} refused the request."));
                self.with_reply(refusal, reply)
            }
            Some(UnexpectedServerResponse(reply)) => self.with_reply(not_forgeline(), reply),
            Some(UnexpectedContentType(_) | Deserialize(_)) => not_forgeline(),
            Some(Client(error)) => self.unreachable(error),
            _ => self.unreachable(error),
        }
    }

    fn unreachable(&self, error: &(dyn Error + 'static)) -> Failure {
        let cause = std::iter::successors(Some(error), |&error| error.source()).last();
        let cause = cause.unwrap_or(error).to_string();
        let fix = match cause.contains("certificate") {
            true => "For a private CA, name its certificate in SSL_CERT_FILE",
            false => "Check FORGELINE_URL",
        };
        Failure::unavailable(format!(
            "{} cannot be reached: {cause}. {fix}.",
            self.endpoint
        ))
    }

    /// A proxy's error page may repeat the request's headers.
    fn with_reply(&self, failure: Failure, reply: &str) -> Failure {
        let reply = reply.replace(self.credential.expose(), "******");
        let line = reply.lines().next().unwrap_or_default();
        let start: String = line.chars().take(MAX_QUOTED_CHARS).collect();
        Failure::new(failure.kind, format!("{} ({start})", failure.message))
    }
}
