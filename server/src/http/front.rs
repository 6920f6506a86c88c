//! Sends each request to the endpoint, a probe or a page.

use std::any::Any;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use axum::Router;
use axum::response::{IntoResponse, Redirect, Response};
use futures_util::FutureExt;
use http::{HeaderValue, Method, Request, StatusCode, Uri, header};
use hyper::body::Incoming;
use tower::ServiceExt;

use super::activity::Busy;
use super::connection::Ends;
use super::endpoint::Endpoint;
use super::origin::OriginGuard;
use super::record::{Record, RecordedBody};
use super::response::Refusal;
use super::{Shutdown, probes};
use crate::App;
use crate::auth::{Authenticator, Upstreams};
use crate::metrics::{self, Metrics};
use crate::settings::UrlPath;

/// Pages served at some paths and below them. Their `Host` is checked as the endpoint's is; `Origin` is theirs to check.
pub struct Pages {
    /// Such as `/account`. The router sees whole paths.
    pub prefixes: Vec<&'static str>,
    pub router: Router,
}

/// In the extensions of every request for a page.
#[derive(Clone, Debug)]
pub struct Visit {
    pub request_id: String,
    pub client: SocketAddr,
}

pub(super) struct Front {
    endpoint: Endpoint,
    endpoint_path: UrlPath,
    guard: OriginGuard,
    upstreams: Arc<Upstreams>,
    metrics: Option<Arc<Metrics>>,
    metrics_path: Option<UrlPath>,
    pages: Option<Pages>,
}

impl Front {
    pub fn new(
        app: &App,
        authenticator: Arc<dyn Authenticator>,
        pages: Option<Pages>,
        shutdown: Shutdown,
    ) -> Self {
        Self {
            endpoint: Endpoint::new(app, authenticator, shutdown),
            endpoint_path: app.settings.mcp_endpoint_path.clone(),
            guard: OriginGuard::new(&app.settings),
            upstreams: Arc::clone(&app.upstreams),
            metrics: app.metrics.clone(),
            metrics_path: app.settings.metrics_path.clone(),
            pages,
        }
    }

    pub async fn answer(
        &self,
        request: Request<Incoming>,
        ends: Ends,
        busy: Busy,
    ) -> Response<RecordedBody> {
        let mut record = Record::begin(&request, busy, self.metrics.clone());
        let response = match AssertUnwindSafe(self.route(request, ends, &mut record))
            .catch_unwind()
            .await
        {
            Ok(answer) => answer.into_response(),
            Err(panic) => {
                let (path, request_id) = (record.path(), &record.request_id);
                tracing::error!(
                    panic = panic_text(&*panic),
                    path,
                    request_id,
                    "panic recovered"
                );
                let message = format!(
                    "The server failed. Its log has the cause under the request id {request_id}."
                );
                Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, message).into_response()
            }
        };
        record.attach(response)
    }

    async fn route(
        &self,
        mut request: Request<Incoming>,
        ends: Ends,
        record: &mut Record,
    ) -> Result<Response, Refusal> {
        name_host(&mut request);
        let path = request.uri().path();
        if let Some(response) = self.operations(request.method(), path).await {
            return response;
        }
        if let Some(pages) = self
            .pages
            .as_ref()
            .filter(|pages| pages.prefixes.iter().any(|prefix| is_under(prefix, path)))
        {
            self.guard.check_host(&request, ends.to_loopback)?;
            request.extensions_mut().insert(Visit {
                request_id: record.request_id.clone(),
                client: ends.client,
            });
            let Ok(mut response) = pages.router.clone().oneshot(request).await;
            record.identity = response.extensions_mut().remove();
            return Ok(response);
        }
        let endpoint = self.endpoint_path.as_str();
        if path == endpoint || (endpoint.ends_with('/') && path.starts_with(endpoint)) {
            self.guard.check_host(&request, ends.to_loopback)?;
            self.guard.check_origin(&request, ends.to_loopback)?;
            return self.endpoint.answer(request, record).await;
        }
        if endpoint.strip_suffix('/') == Some(path) {
            return Ok(redirect(endpoint, request.uri()));
        }
        Err(Refusal::new(StatusCode::NOT_FOUND, "Not found."))
    }

    /// The probes and metrics, which need no token and take any `Host`.
    async fn operations(&self, method: &Method, path: &str) -> Option<Result<Response, Refusal>> {
        let is_metrics = self
            .metrics_path
            .as_ref()
            .is_some_and(|metrics| metrics.as_str() == path);
        if !is_metrics && !matches!(path, "/healthz" | "/readyz") {
            return None;
        }
        if !matches!(*method, Method::GET | Method::HEAD) {
            return Some(Err(Refusal::method_not_allowed("GET, HEAD")));
        }
        Some(Ok(match path {
            "/healthz" => "ok".into_response(),
            "/readyz" => Box::pin(probes::readiness(&self.upstreams))
                .await
                .into_response(),
            _ => (
                [(header::CONTENT_TYPE, metrics::CONTENT_TYPE)],
                self.metrics
                    .as_ref()?
                    .render(self.upstreams.memory())
                    .ok()?,
            )
                .into_response(),
        }))
    }
}

/// HTTP/2 has the host in the address, and an `Authenticator` sees only headers.
fn name_host(request: &mut Request<Incoming>) {
    let host = request
        .uri()
        .authority()
        .map(|host| HeaderValue::from_str(host.as_str()));
    if let Some(Ok(host)) = host {
        request.headers_mut().entry(header::HOST).or_insert(host);
    }
}

pub(crate) fn is_under(prefix: &str, path: &str) -> bool {
    path.strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn redirect(path: &str, from: &Uri) -> Response {
    let query = from
        .query()
        .map(|query| format!("?{query}"))
        .unwrap_or_default();
    Redirect::temporary(&format!("{path}{query}")).into_response()
}

/// Only a fixed message is logged: a formatted one may quote a caller's data.
fn panic_text(panic: &(dyn Any + Send)) -> &'static str {
    panic
        .downcast_ref::<&'static str>()
        .copied()
        .unwrap_or("see the line before")
}
