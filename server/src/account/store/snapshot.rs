//! The whole store, without digests or sealed tokens, to and from memory.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::rows::{columns, insert_credential, insert_event, insert_session};
use super::{Engine, Store, StoreError};
use crate::account::records::{
    Account, Credential, End, EndReason, Event, EventKind, Session, Time,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub accounts: Vec<Account>,
    pub sessions: Vec<Session>,
    pub credentials: Vec<Credential>,
    pub events: Vec<Event>,
}

impl fmt::Display for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (accounts, sessions) = (self.accounts.len(), self.sessions.len());
        let (credentials, events) = (self.credentials.len(), self.events.len());
        write!(
            formatter,
            "accounts: {accounts}, sessions: {sessions}, credentials: {credentials}, events: {events}"
        )
    }
}

impl Store {
    /// The store at one moment, even while servers write to it.
    pub async fn snapshot(&self) -> Result<Snapshot, StoreError> {
        let statement = match self.engine {
            Engine::Sqlite => "BEGIN",
            Engine::Postgres => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        };
        let mut transaction = self.pool.begin_with(statement).await?;
        macro_rules! all {
            ($table:ident) => {
                sqlx::query_as(concat!(
                    "SELECT ",
                    columns!($table),
                    " FROM ",
                    stringify!($table),
                    " ORDER BY account_id, number"
                ))
                .fetch_all(&mut *transaction)
                .await?
            };
        }
        let accounts = sqlx::query_as("SELECT id, login, last_event FROM accounts ORDER BY id");
        let snapshot = Snapshot {
            accounts: accounts.fetch_all(&mut *transaction).await?,
            sessions: all!(sessions),
            credentials: all!(credentials),
            events: all!(events),
        };
        transaction.commit().await?;
        Ok(snapshot)
    }

    /// Makes the store hold the snapshot, with every session and credential ended, or changes nothing.
    pub async fn restore(
        &self,
        mut snapshot: Snapshot,
        replace: bool,
        now: Time,
    ) -> Result<(), StoreError> {
        snapshot.end_everything(now);
        let mut transaction = self.begin_writing().await?;
        if self.engine == Engine::Postgres {
            sqlx::query("LOCK TABLE accounts IN EXCLUSIVE MODE")
                .execute(&mut *transaction)
                .await?;
        }
        let occupied = sqlx::query("SELECT id FROM accounts LIMIT 1")
            .fetch_optional(&mut *transaction)
            .await?
            .is_some();
        if occupied && !replace {
            return Err(StoreError::NotEmpty);
        }
        for clear in [
            "DELETE FROM events",
            "DELETE FROM credentials",
            "DELETE FROM sessions",
            "DELETE FROM accounts",
        ] {
            sqlx::query(clear).execute(&mut *transaction).await?;
        }

        for account in &snapshot.accounts {
            sqlx::query("INSERT INTO accounts (id, login, last_event) VALUES ($1, $2, $3)")
                .bind(&account.id)
                .bind(&account.login)
                .bind(account.last_event)
                .execute(&mut *transaction)
                .await?;
        }
        for session in &snapshot.sessions {
            insert_session(&mut transaction, session, None).await?;
        }
        for credential in &snapshot.credentials {
            insert_credential(&mut transaction, credential, None).await?;
        }
        for event in &snapshot.events {
            insert_event(&mut transaction, event).await?;
        }
        Ok(transaction.commit().await?)
    }
}

impl Snapshot {
    fn end_everything(&mut self, now: Time) {
        let mut last_events: HashMap<&str, &mut i64> = self
            .accounts
            .iter_mut()
            .map(|account| (account.id.as_str(), &mut account.last_event))
            .collect();
        let sessions = self.sessions.iter_mut().map(|session| {
            (
                &mut session.ended,
                session.expires_at,
                &session.account_id,
                &session.id,
                None,
            )
        });
        let credentials = self.credentials.iter_mut().map(|credential| {
            let Credential {
                ended,
                expires_at,
                account_id,
                session_id,
                id,
                ..
            } = credential;
            (
                ended,
                *expires_at,
                &*account_id,
                &*session_id,
                Some(id.clone()),
            )
        });

        for (ended, expires_at, account_id, session_id, credential_id) in
            sessions.chain(credentials)
        {
            *ended = End::as_of(now, *ended, expires_at);
            // A record with no account is left for the foreign keys to refuse.
            let (None, Some(last_event)) = (&ended, last_events.get_mut(account_id.as_str()))
            else {
                continue;
            };
            *ended = Some(End {
                at: now,
                reason: EndReason::Restored,
            });
            **last_event = last_event.saturating_add(1);
            self.events.push(Event {
                account_id: account_id.clone(),
                number: **last_event,
                happened_at: now,
                kind: if credential_id.is_some() {
                    EventKind::CredentialEnded
                } else {
                    EventKind::SessionEnded
                },
                reason: Some(EndReason::Restored),
                session_id: session_id.clone(),
                credential_id,
            });
        }
    }
}
