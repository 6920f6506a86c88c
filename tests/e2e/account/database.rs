//! A database for one test: an SQLite file, or a schema of its own in PostgreSQL.

use std::path::PathBuf;

use forgeline::account::store::{IfAbsent, Store};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor, Row};
use tempfile::TempDir;

use crate::harness::{Launch, required};

pub struct Database {
    pub url: String,
    /// For SQLite.
    pub file: Option<PathBuf>,
    schema: Option<String>,
    _folder: TempDir,
}

impl Database {
    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("accounts.db");
        Self {
            url: format!("sqlite://{}", file.display()),
            file: Some(file),
            schema: None,
            _folder: folder,
        }
    }

    pub async fn postgres() -> Self {
        let server = required(
            "FORGELINE_TEST_POSTGRES",
            "a PostgreSQL URL, as `.ci/postgres start` prints",
        );
        let folder = TempDir::with_prefix("test_").unwrap();
        let schema = folder
            .path()
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .to_lowercase();
        let mut url = url::Url::parse(&server).unwrap();
        url.query_pairs_mut()
            .append_pair("options[search_path]", &schema);
        let database = Self {
            url: url.into(),
            file: None,
            schema: Some(schema.clone()),
            _folder: folder,
        };
        database.execute(&format!("CREATE SCHEMA {schema}")).await;
        database
    }

    pub async fn store(&self) -> Store {
        Store::open(&self.url, IfAbsent::Create).await.unwrap()
    }

    pub fn behind(&self, launch: Launch) -> Launch {
        launch.env("ACCOUNT_DATABASE_URL", &self.url)
    }

    pub async fn connect(&self) -> AnyConnection {
        sqlx::any::install_default_drivers();
        let mut connection = AnyConnection::connect(&self.url).await.unwrap();
        if self.file.is_some() {
            connection
                .execute("PRAGMA busy_timeout = 120000")
                .await
                .unwrap();
        }
        connection
    }

    pub async fn execute(&self, statement: &str) {
        self.connect()
            .await
            .execute(AssertSqlSafe(statement))
            .await
            .unwrap();
    }

    /// The number of rows in `source`, which may have a `WHERE`.
    pub async fn count(&self, source: &str) -> i64 {
        let statement = AssertSqlSafe(format!("SELECT COUNT(*) FROM {source}"));
        sqlx::query_scalar(statement)
            .fetch_one(&mut self.connect().await)
            .await
            .unwrap()
    }

    /// Every text value that the query gives.
    pub async fn texts(&self, query: &str) -> Vec<String> {
        let rows = self
            .connect()
            .await
            .fetch_all(AssertSqlSafe(query))
            .await
            .unwrap();
        rows.iter()
            .flat_map(|row| (0..row.len()).filter_map(move |column| row.try_get(column).ok()))
            .collect()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // A failed test may still hold a lock, and its rows are worth a look.
        let Some(schema) = self.schema.as_ref().filter(|_| !std::thread::panicking()) else {
            return;
        };
        let statement = format!("SET lock_timeout = '2s'; DROP SCHEMA {schema} CASCADE");
        let tidy = async {
            self.connect()
                .await
                .execute(AssertSqlSafe(statement))
                .await
                .ok()
        };
        let runtime = || {
            tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap()
        };
        std::thread::scope(|scope| drop(scope.spawn(|| runtime().block_on(tidy))));
    }
}
