//! An estate as GoCD's configuration, and the job that every stage runs.

use serde_json::{Value, json};

use super::estate::{Filter, Pipeline};

/// Lists the job's own checkout and its markers, with the lists that it fetched from upstream. The
/// console's copy of that list is the ledger's entry.
const LIST_MARKERS: &str = "{ cat in/*/had.txt 2>/dev/null; if [ -d src ]; then cd src; \
    r=$(git rev-parse HEAD); echo \"checkout $r $(git rev-parse --abbrev-ref HEAD) $(cat NAME)\"; \
    grep -rH --include='c*.txt' . . | sed \"s|^./|marker $r |; s|:| |\"; fi; } | sort -u > had.txt; \
    sed 's/^/had /' had.txt";

/// Fails for a marker that names this stage. Branches of the repository at SIGNALS make it flake or wait.
const CHECK: &str = "s=$GO_PIPELINE_NAME/$GO_STAGE_NAME; \
    if grep \"breaks $s$\" had.txt > broken; then \
    cut -d' ' -f3 broken | sed 's/.*/error: & is invalid/' >&2; exit 1; fi; \
    for i in $(seq 100); do case $(git ls-remote SIGNALS \"*/$s\") in \
    *flake/*) echo 'error: connection reset' >&2; exit 2;; \
    *hold/*) echo HELD | tr A-Z a-z; sleep 0.5;; *) break;; esac; done";

pub fn stages(pipeline: &Pipeline, signals: &str) -> Value {
    let shell = |script: &str| {
        let attributes =
            json!({ "command": "sh", "arguments": ["-c", script], "run_if": ["passed"] });
        json!({ "type": "exec", "attributes": attributes })
    };
    let fetch = |(upstream, stage): &(String, &str)| {
        json!({ "type": "fetch", "attributes": {
            "artifact_origin": "gocd", "pipeline": upstream, "stage": stage, "job": "run",
            "source": "had.txt", "is_source_a_file": true, "destination": format!("in/{upstream}"),
            "run_if": ["passed"],
        }})
    };
    let mut tasks: Vec<Value> = pipeline.upstream.iter().map(fetch).collect();
    tasks.extend([
        shell(LIST_MARKERS),
        shell(&CHECK.replace("SIGNALS", signals)),
    ]);
    let artifact = json!({ "type": "build", "source": "had.txt" });
    let job = json!({ "name": "run", "tasks": tasks, "artifacts": [artifact] });
    let stages = pipeline.stages.iter().map(|stage| {
        let kind = if stage.is_manual { "manual" } else { "success" };
        let approval = json!({ "type": kind, "authorization": { "users": [], "roles": [] } });
        json!({ "name": stage.name, "approval": approval, "jobs": [job] })
    });
    stages.collect()
}

/// `estate` names the group and the template.
pub fn pipeline(pipeline: &Pipeline, estate: &str, signals: &str) -> Value {
    let git = pipeline.checkout.iter().map(|checkout| {
        let mut attributes = json!({
            "url": checkout.url, "branch": checkout.branch, "destination": "src", "auto_update": true,
        });
        if let Some(filter @ (Filter::Only(folder) | Filter::Ignore(folder))) = checkout.filter {
            attributes["filter"] = json!({ "ignore": [format!("{folder}/**/*")] });
            attributes["invert_filter"] = matches!(filter, Filter::Only(_)).into();
        }
        json!({ "type": "git", "attributes": attributes })
    });
    let upstream = pipeline.upstream.iter().map(|(name, stage)| {
        json!({ "type": "dependency", "attributes": { "pipeline": name, "stage": stage } })
    });
    let mut config = json!({
        "name": pipeline.name, "group": estate, "lock_behavior": pipeline.lock_behavior,
        "materials": git.chain(upstream).collect::<Value>(),
    });
    match pipeline.uses_template {
        true => config["template"] = estate.into(),
        false => config["stages"] = stages(pipeline, signals),
    }
    config
}
