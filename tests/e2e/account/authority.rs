//! What a credential can do.

use forgeline_registry::{RESOURCES, TOOLS};
use forgeline_test_support::replay::{Replay, Reply};
use http::Method;
use serde_json::json;

use super::database::Database;
use super::visitor::{Visitor, from_page, try_sign_in};
use super::{assert_refused, serve};
use crate::harness::{Answer, Launch, request};

#[tokio::test]
async fn a_session_whose_token_was_revoked_issues_nothing_and_asks_for_a_new_sign_in() {
    let refused = || Reply::json(401, json!({ "message": "Invalid token." }));
    let (gocd, forgejo) = (Replay::gocd(), Replay::forgejo());
    let database = Database::sqlite();
    let launch = Launch::both(gocd.url(), forgejo.url()).env("UPSTREAM_RETRIES", "0");
    let server = database.behind(launch).serve().await;
    let tokens =
        json!({ "gocd_token": gocd.token("admin"), "forgejo_token": forgejo.token("dev1") });
    let visitor = Visitor::sign_in(&server, tokens).await;
    let issue = async || {
        visitor
            .try_issue(&server, json!({ "label": "agent" }))
            .await
    };

    for (upstream, route, name) in [
        (&gocd, "GET /go/api/current_user", "GoCD"),
        (&forgejo, "GET /api/v1/user", "Forgejo"),
    ] {
        upstream.script(route, refused());
        let answer = issue().await;
        assert_refused(&answer, 401, &format!("{name} no longer accepts the token"));
        assert!(answer.header("set-cookie").contains("Max-Age=0"));
    }
    gocd.script("GET /go/api/current_user", Reply::empty(503));
    assert_refused(&issue().await, 503, "nothing was issued");
    assert_eq!(database.count("credentials").await, 0);
    forgejo.script("GET /api/v1/user", Reply::empty(503));
    assert_eq!(issue().await.status, 201);
}

