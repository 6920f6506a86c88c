//! The credential store: the same SQL on SQLite and PostgreSQL.
//!
//! Nothing is cached, so every replica sees a change at once. Callers pass the time in.

mod change;
mod credentials;
mod lists;
mod open;
mod rows;
mod sessions;
mod snapshot;

use sqlx::AnyPool;

pub use credentials::{Issued, Redemption};
pub use lists::{HistoryEntry, Page};
pub use open::IfAbsent;
pub use sessions::{Ended, Owner, SignedIn};
pub use snapshot::Snapshot;

use super::secret::CryptoError;

pub const MAX_USABLE_CREDENTIALS: i64 = 100;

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
