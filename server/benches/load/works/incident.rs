//! The recorded failure of `shop-build`, far away, and with its failed job `unit` copied many times.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use bytes::Bytes;
use forgeline_test_support::replay::Replay;
use http::{HeaderMap, StatusCode, header};
use moka::future::Cache;
use serde_json::{Value, json};

use super::{Call, Verdict, Work, as_gocd_sends, recorded, require};

const DELAY: Duration = Duration::from_millis(50);
const STATUS: &str = "/go/api/pipelines/shop-build/status";
const JOB: &str = "unit";
const COPY_PREFIX: &str = "shard-";

type Reply = (StatusCode, HeaderMap, Bytes);

struct Incident {
    gocd: Replay,
    forgejo: Replay,
    copies: usize,
    /// The replays are strict rather than fast, so each is asked once.
    replies: Cache<String, Reply>,
}

pub fn work(copies: usize) -> Work {
    let incident = Incident {
        gocd: Replay::gocd(),
        forgejo: Replay::forgejo(),
        copies,
        replies: Cache::builder().build(),
    };
    let reply = async |State(incident): State<Arc<Incident>>, request: Request| {
        tokio::time::sleep(DELAY).await;
        let (target, accept) = (
            request.uri().to_string(),
            request.headers().get(header::ACCEPT).cloned(),
        );
        let reply = incident.ask(&target, accept);
        incident.replies.get_with_by_ref(&target, reply).await
    };
    Work {
        title: format!("`diagnose_pipeline`, {copies} failed jobs, {DELAY:?} for each request"),
        connections: 1,
        uses_forge: true,
        routes: Router::new().fallback(reply).with_state(Arc::new(incident)),
        call: Call::new(
            "diagnose_pipeline",
            json!({ "name": "shop-build" }),
            move |answer, _| check(answer, copies),
        ),
        floor: Call::download(STATUS, as_gocd_sends(&recorded(STATUS)).len()),
    }
}

impl Incident {
    async fn ask(&self, target: &str, accept: Option<http::HeaderValue>) -> Reply {
        let (replay, user) = match target.starts_with("/go/") {
            true => (&self.gocd, "admin"),
            false => (&self.forgejo, "dev1"),
        };
        let http = crate::client::http().expect("a client");
        let mut request = http.get(format!("{}{}", replay.url(), original(target)));
        // The floor names no version of GoCD's API.
        request = match accept.filter(|accept| accept != "*/*") {
            Some(accept) => request.header(header::ACCEPT, accept),
            None => request.header(header::ACCEPT, "application/vnd.go.cd.v1+json"),
        };
        let response = request.bearer_auth(replay.token(user)).send().await;
        let response = response.expect("the replay answers");
        let (status, mut headers) = (response.status(), response.headers().clone());
        headers.remove(header::CONTENT_LENGTH);
        let mut body = response.bytes().await.expect("the replay answers");
        if let Ok(mut json) = serde_json::from_slice(&body) {
            copy_job(&mut json, self.copies);
            body = as_gocd_sends(&json);
        }
        (status, headers, body)
    }
}

/// The same path for the recorded job.
fn original(target: &str) -> String {
    match target.split_once(COPY_PREFIX) {
        Some((before, after)) => {
            let after = after.trim_start_matches(|letter: char| letter.is_ascii_digit());
            format!("{before}{JOB}{after}")
        }
        None => target.to_owned(),
    }
}

fn copy_job(json: &mut Value, copies: usize) {
    if let Some(jobs) = json.get_mut("jobs").and_then(Value::as_array_mut)
        && let Some(position) = jobs.iter().position(|job| job["name"] == JOB)
    {
        let job = jobs.remove(position);
        jobs.extend((0..copies).map(|index| {
            let mut copy = job.clone();
            copy["name"] = format!("{COPY_PREFIX}{index}").into();
            copy
        }));
    }
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| copy_job(item, copies)),
        Value::Object(fields) => fields.values_mut().for_each(|item| copy_job(item, copies)),
        _ => {}
    }
}

fn check(answer: &Value, copies: usize) -> Verdict {
    let text = answer.to_string();
    require(
        text.contains("test_rounds_to_nearest_cent"),
        "the failed test is not named",
    )?;
    require(text.contains("dev3"), "the author is not named")?;
    let verdict = answer["verdict"].as_str().unwrap_or_default();
    require(
        verdict.contains(&copies.to_string()),
        "the failed jobs are not counted",
    )
}
