//! One server's address, limits and pool of connections.

mod base_url;
mod builder;
mod slots;
mod tls;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;

pub use builder::ConnectionBuilder;
pub(crate) use slots::Slot;
use slots::Slots;
pub use tls::tls_config;

use crate::runtime::SharedReads;
use crate::{ErrorKind, MemoryBudget, Operation, Service};

/// A pool of connections to one server. It holds no token, so many users' clients can share it.
///
/// Clones are cheap and share the pool.
#[derive(Clone)]
pub struct Connection(pub(crate) Arc<Pool>);

pub(crate) struct Pool {
    pub service: Service,
    pub base_url: String,
    pub http: reqwest::Client,
    pub extra_headers: HeaderMap,
    pub timeout: Option<Duration>,
    pub max_reply_bytes: usize,
    pub retries: u32,
    pub memory: MemoryBudget,
    pub slots: Slots,
    pub shared_reads: Option<SharedReads>,
    pub observer: Option<Arc<dyn RequestObserver>>,
}

/// Hears of every request sent, retries included.
pub trait RequestObserver: Send + Sync {
    /// `outcome` is the reply's status, whatever it is, or why there was no usable reply.
    /// For a download, `duration` ends when the headers arrive.
    fn request_finished(
        &self,
        operation: &'static Operation,
        outcome: Result<u16, ErrorKind>,
        duration: Duration,
    );
}

impl Connection {
    /// Starts to describe a connection. The URL may have a sub-path, and may end in `/go` or `/api/v1`.
    pub fn builder(service: Service, base_url: impl AsRef<str>) -> ConnectionBuilder {
        ConnectionBuilder::new(service, base_url.as_ref())
    }

    /// The kind of server at the other end.
    pub fn service(&self) -> Service {
        self.0.service
    }

    /// The server's address, without credentials, `/go`, `/api/v1` or a final slash.
    pub fn base_url(&self) -> &str {
        &self.0.base_url
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Connection")
            .field("service", &self.0.service)
            .field("base_url", &self.0.base_url)
            .finish_non_exhaustive()
    }
}
