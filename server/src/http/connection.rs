//! One client connection, from its handshake to its close.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderValue, Request, Version, header};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use tokio::net::TcpStream;
use tokio::time::{Instant, interval_at, sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::Shutdown;
use super::activity::{Activity, Stream, Waiting, Watched};
use super::front::Front;
use crate::settings::{Settings, unless_zero};

const MAX_HEADER_BYTES: u32 = 64 * 1024;
const WATCH_INTERVAL: Duration = Duration::from_secs(1);
/// At shutdown a request may be on its way over a connection that looks idle; it gets this long to arrive.
const LINGER: Duration = Duration::from_millis(500);
/// At shutdown, the longest wait for a client that neither sends a request nor closes.
const LAST_WAIT: Duration = Duration::from_secs(2);

/// The two ends of a connection.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub client: SocketAddr,
    pub to_loopback: bool,
}

/// What all connections share.
pub(super) struct Connections {
    front: Front,
    tls: Option<TlsAcceptor>,
    protocols: Builder<TokioExecutor>,
    header_timeout: Duration,
    idle_timeout: Duration,
    shutdown: Shutdown,
}

impl Connections {
    pub fn new(
        settings: &Settings,
        front: Front,
        tls: Option<TlsAcceptor>,
        shutdown: Shutdown,
    ) -> Self {
        let mut protocols = Builder::new(TokioExecutor::new());
        protocols
            .http1()
            .header_read_timeout(None)
            .max_buf_size(MAX_HEADER_BYTES as usize);
        protocols.http2().max_header_list_size(MAX_HEADER_BYTES);
        Self {
            front,
            tls,
            protocols,
            header_timeout: unless_zero(settings.client_header_timeout).unwrap_or(Duration::MAX),
            idle_timeout: unless_zero(settings.client_idle_timeout).unwrap_or(Duration::MAX),
            shutdown,
        }
    }

    pub async fn serve(self: Arc<Self>, stream: TcpStream, client: SocketAddr) {
        // If its own address is unknown, the connection gets the stricter checks.
        let to_loopback = stream
            .local_addr()
            .map_or(true, |local| local.ip().to_canonical().is_loopback());
        let ends = Ends {
            client,
            to_loopback,
        };
        let activity = Activity::new();
        let Some(stream) = self.handshake(stream).await else {
            return;
        };
        let stream = TokioIo::new(Watched {
            stream,
            activity: Arc::clone(&activity),
        });
        // A token of its own spares each request the lock on the shared one.
        let draining = self.shutdown.draining.child_token();

        let service = service_fn(|request: Request<Incoming>| {
            let multiplexed = request.version() == Version::HTTP_2;
            let busy = activity.begin_request(multiplexed);
            let last = draining.is_cancelled() && !multiplexed;
            let shared = Arc::clone(&self);
            async move {
                let mut response = shared.front.answer(request, ends, busy).await;
                if last {
                    response
                        .headers_mut()
                        .insert(header::CONNECTION, HeaderValue::from_static("close"));
                }
                Ok::<_, Infallible>(response)
            }
        });
        let mut connection = pin!(self.protocols.serve_connection(stream, service));
        let mut watch = interval_at(Instant::now() + WATCH_INTERVAL, WATCH_INTERVAL);
        let mut lingered = pin!(async {
            draining.cancelled().await;
            sleep(LINGER).await;
        });
        let mut closing = false;
        loop {
            tokio::select! {
                biased;
                _ = connection.as_mut() => return,
                () = &mut lingered, if !closing => {}
                _ = watch.tick() => match activity.waiting() {
                    Some((_, waited)) if closing && waited > LAST_WAIT => return,
                    Some((Waiting::RestOfHeaders, waited)) if waited > self.header_timeout => return,
                    Some((Waiting::NextRequest, waited)) if waited > self.idle_timeout => {}
                    _ => continue,
                },
            }
            connection.as_mut().graceful_shutdown();
            closing = true;
        }
    }

    async fn handshake(&self, stream: TcpStream) -> Option<Pin<Box<dyn Stream>>> {
        stream.set_nodelay(true).ok()?;
        let Some(tls) = &self.tls else {
            return Some(Box::pin(stream));
        };
        let handshake = timeout(self.header_timeout, tls.accept(stream));
        match self
            .shutdown
            .cut_off
            .run_until_cancelled(handshake)
            .await?
            .ok()?
        {
            Ok(stream) => Some(Box::pin(stream)),
            Err(error) => {
                tracing::debug!(%error, "TLS handshake failed");
                None
            }
        }
    }
}
