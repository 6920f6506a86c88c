//! Client ID metadata documents. A stranger chooses the URL, so the fetch must not reach the server's own network.

use std::error::Error;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use http::{HeaderMap, StatusCode, header};
use moka::future::Cache;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::Semaphore;
use url::{Host, Url};

use super::public_address::is_public;
use super::{AuthMethod, ErrorCode, Metadata, OAuthError};
use crate::settings::ClientHost;

const MAX_URL_BYTES: usize = 512;
const MAX_BYTES: usize = 16 * 1024;
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_FETCHES_AT_ONCE: usize = 16;
const MAX_CACHED: u64 = 256;
const DEFAULT_FRESHNESS: Duration = Duration::from_secs(5 * 60);
const MAX_FRESHNESS: Duration = Duration::from_secs(60 * 60);

pub struct Documents {
    http: reqwest::Client,
    /// Empty allows every host.
    allowed_hosts: Vec<ClientHost>,
    fetches: Semaphore,
    /// Each with the moment at which it goes stale.
    cache: Cache<String, (Metadata, Instant)>,
}

#[derive(Debug, thiserror::Error)]
#[error("its host has an address that is not public")]
struct NotPublic;

/// The connection is made to the very addresses that were checked, so a name cannot change in between.
struct PublicResolver;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            match addresses.iter().all(|address| is_public(address.ip())) {
                true => Ok(Box::new(addresses.into_iter()) as Addrs),
                false => Err(NotPublic.into()),
            }
        })
    }
}

impl Documents {
    pub fn new(allowed_hosts: &[ClientHost]) -> Result<Self, String> {
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(
                forgeline_sdk::tls_config().map_err(|error| error.to_string())?,
            )
            .user_agent(concat!("forgeline/", env!("CARGO_PKG_VERSION")))
            .dns_resolver(PublicResolver)
            // A proxy would resolve the name itself, past the check.
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(0)
            .timeout(TIMEOUT);
        Ok(Self {
            http: http.build().map_err(|error| error.to_string())?,
            allowed_hosts: allowed_hosts.to_vec(),
            fetches: Semaphore::new(MAX_FETCHES_AT_ONCE),
            cache: Cache::new(MAX_CACHED),
        })
    }

    /// The URL that a client id names, if it may be fetched.
    pub fn locate(&self, client_id: &str) -> Result<Url, OAuthError> {
        // Parsing removes dot segments and other disguises, so a URL that it changes is refused.
        let url = Url::parse(client_id).ok().filter(|url| {
            url.as_str() == client_id
                && client_id.len() <= MAX_URL_BYTES
                && url.scheme() == "https"
                && url.path() != "/"
                && url.fragment().is_none()
                && !url.authority().contains('@')
        });
        let url =
            url.ok_or_else(|| unusable("its address must be a plain https:// URL with a path"))?;
        let host = url.host().map(|host| host.to_owned());
        let is_listed =
            (self.allowed_hosts.iter()).any(|allowed| Some(&allowed.0) == host.as_ref());
        match host {
            _ if is_listed => Ok(url),
            _ if !self.allowed_hosts.is_empty() => Err(unusable(
                "its host is not in this server's OAUTH_CLIENT_HOSTS",
            )),
            // An address in the URL never reaches the resolver.
            Some(Host::Ipv4(address)) if !is_public(address.into()) => Err(unusable(NotPublic)),
            Some(Host::Ipv6(address)) if !is_public(address.into()) => Err(unusable(NotPublic)),
            _ => Ok(url),
        }
    }

    pub async fn get(&self, client_id: &str) -> Result<Metadata, OAuthError> {
        let url = self.locate(client_id)?;
        let cached = self.cache.get(client_id).await;
        if let Some((metadata, _)) = cached.filter(|(_, stale_at)| Instant::now() < *stale_at) {
            return Ok(metadata);
        }
        let _fetch = self.fetches.try_acquire().map_err(|_| {
            ErrorCode::TemporarilyUnavailable
                .because("The server is busy with other sign-ins. Try again.")
        })?;
        let (json, freshness) = self.fetch(url).await?;
        let metadata = check(client_id, &json)?;
        let entry = (metadata.clone(), Instant::now() + freshness);
        self.cache.insert(client_id.to_owned(), entry).await;
        Ok(metadata)
    }

    async fn fetch(&self, url: Url) -> Result<(Vec<u8>, Duration), OAuthError> {
        let request = self
            .http
            .get(url)
            .header(header::ACCEPT, "application/json");
        let mut response = request.send().await.map_err(unreachable)?;
        match response.status() {
            StatusCode::OK => {}
            status if status.is_redirection() => {
                return Err(unusable(
                    "its host answered with a redirect, which is not followed",
                ));
            }
            status => return Err(unusable(format!("its host answered {}", status.as_u16()))),
        }
        let mut json = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            if json.len() + chunk.len() > MAX_BYTES {
                return Err(unusable(format!("it is over {MAX_BYTES} bytes")));
            }
            json.extend(chunk);
        }
        Ok((json, freshness(response.headers())))
    }
}

