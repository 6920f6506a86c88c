//! The whole store, without anything that gives access, to and from memory.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::prune::keeps_history;
use super::rows::{
    columns, insert_client, insert_credential, insert_event, insert_grant, insert_session,
};
use super::{Engine, Store, StoreError};
use crate::account::records::{
    Account, Client, Credential, End, EndReason, Event, EventKind, Grant, Session, Time,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub accounts: Vec<Account>,
    pub sessions: Vec<Session>,
    pub credentials: Vec<Credential>,
    pub events: Vec<Event>,
    #[serde(default)]
    pub grants: Vec<Grant>,
    #[serde(default)]
    pub clients: Vec<Client>,
    /// Whether nothing is pruned until the operator sets a time.
    #[serde(default = "as_in_format_1")]
    pub keeps_history: bool,
}

fn as_in_format_1() -> bool {
    true
}

impl fmt::Display for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (accounts, sessions) = (self.accounts.len(), self.sessions.len());
        let (credentials, events) = (self.credentials.len(), self.events.len());
        let (apps, clients) = (self.grants.len(), self.clients.len());
        write!(
            formatter,
            "accounts: {accounts}, sessions: {sessions}, credentials: {credentials}, events: {events}, apps: {apps}, clients: {clients}"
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
        let clients = sqlx::query_as(concat!(
            "SELECT ",
            columns!(clients),
            " FROM clients ORDER BY id"
        ));
        let snapshot = Snapshot {
            accounts: accounts.fetch_all(&mut *transaction).await?,
            sessions: all!(sessions),
            credentials: all!(credentials),
            events: all!(events),
            grants: all!(grants),
            clients: clients.fetch_all(&mut *transaction).await?,
            keeps_history: keeps_history(&mut *transaction).await?,
        };
        transaction.commit().await?;
        Ok(snapshot)
    }

    /// Makes the store hold the snapshot, with every session, credential and grant ended, or changes nothing.
    pub async fn restore(
        &self,
        mut snapshot: Snapshot,
        replace: bool,
        now: Time,
    ) -> Result<(), StoreError> {
        snapshot.end_everything(now);
        let mut transaction = self.begin_writing().await?;
        if self.engine == Engine::Postgres {
            sqlx::query("LOCK TABLE accounts, clients IN EXCLUSIVE MODE")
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
            "DELETE FROM grant_tokens",
            "DELETE FROM grants",
            "DELETE FROM clients",
            "DELETE FROM flags",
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
        for client in &snapshot.clients {
            insert_client(&mut transaction, client).await?;
        }
        for grant in &snapshot.grants {
            insert_grant(&mut transaction, grant).await?;
        }
        if snapshot.keeps_history {
            sqlx::query("INSERT INTO flags (name) VALUES ('keeps_history')")
                .execute(&mut *transaction)
                .await?;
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
        // Ends a record that is live, and gives its event for the caller to complete.
        let mut end =
            |kind, ended: &mut Option<End>, expires_at, account_id: &str, session_id: &str| {
                *ended = End::as_of(now, *ended, expires_at);
                // A record with no account is left for the foreign keys to refuse.
                let last_event = last_events
                    .get_mut(account_id)
                    .filter(|_| ended.is_none())?;
                let reason = EndReason::Restored;
                *ended = Some(End { at: now, reason });
                **last_event = last_event.saturating_add(1);
                Some(Event {
                    account_id: account_id.to_owned(),
                    number: **last_event,
                    happened_at: now,
                    kind,
                    reason: Some(reason),
                    session_id: session_id.to_owned(),
                    credential_id: None,
                    grant_id: None,
                })
            };

        for it in &mut self.sessions {
            let kind = EventKind::SessionEnded;
            (self.events).extend(end(
                kind,
                &mut it.ended,
                it.expires_at,
                &it.account_id,
                &it.id,
            ));
        }
        for it in &mut self.credentials {
            let (kind, credential_id) = (EventKind::CredentialEnded, Some(it.id.clone()));
            let event = end(
                kind,
                &mut it.ended,
                it.expires_at,
                &it.account_id,
                &it.session_id,
            );
            (self.events).extend(event.map(|event| Event {
                credential_id,
                ..event
            }));
        }
        for it in &mut self.grants {
            let (kind, grant_id) = (EventKind::AppEnded, Some(it.id.clone()));
            let event = end(
                kind,
                &mut it.ended,
                it.expires_at,
                &it.account_id,
                &it.session_id,
            );
            (self.events).extend(event.map(|event| Event { grant_id, ..event }));
        }
    }
}
