//! What each operation of a spec sends and gets back.

mod request;
mod response;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use request::{Body, Parameter, Place};
pub use response::{Paging, PagingStyle, Response};

use crate::{Error, Spec, lines::child, load::members, names};

const METHODS: [&str; 8] = [
    "get", "put", "post", "delete", "options", "head", "patch", "trace",
];

#[derive(Clone, Debug)]
pub struct Operation {
    /// The `operationId` as a Rust method name.
    pub id: String,
    /// In capitals.
    pub method: String,
    pub path: String,
    pub summary: Option<String>,
    pub description: Option<String>,
    pub deprecated: bool,
    pub undocumented: bool,
    pub effect: Option<Effect>,
    pub least_role: Option<String>,
    pub accept: String,
    /// `file:line` of the media type in `accept`.
    pub source: String,
    /// With the fields of a form or multipart body, and without the confirm header.
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
    pub response: Response,
    /// Whether a success has an `ETag` header.
    pub has_etag: bool,
    pub paging: Option<Paging>,
    /// In place of `ID_raw`, where another operation has that name.
    twin_name: Option<String>,
}

/// What an operation does to the server, whatever its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Read,
    Act,
    Configure,
    Delete,
}

impl Operation {
    /// The name of the twin that takes untyped JSON, which only operations fit for tools have.
    pub(crate) fn raw_twin(&self) -> Option<String> {
        let has_twin = self.effect.is_some() && matches!(self.body, Some(Body::Json { .. }));
        let usual = || names::snake(&format!("{}_raw", self.id));
        has_twin.then(|| self.twin_name.clone().unwrap_or_else(usual))
    }
}

/// An operation as the document has it.
struct Site<'a> {
    spec: &'a Spec,
    path: &'a str,
    method: &'a str,
    path_item: &'a Value,
    node: &'a Value,
    pointer: String,
}

impl Spec {
    /// Every operation, in the document's order. Fails with all that cannot be generated.
    pub fn operations(&self) -> Result<Vec<Operation>, Error> {
        let mut operations = Vec::new();
        let mut errors = Vec::new();
        let mut first_uses = HashMap::new();
        for (path, path_item) in
            members(&self.document["paths"]).filter(|(path, _)| !path.starts_with("x-"))
        {
            let path_item = self.resolve(path_item);
            for (method, node) in members(path_item) {
                let pointer = child(&child("/paths", path), method);
                let site = Site {
                    spec: self,
                    path,
                    method,
                    path_item,
                    node,
                    pointer,
                };
                if !METHODS.contains(&method.as_str()) {
                    if node.get("operationId").or(node.get("responses")).is_some() {
                        errors.push(site.error(
                            "",
                            format!(
                                "`{method}` is not a method; use one of {}",
                                METHODS.join(", ")
                            ),
                        ));
                    }
                    continue;
                }
                match site.read() {
                    Ok(operation) => {
                        for name in [Some(operation.id.clone()), operation.raw_twin()]
                            .into_iter()
                            .flatten()
                        {
                            let here = self.locate(&child(&site.pointer, "operationId"));
                            if let Some(first) = first_uses.insert(names::pascal(&name), here) {
                                let message = format!(
                                    "the operation at {first} is also called `{name}`; change one `operationId`"
                                );
                                errors.push(Error::new(here, message));
                            }
                        }
                        operations.push(operation);
                    }
                    Err(error) => errors.push(error),
                }
            }
        }
        Error::if_any(errors).map(|()| operations)
    }
}

impl Site<'_> {
    fn read(&self) -> Result<Operation, Error> {
        let id = text(&self.node["operationId"])
            .ok_or_else(|| self.error("", "the operation has no name; add an `operationId`"))?;
        let (parameters, body) = self.request()?;
        let success = self.success();
        Ok(Operation {
            id: names::snake(&id),
            method: self.method.to_uppercase(),
            path: self.path.to_owned(),
            summary: text(&self.node["summary"]),
            description: text(&self.node["description"]),
            deprecated: self.node["deprecated"] == true,
            undocumented: self.node["x-undocumented"] == true,
            effect: self.extension("x-effect")?,
            least_role: self.extension("x-least-role")?,
            accept: success.accept,
            source: self.spec.locate(&success.pointer).to_owned(),
            paging: self.paging(&success.response)?,
            parameters,
            body,
            response: success.response,
            has_etag: self.has_etag(),
            twin_name: self.extension("x-raw-twin")?,
        })
    }

    fn extension<T: serde::de::DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Error> {
        Option::deserialize(&self.node[key])
            .map_err(|cause| self.error(key, format!("correct `{key}`: {cause}")))
    }

    /// An error at one of the operation's keys, or at the operation if it lacks that key.
    fn error(&self, key: &str, message: impl std::fmt::Display) -> Error {
        self.spec.error(&child(&self.pointer, key), message)
    }
}

fn text(node: &Value) -> Option<String> {
    node.as_str()
        .filter(|text| !text.trim().is_empty())
        .map(str::to_owned)
}

/// A media type without its parameters.
fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

fn is_json(media_type: &str) -> bool {
    let essence = essence(media_type);
    essence == "application/json" || essence.ends_with("+json")
}

/// The JSON one of a `content` object's media types, or else its first.
fn preferred_content(content: &Value) -> Option<(&String, &Value)> {
    members(content)
        .find(|(media_type, _)| is_json(media_type))
        .or_else(|| members(content).next())
}
