//! Looks things up in the specs that this build was generated from.

use forgeline_sdk::Operation;
use serde_json::Value;

pub struct Spec {
    pub operations: &'static [Operation],
    pub document: Value,
}

impl Spec {
    pub fn new(operations: &'static [Operation], text: &str) -> Self {
        let document = serde_json::from_str(text).expect("the SDK's build writes the spec as JSON");
        Self {
            operations,
            document,
        }
    }

    pub fn operation(&self, id: &str) -> Option<&'static Operation> {
        self.operations.iter().find(|operation| operation.id == id)
    }

    pub fn definition(&self, operation: &Operation) -> &Value {
        &self.document["paths"][operation.path][operation.method.to_lowercase()]
    }

    pub fn reply_schema(&self, operation: &Operation, status: u16) -> Option<&Value> {
        let response = &self.definition(operation)["responses"][status.to_string()];
        resolve(&self.document, response)["content"]
            .as_object()?
            .values()
            .next()?
            .get("schema")
    }

    pub fn version(&self) -> &str {
        self.document["info"]["version"]
            .as_str()
            .unwrap_or_default()
    }
}

/// What a `$ref` points to; the build has refused references that loop.
pub fn resolve<'a>(document: &'a Value, node: &'a Value) -> &'a Value {
    let target = node["$ref"]
        .as_str()
        .and_then(|to| document.pointer(to.strip_prefix('#')?));
    target.map_or(node, |target| resolve(document, target))
}

pub fn elements(node: &Value) -> impl Iterator<Item = &Value> {
    node.as_array().into_iter().flatten()
}
