//! One transaction on one account. Every change goes through here, and commits with its events.

use sqlx::{Any, AnyConnection, Transaction};

use super::rows::{columns, insert_event};
use super::{Ended, Engine, SignedIn, Store, StoreError};
use crate::account::records::{Account, EndReason, Event, EventKind, Grant, Time};

pub(super) struct Change {
    transaction: Transaction<'static, Any>,
    account: Account,
    now: Time,
    events: Vec<Event>,
    /// Those that the events concern, for the log.
    grants: Vec<Grant>,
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
             UNION SELECT account_id FROM credentials WHERE ended_at IS NULL AND expires_at <= $1
             UNION SELECT account_id FROM grants WHERE ended_at IS NULL AND expires_at <= $1
             UNION SELECT account_id FROM grants JOIN grant_tokens ON grant_id = id WHERE grant_tokens.expires_at <= $1",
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
            "UPDATE grants SET ended_at = expires_at, end_reason = 'expired'
             WHERE account_id = $1 AND ended_at IS NULL AND expires_at <= $2",
            // No token outlasts its grant.
            "DELETE FROM grant_tokens
             WHERE expires_at <= $2 AND (SELECT account_id FROM grants WHERE id = grant_id) = $1",
        ] {
            sqlx::query(expire).bind(account_id).bind(now.timestamp_millis()).execute(&mut *transaction).await?;
        }
        Ok(Self {
            transaction,
            account,
            now,
            events: Vec::new(),
            grants: Vec::new(),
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

    /// Fails unless the query, given this id and the account's, finds a row.
    pub async fn require(&mut self, statement: &'static str, id: &str) -> Result<(), StoreError> {
        let query = sqlx::query(statement).bind(id).bind(&self.account.id);
        let found = query.fetch_optional(&mut *self.transaction).await?;
        found.map(drop).ok_or(StoreError::NotFound)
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
            grant_id: None,
        });
        self.account.last_event
    }

    pub fn record_for_grant(
        &mut self,
        kind: EventKind,
        reason: Option<EndReason>,
        grant: &Grant,
    ) -> i64 {
        let number = self.record(kind, reason, &grant.session_id, None);
        if let Some(event) = self.events.last_mut() {
            event.grant_id = Some(grant.id.clone());
        }
        self.grants.push(grant.clone());
        number
    }

    /// Ends the account's live grants that have this id, or were approved in this session.
    pub async fn end_grants(
        &mut self,
        id_or_session: &str,
        reason: EndReason,
    ) -> Result<usize, StoreError> {
        let mut ended: Vec<Grant> = sqlx::query_as(concat!(
            "UPDATE grants SET ended_at = $1, end_reason = $2
             WHERE account_id = $3 AND ended_at IS NULL AND (id = $4 OR session_id = $4) RETURNING ",
            columns!(grants)
        ))
        .bind(self.now.timestamp_millis())
        .bind(reason.name())
        .bind(&self.account.id)
        .bind(id_or_session)
        .fetch_all(&mut *self.transaction)
        .await?;
        ended.sort_by_key(|grant| grant.number);
        for grant in &ended {
            // The digests stay until they expire, so that a refusal can give its cause.
            sqlx::query("UPDATE grant_tokens SET sealed_tokens = NULL, sealed_successor = NULL WHERE grant_id = $1")
                .bind(&grant.id)
                .execute(&mut *self.transaction)
                .await?;
            self.record_for_grant(EventKind::AppEnded, Some(reason), grant);
        }
        Ok(ended.len())
    }

    /// Ends all that the account has, for an operator.
    pub async fn end_everything(&mut self, ended: &mut Ended) -> Result<(), StoreError> {
        let reason = EndReason::Operator;
        for id in self.ids("SELECT id FROM sessions WHERE account_id = $1 AND ended_at IS NULL ORDER BY number").await? {
            ended.credentials += self.end_session(&id, reason).await?;
            ended.sessions += 1;
        }
        for id in self
            .ids("SELECT id FROM grants WHERE account_id = $1 AND ended_at IS NULL ORDER BY number")
            .await?
        {
            ended.apps += self.end_grants(&id, reason).await?;
        }
        Ok(())
    }

    async fn ids(&mut self, statement: &'static str) -> Result<Vec<String>, StoreError> {
        let query = sqlx::query_scalar(statement).bind(&self.account.id);
        Ok(query.fetch_all(&mut *self.transaction).await?)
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
            let grant =
                (self.grants.iter()).find(|grant| event.grant_id.as_ref() == Some(&grant.id));
            tracing::info!(
                target: "audit",
                action = event.kind.name(),
                login = self.account.login,
                session_id = event.session_id,
                credential_id = event.credential_id,
                grant_id = event.grant_id,
                client_id = grant.map(|grant| grant.client_id.as_str()),
                client = grant.map(|grant| grant.client_name.as_str()),
                tier = grant.map(|grant| grant.tier.as_str()),
                reason = event.reason.map(EndReason::name),
                "account"
            );
        }
        Ok(())
    }
}
