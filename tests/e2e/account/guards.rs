//! What stands around the page: its headers and cookie, and the checks on each request.

use forgeline_test_support::replay::{Replay, Reply};
use http::Method;
use serde_json::json;

use super::database::Database;
use super::visitor::{Visitor, from_page, try_sign_in};
use super::{assert_refused, serve};
use crate::harness::{Answer, Launch, Server};

#[tokio::test]
async fn every_reply_is_uncached_and_under_a_strict_policy() {
    let (database, gocd) = (Database::sqlite(), Replay::gocd());
    let server = database
        .behind(Launch::gocd(gocd.url()))
        .env("MCP_ENDPOINT_PATH", "/")
        .serve()
        .await;
    let signed_in = try_sign_in(&server, json!({ "gocd_token": gocd.token("admin") })).await;
    let cookie = cookie::Cookie::parse(signed_in.header("set-cookie")).unwrap();
    assert_eq!(
        (cookie.http_only(), cookie.secure(), cookie.same_site()),
        (Some(true), Some(true), Some(cookie::SameSite::Strict))
    );
    assert_eq!(
        (cookie.max_age().unwrap().whole_seconds(), cookie.domain()),
        (43_200, None)
    );

    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    let mut answers = vec![
        visitor
            .try_issue(&server, json!({ "label": "agent" }))
            .await,
    ];
    for path in [
        "/account",
        "/account/",
        "/account/assets/main.js",
        "/account/api/session",
        "/account/assets/none.js",
    ] {
        answers.push(server.get(path).await);
    }
    assert_eq!(
        answers
            .iter()
            .map(|answer| answer.status)
            .collect::<Vec<_>>(),
        [201, 200, 307, 200, 401, 404]
    );
    for answer in answers.iter().chain([&signed_in]) {
        let policy = answer.header("content-security-policy");
        assert!(
            policy.starts_with("default-src 'none';")
                && policy.contains("frame-ancestors 'none'")
                && !policy.contains("unsafe")
        );
        assert_eq!(
            (
                answer.header("cache-control"),
                answer.header("x-content-type-options")
            ),
            ("no-store", "nosniff")
        );
    }
}

#[tokio::test]
async fn a_change_needs_the_pages_origin_and_the_sessions_csrf_token() {
    let (database, gocd) = (Database::sqlite(), Replay::gocd());
    let server = serve(&database, &gocd).await;
    let token = gocd.token("admin");
    let (visitor, other) = (
        Visitor::of_gocd(&server, &token).await,
        Visitor::of_gocd(&server, &token).await,
    );
    let credential = visitor.issue(&server, "agent").await;
    let (own_origin, revoke, end_other) = (
        server.url(""),
        credential.route(),
        format!("sessions/{}", other.id),
    );

    let send = |method: Method, route: &str, origin: Option<&str>, csrf_token: Option<&str>| {
        let mut request = server
            .http
            .request(method, server.url(&format!("/account/api/{route}")));
        for (name, value) in [
            ("cookie", Some(&*visitor.cookie)),
            ("origin", origin),
            ("x-csrf-token", csrf_token),
        ] {
            request = value
                .into_iter()
                .fold(request, |request, value| request.header(name, value));
        }
        Answer::of(request.json(&if route == "session" {
            json!({ "gocd_token": token })
        } else {
            json!({ "label": "x" })
        }))
    };
    let changes = [
        (Method::POST, "credentials"),
        (Method::DELETE, &revoke),
        (Method::DELETE, &end_other),
        (Method::DELETE, "session"),
    ];
    for (method, route) in changes {
        for origin in [
            None,
            Some("null"),
            Some("https://other.test"),
            Some(gocd.url()),
        ] {
            assert_refused(
                &send(method.clone(), route, origin, Some(&visitor.csrf_token)).await,
                403,
                "Origin",
            );
        }
        for csrf_token in [None, Some(""), Some(&*other.csrf_token)] {
            assert_refused(
                &send(method.clone(), route, Some(&own_origin), csrf_token).await,
                403,
                "CSRF",
            );
        }
    }
    assert_refused(
        &send(Method::POST, "session", Some("https://other.test"), None).await,
        403,
        "Origin",
    );
    assert_eq!(database.count("events").await, 3);
    assert_eq!(
        send(
            Method::POST,
            "credentials",
            Some(&own_origin),
            Some(&visitor.csrf_token)
        )
        .await
        .status,
        201
    );
}

