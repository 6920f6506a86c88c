//! `forgeline publish`, from a recorded GoCD whose runs are given the commits of a real forge.

use std::process::Stdio;

use forgeline_test_support::matching::assert_holds;
use forgeline_test_support::recordings;
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{Site, site};
use crate::harness::{Launch, PATIENCE, eventually};

const HISTORY: &str = "GET /go/api/pipelines/cart-prod/history";
const FEED: &str = "GET /go/cctray.xml";

/// The pipeline `cart-prod`: the stage `plan`, and then the gate `deploy`.
struct Pipeline {
    gocd: Replay,
    launch: Launch,
    url: String,
}

impl Pipeline {
    fn on(site: &Site, repository: &str) -> Self {
        let gocd = Replay::gocd_in("trends");
        let launch = Launch::both(gocd.url(), site.url)
            .env("GOCD_TOKEN", gocd.token("viewer"))
            .env("FORGEJO_TOKEN", &site.writer)
            .env("UPSTREAM_RETRIES", "0");
        let url = format!("{}/{repository}.git", site.url);
        Self { gocd, launch, url }
    }

    /// Each run, from the first, is a commit with the status and attempt of `plan`.
    fn has_run(&self, runs: &[(&Value, &str, u8)]) {
        let direct = recordings::find("trends/gocd GET /go/api/pipelines/cart-docs/history").json();
        let history = Reply::edited(&format!("trends/gocd {HISTORY}"), |page| {
            let run = |(at, (sha, status, attempt)): (usize, &(&Value, &str, u8))| {
                let mut run = page["pipelines"][0].clone();
                run["counter"] = (at + 1).into();
                run["stages"][0]["status"] = (*status).into();
                run["stages"][0]["jobs"][0]["result"] = (*status).into();
                run["stages"][0]["counter"] = attempt.to_string().into();
                run["build_cause"] = direct["pipelines"][0]["build_cause"].clone();
                let built = &mut run["build_cause"]["material_revisions"][0];
                built["material"]["description"] =
                    format!("URL: {}, Branch: main", self.url).into();
                built["modifications"][0]["revision"] = (*sha).clone();
                run
            };
            *page =
                json!({ "pipelines": runs.iter().enumerate().rev().map(run).collect::<Vec<_>>() });
        });
        self.gocd.always(HISTORY, history);
        let (_, status, attempt) = runs[runs.len() - 1];
        let project = format!(
            r#"name="cart-prod :: plan" lastBuildStatus="{status}" webUrl="{}/plan/{attempt}""#,
            runs.len()
        );
        self.gocd.always(
            FEED,
            Reply::text(200, format!("<Projects><Project {project}/></Projects>")),
        );
    }

    /// How many statuses it posted, and how many writes it audited.
    async fn publish(&self, flags: &[&str]) -> (usize, usize) {
        let output = self.launch.run(&[&["publish"], flags].concat()).await;
        assert_eq!(output.status, 0, "{output:?}");
        let answer: Value = serde_json::from_str(&output.stdout).unwrap();
        let audited = output.stderr.matches(r#""outcome":"ok""#).count();
        (answer["posted"].as_array().unwrap().len(), audited)
    }
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_protected_branch_blocks_a_red_pull_request_and_admits_a_green_one() {
    let site = site().await;
    let repository = site.repository("published").await;
    let rule = json!({ "rule_name": "main", "enable_status_check": true, "status_check_contexts": ["gocd/cart-prod/plan"] });
    site.api(
        &format!("POST /repos/{repository}/branch_protections"),
        rule,
    )
    .await;
    let writer = site.session_in(&site.writer, &repository).await;
    let mut merges = Vec::new();
    for name in ["red", "cancelled", "green"] {
        let pull = writer.propose(name, name, "a\n").await;
        merges.push(super::merges::pinned(&writer, &pull).await);
    }
    let [red, cancelled, green] = [0, 1, 2].map(|at| &merges[at]["head_sha"]);
    let pipeline = Pipeline::on(site, &repository);
    pipeline.has_run(&[
        (red, "Failed", 1),
        (cancelled, "Cancelled", 1),
        (green, "Passed", 1),
    ]);

    assert_eq!(pipeline.publish(&["--dry-run"]).await, (6, 0));
    writer
        .fails("pr_merge", merges[2].clone(), "has not reported")
        .await;
    assert_eq!(pipeline.publish(&[]).await, (6, 6));
    assert_eq!(pipeline.publish(&[]).await, (0, 0));
    for blocked in &merges[..2] {
        writer.fails("pr_merge", blocked.clone(), "(405)").await;
    }
    writer
        .expect("pr_merge", merges[2].clone(), json!({ "ok": true }))
        .await;

    pipeline.has_run(&[
        (red, "Passed", 2),
        (cancelled, "Cancelled", 1),
        (green, "Passed", 1),
    ]);
    assert_eq!(pipeline.publish(&[]).await, (2, 2));
    writer
        .expect("pr_merge", merges[0].clone(), json!({ "ok": true }))
        .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_watch_starts_in_an_outage_and_follows_a_run() {
    let site = site().await;
    let repository = site.repository("watched").await;
    let branch = site
        .api(&format!("GET /repos/{repository}/branches/main"), json!({}))
        .await;
    let (pipeline, sha) = (Pipeline::on(site, &repository), &branch["commit"]["id"]);
    pipeline.has_run(&[(sha, "Building", 1)]);
    for down in ["GET /go/api/current_user", FEED] {
        pipeline.gocd.script(down, Reply::text(503, "down"));
    }
    let mut command = pipeline
        .launch
        .command(&["publish", "--watch", "--interval", "1"]);
    let mut watch = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut next_is = async |stage: &str, state: &str| {
        let line = tokio::time::timeout(PATIENCE, lines.next_line())
            .await
            .unwrap();
        let posted = serde_json::from_str(&line.unwrap().unwrap()).unwrap();
        assert_holds(
            &posted,
            json!({ "context": format!("gocd/cart-prod/{stage}"), "state": state }),
        );
    };
    next_is("plan", "pending").await;
    next_is("deploy", "pending").await;

    pipeline.gocd.clear_requests();
    let rounds = eventually("three quiet rounds", async || {
        Some(pipeline.gocd.requests()).filter(|it| it.len() >= 6)
    })
    .await;
    assert!(
        rounds.iter().all(|it| !it.path.contains("cart-prod")),
        "it read a pipeline that had not changed"
    );

    pipeline.has_run(&[(sha, "Failed", 1)]);
    next_is("plan", "failure").await;
    next_is("deploy", "error").await;
}
