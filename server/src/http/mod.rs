//! The HTTP server: Streamable HTTP without sessions, probes and metrics.

mod activity;
mod challenge;
mod connection;
mod endpoint;
mod front;
mod limits;
mod listener;
mod messages;
mod origin;
mod probes;
mod record;
mod request;
mod response;
mod running;
mod tls;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::App;
use crate::account::Accounts;
use crate::auth::Authenticator;
use connection::Connections;
use front::Front;
pub(crate) use front::is_under;
pub use front::{Pages, Visit};
pub(crate) use origin::is_loopback;
pub use record::Identity;
pub use tls::Tls;

/// After the cut-off, the time for the last answers to reach their clients.
const LAST_ANSWERS: Duration = Duration::from_secs(5);
/// A pause after a failed accept, as when file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

/// A failure to start or to stop.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ServeError(String);

/// The two stages of stopping.
#[derive(Clone, Default)]
struct Shutdown {
    /// No new connection is taken; calls in flight go on.
    draining: CancellationToken,
    /// Calls still in flight are answered with an error.
    cut_off: CancellationToken,
    /// Calls that have not ended. A write runs on when its client leaves, to learn its outcome for the audit line.
    calls: TaskTracker,
}

/// A server that listens, and answers once it is [`run`](Self::run).
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    endpoint_url: String,
    tls: Option<Arc<Tls>>,
    connections: Arc<Connections>,
    shutdown: Shutdown,
    shutdown_timeout: Duration,
}

impl Server {
    /// A server for callers with personal tokens, and with credentials and OAuth where `ACCOUNT_DATABASE_URL` is set.
    pub async fn bind(app: &App) -> Result<Self, ServeError> {
        match Accounts::start(app).await.map_err(ServeError)? {
            Some((accounts, pages)) => Self::bind_with(app, accounts, Some(pages)).await,
            None => Self::bind_with(app, app.upstreams.clone(), None).await,
        }
    }

    /// A server with its own way to authenticate, and pages beside the endpoint.
    pub async fn bind_with(
        app: &App,
        authenticator: Arc<dyn Authenticator>,
        pages: Option<Pages>,
    ) -> Result<Self, ServeError> {
        let settings = &app.settings;
        let tls = Tls::load(settings)?;
        let acceptor = tls.as_ref().map(Tls::acceptor).transpose()?;
        let (listener, address) = listener::bind(&settings.listen_addr)
            .await
            .map_err(|error| {
                ServeError(format!(
                    "cannot listen on {} (LISTEN_ADDR): {error}",
                    settings.listen_addr
                ))
            })?;
        let shutdown = Shutdown::default();
        let front = Front::new(app, authenticator, pages, shutdown.clone());
        let scheme = if tls.is_some() { "https" } else { "http" };
        let host = match address.ip().is_unspecified() {
            true => format!("localhost:{}", address.port()),
            false => address.to_string(),
        };
        Ok(Self {
            listener,
            address,
            endpoint_url: format!("{scheme}://{host}{}", settings.mcp_endpoint_path.as_str()),
            tls,
            connections: Arc::new(Connections::new(
                settings,
                front,
                acceptor,
                shutdown.clone(),
            )),
            shutdown,
            shutdown_timeout: settings.shutdown_timeout,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The URL to give an MCP host on this machine.
    pub fn endpoint_url(&self) -> &str {
        &self.endpoint_url
    }

    /// Serves until `stop` resolves, and then until every call in flight has its answer.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<(), ServeError> {
        let open = TaskTracker::new();
        let serve = |(stream, client)| {
            drop(open.spawn(Arc::clone(&self.connections).serve(stream, client)))
        };
        let accept = async {
            loop {
                match self.listener.accept().await {
                    Ok(accepted) => serve(accepted),
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                    }
                }
            }
        };
        let reload_tls = async {
            match &self.tls {
                Some(tls) => tls.follow_files().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = stop => {}
            () = accept => {}
            () = reload_tls => {}
        }

        tracing::info!("shutdown signal received");
        self.shutdown.draining.cancel();
        listener::close(self.listener).into_iter().for_each(serve);
        open.close();
        self.shutdown.calls.close();
        let drained = async {
            open.wait().await;
            self.shutdown.calls.wait().await;
        };
        if tokio::time::timeout(self.shutdown_timeout, drained)
            .await
            .is_err()
        {
            self.shutdown.cut_off.cancel();
            if tokio::time::timeout(LAST_ANSWERS, open.wait())
                .await
                .is_err()
            {
                let error = format!("{} connections were still busy", open.len());
                tracing::error!(error, "graceful shutdown failed");
                return Err(ServeError(error));
            }
        }
        tracing::info!("shutdown complete");
        Ok(())
    }
}
