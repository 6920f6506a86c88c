//! The policy's hold on pipelines that a write does not name, but may start.

use std::sync::Arc;

use forgeline_delivery::{
    Reader,
    graph::{SetOff, Started},
    model::Search,
};
use forgeline_sdk::Scope;
use serde_json::Value;

use super::{ENVIRONMENT, Policy, Rule};
use crate::{Tier, context::Context, expanded::TOOLS, input::Arguments, model::TargetKind};

const OPERATOR: &str = "Only this server's operator can change the policy";

impl Policy {
    /// Why a write may not set these pipelines off. A `downstream` rule takes the place of a
    /// pipeline's other rules.
    pub(crate) fn refusal_downstream(&self, tier: Tier, set_off: &SetOff) -> Option<String> {
        let first = self.protecting(tier).next()?;
        for started in &set_off.pipelines {
            let Started {
                name,
                group,
                environment,
                ..
            } = started;
            let rules = match self.deciding(TargetKind::Downstream, &[name]) {
                Some(own) => [Some(own), None, None],
                None => [
                    self.deciding(TargetKind::Pipeline, &[name]),
                    self.deciding(TargetKind::Group, group.as_slice()),
                    self.deciding(ENVIRONMENT, environment.as_slice()),
                ],
            };
            if let Some(rule) = rules.into_iter().flatten().find(|rule| rule.tier < tier) {
                return Some(format!(
                    "This may start `{name}`, with no gate between, and the policy rule `{}` covers that. {OPERATOR}: `downstream:{name}={tier}` would let upstream runs start it.",
                    rule.text
                ));
            }
        }
        set_off.has_gaps.then(|| {
            format!(
                "Not all the pipelines that this may start could be found, and the policy rule `{}` may cover one. That takes a GoCD token that can view them. {OPERATOR}.",
                first.text
            )
        })
    }

    /// GoCD names a pipeline's dependants to anyone, but a repository's only to those who may view them.
    pub(crate) async fn refusal_unseen(&self, reader: &Reader) -> Option<String> {
        self.protecting(Tier::Actions).next()?;
        let graph = reader.graph().await.unwrap_or_default();
        let is_seen = |rule: &Rule| {
            graph.nodes().any(|node| match rule.kind {
                TargetKind::Group => rule.matcher.is_match(&node.group),
                ENVIRONMENT => node.environment.iter().any(|it| rule.matcher.is_match(it)),
                _ => rule.matcher.is_match(&node.name),
            })
        };
        let unseen = self.protecting(Tier::Actions).find(|rule| !is_seen(rule))?;
        // Only a system admin, who sees every pipeline, may read this.
        let is_admin = !matches!(reader.maintenance(true).await, Search::Unknown);
        (!is_admin).then(|| {
            format!(
                "The policy rule `{}` covers no pipeline that you can see, so whether this starts one could not be checked. {OPERATOR}.",
                unseen.text
            )
        })
    }

    fn protecting(&self, tier: Tier) -> impl Iterator<Item = &Rule> {
        use TargetKind::{Downstream, Group, Pipeline};
        let is_lifted = move |rule: &Rule| {
            let mut others = self
                .rules
                .iter()
                .filter(|it| it.kind == Downstream && it.tier >= tier);
            others.any(|it| {
                it.matcher.glob().glob() == "*"
                    || (rule.kind == Pipeline && it.matcher.glob() == rule.matcher.glob())
            })
        };
        self.rules.iter().filter(move |rule| {
            rule.tier < tier
                && (rule.kind == Downstream
                    || (matches!(rule.kind, Pipeline | Group | ENVIRONMENT) && !is_lifted(rule)))
        })
    }
}

impl Context<'_> {
    /// Why the policy would refuse a call that an answer is about to suggest.
    pub async fn policy_refusal(&self, tool: &str, arguments: &Value) -> Option<String> {
        let policy = &self.options.policy;
        let tool = TOOLS
            .iter()
            .find(|it| it.name == tool && it.writes() && !policy.rules.is_empty())?;
        let given = Arguments::check(tool.all_inputs(), arguments.as_object()?.clone()).ok()?;
        match self.options.policy_refusal(self.caller, tool, &given).await {
            Ok(None) => {}
            Ok(refusal) => return refusal,
            Err(failure) => return Some(failure.message),
        }
        policy.protecting(Tier::Actions).next()?;
        // With that tool's own reads, and no write.
        let scope = Arc::new(Scope::new(tool.operations, true));
        let reader = self
            .caller
            .reader(&scope, &self.options.forgejo_host_aliases);
        let text = |name| given.get(name).and_then(Value::as_str);
        let set_off = match tool.name {
            "trigger_pipeline" => SetOff::of_trigger(&reader, text("name")?).await,
            "unpause_pipeline" | "unlock_pipeline" => {
                SetOff::of_resuming(&reader, text("name")?).await
            }
            "run_stage" | "rerun_jobs" => {
                let counter = given.get("pipeline_counter")?.as_i64()?;
                let run = reader.run(text("pipeline")?, counter).await.ok()?;
                let first = run
                    .stages
                    .iter()
                    .position(|it| Some(&*it.name) == text("stage"))?;
                SetOff::of_stages(&reader, &run, first).await
            }
            _ => return None,
        };
        policy.refusal_downstream(Tier::Actions, &set_off)
    }

    /// Takes out of an answer's `next` what the policy would refuse.
    pub async fn drop_forbidden_suggestions(&self, answer: &mut Value) {
        let Some(Value::Array(next)) = answer.get_mut("next") else {
            return;
        };
        for call in std::mem::take(next) {
            let tool = call["tool"].as_str().unwrap_or_default();
            if Box::pin(self.policy_refusal(tool, &call["arguments"]))
                .await
                .is_none()
            {
                next.push(call);
            }
        }
    }
}
