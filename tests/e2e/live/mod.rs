//! The real binary against a real GoCD. Each test creates, runs, edits and removes a pipeline of
//! its own, so the token must be an administrator's, and one agent must be free.

mod scratch;

use serde_json::{Value, json};

use self::scratch::Scratch;
use crate::harness::eventually;

const LOG: &str = "get_job_console_log";

#[tokio::test]
#[ignore = "needs FORGELINE_LIVE_GOCD_URL and FORGELINE_LIVE_GOCD_TOKEN"]
async fn a_pipeline_is_created_run_read_and_removed() {
    // 3 MB in few lines: an agent drops the oldest of more than 10,240 that await their upload.
    let script = r#"awk 'BEGIN { for (n = 1; n <= 5000; n++) printf "%600d\n", n }'; echo FATAL-END; mkdir -p out; printf 'h\303\251llo\n' > 'out/c++ 1.txt'"#;
    Scratch::with("run", script, async |live| {
        let named = json!({ "name": live.name });
        let listed = live.call("list_pipelines", json!({ "group": live.name.to_uppercase() })).await;
        assert_eq!(listed["pipelines"][0]["name"], live.name);

        assert_eq!(live.run().await["state"], "waiting");
        let run = live.call("get_pipeline_instance", named.clone()).await;
        assert_eq!(run["summary"], "Waiting for approval of deploy");

        let tail = eventually("the whole log", async || {
            let tail = live.call(LOG, json!({ "pipeline": live.name, "tail_lines": 30 })).await;
            tail["next_cursor"].is_null().then_some(tail)
        })
        .await;
        assert!(text(&tail["log"]).contains(" FATAL-END\n"), "{tail}");
        let search = json!({ "pipeline": live.name, "search": "^ +1234$", "context_lines": 0 });
        let found = live.call(LOG, search).await;
        let line = json!({ "pipeline": live.name, "from_line": found["first_line"], "to_line": found["first_line"] });
        assert!(text(&live.call(LOG, line).await["log"]).ends_with(" 1234\n"), "{found}");
        let file = live.call("get_artifact", json!({ "pipeline": live.name, "path": "out/c++ 1.txt" })).await;
        assert_eq!(file["content"], "héllo\n");

        for (comment, replaced) in [("first", Value::Null), ("second", json!("first"))] {
            let arguments = json!({ "name": live.name, "counter": 1, "comment": comment });
            assert_eq!(live.call("comment_on_pipeline", arguments).await["replaced"], replaced);
        }
        assert_eq!(live.call("get_pipeline_history", named.clone()).await["runs"][0]["comment"], "second");

        let run = live.call("get_pipeline_instance", json!({ "name": live.name, "counter": 1 })).await;
        assert_eq!(run["comment"], "second");

        let pause = json!({ "name": live.name, "cause": "a test" });
        live.call("pause_pipeline", pause.clone()).await;
        assert!(live.fail("pause_pipeline", pause).await.contains("already paused"));
        assert_eq!(live.call("get_pipeline_status", named.clone()).await["paused_cause"], "a test");
        live.call("unpause_pipeline", named.clone()).await;

        live.call("delete_pipeline", named.clone()).await;
        assert!(live.fail("get_pipeline_config", named).await.contains("There is no pipeline"));
    })
    .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_LIVE_GOCD_URL and FORGELINE_LIVE_GOCD_TOKEN"]
async fn a_secret_is_never_shown_and_reaches_the_job_after_each_edit() {
    // GoCD masks the secret itself in a log, so the job prints it in capitals.
    let script = r#"echo "$SECRET $COLOUR" | tr a-z A-Z; mkdir -p out; touch out/a"#;
    Scratch::with("edit", script, async |live| {
        let printed = async |expected: &str| {
            live.run().await;
            let search = json!({ "pipeline": live.name, "search": format!("^{expected}$") });
            eventually("the job's output", async || {
                let found = live.call(LOG, search.clone()).await;
                found["next_cursor"].is_null().then(|| assert_eq!(found["matches"], 1, "{found}"))
            })
            .await;
        };
        let mut read = live.call("get_pipeline_config", json!({ "name": live.name })).await;
        assert!(!read.to_string().contains("AES:") && !read.to_string().contains("first-secret"));
        read["name"] = json!(live.name);
        read["config"]["environment_variables"][1]["value"] = "blue".into();
        live.call("update_pipeline_config", read.clone()).await;
        assert!(live.fail("update_pipeline_config", read).await.contains("has changed since"));
        printed("FIRST-SECRET BLUE").await;

        let patch = json!({ "name": live.name, "variables": [{ "name": "secret", "value": "second-secret" }] });
        let patched = live.call("patch_pipeline_config", patch).await;
        assert!(text(&patched["changes"]).contains("+      \"encrypted_value\": \"[secret "), "{patched}");
        printed("SECOND-SECRET BLUE").await;

        let invalid = json!({ "name": live.name, "set": { "stages/build/jobs/run/tasks/0/attributes/command": "" } });
        assert!(live.fail("patch_pipeline_config", invalid).await.contains("stages[0].jobs[0].tasks[0].command: "));
        let older = live.call("get_pipeline_history", json!({ "name": live.name, "offset": 1 })).await;
        assert_eq!(older["runs"][0]["counter"], 1);
    })
    .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_LIVE_GOCD_URL and FORGELINE_LIVE_GOCD_TOKEN"]
async fn a_running_job_is_followed_until_it_is_cancelled() {
    let script = "for number in $(seq 1 300); do echo tick $number; sleep 1; done";
    Scratch::with("follow", script, async |live| {
        live.call("trigger_pipeline", json!({ "name": live.name })).await;
        let mut arguments = json!({ "pipeline": live.name, "tail_lines": 0 });
        let (mut followed, mut is_cancelled) = (String::new(), false);
        eventually("the log to end", async || {
            tokio::time::sleep(scratch::POLL).await;
            let page = live.client.call(LOG, arguments.clone()).await.ok()?;
            followed += text(&page["log"]);
            if followed.contains(" tick 1\n") && !std::mem::replace(&mut is_cancelled, true) {
                assert_eq!(page["running"], true);
                let stage = json!({ "pipeline": live.name, "pipeline_counter": 1, "stage": "build", "stage_counter": 1 });
                live.call("cancel_stage", stage).await;
            }
            arguments["cursor"] = page["next_cursor"].clone();
            page["next_cursor"].is_null().then_some(())
        })
        .await;
        let whole = live.call(LOG, json!({ "pipeline": live.name, "tail_lines": 0 })).await;
        assert_eq!(followed, text(&whole["log"]));
        assert!(followed.contains("Job completed"), "{followed}");
        assert_eq!(live.call("get_pipeline_instance", json!({ "name": live.name })).await["state"], "cancelled");
    })
    .await;
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
