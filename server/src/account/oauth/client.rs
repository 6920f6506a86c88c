//! What an app says of itself, and the addresses to which a sign-in may return.

use serde::{Deserialize, Serialize};
use url::Url;

use super::{ErrorCode, OAuthError};
use crate::account::names::{is_blank, is_control};
use crate::account::records::Client;
use crate::http::is_loopback;
use crate::settings::RedirectScheme;

const MAX_NAME_CHARS: usize = 80;
const MAX_REDIRECT_URIS: usize = 10;
const MAX_REDIRECT_URI_BYTES: usize = 512;

/// The fields that matter here, of a registration or a metadata document.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Metadata {
    pub client_id: Option<String>,
    pub client_name: Option<String>,
    pub redirect_uris: Vec<String>,
    pub token_endpoint_auth_method: Option<AuthMethod>,
    pub token_endpoint_auth_methods_supported: Option<Vec<AuthMethod>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuthMethod {
    None,
    ClientSecretBasic,
    ClientSecretPost,
    #[serde(other)]
    Unsupported,
}

impl From<Client> for Metadata {
    fn from(client: Client) -> Self {
        Self {
            client_name: Some(client.name),
            redirect_uris: client.redirect_uris,
            ..Self::default()
        }
    }
}

impl Metadata {
    pub fn parse(json: &[u8]) -> Result<Self, serde_json::Error> {
        serde_json::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json))
    }

    /// One short line that shows.
    pub fn name(&self) -> String {
        let name = self.client_name.as_deref().unwrap_or_default();
        let words = name.split(|it: char| is_control(it) || it.is_whitespace());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let name: String = words.join(" ").chars().take(MAX_NAME_CHARS).collect();
        match is_blank(&name) {
            true => "An unnamed app".to_owned(),
            false => name,
        }
    }
}

/// HTTPS, loopback, and the schemes that the operator added.
pub struct RedirectRules(pub Vec<RedirectScheme>);

impl RedirectRules {
    fn parse(&self, text: &str) -> Option<Url> {
        let is_plain =
            text.len() <= MAX_REDIRECT_URI_BYTES && text.bytes().all(|it| it.is_ascii_graphic());
        let url = Url::parse(text).ok().filter(|_| is_plain)?;
        let is_allowed = match url.scheme() {
            "https" => true,
            "http" => is_loopback(&url),
            scheme => self.0.iter().any(|allowed| allowed.0 == scheme),
        };
        (is_allowed && url.fragment().is_none() && !url.authority().contains('@')).then_some(url)
    }

    /// The addresses to register. Some hosts list one for each of their editions, so the others are left out.
    pub fn usable(&self, mut uris: Vec<String>) -> Result<Vec<String>, OAuthError> {
        uris.retain(|uri| self.parse(uri).is_some());
        match uris.len() {
            0 => Err(not_allowed()),
            1..=MAX_REDIRECT_URIS => Ok(uris),
            _ => Err(ErrorCode::InvalidRedirectUri.because(format!(
                "An app may have {MAX_REDIRECT_URIS} redirect_uris at most."
            ))),
        }
    }

    /// An exact match, but for the port on loopback, which a native app picks as it starts.
    pub fn choose(&self, registered: &[String], asked: &str) -> Result<Url, OAuthError> {
        let url = self.parse(asked).ok_or_else(not_allowed)?;
        let is_same_but_for_port = |known: &str| {
            self.parse(known)
                .filter(is_loopback)
                .is_some_and(|mut known| known.set_port(url.port()).is_ok() && known == url)
        };
        match (registered.iter()).any(|known| known == asked || is_same_but_for_port(known)) {
            true => Ok(url),
            false => Err(ErrorCode::InvalidRedirectUri
                .because("The redirect_uri is not one that this app registered.")),
        }
    }
}

fn not_allowed() -> OAuthError {
    ErrorCode::InvalidRedirectUri.because(format!(
        "A redirect address must use HTTPS or be on loopback, with no user or fragment, in {MAX_REDIRECT_URI_BYTES} \
         ASCII characters at most. The server's operator can add an app's own scheme to OAUTH_REDIRECT_SCHEMES."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(registered: &str, asked: &str) -> bool {
        let rules = RedirectRules(vec![RedirectScheme("editor".to_owned())]);
        rules.choose(&[registered.to_owned()], asked).is_ok()
    }

    #[test]
    fn a_redirect_matches_exactly_but_for_a_loopback_port() {
        for (registered, asked) in [
            ("https://app.test/cb?a=1", "https://app.test/cb?a=1"),
            ("http://127.0.0.1/cb", "http://127.0.0.1:50123/cb"),
            ("http://localhost:1/cb", "http://localhost:2/cb"),
            ("http://[::1]:1", "http://[::1]/"),
            ("editor://app/cb", "editor://app/cb"),
        ] {
            assert!(matches(registered, asked), "{asked}");
        }
        for (registered, asked) in [
            ("https://app.test/cb", "https://app.test:8443/cb"),
            ("https://app.test/cb", "https://app.test/cb/"),
            ("https://app.test/cb", "https://APP.test/cb"),
            ("https://app.test/cb", "https://app.test/cb?a=1"),
            ("http://localhost:1/cb", "http://localhost:1/other"),
            ("http://localhost:1/cb", "http://127.0.0.1:1/cb"),
            ("http://localhost:1/cb", "http://localhost:1@app.test/cb"),
        ] {
            assert!(!matches(registered, asked), "{asked}");
        }
    }

    #[test]
    fn some_addresses_are_refused_even_when_listed() {
        for uri in [
            "http://app.test/cb",
            "http://localhost.app.test/cb",
            "https://app.test/cb#x",
            "https://good.test@app.test/cb",
            "https://app.test/c\0b",
            "https://\u{430}pp.test/cb",
            "javascript:alert(1)",
            "other://app/cb",
            "/cb",
            &format!("https://app.test/{}", "a".repeat(512)),
        ] {
            assert!(!matches(uri, uri), "{uri}");
        }
    }

    #[test]
    fn a_name_is_one_short_visible_line() {
        let name = |text: &str| {
            let client_name = Some(text.to_owned());
            Metadata {
                client_name,
                ..Metadata::default()
            }
            .name()
        };
        assert_eq!(name(" My\r\n\0\u{202e}app "), "My app");
        assert_eq!(name("\u{200b}"), "An unnamed app");
        assert_eq!(name(&"é".repeat(500)), "é".repeat(80));
    }
}
