//! The one `cursor` argument. It holds all that the next page needs, so any replica can serve it.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    answer::digest,
    failure::{Failure, Result},
    input::Arguments,
    model::{Tier, Tool},
};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Cursor {
    /// A digest of the call that it continues.
    #[serde(rename = "c")]
    call: String,
    /// That call's optional arguments, so that the next need not repeat them.
    #[serde(rename = "o", skip_serializing_if = "Map::is_empty")]
    optional: Map<String, Value>,
    /// The tool's own place in the upstream's list.
    #[serde(rename = "p", skip_serializing_if = "Option::is_none")]
    pub position: Option<Value>,
    /// How many items or bytes from that place were already given.
    #[serde(rename = "s", skip_serializing_if = "Option::is_none")]
    pub skip: Option<usize>,
    /// The key of the last item given, or a digest of the text.
    #[serde(rename = "a", skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

impl Cursor {
    /// Checks a call's arguments, completing them from its cursor.
    pub fn with_arguments(
        tool: &Tool,
        tier: Tier,
        mut raw: Map<String, Value>,
    ) -> Result<(Arguments, Self)> {
        if tool.paging.is_none() {
            return Ok((
                Arguments::check(tool.inputs_in(tier), raw)?,
                Self::default(),
            ));
        }
        let text = match raw.get("cursor") {
            None | Some(Value::Null) => None,
            Some(Value::String(text)) => Some(text.trim()).filter(|text| !text.is_empty()),
            // Such as a page's number, which must not be answered with the first page.
            Some(_) => return Err(Self::unreadable()),
        };
        let earlier = text.map(Self::decode).transpose()?;
        for (name, value) in earlier.iter().flat_map(|earlier| &earlier.optional) {
            if raw.get(name).is_none_or(Value::is_null) {
                raw.insert(name.clone(), value.clone());
            }
        }
        let given = Arguments::check(tool.inputs_in(tier), raw)?;
        let own: Vec<Option<&Value>> = tool
            .inputs
            .iter()
            .map(|input| given.get(input.name))
            .collect();
        let call = digest(serde_json::json!([tool.name, own]).to_string().as_bytes());
        if earlier.as_ref().is_some_and(|earlier| earlier.call != call) {
            return Err(Failure::usage(
                "`cursor` continues a call with other arguments. Repeat those, or leave `cursor` out to start again.",
            ));
        }
        let optional = tool
            .all_inputs()
            .filter(|input| !input.required && input.name != "cursor");
        let optional = optional
            .filter_map(|input| Some((input, given.get(input.name)?)))
            .filter(|(input, value)| input.default != Some(&value.to_string()))
            .map(|(input, value)| (input.name.to_owned(), value.clone()))
            .collect();
        Ok((
            given,
            Self {
                call,
                optional,
                ..earlier.unwrap_or_default()
            },
        ))
    }

    pub fn encode(&self) -> String {
        URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).unwrap_or_default())
    }

    fn decode(text: &str) -> Result<Self> {
        let json = URL_SAFE_NO_PAD
            .decode(text)
            .map_err(|_| Self::unreadable())?;
        serde_json::from_slice(&json).map_err(|_| Self::unreadable())
    }

    pub fn unreadable() -> Failure {
        Failure::usage(
            "`cursor` is not one that this tool gave. Pass `next_cursor` unchanged, or leave it out to start again.",
        )
    }

    pub fn outdated() -> Failure {
        Failure::refused(
            "The data has changed since `cursor` was given, so the next page would be wrong. Leave `cursor` out to start again.",
        )
    }
}
