//! Turning the account page on, and settings under which it cannot work.

use std::os::unix::fs::PermissionsExt;

use forgeline_test_support::replay::Replay;
use serde_json::json;

use super::assert_refused;
use super::visitor::{Visitor, try_sign_in};
use crate::harness::{ClosedPort, Launch};

#[tokio::test]
async fn without_a_database_there_is_no_page_and_nothing_is_stored() {
    let gocd = Replay::gocd();
    let launch = Launch::gocd(gocd.url()).env("LOG_FILE", "log");
    let server = launch.serve().await;
    let files = || std::fs::read_dir(launch.path("")).unwrap().count();
    let before = files();
    assert_eq!(server.get("/account").await.status, 404);
    assert_eq!(
        try_sign_in(&server, json!({ "gocd_token": gocd.token("admin") }))
            .await
            .status,
        404
    );
    assert_refused(
        &server
            .rpc(&format!("fl_ro_{}", "A".repeat(43)), "ping", json!({}))
            .await,
        401,
        "ACCOUNT_DATABASE_URL",
    );
    assert_eq!((gocd.requests().len(), files()), (0, before));
}

#[tokio::test]
async fn an_sqlite_file_is_created_for_its_owner_alone() {
    let gocd = Replay::gocd();
    let launch = Launch::gocd(gocd.url()).env("ACCOUNT_DATABASE_URL", "sqlite://My Accounts é.db");
    let server = launch.serve().await;
    Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let file = std::fs::metadata(launch.path("My Accounts é.db")).unwrap();
    assert_eq!(
        (file.permissions().mode() & 0o777, file.len() > 0),
        (0o600, true)
    );
}

#[tokio::test]
async fn settings_that_cannot_work_stop_the_start() {
    let (gocd, closed) = (Replay::gocd(), ClosedPort::default());
    let launch = Launch::gocd(gocd.url()).env("ACCOUNT_DATABASE_URL", "sqlite://accounts.db");
    std::fs::write(
        launch.path("notes.txt"),
        "not a database, but long enough to look at",
    )
    .unwrap();
    let postgres = format!(
        "{}/accounts",
        closed.url.replace("http://", "postgres://user:hunter2@")
    );
    for (name, value, words) in [
        (
            "ACCOUNT_DATABASE_URL",
            "sqlite://no/such/folder.db",
            "cannot open no/such/folder.db",
        ),
        (
            "ACCOUNT_DATABASE_URL",
            "sqlite://notes.txt",
            "not a database",
        ),
        ("ACCOUNT_DATABASE_URL", "sqlite::memory:", "name a file"),
        (
            "ACCOUNT_DATABASE_URL",
            &postgres,
            "cannot connect to PostgreSQL",
        ),
        ("MCP_ENDPOINT_PATH", "/account/mcp", "choose another path"),
        ("GOCD_SECURITY_OFF", "true", "needs users to sign in"),
    ] {
        let output = launch.clone().env(name, value).run(&[]).await;
        assert!(
            output.status == 1
                && output.stderr.contains(words)
                && !output.stderr.contains("hunter2"),
            "{output:?}"
        );
    }
}

#[tokio::test]
async fn check_config_finds_a_clash_and_opens_no_database() {
    let gocd = Replay::gocd();
    let launch = Launch::gocd(gocd.url()).env("ACCOUNT_DATABASE_URL", "sqlite://accounts.db");
    assert_eq!(launch.run(&["check-config"]).await.status, 0);
    assert!(!launch.path("accounts.db").exists());
    let clash = launch
        .env("MCP_ENDPOINT_PATH", "/account")
        .run(&["check-config"])
        .await;
    assert!(
        clash.status == 1 && clash.stderr.contains("choose another path"),
        "{clash:?}"
    );
}
