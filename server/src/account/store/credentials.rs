//! Credentials: issuing, redeeming and revoking them.

use chrono::{SubsecRound, TimeDelta};
use sqlx::{FromRow, Row};

use super::change::Change;
use super::rows::{Sealed, columns, insert_credential};
use super::{MAX_USABLE_CREDENTIALS, SignedIn, Store, StoreError};
use crate::account::draft::Draft;
use crate::account::records::{Credential, End, EndReason, EventKind, Time};
use crate::account::secret::{Holder, Secret, new_id};
use crate::auth::Tokens;

/// How stale "last used" may be. It keeps a busy credential from writing on every call.
pub(super) const USE_PRECISION: TimeDelta = TimeDelta::minutes(1);

pub struct Issued {
    pub credential: Credential,
    pub secret: Secret,
}

/// What a presented credential is good for.
#[derive(Debug)]
pub enum Redemption {
    Usable { id: String, tokens: Tokens },
    Ended { id: String, end: End },
    Unknown,
}

impl Store {
    /// A request that carries a `request_key` issues once, however often a browser or proxy sends it.
    pub async fn issue(
        &self,
        actor: &SignedIn,
        draft: &Draft,
        request_key: Option<&str>,
        now: Time,
    ) -> Result<Issued, StoreError> {
        let id = request_key.map_or_else(new_id, |key| actor.secret.id_for_request(key))?;
        let (secret, now) = (Secret::generate(Holder::Credential)?, now.trunc_subsecs(3));
        let sealed = Sealed {
            digest: secret.digest()?,
            tokens: secret.seal(&id, &actor.tokens)?,
        };

        let mut change = Change::by(self, actor, now).await?;
        let (repeats, usable): (i64, i64) = sqlx::query_as(
            "SELECT (SELECT COUNT(*) FROM credentials WHERE id = $1) AS repeats,
                    (SELECT COUNT(*) FROM credentials WHERE account_id = $2 AND ended_at IS NULL) AS usable",
        )
        .bind(&id)
        .bind(&actor.session.account_id)
        .fetch_one(change.database())
        .await?;
        if repeats > 0 {
            return Err(StoreError::AlreadyIssued);
        }
        if usable >= MAX_USABLE_CREDENTIALS {
            return Err(StoreError::TooManyCredentials);
        }
        let credential = Credential {
            number: change.record(
                EventKind::CredentialIssued,
                None,
                &actor.session.id,
                Some(&id),
            ),
            id,
            account_id: actor.session.account_id.clone(),
            session_id: actor.session.id.clone(),
            label: draft.label().to_owned(),
            created_at: now,
            expires_at: actor.session.expires_at.min(now + draft.lifetime()),
            last_used_at: None,
            ended: None,
        };
        insert_credential(change.database(), &credential, Some(sealed)).await?;
        change.commit().await?;
        Ok(Issued { credential, secret })
    }

    /// A credential never outlasts its session and ends in the same transaction, so its own row tells all.
    pub async fn redeem(&self, secret: &Secret, now: Time) -> Result<Redemption, StoreError> {
        let row = sqlx::query(concat!(
            "SELECT ",
            columns!(credentials),
            ", sealed_tokens FROM credentials WHERE digest = $1"
        ))
        .bind(secret.digest()?)
        .fetch_optional(&self.pool)
        .await?;
        let Some(row) = row else {
            return Ok(Redemption::Unknown);
        };
        let Credential {
            id,
            expires_at,
            last_used_at,
            ended,
            ..
        } = Credential::from_row(&row)?;
        if let Some(end) = End::as_of(now, ended, expires_at) {
            return Ok(Redemption::Ended { id, end });
        }
        let tokens = secret.unseal(&id, &row.try_get::<String, _>("sealed_tokens")?)?;

        if last_used_at.is_none_or(|last| now - last >= USE_PRECISION) {
            let note = sqlx::query("UPDATE credentials SET last_used_at = $1 WHERE id = $2");
            // A full disk is no reason to refuse a read.
            if let Err(error) = note
                .bind(now.timestamp_millis())
                .bind(&id)
                .execute(&self.pool)
                .await
            {
                tracing::warn!(credential_id = id, %error, "cannot note a credential's use");
            }
        }
        Ok(Redemption::Usable { id, tokens })
    }

    /// Revokes one of the actor's credentials, and gives it as it now stands. Revoking it again changes nothing.
    pub async fn revoke(
        &self,
        actor: &SignedIn,
        id: &str,
        now: Time,
    ) -> Result<Credential, StoreError> {
        let mut change = Change::by(self, actor, now).await?;
        let mut credential: Credential = sqlx::query_as(concat!(
            "SELECT ",
            columns!(credentials),
            " FROM credentials WHERE id = $1 AND account_id = $2"
        ))
        .bind(id)
        .bind(&actor.session.account_id)
        .fetch_optional(change.database())
        .await?
        .ok_or(StoreError::NotFound)?;
        change.end_credentials(id, EndReason::Revoked).await?;
        change.commit().await?;
        credential.ended.get_or_insert(End {
            at: now.trunc_subsecs(3),
            reason: EndReason::Revoked,
        });
        Ok(credential)
    }
}
