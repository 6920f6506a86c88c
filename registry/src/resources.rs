//! Resources: one field of a read tool's answer, under a URI.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::{
    Caller, Channel, Registry,
    expanded::RESOURCES,
    failure::{Failure, Result, clipped},
    model::Resource,
};

impl Resource {
    pub fn is_template(&self) -> bool {
        self.uri.contains('{')
    }

    /// Whether `uri` is this resource's, or fits its template.
    pub fn has(&self, uri: &str) -> bool {
        self.arguments(uri).is_some()
    }

    /// The arguments that `uri` gives its tool, if it is this resource's.
    fn arguments(&self, uri: &str) -> Option<Map<String, Value>> {
        let (wanted, given): (Vec<&str>, Vec<&str>) =
            (self.uri.split('/').collect(), uri.split('/').collect());
        let mut arguments = Map::new();
        for (wanted, given) in wanted.iter().zip(&given) {
            match wanted
                .strip_prefix('{')
                .and_then(|rest| rest.strip_suffix('}'))
            {
                Some(name) => drop(arguments.insert(
                    name.to_owned(),
                    percent_decode_str(given).decode_utf8_lossy().into(),
                )),
                None if wanted == given => {}
                None => return None,
            }
        }
        (wanted.len() == given.len()).then_some(arguments)
    }
}

impl Registry {
    /// Those whose tool `caller` may call.
    pub fn resources(&self, caller: &Caller) -> Vec<&'static Resource> {
        RESOURCES
            .iter()
            .filter(|resource| self.offers(caller, resource.tool))
            .collect()
    }

    pub async fn read(&self, caller: &Caller, uri: &str) -> Result<Value> {
        self.read_over(Channel::default(), caller, uri).await
    }

    pub async fn read_over(&self, channel: Channel, caller: &Caller, uri: &str) -> Result<Value> {
        let found = RESOURCES
            .iter()
            .find_map(|resource| Some((resource, resource.arguments(uri)?)));
        let (resource, arguments) = found.ok_or_else(|| {
            Failure::not_found(format!("There is no resource `{}`.", clipped(uri, 200)))
        })?;
        let mut answer = self
            .call_over(
                &Channel {
                    whole: true,
                    ..channel
                },
                caller,
                resource.tool,
                arguments,
            )
            .await?;
        Ok(answer
            .get_mut(resource.field)
            .map(Value::take)
            .unwrap_or_default())
    }
}
