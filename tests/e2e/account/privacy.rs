//! What other users, the log and a copy of the database give away.

use forgeline_test_support::replay::Replay;
use http::Method;
use serde_json::{Value, json};

use super::database::Database;
use super::visitor::{Visitor, from_page};
use super::{assert_refused, holds, serve};
use crate::harness::{Answer, Launch};

on_both_engines! {
    metadata_is_for_its_owner_alone,
    a_stolen_database_grants_nothing,
}

async fn metadata_is_for_its_owner_alone(database: Database) {
    let gocd = Replay::gocd();
    let server = serve(&database, &gocd).await;
    let owner = Visitor::of_gocd(&server, &gocd.token("viewer")).await;
    Visitor::of_gocd(&server, &gocd.token("viewer")).await;
    let credential = owner.issue(&server, "  private plans ").await;
    let other = Visitor::of_gocd(&server, &gocd.token("admin")).await;

    let absent = other
        .delete(&server, &format!("credentials/{}", "0".repeat(24)))
        .await;
    assert_refused(&absent, 404, "Not found");
    let own_session_as_credential = format!("credentials/{}", other.id);
    for route in [
        &credential.route(),
        &format!("sessions/{}", owner.id),
        &own_session_as_credential,
        "credentials/%00",
    ] {
        let answer = other.delete(&server, route).await;
        assert_eq!(
            (answer.status, &answer.text),
            (404, &absent.text),
            "{route}"
        );
    }
    assert!(credential.works(&server).await);
    assert_eq!(other.column(&server, "credentials", "/id").await, json!([]));
    assert_eq!(other.column(&server, "sessions", "/id").await, json!([]));
    assert_eq!(
        other.column(&server, "history", "/session_id").await,
        json!([other.id])
    );
    assert_eq!(
        owner.column(&server, "history", "/label").await,
        json!(["private plans", null, null])
    );

    let mut hidden = database.texts("SELECT digest, sealed_tokens FROM sessions UNION SELECT digest, sealed_tokens FROM credentials").await;
    assert_eq!(hidden.len(), 8);
    hidden.extend([credential.secret, gocd.token("viewer")]);
    for route in ["session", "sessions", "credentials", "history"] {
        let answer = owner.get(&server, route).await;
        assert!(
            answer.status == 200 && !hidden.iter().any(|text| answer.text.contains(text)),
            "{answer:?}"
        );
    }
}

async fn a_stolen_database_grants_nothing(database: Database) {
    let gocd = Replay::gocd();
    let server = serve(&database, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let credential = visitor.issue(&server, "agent").await;

    let mut values = Vec::new();
    for table in ["accounts", "sessions", "credentials", "events"] {
        values.extend(database.texts(&format!("SELECT * FROM {table}")).await);
    }
    let mut copy = values.concat().into_bytes();
    copy.extend(
        database
            .file
            .iter()
            .flat_map(|file| std::fs::read(file).unwrap()),
    );
    assert!(holds(&copy, &credential.id));
    let (cookie_prefix, session_bytes) = visitor.cookie.split_at(visitor.cookie.len() - 43);
    for secret in [
        &credential.secret["fl_ro_".len()..],
        session_bytes,
        &visitor.csrf_token,
        &gocd.token("admin"),
    ] {
        assert!(!holds(&copy, secret), "{secret}");
    }
    for value in values {
        assert_eq!(
            server
                .rpc(&format!("fl_ro_{value}"), "ping", json!({}))
                .await
                .status,
            401
        );
        let request = from_page(&server, Method::GET, "session")
            .header("cookie", format!("{cookie_prefix}{value}"));
        assert_eq!(Answer::of(request).await.status, 401);
    }
}

#[tokio::test]
async fn log_lines_carry_the_id_and_no_secret() {
    let (database, gocd) = (Database::sqlite(), Replay::gocd());
    let mut server = database
        .behind(Launch::gocd(gocd.url()))
        .env("LOG_LEVEL", "debug")
        .serve()
        .await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let credential = visitor.issue(&server, "agent").await;
    server
        .call(
            &credential.secret,
            "get_pipeline_status",
            json!({ "name": "shop-build" }),
        )
        .await
        .unwrap();
    visitor.delete(&server, &credential.route()).await;
    credential.ping(&server).await;
    server.stop().await;

    let about_it = |message: &str, field: &str| -> Value {
        let lines = server
            .log
            .lines(message)
            .into_iter()
            .filter(|line| line["credential_id"] == *credential.id);
        lines.map(|line| line[field].clone()).collect()
    };
    assert_eq!(
        about_it("account", "action"),
        json!(["credential_issued", "credential_ended"])
    );
    assert_eq!(about_it("tool_call", "login"), json!(["admin"]));
    assert!(
        about_it("request", "path")
            .as_array()
            .unwrap()
            .contains(&json!("/mcp"))
    );
    assert!(
        about_it("credential refused", "reason")[0]
            .as_str()
            .unwrap()
            .contains("was revoked")
    );
    for secret in [
        &credential.secret,
        &gocd.token("admin"),
        &visitor.csrf_token,
        "fl_session_",
    ] {
        assert!(!server.log.text().contains(secret), "{secret}");
    }
}
