//! Settings that name a place: URLs, paths, hosts and the address to listen on.

use std::{fmt, net::Ipv6Addr};

use http::uri::Authority;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::value::{MASK, Value};

/// A server's address. It prints with any credentials masked.
#[derive(Clone)]
pub struct BaseUrl(Url);

impl BaseUrl {
    pub fn expose(&self) -> &Url {
        &self.0
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(masked(&self.0).trim_end_matches('/'))
    }
}

/// The user name is masked too, since it is often a token.
fn masked(url: &Url) -> String {
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    let credentials = if has_credentials {
        format!("{MASK}@")
    } else {
        String::new()
    };
    let port = url
        .port()
        .map(|port| format!(":{port}"))
        .unwrap_or_default();
    let query = url.query().map(|_| format!("?{MASK}")).unwrap_or_default();
    let (scheme, host, path) = (url.scheme(), url.host_str().unwrap_or_default(), url.path());
    format!("{scheme}://{credentials}{host}{port}{path}{query}")
}

/// An unescaped `/`, `?` or `#` in a password ends the host early, and the rest would print as a path.
fn has_stray_credentials(url: &Url) -> bool {
    let rest = [url.path(), url.query().unwrap_or_default()];
    rest.iter().any(|part| part.contains('@')) || url.fragment().is_some()
}

impl Value for BaseUrl {
    fn parse(text: &str) -> Result<Self, String> {
        const FORM: &str = "write it as https://HOST or http://HOST:PORT/PATH";
        let url = Url::parse(text)
            .map_err(|error| format!("the value is not a URL ({error}); {FORM}"))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(format!(
                "the URL does not begin with http:// or https://; {FORM}"
            ));
        }
        if url.query().is_some() || has_stray_credentials(&url) {
            return Err(format!(
                "the URL has a `?`, a `#`, or an `@` after its host; {FORM}"
            ));
        }
        Ok(Self(url))
    }

    fn show(&self, _: &str) -> String {
        self.to_string()
    }
}

/// The credential store's address, which may hold a password.
#[derive(Clone, Debug)]
pub struct DatabaseUrl(SecretString);

impl DatabaseUrl {
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl Value for DatabaseUrl {
    fn parse(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("sqlite" | "postgres" | "postgresql", _)) => Ok(Self(text.into())),
            _ => Err(
                "the value is neither sqlite://FILE nor postgres://USER:PASSWORD@HOST/DATABASE"
                    .to_owned(),
            ),
        }
    }

    fn show(&self, written: &str) -> String {
        match Url::parse(written) {
            _ if written.starts_with("sqlite:") => written.to_owned(),
            Ok(url) if !has_stray_credentials(&url) => masked(&url),
            _ => format!("postgres://{MASK}"),
        }
    }
}

/// A path on this server, beginning with `/`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UrlPath(String);

impl UrlPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Value for UrlPath {
    fn parse(text: &str) -> Result<Self, String> {
        if !text.starts_with('/') {
            return Err(format!(
                "{text:?} does not begin with a slash; did you mean \"/{text}\"?"
            ));
        }
        if !text
            .chars()
            .all(|c| c.is_ascii_graphic() && c != '?' && c != '#')
        {
            return Err(format!(
                "{text:?} is not a plain path; leave out spaces, `?`, `#` and letters beyond ASCII"
            ));
        }
        Ok(Self(text.to_owned()))
    }
}

/// Where to listen. No host means every interface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListenAddress {
    pub host: Option<String>,
    pub port: u16,
}

impl fmt::Display for ListenAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.as_deref().unwrap_or_default() {
            host if host.contains(':') => write!(formatter, "[{host}]:{}", self.port),
            host => write!(formatter, "{host}:{}", self.port),
        }
    }
}

impl Value for ListenAddress {
    fn parse(text: &str) -> Result<Self, String> {
        if text.parse::<u16>().is_ok() {
            return Err(format!(
                "{text:?} is a bare port; did you mean \":{text}\" or \"127.0.0.1:{text}\"?"
            ));
        }
        let parsed = text.rsplit_once(':').and_then(|(host, port)| {
            let bracketed = host
                .strip_prefix('[')
                .and_then(|host| host.strip_suffix(']'));
            let host = bracketed.unwrap_or(host);
            let is_name = !host.contains([':', '/', ' ', '[', ']']);
            let without_zone = host.split('%').next().unwrap_or_default();
            if !(is_name || (bracketed.is_some() && without_zone.parse::<Ipv6Addr>().is_ok())) {
                return None;
            }
            let host = (!host.is_empty()).then(|| host.to_owned());
            Some(Self {
                host,
                port: port.parse().ok()?,
            })
        });
        parsed.ok_or_else(|| {
            format!(
                "{text:?} is not host:port, such as \":8443\", \"127.0.0.1:8443\" or \"[::1]:8443\""
            )
        })
    }
}

/// One entry of `ALLOWED_HOSTS`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostPattern {
    Any,
    /// With no port, any port matches.
    Named(Authority),
}

impl Value for HostPattern {
    fn parse(text: &str) -> Result<Self, String> {
        if text == "*" {
            return Ok(Self::Any);
        }
        text.parse::<Authority>()
            .ok()
            .filter(|host| {
                !text.contains(['*', '@']) && (host.port_u16().is_some() || host.host() == text)
            })
            .map(Self::Named)
            .ok_or_else(|| {
                format!("{text:?} is not a host such as mcp.example.com, mcp.example.com:8443 or *")
            })
    }
}

/// One entry of `ALLOWED_ORIGINS`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OriginPattern {
    Any,
    Exact(Url),
}

impl Value for OriginPattern {
    fn parse(text: &str) -> Result<Self, String> {
        if text == "*" {
            return Ok(Self::Any);
        }
        Url::parse(text)
            .ok()
            .filter(|url| {
                url.has_host() && matches!(url.path(), "" | "/") && !text.contains(['*', '@'])
            })
            .map(Self::Exact)
            .ok_or_else(|| {
                format!("{text:?} is not an origin such as https://app.example.com or *")
            })
    }
}
