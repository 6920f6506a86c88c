//! The MCP endpoint: admits a request, and hands it to rmcp with its caller.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use forgeline_registry::Caller;
use forgeline_registry::mcp::Handler;
use futures_util::{StreamExt, stream};
use http::request::Parts;
use http::{Method, Request, StatusCode, header};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use rmcp::model::ErrorCode;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::challenge::ConnectedApp;
use super::limits::{Limits, Slot, User};
use super::record::{Identity, Record};
use super::request::{self, BodyLimits};
use super::response::Refusal;
use super::running::{Call, Running};
use super::{Shutdown, challenge, messages};
use crate::auth::{Authenticator, FORGEJO_TOKEN_HEADER};
use crate::{App, null_params};

const STOPPING: &str = "The server is shutting down.";
const CHECK_FIRST: &str =
    "A read can be repeated; the outcome of a write is unknown, so check before repeating it.";

pub(super) struct Endpoint {
    mcp: StreamableHttpService<Handler, NeverSessionManager>,
    authenticator: Arc<dyn Authenticator>,
    limits: Limits,
    body_limits: BodyLimits,
    cut_off: CancellationToken,
    calls: TaskTracker,
}

/// A POST that has passed every check.
struct Admitted {
    parts: Parts,
    body: Bytes,
    user: Arc<User>,
    slots: [Slot; 2],
}

