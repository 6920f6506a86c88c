//! The other ways to give an argument: under its alias, or as part of a locator. They are undone
//! first, so that the policy, the audit line and the function all see one form.

use forgeline_delivery::model::{GocdSite, Locator};
use serde_json::{Map, Value, json};

use super::is_given;
use crate::{
    Caller,
    failure::{Failure, Result, clipped},
    model::{Input, Kind, Tool},
};

const PART_NAMES: [&str; 5] = ["a run", "a stage", "an attempt", "a job", "a file"];

impl GocdSite for Caller {
    fn gocd_url(&self) -> Result<&str> {
        Ok(self.gocd()?.connection().base_url())
    }
}

pub(crate) fn settle(caller: &Caller, tool: &Tool, raw: &mut Map<String, Value>) -> Result<()> {
    for input in tool.inputs {
        if let Some(alias) = input.alias
            && let Some(value) = raw.shift_remove(alias)
        {
            fill(raw, input, value, &format!("`{alias}`"))?;
        }
    }
    for input in tool.inputs.iter().filter(|input| !input.parts.is_empty()) {
        let text = raw.get(input.name).and_then(Value::as_str);
        let Some(text) = text.filter(|text| text.contains('/')) else {
            continue;
        };
        let at = Locator::parse(caller, text.trim())?;
        let parts = [
            json!(at.counter),
            json!(at.stage),
            json!(at.attempt),
            json!(at.job),
            json!(at.path),
        ];
        // Acting on more than was named would be a surprise.
        if let Some(extra) = parts.iter().rposition(|part| !part.is_null())
            && extra >= input.parts.len()
        {
            return Err(Failure::usage(format!(
                "`{}` names {}, and `{}` takes no more than {}. Shorten it. Nothing was sent.",
                clipped(text, 300),
                PART_NAMES[extra],
                tool.name,
                PART_NAMES[input.parts.len() - 1]
            )));
        }
        raw.insert(input.name.to_owned(), at.pipeline.into());
        for (name, part) in input.parts.iter().zip(parts) {
            if let Some(input) = tool.inputs.iter().find(|input| input.name == *name) {
                let is_list = matches!(input.kind, Kind::List(_)) && !part.is_null();
                let part = if is_list { json!([part]) } else { part };
                fill(raw, input, part, "The locator")?;
            }
        }
    }
    Ok(())
}

fn fill(raw: &mut Map<String, Value>, input: &Input, value: Value, source: &str) -> Result<()> {
    let text = |value: &Value| value.to_string().trim_matches('"').to_lowercase();
    match raw.get(input.name).filter(|own| is_given(own)) {
        _ if !is_given(&value) => {}
        Some(own) if text(own) != text(&value) => {
            return Err(Failure::usage(format!(
                "{source} says {}, but `{}` says {}. Give one of them. Nothing was sent.",
                clipped(&value.to_string(), 300),
                input.name,
                clipped(&own.to_string(), 300)
            )));
        }
        _ => drop(raw.insert(input.name.to_owned(), value)),
    }
    Ok(())
}
