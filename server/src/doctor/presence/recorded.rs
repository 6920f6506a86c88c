//! Writes `always-sent/`: the optional fields that no recorded reply lacks.

#[allow(dead_code)]
#[path = "../../../../tests/sdk/recorded/matching.rs"]
mod matching;

use std::fs;
use std::path::Path;

use forgeline_sdk::Service;
use forgeline_test_support::recordings::{self, Exchange};

use super::Census;
use crate::doctor::spec::Spec;
use crate::doctor::{conformance, forgejo, gocd};

const REWRITE: &str = "FORGELINE_REFRESH=1 cargo test --workspace --lib always_sent";

/// Fewer recorded objects than this say too little.
const MIN_OBJECTS: usize = 8;

/// What a server can leave out, though no recording shows it.
const SOMETIMES_OMITTED: &[&str] = &[
    // An elastic agent has none.
    "Agent.resources",
    // Left out when the version control system gave none.
    "MaterialCommit.modified_time",
    "MaterialCommit.username",
];

fn succeeded(exchange: &Exchange) -> bool {
    exchange.response.status == 200
}

fn always_sent(service: Service, spec: &Spec) -> String {
    let mut census = Census::default();
    for exchange in recordings::under(".")
        .into_iter()
        .filter(|it| succeeded(it))
    {
        let operation = matching::operation_of(service, exchange).filter(|it| !it.is_write());
        let schema = operation.and_then(|operation| spec.reply_schema(operation, 200));
        if let (Some(schema), Some(reply)) = (schema, &exchange.response.body.json) {
            census.add(conformance::check(&spec.document, schema, reply).census);
        }
    }
    let mut list = format!("# Written from tests/recordings by `{REWRITE}`.\n");
    for (place, objects) in &census.0 {
        for (key, count) in &objects.optional {
            let place = format!("{place}.{key}");
            if *count == objects.count
                && *count >= MIN_OBJECTS
                && !SOMETIMES_OMITTED.contains(&place.as_str())
            {
                list += &format!("{place}\n");
            }
        }
    }
    list
}

/// A list may lag behind new recordings, which only makes the doctor more lenient.
#[test]
fn the_recordings_bear_out_each_field_listed_as_always_sent() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/doctor/presence/always-sent");
    for (service, spec) in [
        (Service::Gocd, gocd::spec()),
        (Service::Forgejo, forgejo::spec()),
    ] {
        let path = folder.join(format!("{}.txt", service.key()));
        let list = always_sent(service, &spec);
        if std::env::var_os("FORGELINE_REFRESH").is_some_and(|value| value == "1") {
            fs::write(&path, &list).unwrap();
        }
        let saved = fs::read_to_string(&path).unwrap();
        let is_unproven = |field: &&str| !list.lines().any(|line| line == *field);
        let unproven: Vec<_> = saved.lines().filter(is_unproven).collect();
        assert!(unproven.is_empty(), "{unproven:?}; run `{REWRITE}`");
    }
}
