//! `forgeline backup` and `forgeline restore`.

use std::os::unix::fs::PermissionsExt;

use age::secrecy::ExposeSecret;
use forgeline::account::backup::{self, Lock};
use forgeline_test_support::replay::Replay;
use serde_json::json;

use super::database::Database;
use super::formats::{fixture, snapshot_of_format};
use super::store::{at, sign_in};
use super::visitor::Visitor;
use super::{assert_exit, assert_refused, holds, serve};
use crate::harness::Launch;

on_both_engines! {
    a_backup_restores_into_sqlite,
    a_refused_restore_changes_nothing,
    a_database_of_something_else_is_neither_backed_up_nor_touched,
}

/// The public half of the fixtures' key, from the comment that age-keygen writes.
fn recipient() -> String {
    let key = std::fs::read_to_string(fixture("test-only.key")).unwrap();
    key.lines()
        .find_map(|line| line.strip_prefix("# public key: "))
        .unwrap()
        .to_owned()
}

async fn a_backup_restores_into_sqlite(source: Database) {
    moves_between(source, Database::sqlite()).await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_POSTGRES"]
async fn a_backup_of_either_engine_restores_into_postgres() {
    for source in [Database::sqlite(), Database::postgres().await] {
        moves_between(source, Database::postgres().await).await;
    }
}

async fn moves_between(source: Database, target: Database) {
    let gocd = Replay::gocd();
    let server = serve(&source, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let (revoked, live) = (
        visitor.issue(&server, "revoked").await,
        visitor.issue(&server, "live ' \" é").await,
    );
    visitor.delete(&server, &revoked.route()).await;
    let before = source.store().await.snapshot().await.unwrap();

    // The operator's commands are given no address of GoCD or Forgejo.
    let operator = Launch::default();
    let backed_up = source
        .behind(operator.clone())
        .run(&["backup", "accounts.age", "--recipient", &recipient()])
        .await;
    assert_exit(
        &backed_up,
        0,
        "accounts: 1, sessions: 1, credentials: 2, events: 4",
    );
    let file = std::fs::read(operator.path("accounts.age")).unwrap();
    assert!(file.starts_with(b"age-encryption.org/v1\n") && !holds(&file, &live.id));
    assert_eq!(
        operator
            .path("accounts.age")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    let restored = target
        .behind(operator)
        .run(&[
            "restore",
            "accounts.age",
            "--identity",
            &fixture("test-only.key"),
        ])
        .await;
    assert_exit(&restored, 0, "has ended");

    let after = target.store().await.snapshot().await.unwrap();
    assert_eq!(
        (&after.events[..4], &after.credentials[0]),
        (&before.events[..], &before.credentials[0])
    );
    assert_eq!(target.texts("SELECT digest, sealed_tokens FROM sessions UNION SELECT digest, sealed_tokens FROM credentials").await, [""; 0]);
    let server = serve(&target, &gocd).await;
    assert_eq!(visitor.get(&server, "session").await.status, 401);
    let again = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    assert_refused(&live.ping(&server).await, 401, "older than a restore");
    assert_eq!(
        again.column(&server, "credentials", "/label").await,
        json!(["live ' \" é", "revoked"])
    );
    assert_eq!(
        again.column(&server, "credentials", "/ended/reason").await,
        json!(["restored", "revoked"])
    );
    assert_eq!(
        again.column(&server, "history", "/reason").await,
        json!([null, "restored", "restored", "revoked", null, null, null])
    );
    assert_eq!(again.column(&server, "sessions", "/id").await, json!([]));
    assert!(again.issue(&server, "new").await.works(&server).await);
}

async fn a_refused_restore_changes_nothing(database: Database) {
    let operator = database.behind(Launch::default());
    let (key, sound) = (
        fixture("test-only.key"),
        std::fs::read(fixture("format-1.age")).unwrap(),
    );
    let other_key = age::pq::Identity::generate();
    std::fs::write(
        operator.path("other.key"),
        other_key.to_string().expose_secret(),
    )
    .unwrap();
    let restore = async |content: &[u8], key: &str, flags: &[&str]| {
        std::fs::write(operator.path("input.age"), content).unwrap();
        operator
            .run(&[&["restore", "input.age", "--identity", key], flags].concat())
            .await
    };
    assert_exit(
        &restore(&sound, "other.key", &[]).await,
        1,
        "does not open this backup",
    );
    assert!(database.file.iter().all(|file| !file.exists()));

    let store = database.store().await;
    sign_in(&store, "present", at(0)).await;
    let before = store.snapshot().await.unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() - 100] ^= 1;
    let mut orphans = snapshot_of_format(1);
    orphans.sessions.pop();
    backup::write(
        &orphans,
        &Lock::for_recipients(&[recipient()]).unwrap(),
        &operator.path("orphans.age"),
    )
    .unwrap();
    let orphans = std::fs::read(operator.path("orphans.age")).unwrap();
    let later = age::encrypt(&other_key.to_public(), br#"{"format":3,"data":[]}"#).unwrap();
    for (content, key, words) in [
        (&sound[..], "other.key", "does not open this backup"),
        (&flipped, &key, "damaged"),
        (&sound[..sound.len() - 1], &key, "damaged"),
        (&[&sound[..], b"\n"].concat(), &key, "damaged"),
        (b"", &key, "damaged"),
        (&later, "other.key", "format 3"),
        (&orphans, &key, "constraint"),
    ] {
        assert_exit(&restore(content, key, &["--replace"]).await, 1, words);
    }
    assert_exit(&restore(&sound, &key, &[]).await, 1, "pass --replace");
    assert_eq!(store.snapshot().await.unwrap(), before);

    assert_exit(&restore(&sound, &key, &["--replace"]).await, 0, "Restored");
    assert_eq!(
        database
            .texts("SELECT login FROM accounts ORDER BY login")
            .await,
        ["admin", "viewer"]
    );
}

#[tokio::test]
async fn a_backup_needs_a_key_and_a_database_and_overwrites_nothing() {
    let database = Database::sqlite();
    let (operator, recipient) = (database.behind(Launch::default()), recipient());
    let arguments = ["backup", "accounts.age", "-r", &recipient];
    assert_exit(
        &Launch::default().run(&arguments).await,
        2,
        "set ACCOUNT_DATABASE_URL",
    );
    assert_exit(&operator.run(&arguments).await, 1, "cannot open");
    database.store().await;
    assert_exit(&operator.run(&arguments[..2]).await, 2, "--recipient");
    assert_exit(
        &operator
            .run(&["backup", "accounts.age", "-r", "age1mistyped"])
            .await,
        2,
        "not an age public key",
    );

    std::fs::write(operator.path("accounts.age"), "yesterday's").unwrap();
    assert_exit(&operator.run(&arguments).await, 1, "exists");
    assert_eq!(
        std::fs::read_to_string(operator.path("accounts.age")).unwrap(),
        "yesterday's"
    );
    assert_eq!(std::fs::read_dir(operator.path("")).unwrap().count(), 1);
}

#[tokio::test]
async fn a_passphrase_or_key_reads_the_same_as_an_editor_saves_it() {
    let database = Database::sqlite();
    let operator = database.behind(Launch::default());
    let saved = |text: &str| format!("\u{feff}{} \r\n", text.replace('\n', " \r\n"));
    std::fs::write(
        operator.path("key"),
        saved(&std::fs::read_to_string(fixture("test-only.key")).unwrap()),
    )
    .unwrap();
    assert_exit(
        &operator
            .run(&["restore", &fixture("format-1.age"), "-i", "key"])
            .await,
        0,
        "Restored",
    );

    let swapped = ["restore", "key", "-i", &fixture("format-1.age")];
    assert_exit(
        &operator.run(&swapped).await,
        2,
        "format-1.age is not UTF-8 text",
    );

    std::fs::write(operator.path("plain"), "correct horse").unwrap();
    std::fs::write(operator.path("saved"), saved("correct horse")).unwrap();
    assert_exit(
        &operator
            .run(&["backup", "new.age", "--passphrase-file", "plain"])
            .await,
        0,
        "Wrote",
    );
    let copy = Database::sqlite();
    assert_exit(
        &copy
            .behind(operator)
            .run(&["restore", "new.age", "--passphrase-file", "saved"])
            .await,
        0,
        "Restored",
    );
    assert_eq!(
        copy.store().await.snapshot().await.unwrap(),
        database.store().await.snapshot().await.unwrap()
    );
}

async fn a_database_of_something_else_is_neither_backed_up_nor_touched(database: Database) {
    database
        .file
        .iter()
        .for_each(|file| std::fs::write(file, "").unwrap());
    database.execute("CREATE TABLE recipes (name TEXT)").await;
    let operator = database.behind(Launch::default());
    for arguments in [
        &["backup", "accounts.age", "-r", &recipient()][..],
        &["end-sessions", "admin"],
    ] {
        assert_exit(&operator.run(arguments).await, 1, "not an account database");
    }
    assert!(!operator.path("accounts.age").exists());
    // The name is still free.
    database.execute("CREATE TABLE credentials (id TEXT)").await;
}
