//! Turns Forgejo's Swagger 2.0 document into OpenAPI 3.0.3.

mod operation;
mod schema;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Map, Value, json};

use crate::json::{self, sorted_entries};
use crate::operations::operations;

const API_ROOT: &str = "/api/v1";
const SPEC: &str = "specs/forgejo/openapi.json";
pub const OVERLAY: &str = "specs/forgejo/overlay.yaml";

pub fn run(checkout: &Path, file: &Path, keep_prose: bool) -> Result<()> {
    let name = file.display();
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {name}"))?;
    let swagger = json::parse(&text, &name)?;
    let mut spec =
        convert(&swagger, keep_prose).with_context(|| format!("cannot import {name}"))?;
    fs::write(checkout.join(SPEC), json::pretty(&spec))
        .with_context(|| format!("cannot write {SPEC}"))?;
    let count = operations(&spec).len();
    println!(
        "Wrote {SPEC}: {count} operations of version {}.",
        spec["info"]["version"]
    );
    forgeline_spec::overlay::apply(&mut spec, &checkout.join(OVERLAY)).map_err(|problems| {
        anyhow!("the overlay no longer fits, so the build will fail:\n{problems}")
    })
}

pub fn convert(swagger: &Value, keep_prose: bool) -> Result<Value> {
    ensure!(
        swagger["swagger"] == "2.0" && swagger["paths"].is_object(),
        "it is not a Swagger 2.0 document; save the one at /swagger.v1.json on your Forgejo"
    );
    // A server under a sub-path puts that in front, and it is no part of the interface.
    ensure!(
        swagger["basePath"]
            .as_str()
            .is_some_and(|base| base.ends_with(API_ROOT)),
        "its basePath is {}, where Forgejo's ends in {API_ROOT}",
        swagger["basePath"]
    );
    let mut importer = Importer {
        swagger,
        keep_prose,
        ids: BTreeSet::new(),
        failures: Map::new(),
    };
    let spec = importer.document()?;
    serde_json::from_value::<openapiv3::OpenAPI>(spec.clone())
        .context("the result is not valid OpenAPI")?;
    Ok(spec)
}

struct Importer<'a> {
    swagger: &'a Value,
    keep_prose: bool,
    ids: BTreeSet<String>,
    /// The shared failure responses that operations have referred to.
    failures: Map<String, Value>,
}

impl Importer<'_> {
    fn document(&mut self) -> Result<Value> {
        let swagger = self.swagger;
        let mut paths = Map::new();
        for (path, item) in sorted_entries(&swagger["paths"]) {
            let mut operations = Map::new();
            for (method, operation) in sorted_entries(item) {
                let converted = self
                    .operation(path, operation)
                    .with_context(|| format!("{} {path}", method.to_uppercase()))?;
                operations.insert(method.clone(), converted);
            }
            paths.insert(format!("{API_ROOT}{path}"), operations.into());
        }
        let mut schemas = Map::new();
        for (name, schema) in sorted_entries(&swagger["definitions"]) {
            let converted = self
                .schema(schema)
                .with_context(|| format!("schema {name}"))?;
            schemas.insert(name.clone(), converted);
        }
        self.failures.sort_keys();
        let mut info = Map::new();
        copy(
            &swagger["info"],
            &mut info,
            &["title", "version", "license"],
        );
        Ok(json!({
            "openapi": "3.0.3",
            "info": info,
            "servers": [{"url": "http://localhost:3000"}],
            "security": swagger.get("security").unwrap_or(&json!([])),
            "paths": paths,
            "components": {
                "securitySchemes": self.security_schemes(),
                "responses": self.failures,
                "schemas": schemas,
            },
        }))
    }

    fn security_schemes(&self) -> Map<String, Value> {
        let schemes = sorted_entries(&self.swagger["securityDefinitions"]).into_iter();
        schemes
            .map(|(name, scheme)| {
                let mut converted = Map::new();
                if scheme["type"] == "basic" {
                    converted.insert("type".into(), "http".into());
                    converted.insert("scheme".into(), "basic".into());
                } else {
                    copy(scheme, &mut converted, &["type", "name", "in"]);
                }
                self.copy_prose(scheme, &mut converted, &["description"]);
                (name.clone(), converted.into())
            })
            .collect()
    }

    fn copy_prose(&self, from: &Value, to: &mut Map<String, Value>, keys: &[&str]) {
        if self.keep_prose {
            copy(from, to, keys);
        }
    }
}

fn copy(from: &Value, to: &mut Map<String, Value>, keys: &[&str]) {
    for key in keys {
        if let Some(value) = from.get(key) {
            to.insert((*key).to_owned(), value.clone());
        }
    }
}
