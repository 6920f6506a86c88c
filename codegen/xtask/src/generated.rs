//! `generated/gocd` and `generated/forgejo`: each service's operations, and its spec in one file.

use std::{env, fs};

use forgeline_spec::{Service, Spec};
use serde_json::Value;

use crate::operations::operations;
use crate::{checkout, json};

fn table(spec: &Value) -> String {
    let mut table = "operation\tmethod\tpath\taccept\teffect\tleast_role\n".to_owned();
    for operation in operations(spec) {
        let fact = |key| operation.definition[key].as_str().unwrap_or("-");
        let row = [
            &operation.id,
            &operation.method,
            operation.path,
            operation.media_type().unwrap(),
            fact("x-effect"),
            fact("x-least-role"),
        ];
        table += &(row.join("\t") + "\n");
    }
    table
}

#[test]
fn operation_lists_and_bundled_specs_are_fresh() {
    for service in Service::ALL {
        let spec = Spec::load(checkout(), service).unwrap().document;
        let service = service.name();
        let folder = checkout().join("generated").join(service);
        let files = [
            ("operations.tsv", table(&spec)),
            ("openapi.json", json::pretty(&spec)),
        ];
        for (name, expected) in files {
            if env::var("FORGELINE_REFRESH").is_ok_and(|value| value == "1") {
                fs::create_dir_all(&folder).unwrap();
                fs::write(folder.join(name), &expected).unwrap();
            }
            let committed = fs::read_to_string(folder.join(name)).unwrap_or_default();
            assert!(
                committed.lines().eq(expected.lines()),
                "generated/{service}/{name} is stale: run `cargo xtask refresh`"
            );
        }
    }
}
