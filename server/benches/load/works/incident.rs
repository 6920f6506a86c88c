//! The recorded failure of `shop-build`, far away, and with its failed job `unit` copied many times.

use serde_json::{Value, json};

use super::recorded::{Changes, DELAY, as_gocd_sends, exchange, routes};
use super::{Call, Verdict, Work, require};

const STATUS: &str = "/go/api/pipelines/shop-build/status";
const JOB: &str = "unit";
const COPY_PREFIX: &str = "shard-";

struct Copies(usize);

pub fn work(copies: usize) -> Work {
    let title = format!("`diagnose_pipeline`, {copies} failed jobs, {DELAY:?} for each request");
    let call = Call::new(
        "diagnose_pipeline",
        json!({ "name": "shop-build" }),
        move |answer, _| check(answer, copies),
    );
    Work {
        uses_forge: true,
        floor: Some(Call::download(
            STATUS,
            as_gocd_sends(exchange(STATUS).json()).len(),
        )),
        ..Work::new(title, 1, routes(Copies(copies), DELAY), call)
    }
}

impl Changes for Copies {
    fn original(&self, target: &str) -> String {
        match target.split_once(COPY_PREFIX) {
            Some((before, after)) => {
                let after = after.trim_start_matches(|letter: char| letter.is_ascii_digit());
                format!("{before}{JOB}{after}")
            }
            None => target.to_owned(),
        }
    }

    fn edit(&self, json: &mut Value) {
        copy_job(json, self.0);
    }
}

fn copy_job(json: &mut Value, copies: usize) {
    if let Some(jobs) = json.get_mut("jobs").and_then(Value::as_array_mut)
        && let Some(position) = jobs.iter().position(|job| job["name"] == JOB)
    {
        let job = jobs.remove(position);
        jobs.extend((0..copies).map(|index| {
            let mut copy = job.clone();
            copy["name"] = format!("{COPY_PREFIX}{index}").into();
            copy
        }));
    }
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| copy_job(item, copies)),
        Value::Object(fields) => fields.values_mut().for_each(|item| copy_job(item, copies)),
        _ => {}
    }
}

fn check(answer: &Value, copies: usize) -> Verdict {
    let text = answer.to_string();
    require(
        text.contains("test_rounds_to_nearest_cent"),
        "the failed test is not named",
    )?;
    require(text.contains("dev3"), "the author is not named")?;
    let verdict = answer["verdict"].as_str().unwrap_or_default();
    require(
        verdict.contains(&copies.to_string()),
        "the failed jobs are not counted",
    )
}
