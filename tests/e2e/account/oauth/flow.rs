//! From the authorization request to a call, with each refusal on the way.

use forgeline_test_support::replay::Reply;
use http::Method;
use serde_json::json;

use super::host::{Host, Tokens, VERIFIER, parameters_of};
use super::{Scene, assert_error, assert_error_page};
use crate::account::visitor::{from_page, try_sign_in};
use crate::account::{assert_refused, holds};
use crate::harness::{Answer, request, tool_call, tool_result};

#[tokio::test]
async fn a_bad_client_or_redirect_address_gets_a_page_and_no_redirect() {
    let Scene { server, user, .. } = &Scene::new(&[]).await;
    let host = Host::register(server).await;
    for (change, words) in [
        (("client_id", ""), "client_id is missing"),
        (
            ("client_id", "0123456789abcdef01234567"),
            "not registered here",
        ),
        (("client_id", "a\0b"), "not registered here"),
        (
            ("redirect_uri", "http://127.0.0.1/other"),
            "not one that this app registered",
        ),
        (
            ("redirect_uri", "http://app.test/callback"),
            "must use HTTPS",
        ),
        (("state", &"x".repeat(9000)), "more than 8192 bytes"),
    ] {
        assert_error_page(&host.authorize(server, &[change]).await, words);
        assert_refused(
            &host.try_approve(server, user, "full", &[change]).await,
            400,
            words,
        );
    }
    let twice = format!(
        "/authorize?{}&redirect_uri=http://127.0.0.1:1/callback",
        host.query(&[])
    );
    assert_error_page(&server.get(&twice).await, "given twice");
}

#[tokio::test]
async fn other_faults_go_back_to_a_loopback_app_and_wait_for_a_click_elsewhere() {
    let Scene { server, user, .. } = &Scene::new(&[]).await;
    let host = Host::register(server).await;
    for (change, error) in [
        (("response_type", "token"), "unsupported_response_type"),
        (("code_challenge", ""), "invalid_request"),
        (("code_challenge", "short"), "invalid_request"),
        (("code_challenge_method", "plain"), "invalid_request"),
        (("code_challenge_method", ""), "invalid_request"),
        (("resource", "https://other.test/mcp"), "invalid_target"),
    ] {
        let reply = parameters_of(host.authorize(server, &[change]).await.header("location"));
        assert_eq!(
            [&reply["error"], &reply["state"], &reply["iss"]],
            [error, "a b&c", &server.url("")]
        );
        assert_eq!(
            host.try_approve(server, user, "full", &[change])
                .await
                .status,
            400
        );
    }
    let remote = Host::register_as(server, "Remote", "https://app.test/callback").await;
    let answer = remote
        .authorize(server, &[("redirect_uri", ""), ("code_challenge", "")])
        .await;
    assert_error_page(&answer, "Return to app.test");
}

