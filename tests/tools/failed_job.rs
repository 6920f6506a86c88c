//! The recorded failure of `shop-build`, with another output in its failed task and another report.

use forgeline_test_support::{recordings, replay::Reply};
use serde_json::json;

use crate::harness::World;

pub const JOB: &str = "shop-build/4/test/1/unit";

pub fn failing_with<'a>(
    output: impl IntoIterator<Item = &'a str>,
    report: Option<Vec<u8>>,
) -> World {
    let world = World::incidents("viewer");
    let route = format!("GET /go/files/{JOB}/cruise-output/console.log");
    let recorded = recordings::find(&format!("incidents/gocd {route}"));
    let recorded = recorded.response.body.text.as_deref().unwrap();
    let (start, end) = (
        recorded.find("\n!!|").unwrap(),
        recorded.find("?1|").unwrap(),
    );
    let mut log = format!(
        "{}\n!!|17:13:15.399 [go] Task: ./build\n",
        &recorded[..start]
    );
    log.extend(
        output
            .into_iter()
            .map(|line| format!("&1|17:13:15.400 {line}\n")),
    );
    world
        .gocd
        .always(&route, Reply::text(200, log + &recorded[end..]));
    match report {
        Some(report) => {
            let route = format!("GET /go/files/{JOB}/reports/unit.xml");
            world.gocd.always(&route, Reply::bytes(200, report))
        }
        None => {
            let route = format!("GET /go/files/{JOB}.json");
            world.gocd.always(&route, Reply::json(200, json!([])))
        }
    };
    world
}
