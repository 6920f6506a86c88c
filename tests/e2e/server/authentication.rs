//! Each request's own tokens.

use std::time::Instant;

use forgeline_test_support::replay::{Replay, Reply};
use futures_util::future::join_all;
use http::Method;
use serde_json::json;

use super::{CURRENT_USER, assert_answer, assert_says, ping, status_of};
use crate::harness::{
    Answer, ClosedPort, Launch, Server, Stub, eventually, request, tool_call, tool_result,
};

fn token_checks(gocd: &Replay) -> u64 {
    gocd.requests()
        .iter()
        .filter(|request| request.headers.contains_key("authorization"))
        .count() as u64
}

async fn ping_as(server: &Server, token: &str) -> Answer {
    server.rpc(token, "ping", json!({})).await
}

#[tokio::test]
async fn no_token_or_a_refused_one_is_401_for_any_method() {
    let gocd = Replay::gocd();
    let token = gocd.token("admin");
    let server = Launch::gocd(gocd.url())
        .env("GOCD_TOKEN", &token)
        .serve()
        .await;
    for method in [Method::POST, Method::GET, Method::DELETE] {
        let answer = Answer::of(server.http.request(method, &server.endpoint)).await;
        assert_answer(&answer, 401, "Authorization: Bearer");
        assert_eq!(answer.header("www-authenticate"), "Bearer");
    }
    let with = |authorization: String| {
        Answer::of(server.post(ping()).header("authorization", authorization))
    };
    for authorization in [
        "Bearer",
        "Bearer two words",
        "Bearer fl_ro_abc",
        &format!("Basic {token}"),
        &token,
    ] {
        assert_eq!(
            with(authorization.to_owned()).await.status,
            401,
            "{authorization}"
        );
    }
    assert_eq!(gocd.requests().len(), 0);
    assert_answer(
        &ping_as(&server, "mistyped").await,
        401,
        "GoCD refused the token",
    );
    assert_eq!(with(format!("bEARER \t {token}")).await.status, 200);
}

#[tokio::test]
async fn a_token_is_checked_once_however_many_calls_race() {
    let gocd = Replay::gocd();
    let token = gocd.token("admin");
    let server = Launch::gocd(gocd.url())
        .env("TOKEN_CACHE_TTL", "1h")
        .serve()
        .await;
    let answers = join_all((0..200).map(|_| ping_as(&server, &token))).await;
    assert!(answers.iter().all(|answer| answer.status == 200));
    assert_eq!(token_checks(&gocd), 1);

    gocd.clear_requests();
    let started = Instant::now();
    for _ in 0..10 {
        let answers = join_all((0..50).map(|_| ping_as(&server, "mistyped"))).await;
        assert!(answers.iter().all(|answer| answer.status == 401));
    }
    assert!(token_checks(&gocd) <= 1 + started.elapsed().as_secs() / 5);
}

