//! `generated/gocd` and `generated/forgejo`: each service's operations, and its spec in one file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use forgeline_spec::{Service, Spec};
use serde_json::Value;

use crate::json;
use crate::operations::operations;

fn table(spec: &Value) -> Result<String> {
    let mut table = "operation\tmethod\tpath\taccept\teffect\tleast_role\n".to_owned();
    for operation in operations(spec) {
        let fact = |key| operation.definition[key].as_str().unwrap_or("-");
        let row = [
            &operation.id,
            &operation.method,
            operation.path,
            operation.media_type()?,
            fact("x-effect"),
            fact("x-least-role"),
        ];
        table += &(row.join("\t") + "\n");
    }
    Ok(table)
}

fn files(checkout: &Path) -> Result<Vec<(PathBuf, String)>> {
    let mut files = Vec::new();
    for service in Service::ALL {
        let spec = Spec::load(checkout, service)?.document;
        let folder = checkout.join("generated").join(service.name());
        files.push((folder.join("operations.tsv"), table(&spec)?));
        files.push((folder.join("openapi.json"), json::pretty(&spec)));
    }
    Ok(files)
}

pub fn write(checkout: &Path) -> Result<()> {
    for (path, text) in files(checkout)? {
        fs::create_dir_all(path.parent().unwrap_or(checkout))?;
        fs::write(path, text)?;
    }
    Ok(())
}

#[test]
fn operation_lists_and_bundled_specs_are_fresh() {
    if std::env::var("FORGELINE_REFRESH").is_ok_and(|value| value == "1") {
        write(crate::checkout()).unwrap();
    }
    for (path, expected) in files(crate::checkout()).unwrap() {
        let committed = fs::read_to_string(&path).unwrap_or_default();
        assert!(
            committed.lines().eq(expected.lines()),
            "{} is stale: run `cargo xtask refresh`",
            path.display()
        );
    }
}
