//! A server killed while issuing, a request sent twice, and a database that fails.

use std::cell::RefCell;

use forgeline_test_support::replay::Replay;
use futures_util::future::join_all;
use http::Method;
use serde_json::{Value, json};
use sqlx::Executor;

use super::database::Database;
use super::visitor::{Credential, Visitor};
use super::{assert_exit, assert_refused, serve};
use crate::harness::{Launch, Server, eventually};

on_both_engines! {
    a_kill_between_the_row_and_the_commit_leaves_nothing,
    a_kill_under_load_keeps_every_credential_that_was_handed_out,
    a_request_sent_twice_issues_once,
    a_failing_database_is_an_outage_and_spares_personal_tokens,
    a_database_that_hangs_is_an_outage_too,
}

async fn try_issue(visitor: &Visitor, server: &Server) -> reqwest::Result<Value> {
    let request = visitor
        .request(server, Method::POST, "credentials")
        .json(&json!({ "label": "agent" }));
    request.send().await?.error_for_status()?.json().await
}

/// Whether the server has written the credential's row, and waits behind the test's lock.
async fn is_stalled(database: &Database) -> bool {
    match &database.file {
        // The journal keeps each page as it was. The account, the credential and its five indexes take seven.
        Some(file) => file
            .with_extension("db-journal")
            .metadata()
            .is_ok_and(|journal| journal.len() > 7 * 4096),
        None => {
            database
                .count("pg_locks WHERE NOT granted AND relation = 'events'::regclass")
                .await
                > 0
        }
    }
}

async fn a_kill_between_the_row_and_the_commit_leaves_nothing(database: Database) {
    let gocd = Replay::gocd();
    let mut server = serve(&database, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let earlier = visitor.issue(&server, "earlier").await;
    let store = database.store().await;
    let before = store.snapshot().await.unwrap();

    // A reader holds up SQLite's commit; this lock holds up PostgreSQL's insert of the event.
    let mut obstacle = database.connect().await;
    let hold = if database.file.is_some() {
        "BEGIN; SELECT * FROM events"
    } else {
        "BEGIN; LOCK TABLE events"
    };
    obstacle.execute(hold).await.unwrap();
    let (reply, ()) = tokio::join!(try_issue(&visitor, &server), async {
        eventually("the half-made change", async || {
            is_stalled(&database).await.then_some(())
        })
        .await;
        server.signal("KILL").await;
    });
    assert!(reply.is_err_and(|error| !error.is_status()));
    server.exit_status().await;
    obstacle.execute("ROLLBACK").await.unwrap();

    let server = serve(&database, &gocd).await;
    assert_eq!(store.snapshot().await.unwrap(), before);
    assert!(
        earlier.works(&server).await && visitor.issue(&server, "later").await.works(&server).await
    );
}

async fn a_kill_under_load_keeps_every_credential_that_was_handed_out(database: Database) {
    let gocd = Replay::gocd();
    let mut server = serve(&database, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let handed_out = RefCell::new(Vec::new());
    for round in 1..=2 {
        let issue_until_killed = async || {
            while let Ok(reply) = try_issue(&visitor, &server).await {
                handed_out.borrow_mut().push(Credential::from(&reply));
                if handed_out.borrow().len() == round * 15 {
                    server.signal("KILL").await;
                }
            }
        };
        join_all([(); 4].map(|()| issue_until_killed())).await;
        assert_eq!(server.exit_status().await.code(), None);
        server = serve(&database, &gocd).await;
    }

    for credential in handed_out.take() {
        assert!(credential.works(&server).await);
    }
    let snapshot = database.store().await.snapshot().await.unwrap();
    let rows: Vec<_> = snapshot
        .credentials
        .iter()
        .map(|credential| &credential.id)
        .collect();
    let events: Vec<_> = snapshot
        .events
        .iter()
        .filter_map(|event| event.credential_id.as_ref())
        .collect();
    assert_eq!(rows, events);
    assert_eq!(
        snapshot.accounts[0].last_event,
        snapshot.events.len() as i64
    );
    if database.file.is_some() {
        assert_eq!(database.texts("PRAGMA integrity_check").await, ["ok"]);
    }
}

async fn a_request_sent_twice_issues_once(database: Database) {
    let gocd = Replay::gocd();
    let server = serve(&database, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let send =
        |key: &str| visitor.try_issue(&server, json!({ "label": "agent", "request_key": key }));
    assert_eq!(send("a").await.status, 201);
    let again = send("a").await;
    assert_refused(&again, 409, "cannot be shown again");
    assert!(!again.text.contains("fl_ro_"));
    assert_eq!(
        (send("b").await.status, database.count("credentials").await),
        (201, 2)
    );
}

async fn a_failing_database_is_an_outage_and_spares_personal_tokens(database: Database) {
    let gocd = Replay::gocd();
    let server = serve(&database, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let credential = visitor.issue(&server, "agent").await;

    database
        .execute("ALTER TABLE credentials RENAME TO elsewhere")
        .await;
    assert_refused(&credential.ping(&server).await, 503, "could not be checked");
    assert_refused(
        &visitor.get(&server, "credentials").await,
        503,
        "database failed",
    );
    assert_eq!(
        server
            .rpc(&gocd.token("admin"), "ping", json!({}))
            .await
            .status,
        200
    );
    database
        .execute("ALTER TABLE elsewhere RENAME TO credentials")
        .await;
    assert!(credential.works(&server).await);
}

async fn a_database_that_hangs_is_an_outage_too(database: Database) {
    let gocd = Replay::gocd();
    let server = serve(&database, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let credential = visitor.issue(&server, "agent").await;

    let mut obstacle = database.connect().await;
    let hold = if database.file.is_some() {
        "BEGIN EXCLUSIVE"
    } else {
        "BEGIN; LOCK TABLE credentials"
    };
    obstacle.execute(hold).await.unwrap();
    assert_refused(&credential.ping(&server).await, 503, "could not be checked");
    obstacle.execute("ROLLBACK").await.unwrap();
    assert!(credential.works(&server).await);
}

#[tokio::test]
async fn a_revocation_counts_after_the_sqlite_file_is_replaced_or_overwritten() {
    let gocd = Replay::gocd();
    for is_in_place in [false, true] {
        let database = Database::sqlite();
        let file = database.file.as_ref().unwrap();
        let server = serve(&database, &gocd).await;
        let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
        let credential = visitor.issue(&server, "agent").await;
        // The copy is one change behind, so the revocation gives it the count that SQLite's cache goes by.
        let copy = file.with_extension("copy");
        std::fs::copy(file, &copy).unwrap();
        assert!(credential.works(&server).await && credential.works(&server).await);

        match is_in_place {
            true => drop(std::fs::copy(&copy, file).unwrap()),
            false => std::fs::rename(&copy, file).unwrap(),
        }
        let operator = database.behind(Launch::default());
        let ended = operator.run(&["end-sessions", "admin"]).await;
        assert_exit(&ended, 0, "credentials: 1");
        assert_eq!(credential.ping(&server).await.status, 401);
        assert_eq!(visitor.get(&server, "credentials").await.status, 401);
    }
}

#[tokio::test]
async fn no_credential_works_once_the_sqlite_file_is_deleted() {
    let (gocd, database) = (Replay::gocd(), Database::sqlite());
    let server = serve(&database, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let credential = visitor.issue(&server, "agent").await;
    assert!(credential.works(&server).await);

    std::fs::remove_file(database.file.as_ref().unwrap()).unwrap();
    assert_refused(&credential.ping(&server).await, 503, "could not be checked");
    database.store().await;
    assert_refused(&credential.ping(&server).await, 401, "not known here");
}
