//! The stub that stands in for GoCD and Forgejo. The token `token-NAME` belongs to the user NAME.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use axum::body::Body;
use axum::extract::Request;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Json, Router, ServiceExt as _};
use bytes::Bytes;
use futures_util::TryFutureExt;
use http::HeaderMap;
use http_body_util::BodyExt;
use hyper::body::Frame;
use serde_json::json;
use tokio::net::TcpSocket;
use tokio::sync::watch;
use tower::ServiceExt as _;

pub struct Upstream {
    pub url: String,
    routes: watch::Sender<Router>,
    traffic: Arc<Traffic>,
}

#[derive(Default)]
struct Traffic {
    requests: AtomicUsize,
    body_bytes: AtomicUsize,
}

impl Upstream {
    pub async fn start(address: SocketAddr) -> crate::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let listener = socket.listen(4096)?;
        let url = format!("http://{}", listener.local_addr()?);
        let (routes, current) = watch::channel(Router::new());
        let traffic = Arc::<Traffic>::default();
        let counts = Arc::clone(&traffic);
        let service = tower::service_fn(move |request: Request| {
            counts.requests.fetch_add(1, Relaxed);
            let counts = Arc::clone(&counts);
            let count = move |frame: &Frame<Bytes>| {
                let bytes = frame.data_ref().map_or(0, Bytes::len);
                counts.body_bytes.fetch_add(bytes, Relaxed);
            };
            let reply = current.borrow().clone().oneshot(request);
            reply.map_ok(|reply| reply.map(|body| Body::new(body.inspect_frame(count))))
        });
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::spawn(axum::serve(listener, service.into_make_service()).into_future());
        Ok(Self {
            url,
            routes,
            traffic,
        })
    }

    /// Serves these routes from now on, beside the token checks.
    pub fn serve(&self, routes: Router) {
        let identity = get(async |headers: HeaderMap| {
            let user = user_of(&headers);
            Json(json!({ "login_name": user, "login": user }))
        });
        let routes = routes
            .route("/go/api/current_user", identity.clone())
            .route("/api/v1/user", identity);
        // Without a state, a router builds its handlers anew for each request.
        self.routes.send_modify(|old| *old = routes.with_state(()));
    }

    /// The requests so far, and the bytes of their replies' bodies.
    pub fn traffic(&self) -> [usize; 2] {
        [&self.traffic.requests, &self.traffic.body_bytes].map(|count| count.load(Relaxed))
    }
}

pub fn user_of(headers: &HeaderMap) -> &str {
    let user = || {
        let value = headers.get("authorization")?.to_str().ok()?;
        value.strip_prefix("Bearer token-")
    };
    user().unwrap_or_default()
}
