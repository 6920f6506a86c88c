//! Connects to the database, and brings it to the current format.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AnyConnection, AnyPool, Connection, Executor, SqlSafeStr};
use tokio::sync::Mutex;
use url::Url;

use super::{Engine, Store, StoreError};

const MIGRATIONS: [(i64, &str, &str); 2] = [
    (
        1,
        "accounts",
        include_str!("../../../migrations/1_accounts.sql"),
    ),
    (2, "oauth", include_str!("../../../migrations/2_oauth.sql")),
];

/// `secure_delete` overwrites erased tokens in the file; a write-ahead log would keep copies of them.
const SQLITE_PRAGMAS: &str =
    "PRAGMA busy_timeout = 30000; PRAGMA secure_delete = ON; PRAGMA journal_mode = DELETE";

const FIRST_WAIT: Duration = Duration::from_secs(30);
const POSTGRES_CONNECTIONS: u32 = 8;
const POSTGRES_WAIT: Duration = Duration::from_secs(10);

/// What to do about a database that forgeline has never used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfAbsent {
    Create,
    Fail,
}

impl Store {
    pub async fn open(url: &str, if_absent: IfAbsent) -> Result<Self, StoreError> {
        sqlx::any::install_default_drivers();
        let store = match url.starts_with("sqlite:") {
            true => Self {
                pool: sqlite(url, if_absent).await?,
                engine: Engine::Sqlite,
            },
            false => Self {
                pool: postgres(url).await?,
                engine: Engine::Postgres,
            },
        };
        // Otherwise a mistaken address would gain our tables, and give an empty backup that looks sound.
        if if_absent == IfAbsent::Fail
            && let Err(error) = store
                .pool
                .execute("SELECT last_event FROM accounts LIMIT 1")
                .await
        {
            return Err(StoreError::Open(format!(
                "this is not an account database that forgeline has used ({error})"
            )));
        }
        store.migrate().await.map_err(|error| match error {
            MigrateError::VersionMissing(format) => StoreError::Open(format!(
                "the database has format {format}, which this version does not know; use a newer forgeline"
            )),
            error => StoreError::Open(format!("cannot prepare the database, which must be forgeline's own: {error}")),
        })?;
        Ok(store)
    }

    async fn migrate(&self) -> Result<(), MigrateError> {
        let migrations = MIGRATIONS.map(|(format, name, sql)| {
            Migration::new(
                format,
                name.into(),
                MigrationType::Simple,
                sql.into_sql_str(),
                false,
            )
        });
        let migrator = Migrator::with_migrations(migrations.into());
        let mut outcome = migrator.run(&self.pool).await;
        // sqlx takes no lock on SQLite, so another process may win the race for each step.
        for _ in MIGRATIONS {
            if outcome.is_err() && self.engine == Engine::Sqlite {
                outcome = migrator.run(&self.pool).await;
            }
        }
        outcome
    }
}

async fn sqlite(url: &str, if_absent: IfAbsent) -> Result<AnyPool, StoreError> {
    let options =
        SqliteConnectOptions::from_str(url).map_err(|error| StoreError::Open(error.to_string()))?;
    let path = options.get_filename();
    if url.contains(":memory:") || url.contains("mode=memory") || path.as_os_str().is_empty() {
        return Err(StoreError::Open(
            "name a file, as in sqlite:///var/lib/forgeline/accounts.db".to_owned(),
        ));
    }
    let cannot_open =
        |cause: String| StoreError::Open(format!("cannot open {}: {cause}", path.display()));

    if if_absent == IfAbsent::Create {
        let mut private = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
        if let Err(error) = private.write(true).create_new(true).open(path)
            && error.kind() != ErrorKind::AlreadyExists
        {
            return Err(cannot_open(error.to_string()));
        }
    }
    // Links stay unresolved, so that the server and `end-sessions` always mean the same file.
    let absolute = (path.metadata())
        .and_then(|_| std::path::absolute(path))
        .map_err(|error| cannot_open(error.to_string()))?;
    let file = Url::from_file_path(&absolute)
        .map_err(|()| cannot_open("the path is not absolute".to_owned()))?;

    let url = format!("sqlite://{}", file.path());
    try_once(&url, SQLITE_PRAGMAS).await.map_err(cannot_open)?;

    let watched = Arc::new(WatchedFile {
        path: absolute,
        last_seen: Mutex::default(),
    });
    // SQLite has one writer. With one connection, requests queue in order rather than poll for its lock.
    Ok(AnyPoolOptions::new()
        .max_connections(1)
        .test_before_acquire(false)
        .before_acquire(move |_, _| {
            let watched = Arc::clone(&watched);
            Box::pin(async move { Ok(watched.is_unchanged().await) })
        })
        .after_connect(|connection, _| {
            Box::pin(async move { connection.execute(SQLITE_PRAGMAS).await.map(drop) })
        })
        .connect_lazy(&url)?)
}

/// A connection goes on reading a file that was deleted or replaced, and its cache can outlive an overwrite.
/// It would miss a revocation, so it is used again only while the file's times stay the same.
struct WatchedFile {
    path: PathBuf,
    last_seen: Mutex<Option<[Option<SystemTime>; 2]>>,
}

impl WatchedFile {
    async fn is_unchanged(&self) -> bool {
        let file = tokio::fs::metadata(&self.path).await.ok();
        let times = file.map(|file| [file.created().ok(), file.modified().ok()]);
        let before = std::mem::replace(&mut *self.last_seen.lock().await, times);
        times.is_some() && times == before
    }
}

async fn postgres(url: &str) -> Result<AnyPool, StoreError> {
    try_once(url, "SELECT 1")
        .await
        .map_err(|cause| StoreError::Open(format!("cannot connect to PostgreSQL: {cause}")))?;
    Ok(AnyPoolOptions::new()
        .max_connections(POSTGRES_CONNECTIONS)
        .acquire_timeout(POSTGRES_WAIT)
        .connect_lazy(url)?)
}

/// Finds the cause of a failure to connect. A pool would retry quietly, and then report only its own timeout.
async fn try_once(url: &str, statement: &'static str) -> Result<(), String> {
    let attempt = async {
        let mut connection = AnyConnection::connect(url).await?;
        connection.execute(statement).await?;
        connection.close().await
    };
    match tokio::time::timeout(FIRST_WAIT, attempt).await {
        Ok(outcome) => outcome.map_err(|error| error.to_string()),
        Err(_) => Err(format!("no answer in {FIRST_WAIT:?}")),
    }
}
