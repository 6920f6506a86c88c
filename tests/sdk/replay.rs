//! The replay server against the recordings themselves, since every other test trusts it.

use std::sync::Arc;

use forgeline_test_support::recordings::{self, Exchange};
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::{Value, json};

const V1: &str = "application/vnd.go.cd.v1+json";
const PAUSE: &str = "POST /go/api/pipelines/soak/pause";

fn request(replay: &Replay, line: &str, user: Option<&str>) -> reqwest::RequestBuilder {
    #[allow(
        deprecated,
        reason = "the client needs a provider, but speaks no TLS here"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = rustls::ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(rustls::RootCertStore::empty())
        .with_no_client_auth();
    let client = reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none());
    let (method, path) = line.split_once(' ').unwrap();
    let url = format!("{}{path}", replay.url());
    let request = client
        .build()
        .unwrap()
        .request(method.parse().unwrap(), url);
    match user {
        Some(user) => request.bearer_auth(replay.token(user)),
        None => request,
    }
}

/// Sends an exchange's request again, to another path if need be.
fn again(
    replay: &Replay,
    exchange: &Exchange,
    path: &str,
    user: Option<&str>,
) -> reqwest::RequestBuilder {
    let recorded = &exchange.request;
    let mut request = request(replay, &format!("{} {path}", recorded.method), user);
    for (name, value) in &recorded.headers {
        request = request.header(name, value);
    }
    request.body(recorded.body.bytes())
}

