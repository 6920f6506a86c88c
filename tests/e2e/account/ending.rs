//! When a credential stops.

use forgeline_test_support::replay::Replay;
use serde_json::{Value, json};

use super::database::Database;
use super::visitor::Visitor;
use super::{assert_refused, serve};
use crate::harness::{Launch, eventually};

on_both_engines! {
    every_end_is_felt_at_once_on_another_replica,
    an_expired_credential_is_refused_and_then_erased,
}

async fn every_end_is_felt_at_once_on_another_replica(database: Database) {
    let gocd = Replay::gocd();
    let (here, there) = tokio::join!(serve(&database, &gocd), serve(&database, &gocd));
    let sign_in = async |login: &str| {
        let visitor = Visitor::of_gocd(&here, &gocd.token(login)).await;
        let credential = visitor.issue(&there, "agent").await;
        assert!(credential.works(&here).await && credential.works(&there).await);
        (visitor, credential)
    };
    let (laptop, of_laptop) = sign_in("admin").await;
    let (phone, of_phone) = sign_in("admin").await;
    let (desk, of_desk) = sign_in("admin").await;
    let (_, of_someone_else) = sign_in("viewer").await;

    let single = laptop.issue(&here, "single").await;
    assert!(single.works(&there).await);
    let (first, again) = (
        desk.delete(&here, &single.route()).await,
        desk.delete(&there, &single.route()).await,
    );
    assert_eq!(
        (first.status, again.status, first.json()),
        (200, 200, again.json())
    );
    assert_refused(&single.ping(&there).await, 401, "was revoked");
    assert!(of_laptop.works(&there).await);

    let signed_out = laptop.delete(&here, "session").await;
    assert!(signed_out.status == 204 && signed_out.header("set-cookie").contains("Max-Age=0"));
    let (_, of_new_session) = sign_in("admin").await;
    assert_refused(&of_laptop.ping(&there).await, 401, "signed out");
    assert_eq!(laptop.get(&there, "credentials").await.status, 401);
    assert!(of_phone.works(&there).await);

    for _ in 0..2 {
        assert_eq!(
            desk.delete(&here, &format!("sessions/{}", phone.id))
                .await
                .status,
            204
        );
    }
    assert_refused(&of_phone.ping(&there).await, 401, "session was revoked");
    assert!(of_desk.works(&there).await);
    let reasons = desk.column(&there, "history", "/reason").await;
    let reasons: Vec<&str> = reasons
        .as_array()
        .unwrap()
        .iter()
        .filter_map(Value::as_str)
        .collect();
    assert_eq!(
        reasons,
        [
            "session_revoked",
            "session_revoked",
            "signed_out",
            "signed_out",
            "revoked"
        ]
    );

    let operator = database.behind(Launch::default());
    let ended = operator.run(&["end-sessions", "ADMIN"]).await;
    assert_eq!(
        (ended.status, ended.stdout.as_str()),
        (
            0,
            "Ended for ADMIN (sessions: 2, credentials: 2, apps: 0).\n"
        )
    );
    for credential in [of_desk, of_new_session] {
        assert_refused(&credential.ping(&there).await, 401, "by an operator");
    }
    assert_eq!(desk.get(&here, "session").await.status, 401);
    assert!(of_someone_else.works(&there).await);
    let mistyped = operator.run(&["end-sessions", "veiwer"]).await;
    assert!(
        mistyped.status == 1 && mistyped.stderr.contains("no account"),
        "{mistyped:?}"
    );
}

async fn an_expired_credential_is_refused_and_then_erased(database: Database) {
    let gocd = Replay::gocd();
    let server = serve(&database, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let credential = visitor.issue(&server, "agent").await;
    assert_eq!(
        database
            .count("credentials WHERE expires_at - created_at = 3600000")
            .await,
        1
    );
    assert!(credential.works(&server).await);

    database
        .execute("UPDATE credentials SET expires_at = created_at")
        .await;
    assert_refused(
        &credential.ping(&server).await,
        401,
        "This credential expired",
    );
    assert_eq!(
        visitor
            .column(&server, "credentials", "/ended/reason")
            .await,
        json!(["expired"])
    );
    // A replica sweeps as it starts, which spares the test a wait.
    let _replica = serve(&database, &gocd).await;
    let erased = async || {
        (database
            .count("credentials WHERE sealed_tokens IS NULL")
            .await
            == 1)
            .then_some(())
    };
    eventually("the sweep", erased).await;
}