impl Endpoint {
    pub fn new(app: &App, authenticator: Arc<dyn Authenticator>, shutdown: Shutdown) -> Self {
        // Host, Origin and size are checked before rmcp, with refusals that name the setting.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX);
        let handler = Handler::new(Arc::clone(&app.registry), None);
        Self {
            mcp: StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config),
            authenticator,
            limits: Limits::new(&app.settings),
            body_limits: BodyLimits::new(&app.settings, app.upstreams.memory()),
            cut_off: shutdown.cut_off,
            calls: shutdown.calls,
        }
    }

    pub async fn answer(
        &self,
        request: Request<Incoming>,
        record: &mut Record,
    ) -> Result<Response, Refusal> {
        let admitted = self
            .cut_off
            .run_until_cancelled(self.admit(request, record))
            .await;
        let Some(Admitted {
            parts,
            body,
            user,
            slots,
        }) = admitted.unwrap_or_else(|| Err(stopping()))?
        else {
            return Ok(StatusCode::NO_CONTENT.into_response());
        };
        if messages::is_batch(&body) {
            return Ok(Box::pin(self.answer_batch(&parts, &body, &user)).await);
        }
        user.count_call()?;
        let running = user.running.add(Call {
            request: body.clone(),
            delegate_id: record.delegate_id().map(str::to_owned),
            stop: self.cut_off.child_token(),
        });
        let app = self.connected_app(&parts);
        let dispatched = self.dispatch(parts, body.clone());
        let Some(mut response) = running.call.stop.run_until_cancelled(dispatched).await else {
            return unfinished(&body, &self.cut_off)
                .map(|error| Json(error).into_response())
                .ok_or_else(stopping);
        };
        // The body stays, for a host that shows it. In a batch it is all that there is.
        if let Some(app) = app
            && let Some(challenge) = app.step_up(&*self.authenticator).await
        {
            *response.status_mut() = StatusCode::FORBIDDEN;
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, challenge);
        }
        if response.status() == StatusCode::ACCEPTED
            && let Some(id) = messages::cancelled_id(&body)
        {
            user.running.cancel(&id, record.delegate_id());
        }
        let is_stream = response
            .headers()
            .get(header::CONTENT_TYPE)
            .is_some_and(|value| value == "text/event-stream");
        Ok(match is_stream {
            true => response.map(|events| self.follow(events, running, slots)),
            false => response,
        })
    }

    fn connected_app(&self, request: &Parts) -> Option<ConnectedApp> {
        let caller: &Arc<Caller> = request.extensions.get()?;
        caller.grant.as_ref()?;
        Some(ConnectedApp {
            caller: Arc::clone(caller),
            resource_metadata: self.authenticator.resource_metadata(&request.headers)?,
        })
    }

    /// `None` is a request to end a session. There are none here, but a client may hold one from another server.
    async fn admit(
        &self,
        request: Request<Incoming>,
        record: &mut Record,
    ) -> Result<Option<Admitted>, Refusal> {
        let (mut parts, body) = request.into_parts();
        let server_slot = self.limits.take_slot()?;
        let mut caller =
            (self.authenticator.authenticate(&parts.headers).await).map_err(|denial| {
                Refusal::from(denial)
                    .challenging(challenge::sign_in(&*self.authenticator, &parts.headers))
            })?;
        caller.request_id.clone_from(&record.request_id);
        record.identity = Some(Identity {
            login: caller.login.clone(),
            credential_id: caller.credential_id.clone(),
            grant_id: caller.grant.as_ref().map(|grant| grant.id.clone()),
        });
        match parts.method {
            Method::POST => request::negotiate(&mut parts.headers)?,
            Method::DELETE if parts.headers.contains_key("mcp-session-id") => return Ok(None),
            _ => return Err(Refusal::method_not_allowed("POST")),
        }
        let user = self.limits.user(&caller).await;
        let slots = [server_slot, user.take_slot()?];
        let body = self.body_limits.read(&parts.headers, body).await?;

        parts.headers.remove(header::AUTHORIZATION);
        parts.headers.remove(FORGEJO_TOKEN_HEADER);
        parts.extensions.insert(Arc::new(caller));
        // rmcp keeps the extensions for as long as the call runs.
        parts.extensions.insert(self.calls.token());
        Ok(Some(Admitted {
            parts,
            body,
            user,
            slots,
        }))
    }

    /// Dropping this future, as a client does by leaving, cancels the call.
    async fn dispatch(&self, parts: Parts, message: Bytes) -> Response {
        let request = Request::from_parts(parts, Full::new(null_params::dropped_from(message)));
        Box::pin(self.mcp.handle(request)).await.map(Body::new)
    }

    /// Holds a streaming call's slots until it ends, and ends it with an error if it is stopped.
    fn follow(&self, events: Body, running: Running, slots: [Slot; 2]) -> Body {
        let cut_off = self.cut_off.clone();
        let events = events
            .into_data_stream()
            .take_until(running.call.stop.clone().cancelled_owned());
        let last = stream::once(async move {
            drop(slots);
            let Call { request, stop, .. } = &*running.call;
            let error = stop
                .is_cancelled()
                .then(|| unfinished(request, &cut_off))??;
            Some(Ok(Bytes::from(format!("data: {error}\n\n"))))
        });
        Body::from_stream(events.chain(last.filter_map(ready)))
    }

    /// Runs the messages in order, so that a batch takes one slot.
    async fn answer_batch(&self, parts: &Parts, body: &Bytes, user: &User) -> Response {
        let batch = match messages::split_batch(&parts.headers, body) {
            Ok(batch) => batch,
            Err(error) => return (StatusCode::BAD_REQUEST, Json(error)).into_response(),
        };
        let mut replies = Vec::new();
        for message in batch {
            let allowed = if self.cut_off.is_cancelled() {
                Err(stopping())
            } else {
                user.count_call()
            };
            replies.extend(match allowed {
                Ok(()) => match self
                    .cut_off
                    .run_until_cancelled(self.reply_to(parts, &message))
                    .await
                {
                    Some(reply) => reply,
                    None => unfinished(&message, &self.cut_off),
                },
                Err(refusal) => {
                    messages::error_for(&message, ErrorCode::INTERNAL_ERROR, &refusal.message)
                }
            });
        }
        match replies.is_empty() {
            true => StatusCode::ACCEPTED.into_response(),
            false => Json(replies).into_response(),
        }
    }

    async fn reply_to(&self, parts: &Parts, message: &Bytes) -> Option<Value> {
        let body = self
            .dispatch(parts.clone(), message.clone())
            .await
            .into_body();
        let body = body
            .collect()
            .await
            .map(|body| body.to_bytes())
            .unwrap_or_default();
        let text = String::from_utf8_lossy(&body);
        messages::final_message(&text)
            .or_else(|| messages::error_for(message, ErrorCode::INVALID_REQUEST, &text))
    }
}

fn stopping() -> Refusal {
    Refusal::for_now(
        StatusCode::SERVICE_UNAVAILABLE,
        STOPPING,
        Duration::from_secs(1),
    )
}

/// The error that answers a call which was stopped.
fn unfinished(request: &[u8], cut_off: &CancellationToken) -> Option<Value> {
    let cause = match cut_off.is_cancelled() {
        true => "The server shut down before this call finished.",
        false => "The client cancelled this call.",
    };
    let message = format!("{cause} {CHECK_FIRST}");
    messages::error_for(request, ErrorCode::INTERNAL_ERROR, &message)
}
