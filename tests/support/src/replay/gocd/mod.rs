//! What is particular to GoCD.

mod checks;
mod history;
mod missing;
mod routes;

use serde_json::{Value, json};

use super::library::{View, items};
use super::{Reply, Target};
pub(super) use checks::refusal;
pub(super) use routes::Routes;

pub(super) fn answer(routes: &Routes, view: View, method: &str, target: &Target) -> Option<Reply> {
    let target = &with_latest_resolved(view, target);
    let recorded = || view.find(method, target).map(Reply::from);
    let reply = match (method, &target.segments()[..]) {
        ("GET", ["go", "api", "internal", "apis"]) => recorded().or_else(|| Some(routes.listing())),
        ("GET", ["go", "api", .., "history" | "modifications"]) => {
            history::page(view, target).or_else(recorded)
        }
        (
            "GET",
            [
                "go",
                "api",
                "internal",
                "pipeline_selection",
                "pipelines_data",
            ],
        ) => recorded().or_else(|| pipeline_names(view)),
        ("GET", ["go", "files", ..]) => recorded().or_else(|| console_lines(view, target)),
        _ => recorded(),
    };
    reply.or_else(|| missing::answer(view, method, target).filter(|_| view.is_whole()))
}

fn message(status: u16, message: impl Into<String>) -> Reply {
    Reply::json(status, json!({ "message": message.into() }))
}

/// The same pipelines as in the recorded index.
fn pipeline_names(view: View) -> Option<Reply> {
    let groups = items(&view.json("/go/api/internal/pipeline_groups")?["groups"]).iter();
    let names = groups.filter_map(|group| {
        let names = items(&group["pipelines"]).iter();
        let names = Vec::from_iter(names.map(|pipeline| pipeline["name"].clone()));
        let name = group["name"].as_str().filter(|_| !names.is_empty())?;
        Some((name, names))
    });
    let body = json!({ "pipelines": Value::from_iter(names) });
    Some(Reply::json(200, body))
}

/// Under `/go/files`, either counter may be `latest`.
fn with_latest_resolved(view: View, target: &Target) -> Target {
    let mut target = target.clone();
    for index in [3, 5] {
        let segments = target.segments();
        if segments.starts_with(&["go", "files"]) && segments.get(index) == Some(&"latest") {
            let latest = view
                .below(&format!("/{}", segments[..index].join("/")))
                .filter_map(|(file, _)| file.folded().get(index)?.parse::<u32>().ok())
                .max();
            if let Some(counter) = latest {
                target = target.with_segment(index, &counter.to_string());
            }
        }
    }
    target
}

/// With `startLineNumber`, any file of a job gives the console log without its first lines.
fn console_lines(view: View, target: &Target) -> Option<Reply> {
    let start = target.parameter("startLineNumber")?;
    let job = target.segments().get(..7)?.join("/");
    let log = view.get(&format!("/{job}/cruise-output/console.log"))?;
    let Ok(start) = start.parse::<i64>() else {
        let id = "gocd/25.4.0/artifacts/console-bad-line-number";
        return Some(Reply::recorded(id));
    };
    Some(match log.response.status {
        200 => {
            let lines = log.response.body.text.as_deref()?.lines();
            let rest = lines.skip(usize::try_from(start).unwrap_or(0));
            Reply::text(200, rest.flat_map(|line| [line, "\n"]).collect::<String>())
        }
        404 => Reply::text(404, ""),
        _ => log.into(),
    })
}
