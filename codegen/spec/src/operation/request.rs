//! An operation's parameters and body.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Site, essence, is_json, preferred_content, text};
use crate::{
    Error,
    load::elements,
    names::{self, Namespace},
};

/// Headers that the runtime sends by itself.
const SUPPLIED_HEADERS: [&str; 4] = ["x-gocd-confirm", "accept", "content-type", "authorization"];

/// What every builder has besides its setters.
const BUILDER_MEMBERS: [&str; 6] = ["body", "client", "items", "new", "request", "send"];

#[derive(Clone, Debug)]
pub struct Parameter {
    /// As it is sent.
    pub name: String,
    /// The builder's method.
    pub setter: String,
    pub place: Place,
    pub required: bool,
    pub description: Option<String>,
    pub schema: Value,
}

/// Where a parameter goes in the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Path,
    /// In the path, with its slashes kept.
    FilePath,
    /// In the query, once for each element of a list.
    Query,
    /// In the query, with the elements of a list joined by commas.
    JoinedQuery,
    Header,
    Form,
    Multipart,
}

#[derive(Clone, Debug)]
pub enum Body {
    Json {
        schema: Value,
        required: bool,
    },
    /// A form or multipart body. Its fields are among the operation's parameters.
    Fields {
        schema: Value,
        required: bool,
    },
    Bytes {
        schema: Value,
        required: bool,
        content_type: String,
    },
}

impl Site<'_> {
    pub(super) fn request(&self) -> Result<(Vec<Parameter>, Option<Body>), Error> {
        let mut parameters = self.parameters()?;
        let body = self.body(&mut parameters);
        let mut setters = Namespace::reserving(&BUILDER_MEMBERS);
        for parameter in &mut parameters {
            parameter.setter = setters.claim(names::snake(&parameter.name));
        }
        Ok((parameters, body))
    }

    fn parameters(&self) -> Result<Vec<Parameter>, Error> {
        let declared = |owner| elements(owner).map(|node| self.spec.resolve(node));
        let own: Vec<_> = declared(&self.node["parameters"]).collect();
        let inherited = declared(&self.path_item["parameters"]).filter(|node| {
            !own.iter()
                .any(|own| own["name"] == node["name"] && own["in"] == node["in"])
        });
        let mut parameters = inherited
            .chain(own.iter().copied())
            .map(|node| self.parameter(node))
            .collect::<Result<Vec<_>, _>>()?;
        parameters.retain(|parameter| {
            parameter.place != Place::Header
                || !SUPPLIED_HEADERS.contains(&parameter.name.to_lowercase().as_str())
        });
        self.check_placeholders(&parameters)?;
        Ok(parameters)
    }

    fn parameter(&self, node: &Value) -> Result<Parameter, Error> {
        let name = text(&node["name"])
            .ok_or_else(|| self.error("parameters", "a parameter has no `name`; add one"))?;
        let unsupported = |what| self.error("parameters", format!("parameter `{name}` {what}"));
        let place = match node["in"].as_str() {
            Some("path") if node["x-file-path"] == true => Place::FilePath,
            Some("path") => Place::Path,
            Some("query") if node["explode"] == false => Place::JoinedQuery,
            Some("query") => Place::Query,
            Some("header") => Place::Header,
            _ => {
                return Err(unsupported(
                    "cannot be sent; set `in` to path, query or header",
                ));
            }
        };
        let schema = self.spec.resolve(&node["schema"]);
        if schema["type"] == "object"
            || !matches!(node["style"].as_str(), None | Some("form" | "simple"))
        {
            return Err(unsupported(
                "has a shape that the client cannot encode; declare it as a string",
            ));
        }
        Ok(Parameter {
            name,
            setter: String::new(),
            place,
            required: node["required"] == true || node["in"] == "path",
            description: text(&node["description"]),
            schema: schema.clone(),
        })
    }

    fn check_placeholders(&self, parameters: &[Parameter]) -> Result<(), Error> {
        let placeholders: BTreeSet<_> = self
            .path
            .split('{')
            .skip(1)
            .filter_map(|rest| rest.split('}').next())
            .collect();
        let declared: BTreeSet<_> = parameters
            .iter()
            .filter(|parameter| matches!(parameter.place, Place::Path | Place::FilePath))
            .map(|parameter| parameter.name.as_str())
            .collect();
        match placeholders.symmetric_difference(&declared).next() {
            None => Ok(()),
            Some(name) => Err(self.error(
                "parameters",
                format!("`{name}` must be both a placeholder of {} and a parameter with `in: path`; add what is missing", self.path),
            )),
        }
    }

    fn body(&self, parameters: &mut Vec<Parameter>) -> Option<Body> {
        let node = self.spec.resolve(&self.node["requestBody"]);
        let (media_type, content) = preferred_content(&node["content"])?;
        let (schema, required) = (content["schema"].clone(), node["required"] == true);
        let place = match essence(media_type) {
            "multipart/form-data" => Place::Multipart,
            "application/x-www-form-urlencoded" => Place::Form,
            _ if is_json(media_type) => return Some(Body::Json { schema, required }),
            _ => {
                return Some(Body::Bytes {
                    schema,
                    required,
                    content_type: media_type.clone(),
                });
            }
        };
        parameters.extend(
            self.spec
                .properties(&schema)
                .into_iter()
                .map(|property| Parameter {
                    name: property.name.to_owned(),
                    setter: String::new(),
                    place,
                    required: property.required,
                    description: text(&property.schema["description"]),
                    schema: self.spec.resolve(property.schema).clone(),
                }),
        );
        Some(Body::Fields { schema, required })
    }
}