#[tokio::test]
async fn a_revoked_token_stops_working_when_its_time_is_up() {
    let gocd = Replay::gocd();
    let token = gocd.token("admin");
    let server = Launch::gocd(gocd.url())
        .env("TOKEN_CACHE_TTL", "200ms")
        .serve()
        .await;
    assert_eq!(ping_as(&server, &token).await.status, 200);
    gocd.always(
        CURRENT_USER,
        Reply::recorded("gocd/25.4.0/current-user/revoked-token"),
    );
    eventually("a 401", async || {
        (ping_as(&server, &token).await.status == 401).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_cache_time_of_zero_checks_every_request() {
    let gocd = Replay::gocd();
    let server = Launch::gocd(gocd.url())
        .env("TOKEN_CACHE_TTL", "0")
        .serve()
        .await;
    for _ in 0..3 {
        assert_eq!(ping_as(&server, &gocd.token("admin")).await.status, 200);
    }
    assert_eq!(token_checks(&gocd), 3);
}

#[tokio::test]
async fn an_outage_or_an_odd_reply_is_503_and_lets_no_one_in() {
    let gocd = Replay::gocd();
    let server = Launch::gocd(gocd.url())
        .env("TOKEN_CACHE_TTL", "0")
        .env("UPSTREAM_RETRIES", "0")
        .serve()
        .await;
    let page = |status| {
        Reply::bytes(status, "<html>internal detail</html>").header("content-type", "text/html")
    };
    for (reply, reason) in [
        (
            Reply::json(503, json!({ "message": "internal detail" })),
            "answered 503",
        ),
        (
            Reply::recorded("gocd/25.4.0/current-user/token-of-user-gone-from-directory"),
            "answered 500",
        ),
        (Reply::hang_up(), "cannot be reached"),
        (
            Reply::empty(302).header("location", "/internal-detail"),
            "redirect",
        ),
        (page(200), "not one of GoCD's"),
        (page(403), "answered 403"),
        (page(404), "GOCD_BASE_URL"),
        (
            Reply::json(200, json!({ "status": "ok" })),
            "not one of GoCD's",
        ),
        (
            Reply::json(200, json!({ "login_name": "" })),
            "named no user",
        ),
    ] {
        gocd.script(CURRENT_USER, reply);
        let answer = ping_as(&server, &gocd.token("admin")).await;
        assert_answer(&answer, 503, reason);
        assert!(
            !answer.text.contains("internal") && !answer.text.contains("127.0.0.1"),
            "{answer:?}"
        );
        assert_eq!(answer.header("retry-after"), "5");
    }
    assert_eq!(ping_as(&server, &gocd.token("admin")).await.status, 200);
}

#[tokio::test]
async fn gocd_with_security_off_is_explained_and_works_when_the_operator_says_so() {
    let gocd = Replay::gocd();
    gocd.script(
        CURRENT_USER,
        Reply::recorded("gocd/25.4.0/current-user/security-off-with-token").unchecked(),
    );
    gocd.always(
        CURRENT_USER,
        Reply::recorded("gocd/25.4.0/current-user/security-off").unchecked(),
    );
    let server = Launch::gocd(gocd.url()).serve().await;
    assert_answer(
        &ping_as(&server, "any").await,
        503,
        "GOCD_SECURITY_OFF=true",
    );

    let status = json!({ "paused": false, "locked": true, "schedulable": false });
    gocd.always(
        "GET /go/api/pipelines/build/status",
        Reply::json(200, status).unchecked(),
    );
    gocd.clear_requests();
    let server = Launch::gocd(gocd.url())
        .env("GOCD_SECURITY_OFF", "true")
        .serve()
        .await;
    assert_eq!(
        status_of(&server, "left-over-token", "build")
            .await
            .unwrap()["locked"],
        true
    );
    let whoami = Answer::of(server.post(tool_call("whoami", json!({})))).await;
    assert_eq!(tool_result(&whoami.result()).unwrap()["login"], "anonymous");
    assert_eq!(server.get("/readyz").await.text, "ready");
    assert_eq!(token_checks(&gocd), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_callers_at_once_each_get_their_own_identity_and_answer() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let gocd = Stub::start();
    let server = Launch::gocd(&gocd.url)
        .env("GOCD_REQUEST_TIMEOUT", "0")
        .env("CLIENT_HEADER_TIMEOUT", "0")
        .env("MAX_UPSTREAM_REQUESTS_IN_FLIGHT", "0")
        .serve()
        .await;
    let calls = join_all((0..1000).map(async |number| {
        let (user, token) = (format!("user{number}"), format!("token-user{number}"));
        assert_eq!(
            status_of(&server, &token, "held").await.unwrap()["paused_by"],
            user
        );
        assert_eq!(
            server.call(&token, "whoami", json!({})).await.unwrap()["login"],
            user
        );
    }));
    let release_all_together = async {
        gocd.holds(1000).await;
        gocd.release();
    };
    tokio::join!(calls, release_all_together);
}

#[tokio::test]
async fn a_forgejo_only_server_takes_its_token_as_the_bearer() {
    let forgejo = Replay::forgejo();
    let server = Launch::forgejo(forgejo.url()).serve().await;
    let client = server.client(&forgejo.token("dev1")).await;
    assert!(
        client
            .tool_names()
            .await
            .iter()
            .all(|name| name.starts_with("forgejo_"))
    );
    server
        .log
        .wait_where("request", |line| line["login"] == "dev1")
        .await;
    assert_answer(
        &ping_as(&server, "mistyped").await,
        401,
        "Forgejo refused the token",
    );
    assert_eq!(server.get("/readyz").await.text, "ready");
}

#[tokio::test]
async fn a_forgejo_token_that_may_not_read_its_user_is_valid() {
    let forgejo = Replay::forgejo();
    forgejo.always(
        "GET /api/v1/user",
        Reply::recorded("forgejo/11.0.1/identity/whoami-reader"),
    );
    let server = Launch::forgejo(forgejo.url()).serve().await;
    assert_eq!(ping_as(&server, &forgejo.token("dev1")).await.status, 200);
    assert!(
        server.log.wait_for("request").await["login"]
            .as_str()
            .unwrap()
            .starts_with("token:")
    );
}

#[tokio::test]
async fn each_token_goes_only_to_its_own_service() {
    let (gocd, forgejo) = (Replay::gocd(), Replay::forgejo());
    let (gocd_token, forgejo_token) = (gocd.token("admin"), forgejo.token("dev1"));
    let server = Launch::both(gocd.url(), forgejo.url()).serve().await;
    let list = || server.post(request("tools/list", json!({})));
    let lists_gocd_tools = async |request| {
        Answer::of(request)
            .await
            .result()
            .to_string()
            .contains("\"get_pipeline_status\"")
    };

    assert!(!lists_gocd_tools(list().header("x-forgejo-token", &forgejo_token)).await);
    assert!(
        lists_gocd_tools(
            list()
                .bearer_auth(&gocd_token)
                .header("x-forgejo-token", &forgejo_token)
        )
        .await
    );
    for (service, token) in [(&gocd, &gocd_token), (&forgejo, &forgejo_token)] {
        let [request] = &service.requests()[..] else {
            panic!("one check for each token")
        };
        assert_eq!(request.headers["authorization"], format!("Bearer {token}"));
        assert!(!request.headers.contains_key("x-forgejo-token"));
    }

    assert!(
        lists_gocd_tools(
            list()
                .bearer_auth(&gocd_token)
                .header("x-forgejo-token", "mistyped")
        )
        .await
    );
    let refused = Answer::of(
        list()
            .bearer_auth("mistyped")
            .header("x-forgejo-token", &forgejo_token),
    )
    .await;
    assert_answer(&refused, 401, "GoCD refused");
}

#[tokio::test]
async fn with_one_service_down_the_other_still_serves() {
    let (gocd, forgejo) = (ClosedPort::default(), Replay::forgejo());
    let server = Launch::both(&gocd.url, forgejo.url())
        .env("UPSTREAM_RETRIES", "0")
        .serve()
        .await;
    let call = |forgejo_token: &str| {
        let call = server.post(tool_call("get_pipeline_status", json!({ "name": "build" })));
        Answer::of(
            call.bearer_auth("any")
                .header("x-forgejo-token", forgejo_token),
        )
    };
    let failure = tool_result(&call(&forgejo.token("dev1")).await.result()).unwrap_err();
    assert_says(&failure, "could not be checked");
    assert_answer(&call("mistyped").await, 503, "GoCD cannot be reached");
}
