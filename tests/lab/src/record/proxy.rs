//! Stands on loopback in front of the real servers, and records what passes.

use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::request::Parts;
use axum::response::IntoResponse;
use reqwest::StatusCode;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use super::{Recorder, Tape};
use crate::server::{RUNTIME, Request, Server, Servers};

/// The request headers that choose an answer. No other is passed on or recorded.
const REQUEST_HEADERS: [&str; 7] = [
    "accept",
    "confirm",
    "content-type",
    "if-match",
    "if-none-match",
    "range",
    "x-gocd-confirm",
];

pub struct Proxy {
    /// The servers, at the proxy's addresses.
    pub servers: Servers,
    tasks: Vec<JoinHandle<std::io::Result<()>>>,
}

#[derive(Clone)]
struct Upstream {
    server: Server,
    tape: Tape,
    allows_writes: bool,
}

impl Proxy {
    pub fn start(recorder: &Recorder, allows_writes: bool) -> Result<Self> {
        let mut servers = recorder.servers.clone();
        let mut tasks = Vec::new();
        for server in [&mut servers.gocd, &mut servers.forge] {
            let upstream = Upstream {
                server: server.clone(),
                tape: recorder.tape.clone(),
                allows_writes,
            };
            let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0"))?;
            server.base = format!("http://{}", listener.local_addr()?);
            let router = axum::Router::new()
                .fallback(forward)
                .layer(DefaultBodyLimit::disable())
                .with_state(upstream);
            tasks.push(RUNTIME.spawn(async { axum::serve(listener, router).await }));
        }
        Ok(Self { servers, tasks })
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.tasks.iter().for_each(JoinHandle::abort);
    }
}

async fn forward(
    State(upstream): State<Upstream>,
    parts: Parts,
    body: Bytes,
) -> Result<impl IntoResponse, (StatusCode, String)> {
    let header = |name: &str| parts.headers.get(name)?.to_str().ok();
    let sent = header("authorization").and_then(|value| value.rsplit(' ').next());
    let mut tokens = upstream.server.tokens.iter();
    let Some((role, _)) = tokens.find(|(_, token)| sent == Some(token)) else {
        let problem = "The recorder knows no role with this token.";
        return Err((StatusCode::UNAUTHORIZED, problem.to_owned()));
    };
    if !parts.method.is_safe() && !upstream.allows_writes {
        let problem = "The recorder passes a write on only with --allow-writes.";
        eprintln!("{} {} was not sent. {problem}", parts.method, parts.uri);
        return Err((StatusCode::METHOD_NOT_ALLOWED, problem.to_owned()));
    }
    let path = parts.uri.path_and_query().map_or("/", |path| path.as_str());
    let mut request = Request::new(role, parts.method.as_str(), path);
    request.body = body.to_vec();
    for name in REQUEST_HEADERS {
        if let Some(value) = header(name) {
            request = request.header(name, value);
        }
    }
    let failed = |error: String| (StatusCode::BAD_GATEWAY, error);
    let response = upstream.server.exchange(&request).await;
    let response = response.map_err(|error| failed(format!("{error:#}")))?;
    let mut reply = axum::response::Response::builder().status(response.status);
    for (name, value) in super::files::response_headers(&response) {
        reply = reply.header(name, value);
    }
    let reply = reply.body(Body::from(response.body.clone()));
    upstream.tape.exchanges().push((request, response));
    reply.map_err(|error| failed(error.to_string()))
}
