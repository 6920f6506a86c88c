//! Where a caller's tokens come from.

use forgeline_sdk::{Service, Token};
use http::{HeaderMap, HeaderName, header};

use super::Denial;
use crate::account::secret::Holder;
use crate::settings::SettingsError;

/// Carries the Forgejo token where `Authorization` carries GoCD's.
pub const FORGEJO_TOKEN_HEADER: HeaderName = HeaderName::from_static("x-forgejo-token");
/// Marks forgeline's own credentials, which are never sent to GoCD or Forgejo.
pub const CREDENTIAL_PREFIX: &str = "fl_ro_";

/// One caller's personal tokens.
#[derive(Clone, Debug, Default)]
pub struct Tokens {
    pub gocd: Option<Token>,
    pub forgejo: Option<Token>,
}

impl Tokens {
    pub fn get(&self, service: Service) -> Option<&Token> {
        match service {
            Service::Gocd => self.gocd.as_ref(),
            Service::Forgejo => self.forgejo.as_ref(),
        }
    }

    /// Reads `GOCD_TOKEN` and `FORGEJO_TOKEN`.
    pub fn from_env() -> Result<Self, SettingsError> {
        let read = |name: &str| {
            let text = std::env::var_os(name).unwrap_or_default();
            match text.to_string_lossy().trim() {
                "" => Ok(None),
                text => personal_token(name, text).map(Some).map_err(SettingsError),
            }
        };
        Ok(Self {
            gocd: read("GOCD_TOKEN")?,
            forgejo: read("FORGEJO_TOKEN")?,
        })
    }

    /// Reads a request's headers, in which the bearer token belongs to `primary`.
    pub(super) fn from_headers(headers: &HeaderMap, primary: Service) -> Result<Self, Denial> {
        let read = |name: &str, text: Option<&str>| {
            text.map(|text| personal_token(name, text))
                .transpose()
                .map_err(Denial::Unauthorized)
        };
        let bearer = read("Authorization", bearer(headers))?;
        let forgejo = headers
            .get(FORGEJO_TOKEN_HEADER)
            .map(|value| String::from_utf8_lossy(value.as_bytes()));
        let forgejo = read(
            "X-Forgejo-Token",
            forgejo.as_deref().filter(|text| !text.is_empty()),
        )?;
        Ok(match primary {
            Service::Gocd => Self {
                gocd: bearer,
                forgejo,
            },
            Service::Forgejo => Self {
                gocd: None,
                forgejo: forgejo.or(bearer),
            },
        })
    }
}

/// The token of `Authorization: Bearer TOKEN`, with the scheme in any case and any spacing.
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let value = headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = value.trim().split_once([' ', '\t'])?;
    scheme
        .eq_ignore_ascii_case("bearer")
        .then(|| token.trim_start())
}

fn personal_token(source: &str, text: &str) -> Result<Token, String> {
    if Holder::any_in(text) {
        return Err(format!(
            "{source} holds a forgeline credential where a personal token is needed. A credential or an OAuth \
             access token works only as the bearer token of a server that has ACCOUNT_DATABASE_URL set."
        ));
    }
    Token::new(text).map_err(|error| format!("{source}: {error}"))
}