#[tokio::test]
async fn bad_input_is_named_and_stores_nothing() {
    let (database, gocd) = (Database::sqlite(), Replay::gocd());
    let server = serve(&database, &gocd).await;
    for (form, status, words) in [
        (json!({}), 422, "Enter your GoCD token"),
        (
            json!({ "gocd_token": "mistyped" }),
            401,
            "GoCD refused this token",
        ),
        (
            json!({ "gocd_token": "two\nlines" }),
            422,
            "not a GoCD token",
        ),
        (
            json!({ "gocd_token": gocd.token("admin"), "forgejo_token": "x" }),
            422,
            "takes no Forgejo token",
        ),
        (
            json!({ "gocd_token": "x".repeat(17_000) }),
            413,
            "over 16384 bytes",
        ),
    ] {
        assert_refused(&try_sign_in(&server, form).await, status, words);
    }
    gocd.script(
        "GET /go/api/current_user",
        Reply::text(500, "at com.thoughtworks.go"),
    );
    assert_refused(
        &try_sign_in(&server, json!({ "gocd_token": gocd.token("admin") })).await,
        503,
        "could not be checked",
    );
    assert_eq!(database.count("accounts").await, 0);

    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    for (form, words) in [
        (json!({ "label": " " }), "Give the credential a label"),
        (json!({ "label": "é".repeat(33) }), "66 bytes"),
        (json!({ "label": "a\u{0}b" }), "control character"),
        (
            json!({ "label": "x", "lifetime_seconds": 59 }),
            "60 seconds to 12 hours",
        ),
        (
            json!({ "label": "x", "lifetime_seconds": 43_201 }),
            "60 seconds to 12 hours",
        ),
        (json!({ "label": "x", "lifetime": 60 }), "lifetime_seconds"),
    ] {
        assert_refused(&visitor.try_issue(&server, form).await, 422, words);
    }
    assert_refused(
        &visitor.get(&server, "credentials?cursor=x").await,
        400,
        "cursor",
    );
    assert_eq!(database.count("credentials").await, 0);
}

#[tokio::test]
async fn sign_in_is_rate_limited_before_any_token_is_checked() {
    let (database, gocd) = (Database::sqlite(), Replay::gocd());
    let server = serve(&database, &gocd).await;
    let visitor = Visitor::of_gocd(&server, &gocd.token("admin")).await;
    gocd.clear_requests();

    // No header is believed unless the operator names it.
    let admitted = use_up_sign_ins(&server, |turn| format!("192.0.2.{turn}")).await;
    let requests = gocd.requests();
    let checks = requests
        .iter()
        .filter(|sent| sent.headers.contains_key("authorization"));
    assert_eq!(checks.count(), admitted);
    assert!(visitor.issue(&server, "agent").await.works(&server).await);
}

#[tokio::test]
async fn behind_a_proxy_each_client_has_its_own_allowance() {
    let (database, gocd) = (Database::sqlite(), Replay::gocd());
    let launch = Launch::gocd(gocd.url()).env("CLIENT_ADDRESS_HEADER", "X-Forwarded-For");
    let server = database.behind(launch).serve().await;
    use_up_sign_ins(&server, |turn| format!("192.0.2.{turn}, 198.51.100.1")).await;
    use_up_sign_ins(&server, |turn| format!("198.51.100.2:{turn}")).await;
    use_up_sign_ins(&server, |turn| format!("2001:db8::{turn}")).await;
    use_up_sign_ins(&server, |_| "unknown".to_owned()).await;
}

/// Tries a mistyped token until it is told to wait, and gives the number of attempts before that.
async fn use_up_sign_ins(server: &Server, forwarded_for: impl Fn(usize) -> String) -> usize {
    for turn in 0..250 {
        let request = from_page(server, Method::POST, "session")
            .header("x-forwarded-for", forwarded_for(turn))
            .json(&json!({ "gocd_token": "mistyped" }));
        let answer = Answer::of(request).await;
        if answer.status != 401 {
            assert_refused(&answer, 429, "Too many sign-ins");
            assert!(turn >= 29 && answer.header("retry-after").parse::<u32>().unwrap() > 0);
            return turn;
        }
    }
    panic!("sign-in is not limited");
}
