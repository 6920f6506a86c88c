//! The change that a pull request or a branch would make to a config repository.

use super::{foresight, lookup, wire};
use crate::{
    context::Context,
    expanded::arguments::CheckConfigChange,
    failure::{Failure, Result},
    functions::config_repo::{self, Proposal},
    input::Repository,
};

/// The change, how a verdict names it, and the branch that it goes to.
pub(crate) async fn named(
    cx: &Context<'_>,
    given: &CheckConfigChange,
) -> Result<(Proposal, String, Option<String>)> {
    let name = &given.repository;
    match (given.number, &given.branch) {
        (Some(number), None) => {
            let pull = lookup::pull(cx, name, number).await?;
            if pull.merged {
                return Err(Failure::refused(format!(
                    "Pull request {number} is merged already. Check `{}` as `branch`.",
                    pull.base.label
                )));
            }
            let proposal = of_pull(cx, name, &pull).await?;
            Ok((proposal, format!("{name}#{number}"), Some(pull.base.label)))
        }
        (None, Some(branch)) => {
            let proposal = Proposal::Edited(
                Some(lookup::commit(cx, name, branch).await?.sha),
                Vec::new(),
            );
            let branch = lookup::branch_name(branch);
            Ok((
                proposal,
                format!("`{branch}` of {name}"),
                Some(branch.to_owned()),
            ))
        }
        _ => Err(Failure::usage(
            "Give either a pull request's `number` or a `branch`.",
        )),
    }
}

pub(super) async fn foresee_merge(cx: &Context<'_>, name: &Repository, pull: &wire::Pull) {
    if !cx.options.gocd {
        return;
    }
    let read = async {
        let request =
            in_repository!(cx, name, repo_get_pull_request_files).index(pull.issue.number);
        let files = request.items().all().await?.into_iter();
        let paths = files.flat_map(|it| it.previous_filename.into_iter().chain([it.filename]));
        Ok((Vec::from_iter(paths), of_pull(cx, name, pull).await?))
    };
    if let Some((paths, proposal)) =
        foresight::checked(cx, "whether it changes GoCD's config", read.await)
    {
        Box::pin(config_repo::foresee(
            cx,
            name,
            &pull.base.label,
            &paths,
            &proposal,
        ))
        .await;
    }
}

async fn of_pull(cx: &Context<'_>, name: &Repository, pull: &wire::Pull) -> Result<Proposal> {
    let merge_base = super::unless_empty(pull.merge_base.clone());
    Ok(Proposal::Merge {
        head: pull.head.sha.clone(),
        base: lookup::branch(cx, name, &pull.base.label).await?.commit.id,
        merge_base: merge_base.ok_or_else(|| Failure::bad_reply("it names no merge base"))?,
    })
}
