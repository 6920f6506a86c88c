//! What GoCD says of a name that does not exist. A thing that exists but was not recorded gets no answer.

use serde_json::{Value, json};

use super::message;
use crate::replay::library::{View, items};
use crate::replay::{Reply, Target};

pub fn answer(view: View, method: &str, target: &Target) -> Option<Reply> {
    let not_found = |path: String, what: String| {
        (!view.has(&format!("/go/api/{path}")))
            .then(|| message(404, format!("{what} was not found!")))
    };
    match &target.segments()[1..] {
        ["files", pipeline, rest @ ..] => {
            forbidden(view, pipeline).or_else(|| file(view, method, pipeline, rest))
        }
        [
            "api",
            area @ ("pipelines" | "stages" | "jobs"),
            pipeline,
            rest @ ..,
        ] => {
            if !view.has(&format!("/go/api/pipelines/{pipeline}")) {
                return Some(unknown_pipeline(view, pipeline, rest));
            }
            forbidden(view, pipeline).or_else(|| within_pipeline(view, area, pipeline, rest))
        }
        ["api", "admin", "pipelines", _] if view.user != Some("admin") && method == "GET" => {
            Some(Reply::recorded(FORBIDDEN))
        }
        ["api", "admin", "pipelines", name] => not_found(
            format!("pipelines/{name}"),
            format!("Pipeline with name '{name}'"),
        ),
        ["api", "admin", "environments", name] => not_found(
            format!("admin/environments/{name}"),
            format!("Environment with name '{name}'"),
        ),
        ["api", "admin", "templates", name, ..] => not_found(
            format!("admin/templates/{name}"),
            format!("Template with name '{name}'"),
        ),
        ["api", "admin", "config_repos", id, ..] => not_found(
            format!("admin/config_repos/{id}"),
            format!("Config repo with id '{id}'"),
        ),
        ["api", "agents", uuid, ..] => not_found(
            format!("agents/{uuid}"),
            format!("Agent with uuid '{uuid}'"),
        ),
        ["api", "materials", fingerprint, "modifications"] => (!view
            .has(&format!("/go/api/internal/materials/{fingerprint}")))
        .then(|| Reply::recorded("gocd/25.4.0/materials/modifications-unknown")),
        _ => None,
    }
}

const FORBIDDEN: &str = "gocd/25.4.0/pipeline-instances/history-forbidden";

fn forbidden(view: View, pipeline: &str) -> Option<Reply> {
    let history = view.get(&format!("/go/api/pipelines/{pipeline}/history"))?;
    (history.response.status == 403).then(|| Reply::recorded(FORBIDDEN))
}

fn unknown_pipeline(view: View, pipeline: &str, rest: &[&str]) -> Reply {
    match rest {
        ["status"] if view.user == Some("admin") => {
            Reply::recorded("gocd/25.4.0/pipelines/status-unknown")
        }
        ["status"] => Reply::recorded("gocd/25.4.0/pipelines/status-unknown-as-outsider"),
        ["schedule"] => message(404, format!("Pipeline '{pipeline}' not found.")),
        _ => message(
            404,
            format!("Pipeline with name '{pipeline}' was not found!"),
        ),
    }
}

fn within_pipeline(view: View, area: &str, pipeline: &str, rest: &[&str]) -> Option<Reply> {
    let lacks_run = |run: &str| !view.has(&format!("/go/api/pipelines/{pipeline}/{run}"));
    let text = match (area, rest) {
        ("stages" | "jobs", [names @ .., "history"]) => {
            let path = format!("/go/api/{area}/{pipeline}/{}/history", names.join("/"));
            return (!view.has(&path)).then(|| Reply::json(200, json!({ area: [] })));
        }
        ("pipelines", ["compare", runs @ ..]) => {
            let run = runs.iter().find(|run| lacks_run(run))?;
            format!("Pipeline '{pipeline}' with counter '{run}' not found!")
        }
        ("pipelines", [run]) if run.parse::<u32>().is_ok() && lacks_run(run) => {
            format!("Pipeline [{pipeline}/{run}] not found.")
        }
        ("pipelines", [run, "comment"]) if lacks_run(run) => {
            format!("Pipeline instance for '{pipeline}' with counter '{run}' were not found!")
        }
        ("stages", [run, _, "run"]) if lacks_run(run) => return None,
        ("stages", [run, _, _, ..]) if lacks_run(run) => {
            format!("Not Found {{ Pipeline '{pipeline}' with counter '{run}' not found }}")
        }
        ("stages", [_, _, "run"]) => return None,
        ("stages", [run, stage, attempt, action @ ..]) => {
            if stage_run(view, pipeline, run, stage, attempt).is_some() {
                return None;
            }
            if action.is_empty() {
                let broken_json = "gocd/25.4.0/stage-instances/get-unknown-stage-run";
                return Some(Reply::recorded(broken_json));
            }
            format!(
                "Not Found {{ Stage '{stage}' with counter '{attempt}' not found. Please make sure \
                 specified stage or stage run with specified counter exists. }}"
            )
        }
        ("jobs", [run, stage, attempt, job])
            if !has_job(view, pipeline, [run, stage, attempt, job]) =>
        {
            format!(
                "No job instance was found for '{pipeline}/{}'.",
                rest.join("/")
            )
        }
        _ => return None,
    };
    Some(message(404, text))
}

fn file(view: View, method: &str, pipeline: &str, rest: &[&str]) -> Option<Reply> {
    let [run, stage, attempt, job, path @ ..] = rest else {
        return None;
    };
    let job = if path.is_empty() {
        without_view(job)
    } else {
        job
    };
    let locator = format!("{pipeline}/{run}/{stage}/{attempt}/{job}");
    if !has_job(view, pipeline, [run, stage, attempt, job]) {
        return Some(Reply::text(404, format!("Job {locator} not found.")));
    }
    let path = path.join("/");
    let is_listed = view.get(&format!("/go/files/{locator}.json")).is_some();
    let is_folder_view = path != without_view(&path)
        && view.has(&format!("/go/files/{locator}/{}", without_view(&path)));
    (method == "GET" && is_listed && !path.is_empty() && !is_folder_view).then(|| {
        let why = "is unavailable as it may have been purged by Go or deleted externally";
        Reply::text(404, format!("Artifact '{path}' {why}."))
    })
}

/// A folder's name, without the ending that asks for a listing or an archive of it.
fn without_view(name: &str) -> &str {
    let folder = name.strip_suffix(".json").or(name.strip_suffix(".zip"));
    folder.unwrap_or(name)
}

/// The stage as its pipeline run lists it, if it has been run at least `attempt` times.
fn stage_run(
    view: View,
    pipeline: &str,
    run: &str,
    stage: &str,
    attempt: &str,
) -> Option<&'static Value> {
    let run = view.json(&format!("/go/api/pipelines/{pipeline}/{run}"))?;
    let stage = named(&run["stages"], stage)?;
    let latest: u32 = stage["counter"].as_str()?.parse().ok()?;
    (stage["scheduled"] == true && (1..=latest).contains(&attempt.parse().ok()?)).then_some(stage)
}

fn has_job(view: View, pipeline: &str, [run, stage, attempt, job]: [&str; 4]) -> bool {
    let stage = stage_run(view, pipeline, run, stage, attempt);
    stage.is_some_and(|stage| named(&stage["jobs"], job).is_some())
}

fn named<'a>(list: &'a Value, name: &str) -> Option<&'a Value> {
    let is_it = |given: &str| given.eq_ignore_ascii_case(name);
    items(list)
        .iter()
        .find(|item| item["name"].as_str().is_some_and(is_it))
}
