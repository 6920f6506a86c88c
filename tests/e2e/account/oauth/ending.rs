//! Each way in which an app loses its access.

use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::host::{Host, Tokens};
use super::{Scene, assert_error};
use crate::account::database::Database;
use crate::account::visitor::Visitor;
use crate::account::{assert_exit, assert_refused};
use crate::harness::Launch;

on_both_engines! {
    every_ending_holds_at_once_on_another_replica,
}

async fn every_ending_holds_at_once_on_another_replica(database: Database) {
    let settings = [("PUBLIC_URL", "https://mcp.test")];
    let scene = Scene::on(database, &settings).await;
    let Scene {
        server,
        user,
        gocd,
        database,
    } = &scene;
    let replica = scene.replica(&settings).await;
    let host = Host::register(server).await;
    let connect = async |user: &Visitor| {
        let tokens = host.connect(server, user, "readonly").await;
        assert_eq!(tokens.ping(&replica).await.status, 200);
        tokens
    };
    let assert_ended = async |tokens: &Tokens, words: &str| {
        assert_refused(&tokens.ping(&replica).await, 401, words);
        assert_error(&host.refresh(&replica, tokens).await, 400, "invalid_grant");
        let sealed = "grant_tokens WHERE sealed_tokens IS NOT NULL OR sealed_successor IS NOT NULL";
        assert_eq!(database.count(sealed).await, 0);
    };
    let sign_in = async |login: &str| Visitor::of_gocd(server, &gocd.token(login)).await;

    let tokens = connect(user).await;
    let route = format!(
        "apps/{}",
        user.column(server, "apps", "/id").await[0]
            .as_str()
            .unwrap()
    );
    let stranger = sign_in("viewer").await;
    assert_eq!(stranger.column(server, "apps", "/id").await, json!([]));
    assert_eq!(stranger.delete(server, &route).await.status, 404);
    assert_eq!(user.delete(server, &route).await.status, 204);
    assert_ended(&tokens, "was revoked").await;

    for pick in [
        |it: &Tokens| it.access.clone(),
        |it: &Tokens| it.refresh.clone(),
    ] {
        let tokens = connect(user).await;
        let form = [("token", &*pick(&tokens))];
        let other = Host::register(server).await;
        assert_error(
            &other.post(server, "/revoke", &form, &[]).await,
            400,
            "invalid_grant",
        );
        assert_eq!(host.post(server, "/revoke", &form, &[]).await.status, 200);
        assert_ended(&tokens, "the app disconnected").await;
    }
    assert_eq!(
        host.post(server, "/revoke", &[("token", "unknown")], &[])
            .await
            .status,
        200
    );

    let stolen = sign_in("admin").await;
    let tokens = connect(&stolen).await;
    assert_eq!(
        user.column(server, "sessions", "/apps").await,
        json!([["An app"]])
    );
    user.delete(server, &format!("sessions/{}", stolen.id))
        .await;
    assert_ended(&tokens, "its session was revoked").await;

    let tokens = connect(user).await;
    user.delete(server, "session").await;
    assert_eq!(tokens.ping(&replica).await.status, 200);
    let operator = database.behind(Launch::default());
    assert_exit(
        &operator.run(&["end-sessions", "admin"]).await,
        0,
        "sessions: 0, credentials: 0, apps: 1",
    );
    assert_ended(&tokens, "by an operator").await;

    let tokens = connect(&sign_in("admin").await).await;
    let store = database.store().await;
    store
        .restore(store.snapshot().await.unwrap(), true, chrono::Utc::now())
        .await
        .unwrap();
    assert_ended(&tokens, "access token has expired").await;
    connect(&sign_in("admin").await).await;
}

#[tokio::test]
async fn a_revoked_upstream_token_ends_the_grant_and_an_outage_does_not() {
    let settings = [("TOKEN_CACHE_TTL", "0"), ("UPSTREAM_RETRIES", "0")];
    let Scene {
        server, user, gocd, ..
    } = &Scene::new(&settings).await;
    let host = Host::register(server).await;
    let caller = host.connect(server, user, "readonly").await;
    let refresher = host.connect(server, user, "readonly").await;

    gocd.script("GET /go/api/current_user", Reply::empty(503));
    assert_eq!(caller.ping(server).await.status, 503);
    gocd.script("GET /go/api/current_user", Reply::empty(503));
    let refresher = Tokens::from(host.refresh(server, &refresher).await);
    assert_eq!(caller.ping(server).await.status, 200);

    gocd.always(
        "GET /go/api/current_user",
        Reply::json(401, json!({ "message": "Invalid token." })),
    );
    assert_refused(&caller.ping(server).await, 401, "own token was refused");
    assert_error(
        &host.refresh(server, &refresher).await,
        400,
        "invalid_grant",
    );
    assert_refused(
        &host.try_approve(server, user, "readonly", &[]).await,
        401,
        "Sign in again",
    );
    assert_eq!(user.column(server, "apps", "/id").await, json!([]));
}
