//! The ways to make a client, which are the same for both services.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::runtime::Session;
use crate::sharing::Decoder;
use crate::{Connection, Error, Reply, Scope, Sending, Service, Shared, Siphon, Token};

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

            /// Makes the read that `send` starts, and decodes it once for all calls that share the request.
            ///
            /// `decode` is an `async fn`. It gets the reply before the body is read, and runs again on a retry.
            pub async fn shared<T, V, F>(
                &self,
                send: impl FnOnce(&Self) -> Sending<'_, T>,
                decode: fn(Reply<T>) -> F,
            ) -> Result<Shared<V>, Error>
            where
                T: 'static,
                V: Send + Sync + 'static,
                F: Future<Output = Result<V, Error>> + Send + 'static,
            {
                let client = self.decoding(Decoder::new(decode, false));
                send(&client).await?.into_shared()
            }

            /// As [`Self::shared`], and keeps the value for this token, for up to 5 minutes.
            ///
            /// Every read still goes to the server, with `If-None-Match`, and only a 304 gives the kept
            /// value. So use it where the ETag covers all that `decode` reads.
            pub async fn cached<T, V, F>(
                &self,
                send: impl FnOnce(&Self) -> Sending<'_, T>,
                decode: fn(Reply<T>) -> F,
            ) -> Result<Shared<V>, Error>
            where
                T: 'static,
                V: Send + Sync + 'static,
                F: Future<Output = Result<V, Error>> + Send + 'static,
            {
                let client = self.decoding(Decoder::new(decode, true));
                send(&client).await?.into_shared()
            }

            fn decoding(&self, decoder: Decoder) -> Self {
                let mut inner = self.inner.clone();
                inner.decoder = Some(decoder);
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
