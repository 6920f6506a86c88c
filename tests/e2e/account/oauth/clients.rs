//! Apps that register themselves.

use serde_json::json;

use super::host::{Host, REDIRECT_URI, Tokens, try_register};
use super::{Scene, assert_error, assert_error_page};
use crate::account::database::Database;
use crate::harness::Answer;

on_both_engines! {
    a_full_table_forgets_the_oldest_client_that_nobody_uses,
}

#[tokio::test]
async fn registration_is_checked_and_limited_in_rate() {
    let Scene { server, .. } = &Scene::new(&[("OAUTH_REDIRECT_SCHEMES", "Editor://")]).await;
    let unsupported =
        json!({ "redirect_uris": [REDIRECT_URI], "token_endpoint_auth_method": "private_key_jwt" });
    for (metadata, error) in [
        (json!({}), "invalid_client_metadata"),
        (unsupported, "invalid_client_metadata"),
        (
            json!({ "redirect_uris": ["http://app.test/cb"] }),
            "invalid_redirect_uri",
        ),
        (
            json!({ "redirect_uris": vec![REDIRECT_URI; 11] }),
            "invalid_redirect_uri",
        ),
    ] {
        assert_error(&try_register(server, metadata).await, 400, error);
    }
    assert_eq!(
        try_register(server, json!({ "client_name": "x".repeat(20_000) }))
            .await
            .status,
        413
    );
    let mixed = json!({ "redirect_uris": ["other://app/cb", "editor://app/cb", REDIRECT_URI] });
    let registered = try_register(server, mixed.clone()).await.json();
    assert_eq!(
        registered["redirect_uris"],
        json!(["editor://app/cb", REDIRECT_URI])
    );

    for _ in 0..100 {
        let answer = try_register(server, mixed.clone()).await;
        if answer.status != 201 {
            assert!(!answer.header("retry-after").is_empty());
            return assert_error(&answer, 429, "temporarily_unavailable");
        }
    }
    panic!("no registration was refused");
}

#[tokio::test]
async fn a_client_that_asked_for_a_secret_must_give_it() {
    let Scene { server, user, .. } = &Scene::new(&[]).await;
    let metadata = json!({ "redirect_uris": [REDIRECT_URI], "token_endpoint_auth_method": "client_secret_post" });
    let registered = try_register(server, metadata).await.json();
    let [client_id, secret] =
        ["client_id", "client_secret"].map(|name| registered[name].as_str().unwrap().to_owned());
    let host = Host { client_id };
    let code = host.code(server, user, "readonly").await;
    for wrong in ["", &format!("fl_cs_{}", "A".repeat(43))] {
        assert_error(
            &host
                .exchange(server, &code, &[("client_secret", wrong)])
                .await,
            401,
            "invalid_client",
        );
    }
    let tokens = Tokens::from(
        host.exchange(server, &code, &[("client_secret", &secret)])
            .await,
    );
    let refresh = server
        .http
        .post(server.url("/token"))
        .basic_auth(&host.client_id, Some(secret));
    let form = [
        ("grant_type", "refresh_token"),
        ("refresh_token", &tokens.refresh),
    ];
    assert_eq!(Answer::of(refresh.form(&form)).await.status, 200);
}

#[tokio::test]
async fn the_operator_can_turn_either_kind_of_client_off() {
    let scene = Scene::new(&[]).await;
    let host = Host::register(&scene.server).await;
    let closed = scene
        .replica(&[
            ("OAUTH_REGISTRATION", "off"),
            ("OAUTH_CLIENT_DOCUMENTS", "off"),
        ])
        .await;
    let metadata = closed
        .get("/.well-known/oauth-authorization-server")
        .await
        .json();
    assert_eq!(metadata.get("registration_endpoint"), None);
    assert_eq!(metadata["client_id_metadata_document_supported"], false);
    assert_error(
        &try_register(&closed, json!({ "redirect_uris": [REDIRECT_URI] })).await,
        400,
        "access_denied",
    );
    for client_id in [
        host.client_id.as_str(),
        &scene.gocd.url().replace("http:", "https:"),
    ] {
        assert_error_page(
            &host.authorize(&closed, &[("client_id", client_id)]).await,
            "not registered",
        );
    }
}

async fn a_full_table_forgets_the_oldest_client_that_nobody_uses(database: Database) {
    let Scene {
        server,
        user,
        database,
        ..
    } = &Scene::on(database, &[]).await;
    let (in_use, abandoned) = (Host::register(server).await, Host::register(server).await);
    in_use.connect(server, user, "readonly").await;
    let fill = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 9998)
        INSERT INTO clients (id, name, redirect_uris, created_at) SELECT 'filler' || n, 'x', '[]', 9000000000000 FROM numbers";
    database.execute(fill).await;

    let newest = Host::register(server).await;
    assert_eq!(database.count("clients").await, 10_000);
    for (host, status) in [(in_use, 200), (abandoned, 400), (newest, 200)] {
        assert_eq!(host.authorize(server, &[]).await.status, status);
    }
}
