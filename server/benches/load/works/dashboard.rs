//! A large dashboard, made of copies of one recorded pipeline.

use axum::Router;
use axum::routing::get;
use serde_json::{Value, json};

use super::{Call, Verdict, Work, as_gocd_sends, recorded, require};

const DASHBOARD: &str = "/go/api/dashboard";
const INDEX: &str = "/go/api/internal/pipeline_groups";
const CONNECTIONS: usize = 4;
const GROUP_SIZE: usize = 20;

fn name(index: usize) -> String {
    format!("pipeline-{index:05}")
}

fn group(index: usize) -> String {
    format!("group-{:04}", index / GROUP_SIZE)
}

pub fn work(count: usize) -> Work {
    let mut dashboard = recorded(DASHBOARD);
    let model = dashboard["_embedded"].take();
    let mut recorded_pipelines = model["pipelines"].as_array().into_iter().flatten();
    let pipeline = recorded_pipelines.find(|pipeline| pipeline["name"] == "shop-build");
    let pipeline = pipeline.expect("it is recorded");

    let (mut pipelines, mut groups, mut index) = (Vec::new(), Vec::new(), Vec::new());
    for first in (0..count).step_by(GROUP_SIZE) {
        let members = first..count.min(first + GROUP_SIZE);
        pipelines.extend(members.clone().map(|member| {
            let mut copy = pipeline.clone();
            copy["name"] = name(member).into();
            copy["_embedded"]["instances"][0]["counter"] = (member + 1).into();
            copy
        }));
        let mut copy = model["pipeline_groups"][0].clone();
        copy["name"] = group(first).into();
        copy["pipelines"] = members.clone().map(name).collect();
        groups.push(copy);
        let entry = |member| json!({ "name": name(member), "origin": { "type": "gocd" }, "environment": null });
        index.push(
            json!({ "name": group(first), "pipelines": Value::from_iter(members.map(entry)) }),
        );
    }
    dashboard["_embedded"] =
        json!({ "pipeline_groups": groups, "environments": [], "pipelines": pipelines });

    let dashboard = as_gocd_sends(&dashboard);
    let bytes = dashboard.len();
    let json = |body| get(([("content-type", "application/json")], body));
    Work {
        title: format!(
            "`list_pipelines`, {count} pipelines ({:.1} MB), {CONNECTIONS} connections",
            bytes as f64 / 1e6
        ),
        connections: CONNECTIONS,
        uses_forge: false,
        routes: Router::new()
            .route(DASHBOARD, json(dashboard))
            .route(INDEX, json(as_gocd_sends(&json!({ "groups": index })))),
        call: Call::new("list_pipelines", json!({}), move |answer, _| {
            check(answer, count)
        }),
        floor: Call::download(DASHBOARD, bytes),
    }
}

fn check(answer: &Value, count: usize) -> Verdict {
    let pipelines = answer["pipelines"].as_array().ok_or("no list")?;
    let is_marked_page = !pipelines.is_empty() && answer["more"] == true;
    require(
        pipelines.len() == count || is_marked_page,
        "pipelines are missing",
    )?;
    let is_right = |(index, pipeline): (usize, &Value)| {
        let run = &pipeline["last_run"];
        pipeline["name"] == name(index)
            && pipeline["group"] == group(index)
            && run["counter"] == index + 1
            && run["stages"][0]["status"] == "Failed"
    };
    require(
        pipelines.iter().enumerate().all(is_right),
        "a pipeline differs",
    )
}
