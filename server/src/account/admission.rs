//! Turns a credential or an app's access token into a caller. Personal tokens are left to the upstreams.

use std::fmt::Display;
use std::sync::OnceLock;
use std::time::Duration;

use chrono::{SecondsFormat, Utc};
use forgeline_registry::{Caller, Grant};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::HeaderMap;

use super::Accounts;
use super::records::{End, EndReason};
use super::secret::{Holder, Secret};
use super::store::{Access, Redemption, StoreError};
use crate::auth::{Authenticator, Denial, FORGEJO_TOKEN_HEADER, bearer};

/// A request that waits for the store holds a place that personal tokens need too.
const STORE_TIMEOUT: Duration = Duration::from_secs(10);

const UNKNOWN: &str = "This credential is not known here: it is mistyped, from another server, or older than a restore.";
const GET_ANOTHER: &str = "Its owner can issue a new one at /account.";
const CONNECT_AGAIN: &str = "Sign in again from the app.";

impl Authenticator for Accounts {
    fn authenticate<'a>(&'a self, headers: &'a HeaderMap) -> BoxFuture<'a, Result<Caller, Denial>> {
        let is_for = |holder: Holder, token: &str| token.starts_with(holder.prefix());
        let Some(token) = bearer(headers)
            .filter(|it| is_for(Holder::Credential, it) || is_for(Holder::Access, it))
        else {
            return self.upstreams.authenticate(headers);
        };
        Box::pin(async move {
            let mut forgejo_tokens = headers.get_all(FORGEJO_TOKEN_HEADER).iter();
            if forgejo_tokens.any(|value| !value.is_empty()) {
                let message = "A credential or an app's access token stands for all of its owner's tokens. \
                               Send it without X-Forgejo-Token.";
                return Err(Denial::Unauthorized(message.to_owned()));
            }
            match is_for(Holder::Credential, token) {
                true => self.admit_credential(token).await,
                false => self.admit_app(token, headers).await,
            }
        })
    }

    fn resource_metadata(&self, headers: &HeaderMap) -> Option<String> {
        Some(self.issuers.of(headers)?.resource_metadata_url())
    }

    fn note_challenge<'a>(&'a self, grant: &'a Grant) -> BoxFuture<'a, ()> {
        // A failure is logged, and the challenge is worth sending all the same.
        Box::pin(in_time(self.store.note_challenge(&grant.id, Utc::now())).map(drop))
    }
}

impl Accounts {
    async fn admit_credential(&self, credential: &str) -> Result<Caller, Denial> {
        let redemption = match Secret::parse(Holder::Credential, credential) {
            Some(secret) => in_time(self.store.redeem(&secret, Utc::now())).await?,
            None => Redemption::Unknown,
        };
        let (id, denial) = match redemption {
            Redemption::Unknown => {
                return Err(Denial::Unauthorized(format!("{UNKNOWN} {GET_ANOTHER}")));
            }
            Redemption::Ended { id, end } => {
                let message = format!("This credential {}. {GET_ANOTHER}", describe(end));
                (id, Denial::Unauthorized(message))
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

    async fn admit_app(&self, token: &str, headers: &HeaderMap) -> Result<Caller, Denial> {
        let now = Utc::now();
        let access = match Secret::parse(Holder::Access, token) {
            Some(secret) => in_time(self.store.access(&secret, now)).await?,
            None => Access::Unknown,
        };
        let resource = self.issuers.of(headers).map(|issuer| issuer.resource);
        let (grant_id, end) = match access {
            Access::Ended { grant_id, end } => (grant_id, end),
            Access::Usable { grant, tokens } if resource.as_ref() == Some(&grant.resource) => {
                match self.upstreams.admit(&tokens).await {
                    Ok(caller) => {
                        let grant = Some(Grant {
                            id: grant.id,
                            client_id: grant.client_id,
                            client_name: grant.client_name,
                            tier: grant.tier,
                            tier_needed: OnceLock::new(),
                        });
                        return Ok(Caller { grant, ..caller });
                    }
                    Err(Denial::Unauthorized(_)) => {
                        let reason = EndReason::TokenRefused;
                        in_time(self.store.end_grant(&grant, reason, now)).await?;
                        (grant.id, End { at: now, reason })
                    }
                    Err(outage) => return Err(outage),
                }
            }
            Access::Usable { .. } | Access::Unknown => {
                let message = "This access token has expired, or was not issued for this address. Refresh it.";
                return Err(Denial::Unauthorized(message.to_owned()));
            }
        };
        let reason = format!("This app's access {}. {CONNECT_AGAIN}", describe(end));
        tracing::info!(grant_id, reason, "app refused");
        Err(Denial::Unauthorized(reason))
    }
}

fn describe(end: End) -> String {
    let when = end.at.to_rfc3339_opts(SecondsFormat::Secs, true);
    format!("{} ({when})", end.reason.phrase())
}

async fn in_time<T>(query: impl Future<Output = Result<T, StoreError>>) -> Result<T, Denial> {
    tokio::time::timeout(STORE_TIMEOUT, query)
        .await
        .map_err(|_| {
            unavailable(format!(
                "the account database gave no answer in {STORE_TIMEOUT:?}"
            ))
        })?
        .map_err(unavailable)
}

fn unavailable(error: impl Display) -> Denial {
    tracing::error!(%error, "cannot check a credential");
    Denial::Unavailable(
        "Your credential could not be checked: the account database is not answering.".to_owned(),
    )
}
