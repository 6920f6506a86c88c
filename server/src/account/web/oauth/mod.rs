//! OAuth's routes.

mod consent;
mod discovery;
mod register;
mod token;

use std::sync::Arc;

use axum::extract::{FromRequestParts, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use http::request::Parts;
use http::{Method, StatusCode};

pub(super) use consent::{approve, show_consent};

use super::{Problem, Web, guard};
use crate::account::oauth::Issuer;

/// These routes read no cookie, so a host that runs in a browser may call them from any origin.
const HEADERS: [(&str, &str); 5] = [
    ("access-control-allow-origin", "*"),
    (
        "access-control-allow-headers",
        "authorization, content-type, mcp-protocol-version",
    ),
    ("access-control-allow-methods", "GET, POST"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
];

/// The routes that apps call. Their paths are those that a 2025-03-26 client assumes.
pub(super) fn routes_for_apps(web: &Arc<Web>) -> Router<Arc<Web>> {
    Router::new()
        .route("/.well-known/{*name}", get(discovery::document))
        .route("/register", post(register::register))
        .route("/token", post(token::exchange))
        .route("/revoke", post(token::revoke))
        .layer(middleware::from_fn_with_state(
            Arc::clone(web),
            open_to_apps,
        ))
}

async fn open_to_apps(State(web): State<Arc<Web>>, request: Request, next: Next) -> Response {
    let response = match *request.method() {
        Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
        _ => guard::run_bounded(&web, request, next)
            .await
            .into_response(),
    };
    guard::with_headers(response, &HEADERS)
}

impl FromRequestParts<Arc<Web>> for Issuer {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, web: &Arc<Web>) -> Result<Self, Problem> {
        web.site.oauth.issuers.of(&request.headers).ok_or_else(|| {
            let message = "OAuth is off at this address. The server's operator turns it on by setting PUBLIC_URL.";
            Problem::new(StatusCode::NOT_FOUND, message)
        })
    }
}
