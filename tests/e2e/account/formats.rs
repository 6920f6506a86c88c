//! The files of every format so far, which every later version must open.

use forgeline::account::backup::{self, Key};
use forgeline::account::secret::{Holder, Secret};
use forgeline::account::store::{Access, Redemption, Snapshot};
use serde_json::Value;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{Row, SqlSafeStr};

use super::assert_exit;
use super::database::Database;
use super::oauth::grants::{approve, exchange};
use super::store::at;
use crate::harness::Launch;

on_both_engines! {
    a_backup_of_format_1_restores,
    a_backup_of_format_2_restores_with_its_apps_ended,
    a_database_of_format_1_opens_whole_and_its_secrets_still_work,
    a_database_of_format_2_opens_whole_and_its_tokens_still_work,
}

/// Each format's migration, and the tables that it adds, parents first.
const FORMATS: [(&str, &str); 2] = [
    (
        include_str!("../../../server/migrations/1_accounts.sql"),
        "accounts sessions credentials",
    ),
    (
        include_str!("../../../server/migrations/2_oauth.sql"),
        "clients grants grant_tokens flags",
    ),
];

pub fn fixture(name: &str) -> String {
    format!(
        "{}/../tests/e2e/account/fixtures/{name}",
        env!("CARGO_MANIFEST_DIR")
    )
}

pub fn snapshot_of_format(format: usize) -> Snapshot {
    let key = Key::from_identity(fixture("test-only.key").as_ref()).unwrap();
    backup::read(&key, fixture(&format!("format-{format}.age")).as_ref()).unwrap()
}

fn secret(format: usize, holder: Holder, name: &str) -> Secret {
    let file = std::fs::read(fixture(&format!("format-{format}-secrets.json"))).unwrap();
    let secrets: Value = serde_json::from_slice(&file).unwrap();
    Secret::parse(holder, secrets[name].as_str().unwrap()).unwrap()
}

/// Leaves the database as a server of that format would have. PostgreSQL gets the rows of the SQLite file.
pub async fn fill_with_format(database: &Database, format: usize) {
    let source = Database::sqlite();
    let file = database.file.as_ref().or(source.file.as_ref()).unwrap();
    std::fs::copy(fixture(&format!("format-{format}.db")), file).unwrap();
    if database.file.is_some() {
        return;
    }
    let migrations = (1..).zip(&FORMATS[..format]).map(|(number, (sql, _))| {
        Migration::new(
            number,
            "".into(),
            MigrationType::Simple,
            sql.into_sql_str(),
            false,
        )
    });
    let migrator = Migrator::with_migrations(migrations.collect());
    migrator.run(&mut database.connect().await).await.unwrap();
    let tables = FORMATS[..format]
        .iter()
        .flat_map(|(_, tables)| tables.split(' '));
    for table in tables.chain(["events"]) {
        let query = sqlx::query(sqlx::AssertSqlSafe(format!("SELECT * FROM {table}")));
        for row in query.fetch_all(&mut source.connect().await).await.unwrap() {
            let literals = (0..row.len()).map(|column| {
                match (
                    row.try_get::<i64, _>(column),
                    row.try_get::<String, _>(column),
                ) {
                    (Ok(number), _) => number.to_string(),
                    (_, Ok(text)) => format!("'{}'", text.replace('\'', "''")),
                    _ => "NULL".to_owned(),
                }
            });
            let literals = literals.collect::<Vec<_>>().join(", ");
            database
                .execute(&format!("INSERT INTO {table} VALUES ({literals})"))
                .await;
        }
    }
}

async fn restore(database: &Database, format: usize, counts: &str) {
    let (file, key) = (
        fixture(&format!("format-{format}.age")),
        fixture("test-only.key"),
    );
    let operator = database.behind(Launch::default());
    assert_exit(
        &operator.run(&["restore", &file, "--identity", &key]).await,
        0,
        counts,
    );
}

async fn a_backup_of_format_1_restores(database: Database) {
    restore(
        &database,
        1,
        "accounts: 2, sessions: 3, credentials: 4, events: 10, apps: 0",
    )
    .await;
    let reasons = database
        .texts("SELECT end_reason FROM credentials ORDER BY created_at")
        .await;
    assert_eq!(reasons, ["expired", "revoked", "expired", "signed_out"]);
}

async fn a_backup_of_format_2_restores_with_its_apps_ended(database: Database) {
    restore(
        &database,
        2,
        "credentials: 1, events: 7, apps: 3, clients: 1",
    )
    .await;
    let store = database.store().await;
    store
        .restore(snapshot_of_format(2), true, at(600))
        .await
        .unwrap();
    let reasons = database
        .texts("SELECT end_reason FROM grants ORDER BY number")
        .await;
    assert_eq!(reasons, ["restored", "disconnected", "expired"]);
    assert_eq!(
        store.snapshot().await.unwrap().clients,
        snapshot_of_format(2).clients
    );
}

async fn a_database_of_format_1_opens_whole_and_its_secrets_still_work(database: Database) {
    fill_with_format(&database, 1).await;
    let (store, _) = tokio::join!(database.store(), database.store());
    assert_eq!(store.snapshot().await.unwrap(), snapshot_of_format(1));

    let session = store.find_session(secret(1, Holder::Session, "session"), at(600));
    let session = session.await.unwrap();
    assert_eq!(session.login, "admin");
    let redeemed = store
        .redeem(&secret(1, Holder::Credential, "credential"), at(600))
        .await;
    assert!(matches!(
        redeemed.unwrap(),
        Redemption::Usable { tokens, .. } if tokens.gocd.as_ref().unwrap().expose() == "token-of-admin"
    ));
    let code = approve(&store, &session, at(600)).await;
    exchange(&store, &code, at(601)).await.unwrap();
}

async fn a_database_of_format_2_opens_whole_and_its_tokens_still_work(database: Database) {
    fill_with_format(&database, 2).await;
    let store = database.store().await;
    assert_eq!(store.snapshot().await.unwrap(), snapshot_of_format(2));

    let retried = exchange(
        &store,
        &secret(2, Holder::Refresh, "spent_refresh"),
        at(600),
    )
    .await;
    assert_eq!(
        retried.unwrap().refresh.expose(),
        secret(2, Holder::Refresh, "refresh").expose()
    );
    let access = store
        .access(&secret(2, Holder::Access, "access"), at(600))
        .await;
    assert!(matches!(
        access.unwrap(),
        Access::Usable { tokens, .. } if tokens.gocd.as_ref().unwrap().expose() == "token-of-admin"
    ));
}