fn check(client_id: &str, json: &[u8]) -> Result<Metadata, OAuthError> {
    // The parser's error would quote the reply.
    let metadata = Metadata::parse(json)
        .map_err(|_| unusable("it is not JSON with a list of redirect_uris"))?;
    let mut other_methods = metadata
        .token_endpoint_auth_methods_supported
        .iter()
        .flatten();
    if metadata.client_id.as_deref() != Some(client_id) {
        Err(unusable("its client_id is not its own address"))
    } else if metadata.client_name.is_none() {
        Err(unusable("it has no client_name"))
    } else if (metadata.token_endpoint_auth_method).is_some_and(|method| method != AuthMethod::None)
        && !other_methods.any(|method| *method == AuthMethod::None)
    {
        Err(unusable(
            "its token_endpoint_auth_method is not none, the only one supported for documents",
        ))
    } else {
        Ok(metadata)
    }
}

fn freshness(headers: &HeaderMap) -> Duration {
    let lines = headers.get_all(header::CACHE_CONTROL).iter();
    let directives = (lines.filter_map(|line| line.to_str().ok())).flat_map(|line| line.split(','));
    let limits =
        directives.filter_map(|directive| match directive.trim().to_lowercase().as_str() {
            "no-store" | "no-cache" => Some(Duration::ZERO),
            other => Some(Duration::from_secs(
                other.strip_prefix("max-age=")?.parse().ok()?,
            )),
        });
    limits.min().unwrap_or(DEFAULT_FRESHNESS).min(MAX_FRESHNESS)
}

fn unusable(cause: impl std::fmt::Display) -> OAuthError {
    ErrorCode::InvalidClient.because(format!(
        "The app's metadata document cannot be used: {cause}."
    ))
}

fn unreachable(error: reqwest::Error) -> OAuthError {
    let causes = || std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    let detail: Vec<String> = causes().map(ToString::to_string).collect();
    tracing::warn!(
        error = detail.join(": "),
        "cannot fetch a client's document"
    );
    if causes().any(|cause| cause.is::<NotPublic>()) {
        return unusable(NotPublic);
    }
    let cause = match error.is_timeout() {
        true => format!("its host gave no whole answer in {TIMEOUT:?}"),
        false => "its host cannot be reached, or has a certificate that is not trusted".to_owned(),
    };
    unusable(format!(
        "{cause}. If this server has no direct way to the internet, its operator sets OAUTH_CLIENT_DOCUMENTS=false"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may_fetch(allowed: &[&str], client_id: &str) -> bool {
        let allowed: Vec<_> = allowed
            .iter()
            .map(|host| ClientHost(Host::parse(host).unwrap()))
            .collect();
        Documents::new(&allowed).unwrap().locate(client_id).is_ok()
    }

    #[test]
    fn a_document_has_a_plain_https_address_that_is_not_private() {
        assert!(may_fetch(&[], "https://app.test:8443/client.json?v=2"));
        for client_id in [
            "http://app.test/client.json",
            "https://app.test",
            "https://app.test/",
            "https://app.test/a/../client.json",
            "https://app.test/client.json#x",
            "https://user@app.test/client.json",
            "https://10.0.0.1/client.json",
            "https://2130706433/client.json",
            "https://[::1]/client.json",
            "https://[::ffff:7f00:1]/client.json",
        ] {
            assert!(!may_fetch(&[], client_id), "{client_id}");
        }
    }

    #[test]
    fn a_list_of_hosts_admits_those_alone() {
        let allowed = ["App.test", "10.0.0.1"];
        for (host, expected) in [
            ("app.test", true),
            ("10.0.0.1", true),
            ("a.app.test", false),
            ("1.1.1.1", false),
        ] {
            assert_eq!(
                may_fetch(&allowed, &format!("https://{host}/c")),
                expected,
                "{host}"
            );
        }
    }

    #[test]
    fn a_document_is_kept_as_its_headers_say_for_an_hour_at_most() {
        let seconds = |value: &str| {
            freshness(&HeaderMap::from_iter([(
                header::CACHE_CONTROL,
                value.parse().unwrap(),
            )]))
            .as_secs()
        };
        let values = [
            "public",
            "public, Max-Age=7",
            "max-age=86400",
            "max-age=7, no-store",
        ];
        assert_eq!(values.map(seconds), [300, 7, 3600, 0]);
    }
}
