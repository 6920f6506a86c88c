//! Trading a code or a refresh token for the next generation of tokens.

use chrono::{SubsecRound, TimeDelta};

use super::change::Change;
use super::grant_tokens::{GrantToken, New};
use super::{Store, StoreError};
use crate::account::records::{EndReason, Grant, Time};
use crate::account::secret::{CryptoError, Holder, Secret};
use crate::auth::Tokens;

const ACCESS_LIFETIME: TimeDelta = TimeDelta::hours(1);
/// A host's calls that run at once may each refresh with the same token.
const RACE_WINDOW: TimeDelta = TimeDelta::seconds(30);
/// Some hosts answer `insufficient_scope` with a refresh, and ask their user only if that fails.
const STEP_UP_WINDOW: TimeDelta = TimeDelta::seconds(10);
/// Every spent refresh token is remembered, to notice its reuse. This is one every two minutes for 30 days.
const MAX_REFRESHES: i64 = 21_600;

/// What comes with a code or a refresh token.
pub struct Claim<'a> {
    pub client_id: &'a str,
    pub resource: &'a str,
    /// For a code: the challenge that the given verifier makes.
    pub code_challenge: Option<&'a str>,
    pub redirect_uri: Option<&'a str>,
}

pub struct Exchanged {
    pub grant: Grant,
    pub access: Secret,
    pub access_expires_at: Time,
    pub refresh: Secret,
    pub owner_tokens: Tokens,
}

/// Why a code or refresh token was not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidGrant {
    #[error("The code or refresh token has expired, or is not known here.")]
    Unknown,
    #[error("The code or refresh token was issued to another client, or for another address.")]
    NotTheirs,
    #[error("The code_verifier does not match the code_challenge.")]
    WrongVerifier,
    #[error("The redirect_uri is not the one of the authorization request.")]
    WrongRedirect,
    #[error("This app's access {}.", .0.phrase())]
    Ended(EndReason),
}

impl Store {
    /// Exchanging a code makes its grant last for `lifetime` from the approval.
    pub async fn exchange(
        &self,
        secret: &Secret,
        claim: &Claim<'_>,
        lifetime: TimeDelta,
        now: Time,
    ) -> Result<Exchanged, StoreError> {
        let now = now.trunc_subsecs(3);
        let grant = self.grant_of(secret).await?.ok_or(InvalidGrant::Unknown)?;
        let mut change = Change::begin(self.begin_writing().await?, &grant.account_id, now).await?;
        // Read again under the account's lock: another replica may just have spent it.
        let token = GrantToken::find(change.database(), secret).await?;
        let token = token.ok_or(InvalidGrant::Unknown)?;
        claim.check(&token)?;

        let generation = token.generation + 1;
        let (grant, refresh, owner_tokens) = match token.spent_at {
            None if token.generation > MAX_REFRESHES => {
                return end(change, &grant, EndReason::Expired).await;
            }
            None if token
                .challenged_at
                .is_some_and(|at| now - at <= STEP_UP_WINDOW) =>
            {
                let clear = sqlx::query("UPDATE grants SET challenged_at = NULL WHERE id = $1");
                clear.bind(&grant.id).execute(change.database()).await?;
                change.commit().await?;
                return Err(StoreError::NeedsConsent);
            }
            None => rotate(&mut change, token, secret, lifetime, now).await?,
            Some(spent_at) => {
                let is_retry = token.used_generation < generation || now - spent_at <= RACE_WINDOW;
                let Some(sealed) = token.sealed_successor.filter(|_| is_retry) else {
                    return end(change, &grant, EndReason::Reused).await;
                };
                // The same successor again, so that a grant never has two live refresh tokens.
                let refresh = secret.unseal_successor(&grant.id, &sealed)?;
                let successor = GrantToken::find(change.database(), &refresh).await?;
                let owner_tokens = successor.ok_or(CryptoError)?.unseal(&refresh)?;
                (token.grant, refresh, owner_tokens)
            }
        };

        let access_expires_at = grant.expires_at.min(now + ACCESS_LIFETIME);
        let access = New {
            holder: Holder::Access,
            generation,
            expires_at: access_expires_at,
            code_challenge: None,
        };
        let access = (access.issue(change.database(), &grant, &owner_tokens)).await?;
        change.commit().await?;
        Ok(Exchanged {
            grant,
            access,
            access_expires_at,
            refresh,
            owner_tokens,
        })
    }
}

impl Claim<'_> {
    /// Comes before the check for reuse, so that someone who only saw a code cannot end its grant.
    fn check(&self, token: &GrantToken) -> Result<(), InvalidGrant> {
        let grant = &token.grant;
        if grant.client_id != self.client_id || grant.resource != self.resource {
            Err(InvalidGrant::NotTheirs)
        } else if token.code_challenge.as_deref() != self.code_challenge {
            Err(InvalidGrant::WrongVerifier)
        } else if (self.redirect_uri).is_some_and(|uri| uri != grant.redirect_uri) {
            Err(InvalidGrant::WrongRedirect)
        } else {
            (grant.ended).map_or(Ok(()), |end| Err(InvalidGrant::Ended(end.reason)))
        }
    }
}

async fn end(
    mut change: Change,
    grant: &Grant,
    reason: EndReason,
) -> Result<Exchanged, StoreError> {
    change.end_grants(&grant.id, reason).await?;
    change.commit().await?;
    Err(InvalidGrant::Ended(reason).into())
}

/// Spends a code or refresh token, and gives the grant, its new refresh token and the owner's tokens.
async fn rotate(
    change: &mut Change,
    token: GrantToken,
    secret: &Secret,
    lifetime: TimeDelta,
    now: Time,
) -> Result<(Grant, Secret, Tokens), StoreError> {
    let owner_tokens = token.unseal(secret)?;
    let (mut grant, is_code) = (token.grant, token.generation == 0);
    if is_code {
        grant.expires_at = grant.created_at + lifetime;
        sqlx::query("UPDATE grants SET expires_at = $1 WHERE id = $2")
            .bind(grant.expires_at.timestamp_millis())
            .bind(&grant.id)
            .execute(change.database())
            .await?;
    }
    let refresh = New {
        holder: Holder::Refresh,
        generation: token.generation + 1,
        expires_at: grant.expires_at,
        code_challenge: None,
    };
    let refresh = (refresh.issue(change.database(), &grant, &owner_tokens)).await?;

    sqlx::query(
        "UPDATE grant_tokens SET sealed_successor = NULL WHERE grant_id = $1 AND generation = $2",
    )
    .bind(&grant.id)
    .bind(token.generation - 1)
    .execute(change.database())
    .await?;
    // A code is good once, with no retry.
    let successor = (!is_code).then(|| secret.seal_successor(&grant.id, &refresh));
    sqlx::query(
        "UPDATE grant_tokens SET spent_at = $1, sealed_tokens = NULL, sealed_successor = $2 WHERE digest = $3",
    )
    .bind(now.timestamp_millis())
    .bind(successor.transpose()?)
    .bind(secret.digest()?)
    .execute(change.database())
    .await?;
    Ok((grant, refresh, owner_tokens))
}
