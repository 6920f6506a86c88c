//! Asks every tool about every recorded pipeline. No two may disagree on a state, gate, lock, time or live run.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::harness::World;

/// By fact, what each tool says of it.
#[derive(Default)]
struct Claims(BTreeMap<String, Vec<(&'static str, Value)>>);

impl Claims {
    fn add(&mut self, tool: &'static str, fact: impl Into<String>, value: &Value) {
        if !value.is_null() {
            self.0
                .entry(fact.into())
                .or_default()
                .push((tool, value.clone()));
        }
    }

    /// `run` has a counter, and any of a state, a summary, a gate and a time.
    fn of_run(&mut self, tool: &'static str, run: &Value) {
        let counter = &run["counter"];
        // The dashboard has no jobs, and so no queue.
        let state = match run["state"].as_str() {
            Some("queued") => &json!("running"),
            _ => &run["state"],
        };
        self.add(tool, format!("state of {counter}"), state);
        self.add(tool, format!("time of {counter}"), &run["scheduled_at"]);
        let by_summary = run["summary"]
            .as_str()
            .map(|it| it.starts_with("Waiting for approval"));
        let gate = run["needs_approval"].as_bool().or(by_summary);
        if run["state"] == "waiting" {
            self.add(tool, format!("gate of {counter}"), &json!(gate));
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

async fn claims(world: &World, listed: &Value) -> Claims {
    let (mut claims, name) = (Claims::default(), &listed["name"]);
    let ask = async |tool| {
        world
            .try_call(tool, json!({ "name": name }))
            .await
            .unwrap_or_default()
    };
    claims.of_run("list_pipelines", &listed["last_run"]);
    claims.add("list_pipelines", "locked", &listed["locked"]);
    for run in items(&ask("get_pipeline_history").await["runs"]) {
        claims.of_run("get_pipeline_history", run);
    }
    claims.of_run("get_pipeline_instance", &ask("get_pipeline_instance").await);
    claims.of_run("diagnose_pipeline", &ask("diagnose_pipeline").await["run"]);

    let look = json!({ "name": name, "timeout_seconds": 0 });
    let mut waited = world.call("wait_for_run", look).await;
    waited["needs_approval"] = (waited["outcome"] == "needs_approval").into();
    claims.of_run("wait_for_run", &waited);

    let blocked = ask("explain_blocked").await;
    claims.of_run("explain_blocked", &blocked["run"]);
    let cause = |kind| {
        items(&blocked["causes"])
            .iter()
            .find(|it| it["kind"] == kind)
    };
    let counter = |cause: &Value| {
        cause["locator"]
            .as_str()?
            .split('/')
            .nth(1)?
            .parse::<i64>()
            .ok()
    };
    claims.add(
        "explain_blocked",
        "locked",
        &cause("locked").is_some().into(),
    );
    let overview = ask("get_overview").await;
    for (kind, section) in [("locked", "locked"), ("manual_gate", "waiting")] {
        let (cause, entry) = (cause(kind).unwrap_or(&Value::Null), &overview[section][0]);
        claims.add(
            "explain_blocked",
            format!("run that is {section}"),
            &json!(counter(cause)),
        );
        claims.add(
            "explain_blocked",
            format!("{section} since"),
            &cause["since"],
        );
        claims.add(
            "get_overview",
            format!("run that is {section}"),
            &entry["counter"],
        );
        claims.add("get_overview", format!("{section} since"), &entry["since"]);
    }
    for section in ["red", "running", "waiting", "cancelled"] {
        claims.of_run("get_overview", &overview[section][0]);
    }
    let unlock = json!({ "name": name, "counter": 9999, "dry_run": true });
    let unlock = world
        .try_call("unlock_pipeline", unlock)
        .await
        .unwrap_or_default();
    let holder = unlock["refusal"]
        .as_str()
        .and_then(|it| it.split_once("held by run ")?.1.split(',').next());
    claims.add(
        "unlock_pipeline",
        "run that is locked",
        &json!(holder.map(|it| it.parse::<i64>().unwrap())),
    );

    let compared = ask("compare_runs").await;
    claims.of_run("compare_runs", &compared["to"]);
    claims.of_run("compare_runs", &compared["from"]);
    for (list, is_live) in [("changes", false), ("removed", true)] {
        for change in items(&compared[list])
            .iter()
            .filter(|_| !compared["from"].is_null())
        {
            let fact = format!("whether {} is live", change["commit"]);
            let arguments =
                json!({ "repository": change["repository"], "commit": change["commit"] });
            let trace = world
                .try_call("trace_change", arguments)
                .await
                .unwrap_or_default();
            let traced = items(&trace["pipelines"])
                .iter()
                .find(|it| it["name"] == *name);
            claims.add("compare_runs", &fact, &is_live.into());
            claims.add(
                "trace_change",
                &fact,
                &traced.unwrap_or(&Value::Null)["live"],
            );
            claims.of_run("trace_change", &traced.unwrap_or(&Value::Null)["run"]);
        }
    }
    claims
}

#[tokio::test]
async fn no_two_tools_disagree() {
    let (mut disagreements, mut compared) = (Vec::new(), 0);
    for (folder, user) in [
        ("delivery", "admin"),
        ("incidents", "admin"),
        ("releases", "viewer"),
        ("rewritten", "operator"),
        ("stale", "operator"),
        ("surprises", "viewer"),
    ] {
        let world = World::recorded_in(folder, user);
        // The smaller worlds lack reads, and a tool that meets one makes fewer claims.
        world.gocd.allow_unrecorded();
        world.forgejo.allow_unrecorded();
        let pages = world.pages("list_pipelines", json!({})).await;
        for listed in pages.iter().flat_map(|page| items(&page["pipelines"])) {
            let name = json!({ "name": listed["name"] });
            if world.try_call("get_pipeline_history", name).await.is_err() {
                continue;
            }
            for (fact, said) in claims(&world, listed).await.0 {
                compared += said.len() - 1;
                if said.iter().any(|(_, value)| *value != said[0].1) {
                    disagreements.push(format!("{folder}, {}, {fact}: {said:?}", listed["name"]));
                }
            }
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(compared > 1000, "only {compared} claims were compared");
}
