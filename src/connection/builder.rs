use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue, header};
use rustls::pki_types::CertificateDer;
use url::Url;

use super::{Connection, Pool, RequestObserver, Slots, base_url, tls};
use crate::runtime::SharedReads;
use crate::{Error, MemoryBudget, Service};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_MAX_REPLY_BYTES: usize = 64 << 20;
const DEFAULT_RETRIES: u32 = 2;
const LONGEST_CONNECT: Duration = Duration::from_secs(15);
/// Under Jetty's 30 s, so that no write is sent on a connection that GoCD is closing.
const LONGEST_IDLE: Duration = Duration::from_secs(25);

/// The settings of a [`Connection`]. The first bad one is reported by [`build`](Self::build).
#[must_use]
pub struct ConnectionBuilder(Result<Settings, Error>);

struct Settings {
    service: Service,
    base_url: Url,
    timeout: Option<Duration>,
    headers: HeaderMap,
    roots: Vec<CertificateDer<'static>>,
    proxy: Option<reqwest::Proxy>,
    max_reply_bytes: usize,
    retries: u32,
    memory: MemoryBudget,
    max_requests_in_flight: Option<usize>,
    shares_reads: bool,
    observer: Option<Arc<dyn RequestObserver>>,
}

impl ConnectionBuilder {
    pub(super) fn new(service: Service, base_url: &str) -> Self {
        Self(base_url::parse(service, base_url).map(|base_url| Settings {
            service,
            base_url,
            timeout: Some(DEFAULT_TIMEOUT),
            headers: HeaderMap::new(),
            roots: Vec::new(),
            proxy: None,
            max_reply_bytes: DEFAULT_MAX_REPLY_BYTES,
            retries: DEFAULT_RETRIES,
            memory: MemoryBudget::new(usize::MAX),
            max_requests_in_flight: None,
            shares_reads: false,
            observer: None,
        }))
    }

    fn set(self, change: impl FnOnce(&mut Settings)) -> Self {
        self.try_set(|settings| {
            change(settings);
            Ok(())
        })
    }

    fn try_set(self, change: impl FnOnce(&mut Settings) -> Result<(), Error>) -> Self {
        Self(
            self.0
                .and_then(|mut settings| change(&mut settings).map(|()| settings)),
        )
    }

    /// How long one call may take, with its retries and its whole reply: 30 s unless set.
    ///
    /// A streamed reply may take any time, but no silence in it may be longer. `None` or zero lifts the limit.
    pub fn timeout(self, timeout: Option<Duration>) -> Self {
        self.set(|settings| settings.timeout = timeout.filter(|limit| !limit.is_zero()))
    }

    /// Adds a header to every request, as an identity proxy may need. Its value is kept secret.
    pub fn header(self, name: impl AsRef<str>, value: impl AsRef<str>) -> Self {
        self.try_set(|settings| {
            let (name, value) = extra_header(name.as_ref().trim(), value.as_ref().trim())?;
            settings.headers.append(name, value);
            Ok(())
        })
    }

    /// Trusts these certificates besides the system's: a private authority, or the server's own.
    pub fn root_certificates_pem(self, pem: impl AsRef<[u8]>) -> Self {
        self.try_set(|settings| tls::parse_pem(pem.as_ref()).map(|all| settings.roots.extend(all)))
    }

    /// Uses this proxy in place of what `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY` say.
    pub fn proxy(self, url: impl AsRef<str>) -> Self {
        self.try_set(|settings| {
            let proxy = reqwest::Proxy::all(url.as_ref()).map_err(|_| {
                Error::bad_setting("The proxy is not a URL. Write it as http://host:port.")
            })?;
            settings.proxy = Some(proxy);
            Ok(())
        })
    }

    /// The largest reply to hold in memory, after decompression: 64 MiB unless set.
    ///
    /// Streams have no limit, and what a [`Siphon`](crate::Siphon) takes out does not count.
    pub fn max_reply_bytes(self, bytes: usize) -> Self {
        self.set(|settings| settings.max_reply_bytes = bytes)
    }

