//! The official TypeScript clients and Chromium, over HTTPS, on two replicas behind a path prefix.

use forgeline_test_support::replay::{Replay, Reply};
use serde_json::json;

use super::host::REDIRECT_URI;
use crate::account::browser::run_in_browser;
use crate::account::database::Database;
use crate::harness::{Launch, Nginx};

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_CHROMIUM, FORGELINE_TEST_NGINX and FORGELINE_TEST_POSTGRES"]
async fn the_official_clients_sign_in_step_up_refresh_and_are_revoked() {
    let (gocd, database) = (Replay::gocd(), Database::postgres().await);
    gocd.always(
        "POST /go/api/pipelines/soak/pause",
        Reply::recorded("gocd/25.4.0/pipelines/pause"),
    );
    let mut nginx = Nginx::new("127.0.0.1");
    let (public_url, document_url) = (
        format!("{}/ci", nginx.url),
        format!("{}/client.json", nginx.url),
    );
    let launch = (database.behind(Launch::gocd(gocd.url())))
        .env("PUBLIC_URL", &public_url)
        .env("OAUTH_CLIENT_HOSTS", "127.0.0.1")
        .env("SSL_CERT_FILE", &nginx.certificate);
    let replicas = [launch.serve().await, launch.serve().await];
    let document = json!({ "client_id": document_url, "client_name": "SDK 2", "redirect_uris": [REDIRECT_URI] });
    let edits = [
        (
            "location / {",
            format!("location = /client.json {{ return 200 '{document}'; }} location /ci/ {{"),
        ),
        ("http://forgeline;", "http://forgeline/;".to_owned()),
    ];
    nginx.start(&replicas, &edits).await;

    let variables = [
        ("SERVER_URL", public_url),
        ("DOCUMENT_URL", document_url),
        ("NODE_EXTRA_CA_CERTS", nginx.certificate.clone()),
        ("OWNER_TOKEN", gocd.token("admin")),
    ];
    run_in_browser("oauth.test.mjs", &variables).await;
    assert_eq!(gocd.writes().len(), 3, "one pause for each client");
    for replica in &replicas {
        assert!(
            replica
                .log
                .lines("request")
                .iter()
                .any(|line| line["grant_id"].is_string())
        );
    }
}
