//! The recorded GoCD with thousands of pipelines more, each a green copy of `shop-build` with a material of its own.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use serde_json::{Map, Value, json};

use super::recorded::{Changes, as_gocd_sends, exchange};

pub const DASHBOARD: &str = "/go/api/dashboard";
const INDEX: &str = "/go/api/internal/pipeline_groups";
const NAMES: &str = "/go/api/internal/pipeline_selection/pipelines_data";
const STRUCTURE: &str = "/go/api/internal/pipeline_structure";
const MATERIALS: &str = "/go/api/internal/materials";
const CCTRAY: &str = "/go/cctray.xml";
const MODEL: &str = "shop-build";
const GROUP_SIZE: usize = 20;

pub struct Estate {
    bodies: HashMap<&'static str, Bytes>,
    /// Counts the reads of a dashboard that changes between any two.
    versions: Option<AtomicUsize>,
}

pub fn name(index: usize) -> String {
    format!("pipeline-{index:05}")
}

pub fn group(index: usize) -> String {
    format!("group-{:04}", index / GROUP_SIZE)
}

impl Estate {
    pub fn new(count: usize) -> Self {
        let (index, structure) = (grouped(INDEX, count), grouped(STRUCTURE, count));
        let names = items(&index["groups"]).map(|group| {
            let names = items(&group["pipelines"]).map(|it| it["name"].clone());
            (
                group["name"].as_str().expect("a name").to_owned(),
                names.collect(),
            )
        });
        let names = json!({ "pipelines": Map::from_iter(names) });
        let bodies = HashMap::from([
            (DASHBOARD, as_gocd_sends(&dashboard(count))),
            (INDEX, as_gocd_sends(&index)),
            (STRUCTURE, as_gocd_sends(&structure)),
            (MATERIALS, as_gocd_sends(&materials(count))),
            (NAMES, names.to_string().into()),
            (CCTRAY, cctray(count).into()),
        ]);
        Self {
            bodies,
            versions: None,
        }
    }

    pub fn ever_changing(self) -> Self {
        Self {
            versions: Some(AtomicUsize::new(0)),
            ..self
        }
    }

    pub fn dashboard_bytes(&self) -> usize {
        self.bodies[DASHBOARD].len()
    }
}

impl Changes for Estate {
    fn reply(&self, path: &str) -> Option<Response> {
        let body = self.bodies.get(path)?.clone();
        let version = match (path, &self.versions) {
            (INDEX | STRUCTURE, _) => return Some(body.into_response()),
            (DASHBOARD, Some(versions)) => versions.fetch_add(1, Relaxed),
            _ => 0,
        };
        Some(([("etag", format!("\"{version}\""))], body).into_response())
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn model<'a>(mut pipelines: impl Iterator<Item = &'a Value>) -> Value {
    let model = pipelines.find(|pipeline| pipeline["name"] == MODEL);
    model.expect("it is recorded").clone()
}

fn put_first(list: &mut Value, first: impl Iterator<Item = Value>) {
    *list = first.chain(items(list).cloned()).collect();
}

/// Copies of `model`, each with its name and its members.
fn groups(
    count: usize,
    model: Value,
    member: impl Fn(usize) -> Value,
) -> impl Iterator<Item = Value> {
    (0..count).step_by(GROUP_SIZE).map(move |first| {
        let mut copy = model.clone();
        copy["name"] = group(first).into();
        copy["pipelines"] = (first..count.min(first + GROUP_SIZE))
            .map(&member)
            .collect();
        copy
    })
}

fn dashboard(count: usize) -> Value {
    let mut dashboard = exchange(DASHBOARD).json().clone();
    let shown = &mut dashboard["_embedded"];
    let mut pipeline = model(items(&shown["pipelines"]));
    let stages = &mut pipeline["_embedded"]["instances"][0]["_embedded"]["stages"];
    for stage in stages.as_array_mut().into_iter().flatten() {
        stage["status"] = "Passed".into();
    }
    let copies = (0..count).map(|index| {
        let mut copy = pipeline.clone();
        copy["name"] = name(index).into();
        copy["_embedded"]["instances"][0]["counter"] = (index + 1).into();
        copy
    });
    put_first(&mut shown["pipelines"], copies);
    let groups = groups(count, shown["pipeline_groups"][0].clone(), |it| {
        name(it).into()
    });
    put_first(&mut shown["pipeline_groups"], groups);
    dashboard
}

fn grouped(path: &str, count: usize) -> Value {
    let mut whole = exchange(path).json().clone();
    let mut pipeline = model(items(&whole["groups"]).flat_map(|it| items(&it["pipelines"])));
    if let Some(dependants) = pipeline.get_mut("dependant_pipelines") {
        *dependants = json!([]);
    }
    let groups = groups(count, whole["groups"][0].clone(), |index| {
        let mut copy = pipeline.clone();
        copy["name"] = name(index).into();
        copy
    });
    put_first(&mut whole["groups"], groups);
    whole
}

fn materials(count: usize) -> Value {
    let mut whole = exchange(MATERIALS).json().clone();
    let material = whole["materials"][0].clone();
    let copies = (0..count).map(|index| {
        let mut copy = material.clone();
        copy["config"]["fingerprint"] = format!("{index:064x}").into();
        let url = format!("https://forge.example.com/acme/{}.git", name(index));
        copy["config"]["attributes"]["url"] = url.into();
        copy
    });
    put_first(&mut whole["materials"], copies);
    whole
}

fn cctray(count: usize) -> String {
    let feed = exchange(CCTRAY).response.body.text.as_deref();
    let feed = feed.expect("it is text");
    let own = (feed.split_inclusive('\n')).filter(|line| line.contains(MODEL));
    let own = String::from_iter(own).replace("Failure", "Success");
    let copies = String::from_iter((0..count).map(|index| own.replace(MODEL, &name(index))));
    feed.replace("</Projects>", &format!("{copies}</Projects>"))
}
