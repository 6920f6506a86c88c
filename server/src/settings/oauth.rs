//! Settings that name OAuth's addresses.

use url::{Host, Url};

use super::addresses::BaseUrl;
use super::value::Value;
use crate::http::is_loopback;

/// Where this server is reached from outside.
#[derive(Clone, Debug)]
pub struct PublicUrl(Url);

impl PublicUrl {
    pub fn url(&self) -> &Url {
        &self.0
    }

    /// With no final slash.
    pub fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }
}

impl Value for PublicUrl {
    fn parse(text: &str) -> Result<Self, String> {
        let url = BaseUrl::parse(text)?.expose().clone();
        if url.authority().contains('@') {
            Err("the URL has a user or password; leave them out".to_owned())
        } else if url.scheme() != "https" && !is_loopback(&url) {
            Err("OAuth needs an https:// address, except on loopback".to_owned())
        } else {
            Ok(Self(url))
        }
    }
}

/// One entry of `OAUTH_CLIENT_HOSTS`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClientHost(pub Host);

impl Value for ClientHost {
    fn parse(text: &str) -> Result<Self, String> {
        (Host::parse(text).ok())
            .filter(|_| !text.contains('*'))
            .map(Self)
            .ok_or_else(|| {
                format!(
                    "{text:?} is not a host such as claude.ai, with no scheme, port, path or `*`"
                )
            })
    }
}

/// One entry of `OAUTH_REDIRECT_SCHEMES`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RedirectScheme(pub String);

impl Value for RedirectScheme {
    fn parse(text: &str) -> Result<Self, String> {
        const BROWSERS_OWN: [&str; 11] = [
            "about",
            "blob",
            "data",
            "file",
            "ftp",
            "http",
            "https",
            "javascript",
            "vbscript",
            "ws",
            "wss",
        ];
        let scheme = text.trim_end_matches([':', '/']).to_lowercase();
        let is_scheme =
            Url::parse(&format!("{scheme}://app")).is_ok_and(|url| url.scheme() == scheme);
        match is_scheme && !BROWSERS_OWN.contains(&scheme.as_str()) {
            true => Ok(Self(scheme)),
            false => Err(format!(
                "{text:?} is not an app's own URL scheme, such as cursor"
            )),
        }
    }
}