#[tokio::test]
async fn consent_is_plain_text_in_no_frame_and_within_the_toolset() {
    let Scene {
        server,
        user,
        database,
        ..
    } = &Scene::new(&[("TOOLSET", "actions")]).await;
    let host = Host::register_as(server, "<b>Bold</b>", "https://app.test/\"><i>").await;
    let asked = [("redirect_uri", ""), ("scope", "offline_access full")];
    let page = host.authorize(server, &asked).await;
    assert_refused(&page, 200, "more than this server allows");
    assert!(page.text.contains("Bold") && !page.text.contains("<b>") && !page.text.contains("<i>"));
    assert!(
        page.text.contains(r#"value="readonly" checked"#) && !page.text.contains(r#"value="full""#)
    );
    assert!(
        page.header("content-security-policy")
            .contains("frame-ancestors 'none'")
    );
    assert_refused(
        &host.try_approve(server, user, "full", &asked).await,
        422,
        "no tier above actions",
    );

    let form = json!({ "request": host.query(&asked), "tier": "readonly" });
    let approval = || from_page(server, Method::POST, "apps").json(&form);
    assert_eq!(Answer::of(approval()).await.status, 401);
    assert_refused(
        &Answer::of(approval().header("cookie", &user.cookie)).await,
        403,
        "CSRF",
    );
    assert_eq!(database.count("grants").await, 0);
}

#[tokio::test]
async fn a_code_works_once_and_only_with_all_that_it_was_issued_for() {
    let Scene { server, user, .. } = &Scene::new(&[]).await;
    let (host, other) = (Host::register(server).await, Host::register(server).await);
    let code = host.code(server, user, "actions").await;
    let wrong_verifier = ("code_verifier", &*VERIFIER.to_lowercase());
    for (change, status, error) in [
        (wrong_verifier, 400, "invalid_grant"),
        (("code_verifier", "short"), 400, "invalid_grant"),
        (("code_verifier", ""), 400, "invalid_request"),
        (("code", "other"), 400, "invalid_grant"),
        (("client_id", &other.client_id), 400, "invalid_grant"),
        (("client_id", "unknown"), 401, "invalid_client"),
        (
            ("redirect_uri", "http://127.0.0.1:1/callback"),
            400,
            "invalid_grant",
        ),
        (
            ("resource", "https://other.test/mcp"),
            400,
            "invalid_target",
        ),
        (
            ("grant_type", "client_credentials"),
            400,
            "unsupported_grant_type",
        ),
    ] {
        assert_error(
            &host.exchange(server, &code, &[change]).await,
            status,
            error,
        );
    }
    let as_refresh_token = Tokens {
        access: String::new(),
        refresh: code.replace("fl_code_", "fl_rt_"),
    };
    assert_error(
        &host.refresh(server, &as_refresh_token).await,
        400,
        "invalid_grant",
    );

    let answer = host
        .exchange(server, &code, &[("resource", &server.endpoint)])
        .await;
    let reply = answer.json();
    assert_eq!(
        (&reply["scope"], &reply["expires_in"]),
        (&json!("readonly actions"), &json!(3600))
    );
    assert_eq!(answer.header("cache-control"), "no-store");
    let tokens = Tokens::from(answer);
    host.exchange(server, &code, &[wrong_verifier]).await;
    assert_eq!(tokens.ping(server).await.status, 200);
    assert_error(
        &host.exchange(server, &code, &[]).await,
        400,
        "invalid_grant",
    );
    assert_refused(&tokens.ping(server).await, 401, "used twice");
}

#[tokio::test]
async fn a_call_beyond_the_grant_is_told_which_scope_it_needs_and_one_within_is_audited() {
    let Scene {
        server, user, gocd, ..
    } = &Scene::new(&[("POLICY", "pipeline:prod=readonly")]).await;
    gocd.always(
        "POST /go/api/pipelines/soak/pause",
        Reply::recorded("gocd/25.4.0/pipelines/pause"),
    );
    let host = Host::register(server).await;
    let reader = host.connect(server, user, "readonly").await;
    let actor = host.connect(server, user, "actions").await;
    let call = async |tokens: &Tokens, message| {
        Answer::of(server.post(message).bearer_auth(&tokens.access)).await
    };
    let pause = |name: &str| tool_call("pause_pipeline", json!({ "name": name, "cause": "x" }));

    for (tokens, message, scope) in [
        (&reader, pause("soak"), "actions"),
        (
            &actor,
            tool_call("delete_pipeline", json!({ "name": "soak" })),
            "full",
        ),
    ] {
        let answer = call(tokens, message).await;
        assert_refused(&answer, 403, "approve more");
        let challenge = answer.header("www-authenticate");
        assert!(challenge.starts_with(r#"Bearer error="insufficient_scope", resource_metadata="#));
        assert!(
            challenge.ends_with(&format!(r#"scope="{scope}""#)),
            "{challenge}"
        );
    }
    assert_error(&host.refresh(server, &reader).await, 400, "server_error");
    assert_eq!(host.refresh(server, &reader).await.status, 200);
    assert_refused(
        &call(&reader, json!([pause("soak")])).await,
        200,
        "approve more",
    );
    assert_refused(
        &call(&actor, pause("prod")).await,
        200,
        "pipeline:prod=readonly",
    );
    assert!(gocd.writes().is_empty());

    tool_result(&call(&actor, pause("soak")).await.result()).unwrap();
    let audit = server
        .log
        .wait_where("audit", |line| line["outcome"] != "refused")
        .await;
    assert_eq!(
        [&audit["login"], &audit["client"], &audit["client_id"]],
        ["admin", "An app", &host.client_id]
    );
    assert_eq!(gocd.writes()[0].user.as_deref(), Some("admin"));
}

#[tokio::test]
async fn no_token_goes_upstream_or_into_the_log_or_the_database() {
    let Scene {
        server,
        user,
        gocd,
        database,
    } = &mut Scene::new(&[("LOG_LEVEL", "debug")]).await;
    let host = Host::register(server).await;
    let code = host.code(server, user, "full").await;
    let first = Tokens::from(host.exchange(server, &code, &[]).await);
    let second = Tokens::from(host.refresh(server, &first).await);
    assert_eq!(
        server
            .call(&second.access, "whoami", json!({}))
            .await
            .unwrap()["login"],
        "admin"
    );

    for misplaced in [&code, &second.refresh] {
        assert_eq!(server.rpc(misplaced, "ping", json!({})).await.status, 401);
    }
    let as_forge_token = server
        .post(request("ping", json!({})))
        .header("x-forgejo-token", &second.access);
    assert_eq!(Answer::of(as_forge_token).await.status, 401);
    assert_eq!(
        try_sign_in(server, json!({ "gocd_token": second.access }))
            .await
            .status,
        422
    );
    server.stop().await;

    let file = std::fs::read(database.file.as_ref().unwrap()).unwrap();
    let elsewhere = format!("{:?}{}", gocd.requests(), server.log.text());
    for secret in [
        &code,
        &first.access,
        &first.refresh,
        &second.access,
        &second.refresh,
    ] {
        let random = &secret[secret.len() - 43..];
        assert!(!holds(&file, random) && !elsewhere.contains(random));
    }
    assert!(!holds(&file, &gocd.token("admin")));
}

#[tokio::test]
async fn a_token_is_good_only_at_the_address_that_it_was_issued_for() {
    let scene = Scene::new(&[]).await;
    let host = Host::register(&scene.server).await;
    let tokens = host.connect(&scene.server, &scene.user, "readonly").await;
    let other = scene.replica(&[("PUBLIC_URL", "https://other.test")]).await;
    let answer = tokens.ping(&other).await;
    assert_refused(&answer, 401, "not issued for this address");
    assert!(
        answer
            .header("www-authenticate")
            .contains(r#"error="invalid_token""#)
    );
    assert_error(&host.refresh(&other, &tokens).await, 400, "invalid_grant");
    assert_eq!(tokens.ping(&scene.server).await.status, 200);
}
