//! The recorded incidents as a stub, with a work's own changes on top.

use std::convert::Infallible;
use std::iter::repeat_n;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use forgeline_test_support::recordings::{self, Exchange};
use forgeline_test_support::replay::Replay;
use futures_util::stream;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use moka::future::Cache;
use serde_json::Value;

/// About what GoCD takes over a request.
pub const DELAY: Duration = Duration::from_millis(50);

type Reply = (StatusCode, HeaderMap, Bytes);

pub trait Changes: Send + Sync + 'static {
    /// A reply in place of the recorded one.
    fn reply(&self, _path: &str) -> Option<Response> {
        None
    }

    /// The recorded target that stands for this one.
    fn original(&self, target: &str) -> String {
        target.to_owned()
    }

    fn edit(&self, _json: &mut Value) {}
}

struct Stub<C> {
    gocd: Replay,
    forgejo: Replay,
    changes: C,
    delay: Duration,
    /// The replays are strict rather than fast, so each is asked once.
    replies: Cache<String, Reply>,
}

pub fn routes<C: Changes>(changes: C, delay: Duration) -> Router {
    let stub = Stub {
        gocd: Replay::gocd(),
        forgejo: Replay::forgejo(),
        changes,
        delay,
        replies: Cache::builder().build(),
    };
    let reply = async |State(stub): State<Arc<Stub<C>>>, request: Request| {
        let (request, _) = request.into_parts();
        if !stub.delay.is_zero() {
            tokio::time::sleep(stub.delay).await;
        }
        let (path, target) = (request.uri.path(), request.uri.to_string());
        let reply = match stub.changes.reply(path) {
            Some(reply) => reply,
            None => {
                let ask = stub.ask(&target, request.headers.get(header::ACCEPT));
                (stub.replies.get_with_by_ref(&target, ask).await).into_response()
            }
        };
        // GoCD gives the CCTray feed an ETag, and never answers 304 for it.
        let etag = reply.headers().get(header::ETAG);
        let etag = etag.filter(|_| !path.ends_with("cctray.xml"));
        match etag.is_some() && etag == request.headers.get(header::IF_NONE_MATCH) {
            true => StatusCode::NOT_MODIFIED.into_response(),
            false => reply,
        }
    };
    Router::new().fallback(reply).with_state(Arc::new(stub))
}

impl<C: Changes> Stub<C> {
    async fn ask(&self, target: &str, accept: Option<&HeaderValue>) -> Reply {
        let (replay, user) = match target.starts_with("/go/") {
            true => (&self.gocd, "admin"),
            false => (&self.forgejo, "dev1"),
        };
        let http = crate::client::http().expect("a client");
        let mut request = http.get(format!("{}{}", replay.url(), self.changes.original(target)));
        // The floor names no version of GoCD's API.
        request = match accept.filter(|accept| *accept != "*/*") {
            Some(accept) => request.header(header::ACCEPT, accept),
            None => request.header(header::ACCEPT, "application/vnd.go.cd.v1+json"),
        };
        let response = request.bearer_auth(replay.token(user)).send().await;
        let response = response.expect("the replay answers");
        let (status, mut headers) = (response.status(), response.headers().clone());
        headers.remove(header::CONTENT_LENGTH);
        let mut body = response.bytes().await.expect("the replay answers");
        if let Ok(mut json) = serde_json::from_slice(&body) {
            self.changes.edit(&mut json);
            body = as_gocd_sends(&json);
        }
        (status, headers, body)
    }
}

/// What the recorded GoCD told its administrator.
pub fn exchange(path: &str) -> &'static Exchange {
    let exchange = recordings::load("incidents/gocd").iter().find(|exchange| {
        exchange.request.path == path && exchange.request.by.as_deref() == Some("admin")
    });
    exchange.expect("it is recorded")
}

/// GoCD indents its JSON.
pub fn as_gocd_sends(json: &Value) -> Bytes {
    format!("{json:#}").into()
}

/// A long body that needs no memory in the stub.
pub fn repeated(block: &Bytes, times: usize, end: &Bytes) -> Body {
    let chunks = repeat_n(block.clone(), times).chain([end.clone()]);
    Body::from_stream(stream::iter(chunks.map(Ok::<_, Infallible>)))
}
