//! Prompts, and the completion of their arguments and of resource templates'.

use serde_json::{Map, Value};

use crate::{
    Caller, Registry, directory,
    expanded::PROMPTS,
    failure::{Failure, Result, clipped},
    input::{Arguments, fill},
    model::{Input, Prompt, TargetKind},
};

impl Registry {
    /// Those whose tools `caller` may all call.
    pub fn prompts(&self, caller: &Caller) -> Vec<&'static Prompt> {
        PROMPTS
            .iter()
            .filter(|prompt| prompt.tools.iter().all(|tool| self.offers(caller, tool)))
            .collect()
    }

    pub fn prompt(
        &self,
        caller: &Caller,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<(&'static Prompt, String)> {
        let prompt = self
            .prompts(caller)
            .into_iter()
            .find(|prompt| prompt.name == name);
        let prompt = prompt.ok_or_else(|| {
            Failure::usage(format!("There is no prompt `{}`.", clipped(name, 100)))
        })?;
        let given = Arguments::check(prompt.inputs.iter(), arguments)?;
        Ok((prompt, fill(prompt.text, given.all(), "(not given)")))
    }

    /// The names that the argument of a prompt or resource template could take: those that begin
    /// with `typed`, then those that hold it.
    pub async fn complete(
        &self,
        caller: &Caller,
        prompt_or_uri: &str,
        argument: &str,
        typed: &str,
    ) -> Result<Vec<String>> {
        let of_prompt = self
            .prompts(caller)
            .into_iter()
            .find(|prompt| prompt.name == prompt_or_uri)
            .map(|prompt| prompt.inputs);
        let resource = self
            .resources(caller)
            .into_iter()
            .find(|resource| resource.uri == prompt_or_uri);
        let inputs: &[Input] = of_prompt
            .or_else(|| Some(self.find(resource?.tool).ok()?.tool.inputs))
            .unwrap_or_default();
        if !inputs
            .iter()
            .any(|input| input.name == argument && input.target == Some(TargetKind::Pipeline))
        {
            return Ok(Vec::new());
        }
        let typed = typed.to_lowercase();
        let place = |name: String| Some((name.to_lowercase().find(&typed)? > 0, name));
        let mut names: Vec<(bool, String)> = directory::pipelines(caller)
            .await?
            .into_iter()
            .filter_map(|it| place(it.name))
            .collect();
        names.sort();
        Ok(names.into_iter().map(|(_, name)| name).collect())
    }
}
