//! The ways to make a client, which are the same for both services.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::runtime::Session;
use crate::{Connection, Error, Scope, Service, Siphon, Token};

macro_rules! constructors {
    ($module:ident, $service:expr, $variables:literal) => {
        impl crate::$module::Client {
            /// A client with the default limits. Nothing is sent yet.
            pub fn connect(
                base_url: impl AsRef<str>,
                token: impl Into<String>,
            ) -> Result<Self, Error> {
                Session::connect($service, base_url.as_ref(), token.into())
                    .map(|inner| Self { inner })
            }

            #[doc = concat!("A client for ", $variables, ". Without a token, it calls as nobody.")]
            pub fn from_env() -> Result<Self, Error> {
                Session::from_env($service).map(|inner| Self { inner })
            }

            /// A client that shares `connection` and calls with `token`. It is cheap to make.
            pub fn over(connection: &Connection, token: Option<Token>) -> Self {
                Self {
                    inner: Session::new(connection, token),
                }
            }

            /// The connection that it calls over.
            pub fn connection(&self) -> &Connection {
                &self.inner.connection
            }

            /// The token that it calls with.
            pub fn token(&self) -> Option<&Token> {
                self.inner.token.as_ref()
            }

            /// The same client, held to `scope`.
            pub fn scoped(&self, scope: Arc<Scope>) -> Self {
                Self {
                    inner: self.inner.scoped(scope),
                }
            }

            /// The same client, whose JSON replies pass through `siphon`.
            pub fn siphoned<T, C>(&self, siphon: &Arc<Siphon<T, C>>) -> Self
            where
                T: DeserializeOwned + 'static,
                C: Extend<T> + Send + 'static,
            {
                let mut inner = self.inner.clone();
                inner.siphon = Some(siphon.clone());
                Self { inner }
            }
        }
    };
}

#[cfg(feature = "gocd")]
constructors!(gocd, Service::Gocd, "`GOCD_BASE_URL` and `GOCD_TOKEN`");
#[cfg(feature = "forgejo")]
constructors!(
    forgejo,
    Service::Forgejo,
    "`FORGEJO_BASE_URL` and `FORGEJO_TOKEN`"
);
