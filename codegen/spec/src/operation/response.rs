//! What an operation answers when it succeeds.

use serde::Deserialize;
use serde_json::Value;

use super::{Site, is_json, preferred_content};
use crate::{Error, Spec, lines::child, load::members};

#[derive(Clone, Debug)]
pub enum Response {
    Json(Value),
    /// Text, XML or bytes.
    Stream,
    Empty,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Paging {
    pub style: PagingStyle,
    /// The dotted path of the list in a page; empty if the page is the list.
    #[serde(default)]
    pub items: String,
    /// For numbered pages: the parameter that sets their size, if it is not `limit`.
    pub size: Option<String>,
    /// For numbered pages: false if `X-Total-Count` does not count the whole list.
    pub total: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PagingStyle {
    Cursor,
    Offset,
    Page,
}

pub(super) struct Success {
    pub(super) response: Response,
    pub(super) accept: String,
    /// Where `accept` is written.
    pub(super) pointer: String,
}

impl Site<'_> {
    /// The lowest 2xx with a body. A reply is decoded only on request, so the other successes
    /// need no type, and the runtime reads every failure.
    pub(super) fn success(&self) -> Success {
        let with_body = members(&self.node["responses"])
            .filter(|(status, _)| status.starts_with('2'))
            .filter_map(|(status, node)| {
                Some((
                    status,
                    node,
                    preferred_content(&self.spec.resolve(node)["content"])?,
                ))
            })
            .min_by_key(|(status, ..)| *status);
        let mut success = match with_body {
            None => Success {
                response: Response::Empty,
                accept: "*/*".to_owned(),
                pointer: self.pointer.clone(),
            },
            Some((status, node, (media_type, content))) => {
                let schema = &content["schema"];
                let is_typed =
                    is_json(media_type) && self.spec.resolve(schema)["format"] != "binary";
                let owner = match node["$ref"].as_str() {
                    Some(reference) => reference.trim_start_matches('#').to_owned(),
                    None => format!("{}/responses/{status}", self.pointer),
                };
                Success {
                    response: if is_typed {
                        Response::Json(schema.clone())
                    } else {
                        Response::Stream
                    },
                    accept: media_type.clone(),
                    pointer: child(&child(&owner, "content"), media_type),
                }
            }
        };
        if let Some(accept) = self.node["x-accept"].as_str() {
            success.accept = accept.to_owned();
            success.pointer = child(&self.pointer, "x-accept");
        }
        success
    }

    pub(super) fn has_etag(&self) -> bool {
        members(&self.node["responses"]).any(|(status, node)| {
            status.starts_with('2') && self.spec.resolve(node)["headers"].get("ETag").is_some()
        })
    }

    pub(super) fn paging(&self, response: &Response) -> Result<Option<Paging>, Error> {
        let page = match response {
            Response::Json(schema) => schema,
            Response::Stream | Response::Empty => &Value::Null,
        };
        match self.extension::<Paging>("x-paging")? {
            Some(paging) if paging.item_schema(self.spec, page).is_some() => Ok(Some(paging)),
            Some(paging) => {
                let message = format!(
                    "the reply has no list at `{}`; correct `items`",
                    paging.items
                );
                Err(self.error("x-paging", message))
            }
            None => Ok(None),
        }
    }
}

impl Paging {
    /// The schema of one item, given that of a page.
    pub(crate) fn item_schema<'a>(&self, spec: &'a Spec, page: &'a Value) -> Option<&'a Value> {
        let list = self
            .items
            .split_terminator('.')
            .try_fold(page, |schema, key| {
                Some(
                    spec.properties(schema)
                        .into_iter()
                        .find(|property| property.name == key)?
                        .schema,
                )
            })?;
        spec.unwrap_schema(list).get("items")
    }
}
