//! A recorded GoCD or Forgejo, served on loopback.
//!
//! A request meets the real server's checks first, then the scripts, then the recordings. What the
//! recordings cannot answer gets a 501 and fails the test, because a plausible guess would hide a fault.

mod forgejo;
mod gocd;
mod library;
mod reply;
mod request;
mod script;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use axum::extract::{DefaultBodyLimit, State};
use bytes::Bytes;
use http::request::Parts;
use serde_json::json;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

use crate::recordings::{self, Exchange};
use library::Library;
pub use reply::Reply;
pub use request::Received;
use request::Target;
use script::Scripts;

/// Replays run apart from the test's own runtime, which may be blocked, paused or absent.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(2).enable_all().build();
    runtime.expect("a runtime starts")
});

/// A running replay. It stops when dropped, and panics then if it met an unrecorded request.
pub struct Replay {
    url: String,
    server: Arc<Mutex<Server>>,
    _stop: oneshot::Sender<()>,
}

impl Replay {
    /// The GoCD of the incidents. Its users are `admin`, `operator` and `viewer`.
    pub fn gocd() -> Self {
        Self::gocd_in("incidents")
    }

    /// The Forgejo of the incidents. Its user is `dev1`.
    pub fn forgejo() -> Self {
        Self::forgejo_in("incidents")
    }

    /// The GoCD in `FOLDER/gocd.jsonl`.
    pub fn gocd_in(folder: &str) -> Self {
        let exchanges = recordings::load(&format!("{folder}/gocd"));
        Self::start(Service::gocd(), Library::whole(exchanges))
    }

    /// The Forgejo in `FOLDER/forgejo.jsonl`.
    pub fn forgejo_in(folder: &str) -> Self {
        let exchanges = recordings::load(&format!("{folder}/forgejo"));
        Self::start(Service::Forgejo, Library::whole(exchanges))
    }

    /// The GoCD and the Forgejo of several folders at once. Where two have a read, the first one answers.
    pub fn joined(folders: &[&str]) -> [Self; 2] {
        [(Service::gocd(), "gocd"), (Service::Forgejo, "forgejo")].map(|(service, file)| {
            let exchanges = folders
                .iter()
                .flat_map(|folder| recordings::load(&format!("{folder}/{file}")));
            Self::start(service, Library::whole(exchanges))
        })
    }

    /// Only the exchanges named, all of one service. Any user of the incidents may ask for them too.
    pub fn of(ids: &[&str]) -> Self {
        let exchanges: Vec<&Exchange> = ids.iter().map(|id| recordings::find(id)).collect();
        let is_gocd = |exchange: &&Exchange| exchange.request.path.starts_with("/go/");
        if exchanges.iter().all(is_gocd) {
            let users = ["admin", "operator", "viewer"];
            Self::start(Service::gocd(), Library::chosen(&exchanges, &users))
        } else {
            Self::start(Service::Forgejo, Library::chosen(&exchanges, &["dev1"]))
        }
    }

