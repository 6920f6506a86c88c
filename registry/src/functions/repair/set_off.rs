//! A write that starts one run may start others. Each such write names them, and the policy covers them.

use forgeline_delivery::{
    graph::{SetOff, Started},
    model::Repository,
};

use crate::{context::Context, failure::Result, functions::question::listed};

const MAX_NAMED: usize = 20;

pub(super) fn announce(cx: &Context<'_>, set_off: &SetOff) -> Result<()> {
    let named = |it: &Started| match &it.environment {
        Some(environment) => format!("{} ({environment})", it.name),
        None => it.name.clone(),
    };
    if !set_off.pipelines.is_empty() {
        let pipelines = listed(set_off.pipelines.iter().map(named), MAX_NAMED);
        cx.warn(format!("With no gate between, this may start {pipelines}."));
    }
    match cx.options.policy.refusal_downstream(cx.tier, set_off) {
        Some(refusal) => cx.refuse(refusal),
        None => Ok(()),
    }
}

/// For an unpause or an unlock, after which a change that was waiting starts a run.
pub(crate) async fn of_resuming(cx: &Context<'_>, pipeline: &str) -> Result<()> {
    announce(cx, &SetOff::of_resuming(cx.reader(), pipeline).await)
}

/// For a merge or a commit.
pub(crate) async fn of_push(cx: &Context<'_>, repository: &Repository, branch: &str) -> Result<()> {
    if !cx.options.gocd {
        return Ok(());
    }
    let set_off = SetOff::of_push(&cx.reader().repo(repository), branch).await;
    announce(cx, &set_off)?;
    match cx
        .options
        .policy
        .refusal_unseen(cx.reader())
        .await
        .filter(|_| !set_off.has_gaps)
    {
        Some(refusal) => cx.refuse(refusal),
        None => Ok(()),
    }
}
