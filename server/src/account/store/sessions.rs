//! Browser sessions: starting, finding and ending them.

use chrono::{SubsecRound, TimeDelta};
use sqlx::{FromRow, Row};

use super::change::Change;
use super::rows::{Sealed, columns, insert_session};
use super::{Store, StoreError};
use crate::account::records::{Account, EndReason, EventKind, Session, Time};
use crate::account::secret::{Holder, Secret, new_id};
use crate::auth::Tokens;

const SESSION_LIFETIME: TimeDelta = TimeDelta::hours(12);

/// A user whom the primary service has vouched for.
pub struct Owner {
    pub account_id: String,
    pub login: String,
}

/// A live session, opened with its secret.
pub struct SignedIn {
    pub session: Session,
    pub login: String,
    pub secret: Secret,
    pub tokens: Tokens,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Ended {
    pub sessions: usize,
    pub credentials: usize,
    pub apps: usize,
}

impl Store {
    pub async fn start_session(
        &self,
        owner: Owner,
        tokens: Tokens,
        user_agent: &str,
        now: Time,
    ) -> Result<SignedIn, StoreError> {
        let (id, secret, now) = (
            new_id()?,
            Secret::generate(Holder::Session)?,
            now.trunc_subsecs(3),
        );
        let sealed = Sealed {
            digest: secret.digest()?,
            tokens: secret.seal(&id, &tokens)?,
        };

        let mut transaction = self.begin_writing().await?;
        sqlx::query(
            "INSERT INTO accounts (id, login, last_event) VALUES ($1, $2, 0)
             ON CONFLICT (id) DO UPDATE SET login = excluded.login",
        )
        .bind(&owner.account_id)
        .bind(&owner.login)
        .execute(&mut *transaction)
        .await?;
        let mut change = Change::begin(transaction, &owner.account_id, now).await?;
        let session = Session {
            number: change.record(EventKind::SessionStarted, None, &id, None),
            id,
            account_id: owner.account_id,
            user_agent: user_agent.to_owned(),
            created_at: now,
            expires_at: now + SESSION_LIFETIME,
            ended: None,
        };
        insert_session(change.database(), &session, Some(sealed)).await?;
        change.commit().await?;
        Ok(SignedIn {
            session,
            login: owner.login,
            secret,
            tokens,
        })
    }

    pub async fn find_session(&self, secret: Secret, now: Time) -> Result<SignedIn, StoreError> {
        let row = sqlx::query(concat!(
            "SELECT ",
            columns!(sessions),
            ", sealed_tokens, (SELECT login FROM accounts WHERE accounts.id = account_id) AS login
             FROM sessions WHERE digest = $1 AND ended_at IS NULL AND expires_at > $2"
        ))
        .bind(secret.digest()?)
        .bind(now.timestamp_millis())
        .fetch_optional(&self.pool)
        .await?
        .ok_or(StoreError::SessionEnded)?;
        let session = Session::from_row(&row)?;
        let tokens = secret.unseal(&session.id, &row.try_get::<String, _>("sealed_tokens")?)?;
        Ok(SignedIn {
            session,
            login: row.try_get("login")?,
            secret,
            tokens,
        })
    }

    /// Ends one of the actor's sessions, with its credentials. Ending it again changes nothing.
    ///
    /// Apps outlast a sign-out. They end with a session that is revoked from another, which may have been stolen.
    pub async fn end_session(
        &self,
        actor: &SignedIn,
        id: &str,
        now: Time,
    ) -> Result<(), StoreError> {
        let mut change = Change::by(self, actor, now).await?;
        change
            .require(
                "SELECT id FROM sessions WHERE id = $1 AND account_id = $2",
                id,
            )
            .await?;
        let reason = if id == actor.session.id {
            EndReason::SignedOut
        } else {
            EndReason::SessionRevoked
        };
        change.end_session(id, reason).await?;
        if reason == EndReason::SessionRevoked {
            change.end_grants(id, reason).await?;
        }
        change.commit().await
    }

    /// Ends every session and grant of a user, for an operator. Both services ignore the case of a login.
    pub async fn end_all_sessions(&self, login: &str, now: Time) -> Result<Ended, StoreError> {
        // Compared here, since the engines disagree on the case of letters beyond ASCII.
        let mut accounts: Vec<Account> =
            sqlx::query_as("SELECT id, login, last_event FROM accounts")
                .fetch_all(&self.pool)
                .await?;
        let wanted = login.trim().to_lowercase();
        accounts.retain(|account| account.login.to_lowercase() == wanted);
        if accounts.is_empty() {
            return Err(StoreError::UnknownLogin(login.to_owned()));
        }

        let mut ended = Ended::default();
        for account in accounts {
            let mut change = Change::begin(self.begin_writing().await?, &account.id, now).await?;
            change.end_everything(&mut ended).await?;
            change.commit().await?;
        }
        Ok(ended)
    }
}
