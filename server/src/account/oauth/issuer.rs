//! The address under which this server issues tokens, and those that follow from it.

use http::{HeaderMap, header};
use url::Url;

use super::{ErrorCode, OAuthError};
use crate::Settings;
use crate::http::is_loopback;
use crate::settings::{PublicUrl, UrlPath};

/// Where the issuer of a request comes from.
#[derive(Clone)]
pub struct Issuers {
    public_url: Option<PublicUrl>,
    /// Set for a server that listens only on loopback.
    loopback_scheme: Option<&'static str>,
    endpoint_path: UrlPath,
}

impl Issuers {
    pub fn new(settings: &Settings) -> Self {
        let scheme = match settings.tls_cert_file {
            Some(_) => "https",
            None => "http",
        };
        let listens_on = Url::parse(&format!("{scheme}://{}", settings.listen_addr));
        Self {
            public_url: settings.public_url.clone(),
            loopback_scheme: (listens_on.is_ok_and(|url| is_loopback(&url))).then_some(scheme),
            endpoint_path: settings.mcp_endpoint_path.clone(),
        }
    }

    pub fn is_on(&self) -> bool {
        self.public_url.is_some() || self.loopback_scheme.is_some()
    }

    /// Without `PUBLIC_URL` it is the loopback name that the request used, since clients compare it with their own.
    /// A request under any other name came through a proxy, and has none.
    pub fn of(&self, headers: &HeaderMap) -> Option<Issuer> {
        let url = match &self.public_url {
            Some(url) => url.as_str().to_owned(),
            None => {
                let host = headers.get(header::HOST)?.to_str().ok()?;
                let url = Url::parse(&format!("{}://{host}", self.loopback_scheme?)).ok();
                url.filter(is_loopback)?.origin().ascii_serialization()
            }
        };
        let resource = format!("{url}{}", self.endpoint_path.as_str());
        Some(Issuer { url, resource })
    }
}

pub struct Issuer {
    /// With no final slash.
    pub url: String,
    /// The MCP endpoint, which is the audience of every token.
    pub resource: String,
}

impl Issuer {
    /// The path that a proxy puts in front of this server's own, or nothing.
    pub fn path_prefix(&self) -> &str {
        let start = self.url.match_indices('/').nth(2);
        start.map_or("", |(start, _)| &self.url[start..])
    }

    pub fn endpoint_path(&self) -> &str {
        &self.resource[self.url.len()..]
    }

    /// Under any path prefix, where the proxy already sends requests here.
    pub fn resource_metadata_url(&self) -> String {
        let path = self.endpoint_path().trim_end_matches('/');
        format!("{}/.well-known/oauth-protected-resource{path}", self.url)
    }

    /// Hosts name the endpoint or the whole server, with or without a final slash. The oldest name nothing.
    pub fn check_resource(&self, asked: Option<&str>) -> Result<(), OAuthError> {
        let is_ours = |asked: Url| {
            let (asked, resource) = (asked.as_str(), self.resource.as_str());
            [self.url.as_str(), resource.trim_end_matches('/')]
                .contains(&asked.trim_end_matches('/'))
                || (resource.ends_with('/') && asked.starts_with(resource))
        };
        match asked.is_none_or(|asked| Url::parse(asked).is_ok_and(is_ours)) {
            true => Ok(()),
            false => Err(ErrorCode::InvalidTarget.because(format!(
                "This server issues tokens only for {}. Give the app that address.",
                self.resource
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn issuer(variables: &[(&str, &str)], host: &str) -> Option<Issuer> {
        let settings = Settings::load_from(variables.iter().copied())
            .unwrap()
            .settings;
        Issuers::new(&settings).of(&HeaderMap::from_iter([(
            header::HOST,
            host.parse().unwrap(),
        )]))
    }

    #[test]
    fn without_a_public_url_only_a_loopback_server_under_a_loopback_name_issues() {
        let url = |listen, host| issuer(&[("LISTEN_ADDR", listen)], host).map(|issuer| issuer.url);
        assert_eq!(
            url("127.0.0.1:1", "LocalHost:1").unwrap(),
            "http://localhost:1"
        );
        assert_eq!(url("[::1]:1", "[::1]:1").unwrap(), "http://[::1]:1");
        assert_eq!(url("localhost:1", "mcp.test"), None);
        for listen in [":1", "0.0.0.0:1", "192.0.2.1:1"] {
            assert_eq!(url(listen, "localhost:1"), None, "{listen}");
        }
    }

    #[test]
    fn a_resource_is_this_endpoint_however_it_is_spelt() {
        let issuer = issuer(&[("PUBLIC_URL", "https://MCP.test:443/ci/")], "other.test").unwrap();
        assert_eq!(
            (issuer.resource.as_str(), issuer.path_prefix()),
            ("https://mcp.test/ci/mcp", "/ci")
        );
        for ours in [
            "HTTPS://MCP.test:443/ci/mcp",
            "https://mcp.test/ci/mcp/",
            "https://mcp.test/ci",
        ] {
            assert_eq!(issuer.check_resource(Some(ours)), Ok(()), "{ours}");
        }
        for other in [
            "https://mcp.test",
            "https://mcp.test/ci/mcp2",
            "https://mcp.test/ci/mcp#x",
            "http://mcp.test/ci/mcp",
            "mcp.test/ci/mcp",
        ] {
            assert!(issuer.check_resource(Some(other)).is_err(), "{other}");
        }
    }
}
