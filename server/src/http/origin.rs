//! `Host` and `Origin` checks, which keep web pages away from a server that only its own machine should reach.

use std::net::IpAddr;

use http::uri::Authority;
use http::{HeaderValue, Request, StatusCode, header};
use url::{Host, Url};

use super::response::Refusal;
use crate::settings::{HostPattern, OriginPattern, Settings};

pub(super) struct OriginGuard {
    hosts: Vec<HostPattern>,
    origins: Vec<OriginPattern>,
    /// That of `PUBLIC_URL`. Unlike `hosts`, it turns no check on.
    public_host: Option<HostPattern>,
    always_check_origin: bool,
}

impl OriginGuard {
    pub fn new(settings: &Settings) -> Self {
        let (hosts, origins) = (
            settings.allowed_hosts.clone(),
            settings.allowed_origins.clone(),
        );
        // With security off no token stands between a web page and GoCD.
        let always_check_origin =
            !hosts.is_empty() || !origins.is_empty() || settings.gocd_security_off;
        let public_host = settings
            .public_url
            .as_ref()
            .map(|url| url.url().authority().parse());
        Self {
            public_host: public_host.and_then(Result::ok).map(HostPattern::Named),
            hosts,
            origins,
            always_check_origin,
        }
    }

    pub fn check_host<B>(&self, request: &Request<B>, to_loopback: bool) -> Result<(), Refusal> {
        if (self.hosts.is_empty() && !to_loopback) || self.hosts.contains(&HostPattern::Any) {
            return Ok(());
        }
        let host = match request.headers().get(header::HOST) {
            Some(host) => Authority::try_from(host.as_bytes()).ok(),
            None => request.uri().authority().cloned(),
        };
        match host {
            Some(host) if self.knows(host.host(), host.port_u16()) => Ok(()),
            _ => Err(refusal(
                "Host",
                host.as_ref().map_or("", Authority::host),
                "ALLOWED_HOSTS",
            )),
        }
    }

