use std::fmt;
use std::sync::Arc;

use base64::Engine;
use http::HeaderValue;
use secrecy::{ExposeSecret, SecretString};

use crate::Error;

/// A credential for one server. It never shows in `Debug` output or in an error.
#[derive(Clone)]
pub struct Token(Arc<Credential>);

struct Credential {
    secret: SecretString,
    header: HeaderValue,
}

impl Token {
    /// A personal access token. White space around it, as a file leaves, is dropped.
    pub fn new(token: impl Into<String>) -> Result<Self, Error> {
        let token = token.into();
        let token = token.trim_start_matches('\u{feff}').trim();
        if token.is_empty() {
            return Err(Error::bad_setting("The token is empty."));
        }
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::bad_setting(
                "The token holds a space or a character that no token has. Give the token alone, without \"Bearer\".",
            ));
        }
        Self::with_scheme("Bearer", token)
    }

    /// A login and password, for the few operations that refuse a token, such as creating one.
    pub fn basic(login: &str, password: &str) -> Result<Self, Error> {
        if login.is_empty() || login.contains(':') {
            return Err(Error::bad_setting(
                "A login must not be empty or hold a colon.",
            ));
        }
        let pair = base64::engine::general_purpose::STANDARD.encode(format!("{login}:{password}"));
        Self::with_scheme("Basic", &pair)
    }

    fn with_scheme(scheme: &str, secret: &str) -> Result<Self, Error> {
        let mut header = HeaderValue::try_from(format!("{scheme} {secret}"))
            .map_err(|_| Error::bad_setting("The token cannot be sent in a header."))?;
        header.set_sensitive(true);
        let secret = secret.into();
        Ok(Self(Arc::new(Credential { secret, header })))
    }

    /// The secret as it is sent.
    pub fn expose(&self) -> &str {
        self.0.secret.expose_secret()
    }

    pub(crate) fn header(&self) -> HeaderValue {
        self.0.header.clone()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Token(******)")
    }
}
