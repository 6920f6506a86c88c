//! The account store: the same SQL on SQLite and PostgreSQL.
//!
//! Nothing is cached, so every replica sees a change at once. Callers pass the time in.

mod change;
mod clients;
mod credentials;
mod exchange;
mod grant_tokens;
mod grants;
mod lists;
mod open;
mod prune;
mod rows;
mod sessions;
mod snapshot;

use sqlx::AnyPool;

pub use credentials::{Issued, Redemption};
pub use exchange::{Claim, Exchanged, InvalidGrant};
pub use grants::{Access, Approval};
pub use lists::{Dependents, HistoryEntry, Page};
pub use open::IfAbsent;
pub use sessions::{Ended, Owner, SignedIn};
pub use snapshot::Snapshot;

use super::secret::CryptoError;

pub const MAX_USABLE_CREDENTIALS: i64 = 100;
pub const MAX_LIVE_GRANTS: i64 = 100;
pub const MAX_CLIENTS: i64 = 10_000;

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    engine: Engine,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Engine {
    Sqlite,
    Postgres,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("Your session has ended. Sign in again.")]
    SessionEnded,
    #[error("Not found.")]
    NotFound,
    #[error(
        "You have {MAX_USABLE_CREDENTIALS} usable credentials, which is the limit. Revoke one first."
    )]
    TooManyCredentials,
    #[error(
        "You have {MAX_LIVE_GRANTS} connected apps, which is the limit. Revoke one on the account page first."
    )]
    TooManyGrants,
    #[error("This server has {MAX_CLIENTS} registered apps in use, which is the limit.")]
    TooManyClients,
    #[error("A refresh cannot widen the scope; ask the user. The refresh token is still good.")]
    NeedsConsent,
    #[error(transparent)]
    InvalidGrant(#[from] InvalidGrant),
    #[error(
        "This request already issued a credential, whose secret cannot be shown again. Revoke it in the list."
    )]
    AlreadyIssued,
    #[error(
        "no account has the login {0:?}; it is the name shown on the account page, and exists after a first sign-in"
    )]
    UnknownLogin(String),
    #[error(
        "the database already holds accounts, so nothing was changed; pass --replace to discard them"
    )]
    NotEmpty,
    #[error("ACCOUNT_DATABASE_URL: {0}")]
    Open(String),
    #[error("the account database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error(transparent)]
    Crypto(#[from] CryptoError),
}
