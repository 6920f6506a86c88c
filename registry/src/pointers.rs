//! Keeps descriptions from pointing to a tool that the caller is not shown: a sentence that names
//! one is left out.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::{expanded::TOOLS, model::Tool};

pub(crate) struct Unlisted(Vec<&'static str>);

impl Unlisted {
    pub fn beside(listed: impl Iterator<Item = &'static Tool> + Clone) -> Self {
        let names = TOOLS.iter().map(|tool| tool.name);
        Self(Vec::from_iter(
            names.filter(|name| listed.clone().all(|it| it.name != *name)),
        ))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(&name)
    }

    pub fn removed_from(&self, text: &str) -> String {
        let sentences = text.split_inclusive(". ");
        let kept = sentences.filter(|sentence| !words(sentence).any(|word| self.has(word)));
        String::from_iter(kept).trim_end().to_owned()
    }

    pub fn removed_from_tool(&self, tool: &rmcp::model::Tool) -> rmcp::model::Tool {
        let mut tool = tool.clone();
        tool.description = (tool.description).map(|text| self.removed_from(&text).into());
        for schema in tool
            .output_schema
            .iter_mut()
            .chain([&mut tool.input_schema])
        {
            self.remove_from_schema(Arc::make_mut(schema));
        }
        tool
    }

    fn remove_from_schema(&self, schema: &mut Map<String, Value>) {
        for (key, value) in schema.iter_mut() {
            match value {
                Value::String(text) if key == "description" => *text = self.removed_from(text),
                Value::Object(inner) => self.remove_from_schema(inner),
                _ => {}
            }
        }
        schema.retain(|key, value| key != "description" || value != "");
    }
}

pub(crate) fn mentioned(tool: &rmcp::model::Tool) -> Vec<&'static str> {
    let text = serde_json::to_string(tool).unwrap_or_default();
    let names = TOOLS.iter().map(|tool| tool.name);
    names.filter(|name| text.contains(name)).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
}