    fn start(service: Service, library: Library) -> Self {
        let server = Arc::new(Mutex::new(Server {
            service,
            library,
            scripts: Scripts::default(),
            fallbacks: Scripts::default(),
            received: Vec::new(),
            unrecorded: Vec::new(),
            allows_unrecorded: false,
        }));
        let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("a bound port"));
        listener.set_nonblocking(true).expect("a usable socket");
        let router = axum::Router::new()
            .fallback(handle)
            .layer(DefaultBodyLimit::disable())
            .with_state(server.clone());
        let (_stop, stopped) = oneshot::channel();
        RUNTIME.spawn(async move {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            axum::serve(listener, router)
                .with_graceful_shutdown(async move { _ = stopped.await })
                .await
        });
        Self { url, server, _stop }
    }

    /// The origin, without `/go` or `/api/v1`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A recorded user's token. It is the same in every replay of the service.
    pub fn token(&self, user: &str) -> String {
        let server = lock(&self.server);
        let users = server.library.users();
        assert!(users.contains(&user), "`{user}` is not one of {users:?}");
        server.service.token(user)
    }

    /// Answers the next matching request with `reply`. Further calls queue further replies.
    ///
    /// A pattern is `METHOD /path?query as USER`, where the query and the user are optional and a request
    /// may have more parameters. `*` stands for any method or one segment, a final `**` for the rest.
    pub fn script(&self, pattern: &str, reply: Reply) -> &Self {
        lock(&self.server).scripts.queue(pattern, reply);
        self
    }

    /// Answers every matching request for which no reply is queued. The newest such script wins.
    pub fn always(&self, pattern: &str, reply: Reply) -> &Self {
        lock(&self.server).scripts.stand(pattern, reply);
        self
    }

    /// Answers a matching request that the recordings cannot: for a read that is newer than they are.
    pub fn otherwise(&self, pattern: &str, reply: Reply) -> &Self {
        lock(&self.server).fallbacks.stand(pattern, reply);
        self
    }

    /// Moves a GoCD route, spelt as in the server's own list (`/api/agents/:uuid`), to another version.
    pub fn move_api(&self, path: &str, version: u8) -> &Self {
        match &mut lock(&self.server).service {
            Service::Gocd(routes) => routes.move_api(path, version),
            Service::Forgejo => panic!("only GoCD has versioned routes"),
        }
        self
    }

    /// Lets unrecorded requests pass with their 501 alone.
    pub fn allow_unrecorded(&self) -> &Self {
        lock(&self.server).allows_unrecorded = true;
        self
    }

    /// Every request so far, in order of arrival.
    pub fn requests(&self) -> Vec<Received> {
        lock(&self.server).received.clone()
    }

    /// The requests other than GET and HEAD.
    pub fn writes(&self) -> Vec<Received> {
        let mut requests = self.requests();
        requests.retain(|request| !matches!(request.method.as_str(), "GET" | "HEAD"));
        requests
    }

    pub fn clear_requests(&self) {
        lock(&self.server).received.clear();
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        let server = lock(&self.server);
        if server.allows_unrecorded || server.unrecorded.is_empty() {
            return;
        }
        let lines = server.unrecorded.join("\n  ");
        let report = format!("the replay has no recording or script for:\n  {lines}");
        if std::thread::panicking() {
            eprintln!("{report}");
        } else {
            panic!("{report}");
        }
    }
}

enum Service {
    Gocd(gocd::Routes),
    Forgejo,
}

impl Service {
    fn gocd() -> Self {
        Self::Gocd(gocd::Routes::recorded())
    }

    /// Forty hexadecimal digits, as both servers issue.
    fn token(&self, user: &str) -> String {
        let part = |index: u8| {
            let mut hasher = DefaultHasher::new();
            (matches!(self, Self::Forgejo), user, index).hash(&mut hasher);
            format!("{:08x}", hasher.finish() >> 32)
        };
        (0..5).map(part).collect()
    }
}

struct Server {
    service: Service,
    library: Library,
    scripts: Scripts,
    fallbacks: Scripts,
    received: Vec<Received>,
    unrecorded: Vec<String>,
    allows_unrecorded: bool,
}

impl Server {
    fn receive(&mut self, parts: Parts, body: Bytes) -> Reply {
        let mut request = Received::new(parts, body);
        let schemes: &[&str] = match self.service {
            Service::Gocd(_) => &["bearer"],
            Service::Forgejo => &["bearer", "token"],
        };
        request.user = request.token(schemes).and_then(|token| {
            let mut users = self.library.users().iter();
            let user = users.find(|user| self.service.token(user) == token)?;
            Some(user.to_string())
        });
        let reply = self.reply_to(&request);
        self.received.push(request);
        reply
    }

    fn reply_to(&mut self, request: &Received) -> Reply {
        let target = Target::parse(&request.path);
        let refusal = match &self.service {
            Service::Gocd(routes) => gocd::refusal(routes, request, &target),
            Service::Forgejo => forgejo::refusal(request, &target),
        };
        let scripted = self.scripts.take(request, &target, refusal.is_some());
        let recorded = || {
            let view = self.library.seen_by(request.user.as_deref());
            refusal.or_else(|| match &self.service {
                Service::Gocd(routes) => gocd::answer(routes, view, &request.method, &target),
                Service::Forgejo => forgejo::answer(view, &request.method, &target),
            })
        };
        let reply = match scripted {
            Some(reply) => reply.or_unscripted(recorded),
            None => recorded(),
        };
        let reply = reply.or_else(|| self.fallbacks.take(request, &target, false));
        reply.unwrap_or_else(|| {
            let line = request.line();
            let message = format!("This server is a recording, and it holds no answer to {line}");
            self.unrecorded.push(line);
            Reply::json(501, json!({ "message": message }))
        })
    }
}

async fn handle(
    State(server): State<Arc<Mutex<Server>>>,
    parts: Parts,
    body: Bytes,
) -> axum::response::Response {
    let reply = lock(&server).receive(parts, body);
    reply.send().await
}

fn lock(server: &Mutex<Server>) -> MutexGuard<'_, Server> {
    server.lock().unwrap_or_else(PoisonError::into_inner)
}