    pub fn check_origin<B>(&self, request: &Request<B>, to_loopback: bool) -> Result<(), Refusal> {
        match request.headers().get(header::ORIGIN) {
            Some(origin) if (to_loopback || self.always_check_origin) && !self.trusts(origin) => {
                Err(refusal(
                    "Origin",
                    &String::from_utf8_lossy(origin.as_bytes()),
                    "ALLOWED_ORIGINS",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Whether this is a loopback name, or one that `ALLOWED_HOSTS` or `PUBLIC_URL` spells out.
    fn knows(&self, name: &str, port: Option<u16>) -> bool {
        let name = name.trim_end_matches('.');
        let is_loopback = name.eq_ignore_ascii_case("localhost")
            || name
                .trim_matches(['[', ']'])
                .parse::<IpAddr>()
                .is_ok_and(|ip| ip.to_canonical().is_loopback());
        // Clients leave out the default port.
        let port_fits =
            |allowed: u16| port.map_or(matches!(allowed, 80 | 443), |port| port == allowed);
        is_loopback
            || self
                .hosts
                .iter()
                .chain(&self.public_host)
                .any(|pattern| match pattern {
                    HostPattern::Named(allowed) => {
                        allowed
                            .host()
                            .trim_end_matches('.')
                            .eq_ignore_ascii_case(name)
                            && allowed.port_u16().is_none_or(port_fits)
                    }
                    HostPattern::Any => false,
                })
    }

    fn trusts(&self, origin: &HeaderValue) -> bool {
        let origin = origin
            .to_str()
            .ok()
            .and_then(|origin| Url::parse(origin).ok());
        let origin = origin
            .as_ref()
            .map(|url| (url.scheme(), url.host_str(), url.port_or_known_default()));
        matches!(origin, Some((_, Some(name), port)) if self.knows(name, port))
            || self.origins.iter().any(|pattern| match pattern {
                OriginPattern::Exact(url) => {
                    origin == Some((url.scheme(), url.host_str(), url.port_or_known_default()))
                }
                OriginPattern::Any => true,
            })
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn refusal(header: &str, value: &str, setting: &str) -> Refusal {
    let message = format!(
        "The {header} \"{value:.255}\" is not allowed. The server's operator can add it to {setting}."
    );
    Refusal::new(StatusCode::FORBIDDEN, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOOPBACK: bool = true;
    const NETWORK: bool = false;

    fn passes(
        variables: &[(&str, &str)],
        to_loopback: bool,
        host: &str,
        origin: Option<&str>,
    ) -> bool {
        let guard = OriginGuard::new(
            &Settings::load_from(variables.iter().copied())
                .unwrap()
                .settings,
        );
        let mut request = Request::builder().header("host", host).body(()).unwrap();
        request
            .headers_mut()
            .extend(origin.map(|origin| (header::ORIGIN, origin.parse().unwrap())));
        guard
            .check_host(&request, to_loopback)
            .and(guard.check_origin(&request, to_loopback))
            .is_ok()
    }

    #[test]
    fn by_default_only_loopback_connections_are_checked() {
        assert!(passes(&[], NETWORK, "mcp.test", Some("https://other.test")));
        for host in ["localhost", "LOCALHOST.:1", "127.0.0.2:8443", "[::1]:8443"] {
            assert!(
                passes(&[], LOOPBACK, host, Some("http://localhost:6274")),
                "{host}"
            );
        }
        for host in ["mcp.test", "localhost.test", "127.0.0.1.test", "", "a b"] {
            assert!(!passes(&[], LOOPBACK, host, None), "{host}");
        }
        for origin in [
            "https://other.test",
            "null",
            "http://localhost@other.test",
            "",
        ] {
            assert!(
                !passes(&[], LOOPBACK, "localhost", Some(origin)),
                "{origin}"
            );
        }
    }

    #[test]
    fn allowed_hosts_apply_on_every_address_and_admit_their_own_origin() {
        let allowed = [("ALLOWED_HOSTS", "MCP.test, tls.test:443")];
        assert!(passes(
            &allowed,
            NETWORK,
            "mcp.test:8443",
            Some("https://mcp.test:8443")
        ));
        assert!(passes(
            &allowed,
            NETWORK,
            "tls.test",
            Some("https://tls.test")
        ));
        assert!(!passes(&allowed, NETWORK, "tls.test:8443", None));
        assert!(!passes(&allowed, NETWORK, "other.test", None));
        assert!(!passes(
            &allowed,
            NETWORK,
            "mcp.test",
            Some("https://other.test")
        ));
    }

    #[test]
    fn any_host_does_not_mean_any_origin() {
        assert!(passes(
            &[("ALLOWED_HOSTS", "*")],
            LOOPBACK,
            "other.test",
            None
        ));
        assert!(!passes(
            &[("ALLOWED_HOSTS", "*")],
            LOOPBACK,
            "other.test",
            Some("http://other.test")
        ));
        assert!(passes(
            &[("ALLOWED_ORIGINS", "*")],
            LOOPBACK,
            "localhost",
            Some("null")
        ));
    }

    #[test]
    fn an_allowed_origin_matches_scheme_host_and_port() {
        let allowed = [(
            "ALLOWED_ORIGINS",
            "https://app.test/, vscode-file://vscode-app",
        )];
        let from = |origin| passes(&allowed, NETWORK, "mcp.test", Some(origin));
        assert!(from("https://app.test:443") && from("vscode-file://vscode-app"));
        assert!(!from("http://app.test") && !from("https://app.test:1"));
    }

    #[test]
    fn origins_are_always_checked_when_no_token_is_needed() {
        assert!(!passes(
            &[("GOCD_SECURITY_OFF", "true")],
            NETWORK,
            "other.test",
            Some("http://other.test")
        ));
    }

    #[test]
    fn an_allowed_host_may_be_written_with_its_final_dot() {
        for host in ["mcp.test", "mcp.test."] {
            assert!(passes(
                &[("ALLOWED_HOSTS", "mcp.test.")],
                NETWORK,
                host,
                None
            ));
        }
    }
}
