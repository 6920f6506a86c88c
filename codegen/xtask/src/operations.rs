//! The operations of an OpenAPI document.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use crate::json::{elements, entries, follow};

const METHODS: [&str; 8] = [
    "get", "put", "post", "delete", "options", "head", "patch", "trace",
];

pub struct Operation<'a> {
    pub document: &'a Value,
    pub id: String,
    pub method: String,
    pub path: &'a str,
    pub definition: &'a Value,
    shared_parameters: &'a Value,
}

/// In the order of their ids.
pub fn operations(document: &Value) -> Vec<Operation<'_>> {
    let mut found = Vec::new();
    for (path, item) in entries(&document["paths"]) {
        for (method, definition) in entries(item).filter(|(key, _)| METHODS.contains(&key.as_str()))
        {
            let method = method.to_uppercase();
            let id = definition["operationId"].as_str();
            found.push(Operation {
                document,
                id: id.map_or_else(|| format!("{method} {path}"), str::to_owned),
                method,
                path,
                definition,
                shared_parameters: &item["parameters"],
            });
        }
    }
    found.sort_by(|a, b| a.id.cmp(&b.id));
    found
}

impl<'a> Operation<'a> {
    pub fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// By place and name, such as `query.page`.
    pub fn parameters(&self) -> Result<BTreeMap<String, &'a Value>> {
        let declared =
            elements(self.shared_parameters).chain(elements(&self.definition["parameters"]));
        declared
            .map(|parameter| {
                let parameter = follow(self.document, parameter)?;
                let text = |key| parameter[key].as_str().unwrap_or_default();
                Ok((format!("{}.{}", text("in"), text("name")), parameter))
            })
            .collect()
    }

    /// The 2xx responses, by status.
    pub fn successes(&self) -> Result<BTreeMap<&'a str, &'a Value>> {
        entries(&self.definition["responses"])
            .filter(|(status, _)| status.starts_with('2'))
            .map(|(status, response)| Ok((status.as_str(), follow(self.document, response)?)))
            .collect()
    }

    /// What is sent as `Accept`.
    pub fn media_type(&self) -> Result<&'a str> {
        let declared = self.successes()?.into_values().find_map(content);
        let declared = declared.map(|(media_type, _)| media_type);
        Ok(self.definition["x-accept"]
            .as_str()
            .or(declared)
            .unwrap_or("*/*"))
    }
}

/// The media type and schema of a response or request body.
pub fn content(message: &Value) -> Option<(&str, &Value)> {
    let (media_type, content) = entries(&message["content"]).next()?;
    Some((media_type, &content["schema"]))
}
