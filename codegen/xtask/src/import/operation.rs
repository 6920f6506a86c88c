//! Operations: parameters, bodies, responses and paging.

use anyhow::{Context, Result, bail, ensure};
use heck::ToSnakeCase;
use serde_json::{Map, Value, json};

use super::{Importer, copy};
use crate::json::{elements, entries, follow, sorted_entries, strings};

const JSON: &str = "application/json";

impl Importer<'_> {
    pub(super) fn operation(&mut self, path: &str, operation: &Value) -> Result<Value> {
        let id = operation["operationId"]
            .as_str()
            .context("it has no operationId")?;
        let mut id = id.replace("OAuth", "Oauth").to_snake_case();
        // Gitea tells a list from its element by letter case alone.
        let last_parameter = path
            .strip_suffix('}')
            .and_then(|rest| rest.rsplit_once('{'));
        if let Some((_, name)) = last_parameter.filter(|_| self.ids.contains(&id)) {
            id = format!("{id}_by_{}", name.to_snake_case());
        }
        ensure!(
            self.ids.insert(id.clone()),
            "another operation is also called {id}"
        );

        let mut converted = Map::new();
        converted.insert("operationId".into(), id.into());
        copy(operation, &mut converted, &["tags", "deprecated"]);
        self.copy_prose(operation, &mut converted, &["summary", "description"]);
        if let Some(paging) = self.paging(operation)? {
            converted.insert("x-paging".into(), paging);
        }
        let parameters = elements(&operation["parameters"])
            .filter(|parameter| parameter["in"] != "body" && parameter["in"] != "formData")
            .map(|parameter| self.parameter(parameter))
            .collect::<Result<Vec<_>>>()?;
        if !parameters.is_empty() {
            converted.insert("parameters".into(), parameters.into());
        }
        if let Some(body) = self.request_body(operation)? {
            converted.insert("requestBody".into(), body);
        }
        converted.insert("responses".into(), self.responses(operation)?);
        Ok(converted.into())
    }

    fn parameter(&self, parameter: &Value) -> Result<Value> {
        let mut converted = Map::new();
        copy(parameter, &mut converted, &["name", "in", "required"]);
        self.copy_prose(parameter, &mut converted, &["description"]);
        if parameter["type"] == "array" {
            match parameter["collectionFormat"].as_str() {
                Some("multi") => {}
                Some("csv") | None => drop(converted.insert("explode".into(), false.into())),
                Some(other) => bail!("the list format `{other}` is unknown to the importer"),
            }
        }
        converted.insert("schema".into(), self.shape(parameter)?.into());
        Ok(converted.into())
    }

    fn request_body(&self, operation: &Value) -> Result<Option<Value>> {
        let placed = |place| elements(&operation["parameters"]).filter(move |p| p["in"] == place);
        let media_type = strings(&operation["consumes"]).next().unwrap_or(JSON);
        if let Some(body) = placed("body").next() {
            let mut converted = Map::new();
            copy(body, &mut converted, &["required"]);
            self.copy_prose(body, &mut converted, &["description"]);
            let schema = self.schema(&body["schema"])?;
            converted.insert("content".into(), json!({media_type: {"schema": schema}}));
            return Ok(Some(converted.into()));
        }
        let mut properties = Map::new();
        let mut required = Vec::new();
        for field in placed("formData") {
            let name = field["name"].as_str().context("a form field has no name")?;
            properties.insert(name.to_owned(), self.schema(field)?);
            required.extend((field["required"] == true).then_some(name));
        }
        if properties.is_empty() {
            return Ok(None);
        }
        let mut schema = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        Ok(Some(
            json!({"required": true, "content": {media_type: {"schema": schema}}}),
        ))
    }

    /// Successes are written in place, since each operation gives them its own media type.
    fn responses(&mut self, operation: &Value) -> Result<Value> {
        let produces = strings(&operation["produces"]).next().unwrap_or(JSON);
        let mut responses = Map::new();
        for (status, declared) in sorted_entries(&operation["responses"]) {
            let response = follow(self.swagger, declared)?;
            let shared = declared["$ref"]
                .as_str()
                .and_then(|name| name.rsplit('/').next());
            let converted = if status.starts_with('2') {
                // Downloads are declared by their media type alone.
                let download = (status == "200" && !produces.ends_with("json"))
                    .then(|| json!({"type": "file"}));
                let schema = response.get("schema").or(download.as_ref());
                self.response(response, "Success.", produces, schema)?
            } else {
                let text = if status.starts_with('3') {
                    "Redirect."
                } else {
                    "Failure."
                };
                let failure = self.response(response, text, JSON, response.get("schema"))?;
                match shared.filter(|_| !status.starts_with('3')) {
                    Some(name) => {
                        self.failures.insert(name.to_owned(), failure);
                        json!({"$ref": format!("#/components/responses/{name}")})
                    }
                    None => failure,
                }
            };
            responses.insert(status.clone(), converted);
        }
        Ok(responses.into())
    }

    fn response(
        &self,
        response: &Value,
        description: &str,
        media_type: &str,
        schema: Option<&Value>,
    ) -> Result<Value> {
        let mut converted = Map::new();
        converted.insert("description".into(), description.into());
        self.copy_prose(response, &mut converted, &["description"]);
        let mut headers = Map::new();
        for (name, header) in sorted_entries(&response["headers"]) {
            headers.insert(name.clone(), json!({"schema": self.shape(header)?}));
        }
        if !headers.is_empty() {
            converted.insert("headers".into(), headers.into());
        }
        if let Some(schema) = schema {
            let content = json!({media_type: {"schema": self.schema(schema)?}});
            converted.insert("content".into(), content);
        }
        Ok(converted.into())
    }

    /// `size` is the parameter that sets the page's size; `items`, the key of a wrapped list.
    fn paging(&self, operation: &Value) -> Result<Option<Value>> {
        let takes = |name: &str| {
            elements(&operation["parameters"]).any(|p| p["in"] == "query" && p["name"] == name)
        };
        if !takes("page") {
            return Ok(None);
        }
        let mut paging = json!({"style": "page"});
        if let Some(size) = ["limit", "per_page"].into_iter().find(|name| takes(name)) {
            paging["size"] = size.into();
        }
        let response = follow(self.swagger, &operation["responses"]["200"])?;
        let schema = follow(self.swagger, &response["schema"])?;
        let lists: Vec<_> = entries(&schema["properties"])
            .filter(|(_, property)| property["type"] == "array")
            .collect();
        match lists.as_slice() {
            _ if schema["type"] == "array" => {}
            [(key, _)] => paging["items"] = key.as_str().into(),
            _ => return Ok(None),
        }
        Ok(Some(paging))
    }
}
