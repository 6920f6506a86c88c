//! One transaction on one account. Every change goes through here, and commits with its events.

use sqlx::{Any, AnyConnection, Transaction};

use super::rows::insert_event;
use super::{Engine, SignedIn, Store, StoreError};
use crate::account::records::{Account, EndReason, Event, EventKind, Time};

pub(super) struct Change {
    transaction: Transaction<'static, Any>,
    account: Account,
    now: Time,
    events: Vec<Event>,
}

impl Store {
    pub(super) async fn begin_writing(&self) -> Result<Transaction<'static, Any>, StoreError> {
        let statement = match self.engine {
            Engine::Sqlite => "BEGIN IMMEDIATE",
            // Each statement must see what the last holder of the account's lock committed.
            Engine::Postgres => "BEGIN ISOLATION LEVEL READ COMMITTED",
        };
        Ok(self.pool.begin_with(statement).await?)
    }

    /// Erases the sealed tokens of everything that has expired.
    pub async fn sweep(&self, now: Time) -> Result<(), StoreError> {
        let accounts: Vec<String> = sqlx::query_scalar(
            "SELECT account_id FROM sessions WHERE ended_at IS NULL AND expires_at <= $1
             UNION SELECT account_id FROM credentials WHERE ended_at IS NULL AND expires_at <= $1",
        )
        .bind(now.timestamp_millis())
        .fetch_all(&self.pool)
        .await?;
        for account_id in accounts {
            Change::begin(self.begin_writing().await?, &account_id, now)
                .await?
                .commit()
                .await?;
        }
        Ok(())
    }
}

impl Change {
    /// Locks the account against every replica, and notes what has expired. From here on, a row is live
    /// exactly when `ended_at` is null.
    pub async fn begin(
        mut transaction: Transaction<'static, Any>,
        account_id: &str,
        now: Time,
    ) -> Result<Self, StoreError> {
        let account =
            sqlx::query_as("UPDATE accounts SET last_event = last_event WHERE id = $1 RETURNING id, login, last_event")
                .bind(account_id)
                .fetch_optional(&mut *transaction)
                .await?
                .ok_or(StoreError::SessionEnded)?;
        for expire in [
            "UPDATE credentials SET ended_at = expires_at, end_reason = 'expired', sealed_tokens = NULL
             WHERE account_id = $1 AND ended_at IS NULL AND expires_at <= $2",
            "UPDATE sessions SET ended_at = expires_at, end_reason = 'expired', sealed_tokens = NULL
             WHERE account_id = $1 AND ended_at IS NULL AND expires_at <= $2",
        ] {
            sqlx::query(expire).bind(account_id).bind(now.timestamp_millis()).execute(&mut *transaction).await?;
        }
        Ok(Self {
            transaction,
            account,
            now,
            events: Vec::new(),
        })
    }

    /// Begins a change that a session asked for. The session may have ended since its request was admitted.
    pub async fn by(store: &Store, actor: &SignedIn, now: Time) -> Result<Self, StoreError> {
        let mut change =
            Self::begin(store.begin_writing().await?, &actor.session.account_id, now).await?;
        sqlx::query("SELECT id FROM sessions WHERE id = $1 AND ended_at IS NULL")
            .bind(&actor.session.id)
            .fetch_optional(change.database())
            .await?
            .ok_or(StoreError::SessionEnded)?;
        Ok(change)
    }

    pub fn database(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }

    /// Adds an event to those that commit with this change, and gives its number.
    pub fn record(
        &mut self,
        kind: EventKind,
        reason: Option<EndReason>,
        session: &str,
        credential: Option<&str>,
    ) -> i64 {
        self.account.last_event = self.account.last_event.saturating_add(1);
        self.events.push(Event {
            account_id: self.account.id.clone(),
            number: self.account.last_event,
            happened_at: self.now,
            kind,
            reason,
            session_id: session.to_owned(),
            credential_id: credential.map(str::to_owned),
        });
        self.account.last_event
    }

    /// Ends the account's live credentials that have this id, or this session.
    pub async fn end_credentials(
        &mut self,
        id_or_session: &str,
        reason: EndReason,
    ) -> Result<usize, StoreError> {
        let mut ended: Vec<(i64, String, String)> = sqlx::query_as(
            "UPDATE credentials SET ended_at = $1, end_reason = $2, sealed_tokens = NULL
             WHERE account_id = $3 AND ended_at IS NULL AND (id = $4 OR session_id = $4)
             RETURNING number, id, session_id",
        )
        .bind(self.now.timestamp_millis())
        .bind(reason.name())
        .bind(&self.account.id)
        .bind(id_or_session)
        .fetch_all(&mut *self.transaction)
        .await?;
        ended.sort();
        for (_, id, session_id) in &ended {
            self.record(
                EventKind::CredentialEnded,
                Some(reason),
                session_id,
                Some(id),
            );
        }
        Ok(ended.len())
    }

    /// Ends a session of the account, if it is live, and gives the number of credentials that end with it.
    pub async fn end_session(&mut self, id: &str, reason: EndReason) -> Result<usize, StoreError> {
        let ended = sqlx::query(
            "UPDATE sessions SET ended_at = $1, end_reason = $2, sealed_tokens = NULL
             WHERE account_id = $3 AND ended_at IS NULL AND id = $4",
        )
        .bind(self.now.timestamp_millis())
        .bind(reason.name())
        .bind(&self.account.id)
        .bind(id)
        .execute(&mut *self.transaction)
        .await?;
        if ended.rows_affected() == 0 {
            return Ok(0);
        }
        self.record(EventKind::SessionEnded, Some(reason), id, None);
        self.end_credentials(id, reason).await
    }

    pub async fn commit(mut self) -> Result<(), StoreError> {
        for event in &self.events {
            insert_event(&mut self.transaction, event).await?;
        }
        sqlx::query("UPDATE accounts SET last_event = $1 WHERE id = $2")
            .bind(self.account.last_event)
            .bind(&self.account.id)
            .execute(&mut *self.transaction)
            .await?;
        self.transaction.commit().await?;

        for event in &self.events {
            tracing::info!(
                target: "audit",
                action = event.kind.name(),
                login = self.account.login,
                session_id = event.session_id,
                credential_id = event.credential_id,
                reason = event.reason.map(EndReason::name),
                "account"
            );
        }
        Ok(())
    }
}
