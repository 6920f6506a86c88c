//! The operations that the SDK's build generated, and a view of their schemas.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
pub struct Catalog(IndexMap<String, Service>);

#[derive(Deserialize)]
pub struct Service {
    operations: IndexMap<String, Operation>,
    schemas: Map<String, Value>,
}

#[derive(Deserialize)]
pub struct Operation {
    pub effect: Option<Effect>,
    pub source: String,
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
    pub response: Response,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Read,
    Act,
    Configure,
    Delete,
}

#[derive(Deserialize)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "in")]
    pub location: String,
    pub setter: String,
    pub required: bool,
    pub schema: Value,
}

#[derive(Deserialize)]
pub struct Body {
    pub required: bool,
    pub json: bool,
    /// The method that takes it as untyped JSON.
    pub raw_twin: Option<String>,
    #[serde(default)]
    pub schema: Value,
}

#[derive(Deserialize)]
pub struct Response {
    pub kind: ResponseKind,
    #[serde(default)]
    pub etag: bool,
    #[serde(default)]
    pub schema: Value,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum ResponseKind {
    Json,
    Stream,
    Empty,
}

impl Catalog {
    pub fn read(path: &Path) -> Result<Self, String> {
        let failed = |error: &dyn std::fmt::Display| {
            format!("cannot read the catalog {}: {error}", path.display())
        };
        serde_json::from_slice(&std::fs::read(path).map_err(|error| failed(&error))?)
            .map_err(|error| failed(&error))
    }

    /// Finds `gocd.pause_pipeline`.
    pub fn find(&self, name: &str) -> Option<(&Service, &Operation)> {
        let (service, id) = name.split_once('.')?;
        let service = self.0.get(service)?;
        Some((service, service.operations.get(id)?))
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(name, service)| {
            service
                .operations
                .keys()
                .map(move |id| format!("{name}.{id}"))
        })
    }
}

impl Service {
    pub fn schema<'a>(&'a self, value: &'a Value) -> Schema<'a> {
        let mut value = value;
        // Bounded, since a spec may alias a name to itself.
        for _ in 0..32 {
            let named = value["$ref"]
                .as_str()
                .and_then(|name| self.schemas.get(name.rsplit('/').next()?));
            let wrapped = value["allOf"]
                .as_array()
                .filter(|parts| parts.len() == 1)
                .map(|parts| &parts[0]);
            match named.or(wrapped.filter(|_| value.get("properties").is_none())) {
                Some(inner) => value = inner,
                None => break,
            }
        }
        Schema {
            service: self,
            value,
        }
    }
}

/// A schema with its references followed.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    service: &'a Service,
    value: &'a Value,
}

impl<'a> Schema<'a> {
    fn parts(self, keyword: &str) -> impl Iterator<Item = Schema<'a>> {
        self.value[keyword]
            .as_array()
            .into_iter()
            .flatten()
            .map(move |part| self.service.schema(part))
    }

    /// The JSON type, or `mixed` for a union of several.
    pub fn kind(self) -> &'a str {
        if let Some(kind) = self.value["type"].as_str() {
            return kind;
        }
        let mut kinds = self
            .parts("allOf")
            .chain(self.parts("oneOf"))
            .map(Schema::kind);
        let first = kinds.next().unwrap_or("object");
        if kinds.all(|kind| kind == first) {
            first
        } else {
            "mixed"
        }
    }

    /// Whether a value of JSON type `kind` fits.
    pub fn admits(self, kind: &str) -> bool {
        self.kind() == kind
            || (self.kind(), kind) == ("number", "integer")
            || self.parts("oneOf").any(|part| part.admits(kind))
    }

    pub fn is_time(self) -> bool {
        self.value["format"] == "date-time"
    }

    pub fn values(self) -> Option<Vec<&'a str>> {
        Some(
            self.value["enum"]
                .as_array()?
                .iter()
                .filter_map(Value::as_str)
                .collect(),
        )
    }

    pub fn items(self) -> Option<Schema<'a>> {
        let own = self
            .value
            .get("items")
            .map(|items| self.service.schema(items));
        own.or_else(|| self.parts("oneOf").find_map(Schema::items))
    }

    /// The properties of an object, or of any variant of a union.
    pub fn properties(self) -> IndexMap<&'a str, Schema<'a>> {
        let own = self.value["properties"].as_object().into_iter().flatten();
        let own = own.map(|(name, value)| (name.as_str(), self.service.schema(value)));
        self.parts("allOf")
            .chain(self.parts("oneOf"))
            .flat_map(Schema::properties)
            .chain(own)
            .collect()
    }

    pub fn required(self) -> Vec<&'a str> {
        let own = self.value["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        own.chain(self.parts("allOf").flat_map(Schema::required))
            .collect()
    }
}