#[tokio::test]
async fn a_credential_reads_with_its_owners_token() {
    let (database, gocd) = (Database::sqlite(), Replay::gocd());
    let server = serve(&database, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let client = server
        .client(&visitor.issue(&server, "agent").await.secret)
        .await;

    let identity = client.call("whoami", json!({})).await.unwrap();
    assert_eq!(identity["login"], "admin");
    client
        .call("get_pipeline_status", json!({ "name": "shop-build" }))
        .await
        .unwrap();
    let sent = gocd.requests().pop().unwrap();
    assert_eq!(sent.path, "/go/api/pipelines/shop-build/status");
    assert_eq!(sent.user.as_deref(), Some("admin"));
    for sent in gocd.requests() {
        assert!(!format!("{:?}", sent.headers).contains("fl_ro_"));
    }
}

#[tokio::test]
async fn a_credential_has_the_delegable_tools_and_their_resources_and_no_other() {
    let (database, gocd, forgejo) = (Database::sqlite(), Replay::gocd(), Replay::forgejo());
    let launch = Launch::both(gocd.url(), forgejo.url()).env("TOOLS", "*");
    let server = database.behind(launch).serve().await;
    let form = json!({ "gocd_token": gocd.token("admin"), "forgejo_token": forgejo.token("dev1") });
    let visitor = Visitor::sign_in(&server, form).await;
    let client = server
        .client(&visitor.issue(&server, "agent").await.secret)
        .await;
    let (open, closed): (Vec<_>, Vec<_>) = TOOLS.iter().partition(|tool| tool.delegable);
    assert!(!open.iter().any(|tool| tool.writes()) && !closed.is_empty());

    let mut open: Vec<&str> = open.iter().map(|tool| tool.name).collect();
    open.sort();
    assert_eq!(client.tool_names().await, open);
    let backed = RESOURCES
        .iter()
        .filter(|resource| open.contains(&resource.tool));
    let listed = client.list_all_resources().await.unwrap().len()
        + client.list_all_resource_templates().await.unwrap().len();
    assert_eq!(listed, backed.count());

    gocd.clear_requests();
    forgejo.clear_requests();
    for tool in closed {
        let refusal = client.call(tool.name, json!({})).await.unwrap_err();
        assert!(
            refusal.contains("closed to read-only credentials"),
            "{refusal}"
        );
    }
    let mut sent = gocd.requests().into_iter().chain(forgejo.requests());
    assert!(
        sent.all(|sent| sent.path.ends_with("user")),
        "only tokens are checked"
    );
}

#[tokio::test]
async fn upstream_has_the_last_word_on_every_call() {
    let (database, gocd) = (Database::sqlite(), Replay::gocd());
    let server = database
        .behind(Launch::gocd(gocd.url()))
        .env("TOKEN_CACHE_TTL", "0")
        .serve()
        .await;
    let credential = Visitor::of_gocd(&server, &gocd.token("viewer"))
        .await
        .issue(&server, "agent")
        .await;
    let status = async || {
        server
            .call(
                &credential.secret,
                "get_pipeline_status",
                json!({ "name": "shop-build" }),
            )
            .await
    };

    gocd.script(
        "GET /go/api/pipelines/shop-build/status",
        Reply::json(
            200,
            json!({ "paused": false, "locked": false, "schedulable": true }),
        ),
    );
    gocd.script(
        "GET /go/api/pipelines/shop-build/status",
        Reply::json(403, json!({ "message": "You are not authorized." })),
    );
    assert_eq!(status().await.unwrap()["paused"], false);
    assert!(status().await.is_err());
    gocd.always(
        "GET /go/api/current_user",
        Reply::json(401, json!({ "message": "Invalid Personal Access Token." })),
    );
    assert_refused(
        &credential.ping(&server).await,
        401,
        "signed in with is no longer accepted",
    );
}

#[tokio::test]
async fn a_credential_cannot_sign_in_list_issue_or_mix_with_a_token() {
    let (database, gocd, forgejo) = (Database::sqlite(), Replay::gocd(), Replay::forgejo());
    let server = database
        .behind(Launch::both(gocd.url(), forgejo.url()))
        .serve()
        .await;
    let token = gocd.token("admin");
    let secret = Visitor::of_gocd(&server, &token)
        .await
        .issue(&server, "agent")
        .await
        .secret;
    gocd.clear_requests();

    for form in [
        json!({ "gocd_token": secret }),
        json!({ "gocd_token": token, "forgejo_token": secret }),
    ] {
        assert_refused(&try_sign_in(&server, form).await, 422, "cannot sign in");
    }
    for (method, route) in [
        (Method::GET, "credentials"),
        (Method::POST, "credentials"),
        (Method::GET, "history"),
    ] {
        for cookie in [secret.clone(), secret.replace("fl_ro_", "fl_session_")] {
            let request = from_page(&server, method.clone(), route)
                .bearer_auth(&secret)
                .json(&json!({ "label": "x" }));
            let answer =
                Answer::of(request.header("cookie", format!("__Host-forgeline-session={cookie}")))
                    .await;
            assert!(matches!(answer.status, 401 | 403), "{answer:?}");
        }
    }
    let mixed = server
        .post(request("ping", json!({})))
        .bearer_auth(&secret)
        .header("x-forgejo-token", forgejo.token("dev1"));
    assert_refused(&Answer::of(mixed).await, 401, "without X-Forgejo-Token");
    assert_eq!(
        (
            gocd.requests().len(),
            forgejo.requests().len(),
            database.count("credentials").await
        ),
        (0, 0, 1)
    );
}

#[tokio::test]
async fn a_credential_covers_the_services_that_its_session_has_tokens_for() {
    let (database, gocd, forgejo) = (Database::sqlite(), Replay::gocd(), Replay::forgejo());
    let server = database
        .behind(Launch::both(gocd.url(), forgejo.url()))
        .serve()
        .await;
    let (gocd_token, forgejo_token) = (gocd.token("admin"), forgejo.token("dev1"));
    assert_refused(
        &try_sign_in(&server, json!({ "forgejo_token": forgejo_token })).await,
        422,
        "Enter your GoCD token",
    );
    let mistyped = try_sign_in(
        &server,
        json!({ "gocd_token": gocd_token, "forgejo_token": "mistyped" }),
    )
    .await;
    assert_eq!(
        (mistyped.status, &mistyped.json()["field"]),
        (401, &json!("forgejo_token"))
    );

    let with_both = Visitor::sign_in(
        &server,
        json!({ "gocd_token": gocd_token, "forgejo_token": forgejo_token }),
    )
    .await;
    let with_one = Visitor::sign_in(
        &server,
        json!({ "gocd_token": format!(" {gocd_token}\n"), "forgejo_token": "" }),
    )
    .await;
    assert_eq!(
        with_both.get(&server, "session").await.json()["services"],
        json!(["GoCD", "Forgejo"])
    );
    assert_eq!(
        with_one.column(&server, "sessions", "/id").await,
        json!([with_both.id])
    );

    forgejo.clear_requests();
    assert!(with_one.issue(&server, "one").await.works(&server).await);
    assert_eq!(forgejo.requests().len(), 0);
    assert!(with_both.issue(&server, "both").await.works(&server).await);
    assert_eq!(forgejo.requests()[0].user.as_deref(), Some("dev1"));
}
