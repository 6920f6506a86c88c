//! Short-lived read-only credentials, and the account page that issues them.

pub mod backup;
pub mod draft;
pub mod records;
pub mod secret;
pub mod store;
mod web;

use std::fmt::Display;
use std::sync::{Arc, Weak};
use std::time::Duration;

use chrono::{SecondsFormat, Utc};
use forgeline_registry::Caller;
use futures_util::future::BoxFuture;
use http::HeaderMap;

use crate::App;
use crate::auth::{
    Authenticator, CREDENTIAL_PREFIX, Denial, FORGEJO_TOKEN_HEADER, Upstreams, bearer,
};
use crate::http::Pages;
use secret::{Holder, Secret};
use store::{IfAbsent, Redemption, Store};
pub(crate) use web::is_on_page;

/// How long the sealed tokens of something that has expired may stay in the store.
const SWEEP_INTERVAL: Duration = Duration::from_secs(15);

/// A request that waits for the store holds a place that personal tokens need too.
const REDEEM_TIMEOUT: Duration = Duration::from_secs(10);

const UNKNOWN: &str = "This credential is not known here: it is mistyped, from another server, or older than a restore.";
const GET_ANOTHER: &str = "Its owner can issue a new one at /account.";

/// Admits credentials, and leaves personal tokens to the upstreams.
pub struct Accounts {
    store: Store,
    upstreams: Arc<Upstreams>,
}

impl Accounts {
    /// Refuses settings under which the page could not work. It opens no database.
    pub fn check(app: &App) -> Result<(), String> {
        match app.settings.account_database_url {
            Some(_) => web::Site::new(app).map(drop),
            None => Ok(()),
        }
    }

    /// Opens the store and builds the page, if `ACCOUNT_DATABASE_URL` is set.
    pub async fn start(app: &App) -> Result<Option<(Arc<Self>, Pages)>, String> {
        let Some(url) = &app.settings.account_database_url else {
            return Ok(None);
        };
        let site = web::Site::new(app)?;
        let store = Store::open(url.expose(), IfAbsent::Create)
            .await
            .map_err(|error| error.to_string())?;
        let accounts = Arc::new(Self {
            store: store.clone(),
            upstreams: Arc::clone(&app.upstreams),
        });
        tokio::spawn(sweep(Arc::downgrade(&accounts)));
        Ok(Some((accounts, site.pages(store))))
    }

    async fn redeem(&self, secret: &Secret) -> Result<Redemption, Denial> {
        tokio::time::timeout(REDEEM_TIMEOUT, self.store.redeem(secret, Utc::now()))
            .await
            .map_err(|_| {
                unavailable(format!(
                    "the account database gave no answer in {REDEEM_TIMEOUT:?}"
                ))
            })?
            .map_err(unavailable)
    }

    async fn admit(&self, credential: &str) -> Result<Caller, Denial> {
        let redemption = match Secret::parse(Holder::Credential, credential) {
            Some(secret) => self.redeem(&secret).await?,
            None => Redemption::Unknown,
        };
        let (id, denial) = match redemption {
            Redemption::Unknown => {
                return Err(Denial::Unauthorized(format!("{UNKNOWN} {GET_ANOTHER}")));
            }
            Redemption::Ended { id, end } => {
                let (what, when) = (
                    end.reason.phrase(),
                    end.at.to_rfc3339_opts(SecondsFormat::Secs, true),
                );
                (
                    id,
                    Denial::Unauthorized(format!("This credential {what} ({when}). {GET_ANOTHER}")),
                )
            }
            Redemption::Usable { id, tokens } => match self.upstreams.admit(&tokens).await {
                Ok(caller) => {
                    return Ok(Caller {
                        credential_id: Some(id),
                        ..caller
                    });
                }
                Err(Denial::Unauthorized(_)) => {
                    let message = "The token that this credential's owner signed in with is no longer accepted.";
                    (id, Denial::Unauthorized(format!("{message} {GET_ANOTHER}")))
                }
                Err(outage) => (id, outage),
            },
        };
        let (Denial::Unauthorized(reason) | Denial::Unavailable(reason)) = &denial;
        tracing::info!(credential_id = id, reason, "credential refused");
        Err(denial)
    }
}

impl Authenticator for Accounts {
    fn authenticate<'a>(&'a self, headers: &'a HeaderMap) -> BoxFuture<'a, Result<Caller, Denial>> {
        let Some(credential) = bearer(headers).filter(|token| token.starts_with(CREDENTIAL_PREFIX))
        else {
            return self.upstreams.authenticate(headers);
        };
        Box::pin(async move {
            if headers
                .get_all(FORGEJO_TOKEN_HEADER)
                .iter()
                .any(|value| !value.is_empty())
            {
                let message = "A credential stands for all of its owner's tokens. Send it without X-Forgejo-Token.";
                return Err(Denial::Unauthorized(message.to_owned()));
            }
            self.admit(credential).await
        })
    }
}

fn unavailable(error: impl Display) -> Denial {
    tracing::error!(%error, "cannot check a credential");
    Denial::Unavailable(
        "Your credential could not be checked: the account database is not answering.".to_owned(),
    )
}

async fn sweep(accounts: Weak<Accounts>) {
    while let Some(store) = accounts.upgrade().map(|accounts| accounts.store.clone()) {
        if let Err(error) = store.sweep(Utc::now()).await {
            tracing::warn!(%error, "cannot erase expired tokens");
        }
        tokio::time::sleep(SWEEP_INTERVAL).await;
    }
}
