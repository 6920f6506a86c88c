//! The recorded failure of `shop-build`, with many huge test reports.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use serde_json::{Value, json};

use super::recorded::{Changes, routes};
use super::{Call, Pace, Work, require};

const JOB: &str = "/go/files/shop-build/4/test/1/unit";

struct Reports {
    count: usize,
    xml: Bytes,
}

impl Changes for Reports {
    fn reply(&self, path: &str) -> Option<Response> {
        let file =
            |number| json!({ "name": format!("TEST-{number}.xml"), "url": "", "type": "file" });
        match path.strip_prefix(JOB)? {
            ".json" => Some(Json(Value::from_iter((0..self.count).map(file))).into_response()),
            name => name
                .ends_with(".xml")
                .then(|| self.xml.clone().into_response()),
        }
    }
}

pub fn work(count: usize, mebibytes: usize, all_fail: bool) -> Work {
    let failure = "<failure message=\"expected 2, got 1\">at Cart.total(Cart.java:12)</failure>";
    let mut xml = "<testsuite>".to_owned();
    for number in 0.. {
        let inside = if all_fail || number == 0 { failure } else { "" };
        xml += &format!(
            "<testcase classname=\"shop.CartTest\" name=\"total_{number}\" time=\"0.01\">{inside}</testcase>\n"
        );
        if xml.len() >= mebibytes << 20 {
            break;
        }
    }
    xml += "</testsuite>";
    let call = Call::new(
        "diagnose_pipeline",
        json!({ "name": "shop-build" }),
        |answer, _| {
            require(
                answer.to_string().contains("total_0"),
                "the failed test is not named",
            )?;
            require(
                !answer["unchecked"].to_string().contains("The report"),
                "a report was not read",
            )
        },
    );
    let failing = if all_fail { "every test" } else { "one test" };
    let title =
        format!("`diagnose_pipeline`, {count} reports of {mebibytes} MiB in which {failing} fails");
    Work {
        uses_forge: true,
        pace: Pace::Once {
            spread: Duration::ZERO,
        },
        ..Work::new(
            title,
            1,
            routes(
                Reports {
                    count,
                    xml: xml.into(),
                },
                Duration::ZERO,
            ),
            call,
        )
    }
}