async fn answer(request: reqwest::RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

async fn get(replay: &Replay, path: &str, user: &str) -> Value {
    let request = request(replay, &format!("GET {path}"), Some(user)).header("accept", V1);
    let (status, body) = answer(request).await;
    assert_eq!(status, 200, "{path}: {body}");
    serde_json::from_str(&body).unwrap()
}

fn recorded_answer(exchange: &Exchange) -> (u16, String) {
    let body = String::from_utf8(exchange.response.body.bytes()).unwrap();
    (exchange.response.status, body)
}

/// History pages are always worked out, so this checks those against the real ones too.
#[tokio::test]
async fn gives_each_user_their_recorded_answer() {
    let replay = Replay::gocd();
    for exchange in recordings::load("incidents/gocd") {
        let request = again(
            &replay,
            exchange,
            &exchange.request.path,
            exchange.request.by.as_deref(),
        );
        assert_eq!(
            answer(request).await,
            recorded_answer(exchange),
            "{}",
            exchange.id
        );
    }
}

#[tokio::test]
async fn works_out_the_commits_and_lists_that_forgejo_sent() {
    let replay = Replay::forgejo();
    let mut compared = 0;
    for exchange in recordings::load("incidents/forgejo") {
        let path = &exchange.request.path;
        let is_list = exchange.response.headers.contains_key("x-total-count");
        if is_list || path.contains("/compare/") || path.contains("/git/commits/") {
            // The extra parameter keeps the recording itself from matching.
            let path = format!("{path}{}page=1", if path.contains('?') { '&' } else { '?' });
            assert_eq!(
                &get(&replay, &path, "dev1").await,
                exchange.json(),
                "{path}"
            );
            compared += 1;
        }
    }
    assert!(compared > 80, "{compared}");
}

#[tokio::test]
async fn pages_a_commit_range() {
    let replay = Replay::forgejo();
    let commits = "/api/v1/repos/ACME/Billing/commits";
    let range = format!("{commits}?not=ea4212&sha=main&limit=1&files=false");
    let second = get(&replay, &format!("{range}&page=2"), "dev1").await;
    assert!(second[0]["sha"].as_str().unwrap().starts_with("960376"));
    assert_eq!(second[0]["files"], Value::Null);
    assert_eq!(
        get(&replay, &format!("{range}&page=3"), "dev1").await,
        json!([])
    );
    let open = get(&replay, "/api/v1/repos/acme/shop/pulls", "dev1").await;
    assert_eq!((&open[0]["number"], &open[1]), (&json!(4), &Value::Null));
}

#[tokio::test]
async fn refuses_what_gocd_refused_in_the_same_words() {
    let replay = Replay::gocd();
    for name in [
        "version/no-accept",
        "version/plain-accept",
        "version/charset-accept",
        "version/out-of-range-accept",
        "version/wrong-version",
        "version/wrong-method",
        "version/unknown-route",
        "current-user/no-credentials",
        "pipelines/pause-old-confirm-header",
        "pipelines/compare-wrong-version",
        "pipelines/status-unknown",
        "pipelines/pause-unknown",
        "pipelines/schedule-unknown",
        "pipeline-config/create-vendor-content-type",
        "pipeline-config/get-unknown",
        "pipeline-instances/get-unknown-pipeline",
        "stage-instances/history-unknown-pipeline",
        "agents/get-unknown",
        "environments/get-unknown",
        "templates/get-unknown",
        "config-repos/status-unknown",
        "artifacts/list-unknown-pipeline",
        "artifacts/upload-confirm-false",
        "artifacts/get-no-credentials",
    ] {
        let exchange = recordings::find(&format!("gocd/25.4.0/{name}"));
        let request = again(
            &replay,
            exchange,
            &exchange.request.path,
            exchange.request.by.as_deref(),
        );
        assert_eq!(answer(request).await, recorded_answer(exchange), "{name}");
    }
}

#[tokio::test]
async fn misses_runs_and_jobs_as_gocd_did() {
    let replay = Replay::gocd();
    for name in [
        "pipeline-instances/get-unknown-run",
        "pipelines/compare-unknown-run",
        "stage-instances/get-unknown-run",
        "jobs/get-unknown-run",
        "jobs/get-unknown-job",
        "artifacts/console-unknown-job",
    ] {
        let exchange = recordings::find(&format!("gocd/25.4.0/{name}"));
        let path = exchange.request.path.replace("build", "shop-build");
        let (status, body) = recorded_answer(exchange);
        let expected = (status, body.replace("build", "shop-build"));
        assert_eq!(
            answer(again(&replay, exchange, &path, Some("admin"))).await,
            expected
        );
    }
}

#[tokio::test]
async fn works_out_other_pages_and_later_lines() {
    let replay = Replay::gocd();
    let history = "/go/api/pipelines/Nightly-Report/history";
    for (query, newest, count) in [
        ("page_size=15", 23, 15),
        ("after=29&page_size=15", 8, 8),
        ("before=23", 13, 10),
    ] {
        let page = get(&replay, &format!("{history}?{query}"), "viewer").await;
        let runs = page["pipelines"].as_array().unwrap();
        assert_eq!(
            (&runs[0]["counter"], runs.len()),
            (&json!(newest), count),
            "{query}"
        );
    }
    let log = "GET /go/files/shop-build/2/package/1/tar/cruise-output/console.log";
    let (_, whole) = answer(request(&replay, log, Some("admin"))).await;
    let later = format!("{}?startLineNumber=2", log.replace("/1/", "/latest/"));
    let (_, rest) = answer(request(&replay, &later, Some("admin"))).await;
    assert_eq!(Some(rest.as_str()), whole.splitn(3, '\n').nth(2));
}

#[tokio::test]
async fn plays_queued_replies_before_a_standing_one_and_only_past_the_checks() {
    let replay = Replay::gocd();
    replay.always("POST /go/api/pipelines/*/pause", Reply::empty(409));
    replay
        .script(PAUSE, Reply::empty(200))
        .script(PAUSE, Reply::hang_up());
    let unconfirmed = || request(&replay, PAUSE, Some("operator")).header("accept", V1);
    let pause = || unconfirmed().header("x-gocd-confirm", "true");
    assert_eq!(answer(unconfirmed()).await.0, 400);
    assert_eq!(answer(pause()).await.0, 200);
    assert!(pause().send().await.is_err());
    assert_eq!(answer(pause()).await.0, 409);
    let writes = replay.writes();
    assert_eq!(
        (writes.len(), writes[3].user.as_deref()),
        (4, Some("operator"))
    );
}

#[tokio::test]
async fn moves_an_api_to_another_version() {
    let replay = Replay::gocd();
    replay.move_api("/api/version", 12);
    let version = |accept| request(&replay, "GET /go/api/version", None).header("accept", accept);
    assert_eq!(answer(version(V1)).await.0, 404);
    assert_eq!(
        answer(version("application/vnd.go.cd.v12+json")).await.0,
        200
    );
}

#[tokio::test]
#[should_panic(expected = "no recording or script for:\n  GET /api/v1/repos/acme/shop/forks")]
async fn fails_the_test_on_an_unrecorded_request() {
    let replay = Replay::forgejo();
    let forks = request(&replay, "GET /api/v1/repos/acme/shop/forks", Some("dev1"));
    assert_eq!(answer(forks).await.0, 501);
}
