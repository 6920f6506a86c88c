//! What surrounds every request for the page: the origin check, the body's bounds and the security headers.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::request::Parts;
use http::{HeaderName, HeaderValue, StatusCode, header};
use url::{Position, Url};

use super::{Problem, Web};
use crate::http::is_loopback;

const MAX_BODY_BYTES: usize = 16 * 1024;

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    ("cache-control", "no-store"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(super) async fn protect(State(web): State<Arc<Web>>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let is_consent = parts.uri.path() == "/authorize";
    let outcome = async {
        if !parts.method.is_safe() {
            check_origin(&parts, &web.site.origins)?;
        }
        run_bounded(&web, Request::from_parts(parts, body), next).await
    };
    let mut response = with_headers(outcome.await.into_response(), &HEADERS);
    // A host in a browser opens this page as a pop-up, and waits for that window to answer.
    if is_consent {
        response.headers_mut().remove("cross-origin-opener-policy");
    }
    response
}

pub(super) fn with_headers(
    mut response: Response,
    headers: &[(&'static str, &'static str)],
) -> Response {
    response
        .headers_mut()
        .extend(headers.iter().map(|(name, value)| {
            (
                HeaderName::from_static(name),
                HeaderValue::from_static(value),
            )
        }));
    response
}

/// Reads the body within its limits, and then runs the handler to its end.
pub(super) async fn run_bounded(
    web: &Web,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (parts, body) = request.into_parts();
    let body = tokio::time::timeout(web.site.body_timeout, to_bytes(body, MAX_BODY_BYTES))
        .await
        .map_err(|_| {
            Problem::new(
                StatusCode::REQUEST_TIMEOUT,
                "The request's body came too slowly.",
            )
        })?
        .map_err(|_| {
            Problem::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("The request is over {MAX_BODY_BYTES} bytes."),
            )
        })?;
    // In a task of its own, a change that commits is also logged when the client has left.
    tokio::spawn(next.run(Request::from_parts(parts, Body::from(body))))
        .await
        .map_err(|_| {
            Problem::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "The server failed. Its log has the cause.",
            )
        })
}

/// A change must come from the page itself, over a connection on which a `Secure` cookie works.
fn check_origin(request: &Parts, own_origins: &[Url]) -> Result<(), Problem> {
    let text_of = |name: &str| {
        request
            .headers
            .get(name)
            .and_then(|value| value.to_str().ok())
    };
    let host = text_of(header::HOST.as_str())
        .or_else(|| request.uri.authority().map(|authority| authority.as_str()));
    let is_own = |origin: &Url| {
        let addressed =
            host.and_then(|host| Url::parse(&format!("{}://{host}", origin.scheme())).ok());
        addressed
            .iter()
            .chain(own_origins)
            .any(|own| own[..Position::AfterPort] == origin[..Position::AfterPort])
    };
    let origin = text_of(header::ORIGIN.as_str())
        .and_then(|origin| Url::parse(origin).ok())
        .filter(is_own);
    let refusal = match origin
        .filter(|_| text_of("sec-fetch-site").is_none_or(|site| site == "same-origin"))
    {
        Some(origin) if origin.scheme() == "https" || is_local(&origin) => return Ok(()),
        Some(_) => "The account page needs HTTPS, except on loopback.",
        None => {
            "This request's Origin is not the account page's. Behind a proxy that rewrites Host, \
             the server's operator sets PUBLIC_URL, or adds the page's origin to ALLOWED_ORIGINS."
        }
    };
    Err(Problem::new(StatusCode::FORBIDDEN, refusal))
}

/// Browsers take every name under `localhost` for loopback too.
fn is_local(origin: &Url) -> bool {
    is_loopback(origin)
        || origin
            .domain()
            .is_some_and(|name| name.ends_with(".localhost"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(host: &str, origin: &str, fetch_site: Option<&str>) -> bool {
        let mut request = http::Request::builder()
            .header("host", host)
            .header("origin", origin);
        if let Some(site) = fetch_site {
            request = request.header("sec-fetch-site", site);
        }
        let (parts, ()) = request.body(()).unwrap().into_parts();
        check_origin(&parts, &[Url::parse("https://public.test").unwrap()]).is_ok()
    }

    #[test]
    fn a_change_comes_from_the_host_that_it_addresses() {
        assert!(passes(
            "MCP.test:443",
            "https://mcp.test",
            Some("same-origin")
        ));
        assert!(passes("127.0.0.1:8443", "http://127.0.0.1:8443", None));
        assert!(passes("[::1]:8443", "http://[::1]:8443", None));
        for origin in [
            "https://other.test",
            "https://mcp.test:8443",
            "https://a.mcp.test",
            "null",
            "",
            "data:,x",
        ] {
            assert!(!passes("mcp.test", origin, None), "{origin}");
        }
        assert!(!passes("127.0.0.1:8443", "http://127.0.0.1:3000", None));
    }

    #[test]
    fn plain_http_is_for_loopback_alone() {
        assert!(!passes("mcp.test", "http://mcp.test", None));
    }

    #[test]
    fn an_allowed_origin_passes_only_as_the_page_itself() {
        assert!(passes(
            "backend:8443",
            "https://public.test",
            Some("same-origin")
        ));
        assert!(!passes(
            "backend:8443",
            "https://public.test",
            Some("same-site")
        ));
    }
}
