//! A pipeline and a group that last for one test.

use std::panic::{AssertUnwindSafe, resume_unwind};
use std::time::{Duration, SystemTime};

use axum::http::{StatusCode, Uri};
use forgeline_sdk::gocd;
use futures_util::FutureExt;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{net::TcpListener, process::Command};
use tokio_util::task::AbortOnDropHandle;

use crate::harness::{Client, Launch, eventually, required};

/// Each request costs GoCD a password hash.
pub const POLL: Duration = Duration::from_secs(1);

pub struct Scratch {
    /// Of the pipeline, and of its group.
    pub name: String,
    pub client: Client,
}

impl Scratch {
    /// Runs `test` on a new pipeline whose job runs `script`, and cleans up even if it fails.
    pub async fn with(purpose: &str, script: &str, test: impl AsyncFnOnce(&Self)) {
        let url = required("FORGELINE_LIVE_GOCD_URL", "a GoCD that tests may change");
        let token = required("FORGELINE_LIVE_GOCD_TOKEN", "an administrator's token");
        // A GoCD on another machine cannot reach the repository served here.
        let (material, _served) = match std::env::var("FORGELINE_LIVE_GIT_URL") {
            Ok(url) => (url, None),
            Err(_) => serve_repository().await,
        };
        let server = Launch::gocd(&url).serve().await;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis();
        let scratch = Self {
            name: format!("forgeline-live-{purpose}-{now}"),
            client: server.client(&token).await,
        };
        let pipeline = config(&scratch.name, &material, script);
        scratch
            .call(
                "create_pipeline",
                json!({ "group": scratch.name, "pipeline": pipeline }),
            )
            .await;
        let outcome = AssertUnwindSafe(async {
            eventually("the dashboard to show it", async || {
                tokio::time::sleep(POLL).await;
                let listed = scratch
                    .call("list_pipelines", json!({ "group": scratch.name }))
                    .await;
                (listed["total"] == 1).then_some(())
            })
            .await;
            test(&scratch).await
        });
        let outcome = outcome.catch_unwind().await;

        let gocd = gocd::Client::connect(&url, &token).unwrap();
        // The test may have deleted it.
        gocd.delete_pipeline_config()
            .pipeline_name(&scratch.name)
            .send()
            .await
            .ok();
        let removed = gocd
            .delete_pipeline_group()
            .group_name(&scratch.name)
            .send()
            .await;
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
        removed.unwrap();
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        let answer = self.client.call(tool, arguments).await;
        answer.unwrap_or_else(|error| panic!("{tool} failed: {error}"))
    }

    pub async fn fail(&self, tool: &str, arguments: Value) -> String {
        self.client.call(tool, arguments).await.expect_err(tool)
    }

    /// Starts a run, and gives it once its first stage has ended.
    pub async fn run(&self) -> Value {
        let named = json!({ "name": self.name });
        let latest =
            async || self.call("get_pipeline_history", named.clone()).await["runs"][0].clone();
        let before = latest().await;
        self.call("trigger_pipeline", named.clone()).await;
        eventually("the run's first stage to end", async || {
            tokio::time::sleep(POLL).await;
            let run = latest().await;
            let has_ended = matches!(run["state"].as_str()?, "waiting" | "failed");
            (has_ended && run["counter"] != before["counter"]).then_some(run)
        })
        .await
    }
}

fn config(name: &str, material: &str, script: &str) -> Value {
    let stage = |name: &str, script: &str| {
        json!({
            "name": name,
            "fetch_materials": false,
            "approval": { "type": "manual", "authorization": { "users": [], "roles": [] } },
            "jobs": [{
                "name": "run",
                "timeout": 5,
                "tasks": [{ "type": "exec", "attributes": { "command": "sh", "arguments": ["-c", script] } }],
                "artifacts": [{ "type": "build", "source": "out" }],
            }],
        })
    };
    json!({
        "name": name,
        "materials": [{ "type": "git", "attributes": { "url": material, "branch": "main", "auto_update": false } }],
        "environment_variables": [{ "name": "SECRET", "value": "first-secret", "secure": true }, { "name": "COLOUR", "value": "red" }],
        "stages": [stage("build", script), stage("deploy", "true")],
    })
}

/// A repository with one commit, as plain files over HTTP, which Git can clone.
async fn serve_repository() -> (String, Option<AbortOnDropHandle<()>>) {
    let folder = TempDir::new().unwrap();
    for command in [
        "init -q -b main",
        "commit -q --allow-empty -m Start",
        "update-server-info",
    ] {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=dev1", "-c", "user.email=dev1@example.com"]);
        let status = git
            .args(command.split(' '))
            .current_dir(&folder)
            .status()
            .await;
        assert!(status.unwrap().success(), "git {command}");
    }
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/.git", listener.local_addr().unwrap());
    let root = folder.path().display().to_string();
    let files = async move |uri: Uri| match uri.path() {
        path if path.contains("..") => Err(StatusCode::NOT_FOUND),
        path => std::fs::read(format!("{root}{path}")).or(Err(StatusCode::NOT_FOUND)),
    };
    let serving = tokio::spawn(async move {
        let _folder = folder;
        axum::serve(listener, axum::Router::new().fallback(files))
            .await
            .unwrap();
    });
    (url, Some(AbortOnDropHandle::new(serving)))
}
