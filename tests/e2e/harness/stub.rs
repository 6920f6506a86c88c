//! Upstreams for what no recording holds: any number of users, and misbehaviour on the wire.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::response::{Html, IntoResponse, Response};
use futures_util::{StreamExt, stream};
use http::{Request, StatusCode};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::TcpSocket;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::eventually;

/// A loopback port that is ours, and refuses every connection.
pub struct ClosedPort {
    pub url: String,
    socket: TcpSocket,
}

impl Default for ClosedPort {
    fn default() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self {
            url: format!("http://{}", socket.local_addr().unwrap()),
            socket,
        }
    }
}

/// A GoCD that knows `current_user` and pipeline status, under any path prefix.
///
/// The token `token-NAME` belongs to the user NAME, whom a status gives as `paused_by`. A pipeline's name picks
/// its behaviour: `held` waits for [`Stub::release`]; `drip`, `reset`, `html` and `broken` do as they say.
/// The logs of `drip` take five seconds to arrive.
pub struct Stub {
    pub url: String,
    state: Arc<State>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct State {
    connections: AtomicUsize,
    held: AtomicUsize,
    released: watch::Sender<bool>,
    restarts: watch::Sender<()>,
}

impl Stub {
    pub fn start() -> Self {
        Self::on(ClosedPort::default())
    }

    pub fn on(port: ClosedPort) -> Self {
        let listener = port.socket.listen(4096).unwrap();
        let state = Arc::<State>::default();
        let shared = Arc::clone(&state);
        let server = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                shared.connections.fetch_add(1, SeqCst);
                let (state, mut restarts) = (Arc::clone(&shared), shared.restarts.subscribe());
                let service = service_fn(move |request| answer(Arc::clone(&state), request));
                connections.spawn(async move {
                    tokio::select! {
                        _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service) => {}
                        _ = restarts.changed() => {}
                    }
                });
            }
        });
        Self {
            url: port.url,
            state,
            _server: AbortOnDropHandle::new(server),
        }
    }

    /// Connections accepted so far.
    pub fn connections(&self) -> usize {
        self.state.connections.load(SeqCst)
    }

    /// Waits until exactly this many requests are being held.
    pub async fn holds(&self, count: usize) {
        eventually(&format!("{count} held requests"), async || {
            (self.state.held.load(SeqCst) == count).then_some(())
        })
        .await;
    }

    /// Answers the held requests, and holds no more.
    pub fn release(&self) {
        self.state.released.send_replace(true);
    }

    /// Drops every open connection.
    pub fn restart(&self) {
        self.state.restarts.send_replace(());
    }
}

struct Held<'a>(&'a AtomicUsize);

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

async fn answer(state: Arc<State>, request: Request<Incoming>) -> io::Result<Response> {
    let authorization = request
        .headers()
        .get("authorization")
        .and_then(|value| value.to_str().ok());
    let Some(user) = authorization.and_then(|value| value.strip_prefix("Bearer token-")) else {
        return Ok((
            StatusCode::UNAUTHORIZED,
            Json(json!({ "message": "You are not authenticated!" })),
        )
            .into_response());
    };
    let route = request
        .uri()
        .path()
        .split_once("/go/api/")
        .map_or("", |(_, route)| route);
    if route == "current_user" {
        return Ok(
            Json(json!({ "login_name": user, "display_name": user, "enabled": true }))
                .into_response(),
        );
    }
    let every_50_ms = |text: &'static str| {
        stream::repeat(text).then(async |text| {
            tokio::time::sleep(Duration::from_millis(50)).await;
            io::Result::Ok(text)
        })
    };
    if request.uri().path().starts_with("/go/files/drip/") {
        let end = stream::iter([Ok("FATAL-END\n")]);
        let log = every_50_ms("line\n").take(100).chain(end);
        return Ok(Body::from_stream(log).into_response());
    }
    let as_json = |body: Body| ([("content-type", "application/json")], body).into_response();
    let trickle = every_50_ms(" ");
    match route
        .strip_prefix("pipelines/")
        .and_then(|rest| rest.strip_suffix("/status"))
    {
        None => return Ok(StatusCode::NOT_FOUND.into_response()),
        Some("drip") => return Ok(as_json(Body::from_stream(trickle))),
        Some("reset") => {
            let reset = stream::iter([Err(io::ErrorKind::ConnectionReset.into())]);
            return Ok(as_json(Body::from_stream(trickle.take(2).chain(reset))));
        }
        Some("html") => return Ok(Html("<html><body>Sign in</body></html>").into_response()),
        Some("broken") => return Ok(as_json("{\"paused\": tr".into())),
        Some("held") => {
            state.held.fetch_add(1, SeqCst);
            let _held = Held(&state.held);
            state
                .released
                .subscribe()
                .wait_for(|released| *released)
                .await
                .ok();
        }
        Some(_) => {}
    }
    let status = json!({ "paused": true, "paused_cause": "", "paused_by": user, "locked": false, "schedulable": false });
    Ok(Json(status).into_response())
}