    /// How often a read is tried again after a passing failure: twice unless set. A write never is.
    pub fn retries(self, retries: u32) -> Self {
        self.set(|settings| settings.retries = retries)
    }

    /// Counts this connection's large replies and cached values against `budget`. Unset, there is no bound.
    pub fn memory_budget(self, budget: MemoryBudget) -> Self {
        self.set(|settings| settings.memory = budget)
    }

    /// Caps the requests in flight for all clients of this connection. Unset or zero, there is no cap.
    ///
    /// One more waits up to 10 s, and then fails as [`Busy`](crate::ErrorKind::Busy). Downloads get
    /// three quarters of the cap, and count until they are read or dropped.
    pub fn max_requests_in_flight(self, requests: usize) -> Self {
        self.set(|settings| settings.max_requests_in_flight = Some(requests).filter(|it| *it > 0))
    }

    /// Lets equal reads with one token share a request, and a client's `cached` keep values. Off unless set.
    ///
    /// A read never joins a request that has left. It waits for that one, for up to 1 s, and shares the next.
    pub fn share_reads(self, shares_reads: bool) -> Self {
        self.set(|settings| settings.shares_reads = shares_reads)
    }

    /// Tells `observer` of every request.
    pub fn observer(self, observer: Arc<dyn RequestObserver>) -> Self {
        self.set(|settings| settings.observer = Some(observer))
    }

    /// Checks the settings. Nothing is sent yet.
    pub fn build(self) -> Result<Connection, Error> {
        let settings = self.0?;
        // Connecting gives up first, so that a write that never left is not reported as unknown.
        let connect_timeout = settings
            .timeout
            .map_or(LONGEST_CONNECT, |limit| LONGEST_CONNECT.min(limit / 4 * 3));
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(tls::config(settings.roots)?)
            .user_agent(concat!("forgeline/", env!("CARGO_PKG_VERSION")))
            .default_headers(settings.headers.clone())
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(connect_timeout)
            .pool_idle_timeout(LONGEST_IDLE);
        let http = match settings.proxy {
            Some(proxy) => http.proxy(proxy),
            // To a proxy, this address would mean the proxy's own machine.
            None if base_url::is_loopback(&settings.base_url) => http.no_proxy(),
            None => http,
        };
        let http = http.build().map_err(|error| {
            Error::bad_setting(format!("The HTTP client cannot be set up: {error}."))
        })?;
        Ok(Connection(Arc::new(Pool {
            service: settings.service,
            base_url: settings.base_url.as_str().trim_end_matches('/').to_owned(),
            http,
            extra_headers: settings.headers,
            timeout: settings.timeout,
            max_reply_bytes: settings.max_reply_bytes,
            retries: settings.retries,
            memory: settings.memory,
            slots: Slots::new(settings.max_requests_in_flight),
            shared_reads: settings.shares_reads.then(SharedReads::default),
            observer: settings.observer,
        })))
    }
}

fn extra_header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Error> {
    let name = HeaderName::try_from(name).map_err(|_| {
        Error::bad_setting("A header's name may hold only letters, digits and hyphens.")
    })?;
    let own = [
        header::AUTHORIZATION,
        header::ACCEPT,
        header::ACCEPT_ENCODING,
        header::CONTENT_TYPE,
        header::CONTENT_LENGTH,
        header::IF_MATCH,
    ];
    if own.contains(&name) {
        return Err(Error::bad_setting(format!(
            "The header {name} cannot be set for a whole connection: each request has its own."
        )));
    }
    let mut value = HeaderValue::try_from(value).map_err(|_| {
        Error::bad_setting(format!(
            "The value of the header {name} may hold only printable ASCII, on one line."
        ))
    })?;
    value.set_sensitive(true);
    Ok((name, value))
}
