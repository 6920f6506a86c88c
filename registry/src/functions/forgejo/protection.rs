//! How a pull request stands with the rules of its base branch.

use forgeline_macros::Narrow;
use forgeline_sdk::{ErrorKind, forgejo::types::PullReview};
use globset::Glob;
use serde::Deserialize;

use super::{lookup, quoted, reviews, statuses, wire};
use crate::{context::Context, failure::Result, input::Repository};

#[derive(Default)]
pub(super) struct Standing {
    pub unmet: Vec<String>,
    /// What stops a merge under a rule that only the repository's admins may read.
    pub doubts: Vec<String>,
    /// What stops no merge, and should be known before one.
    pub remarks: Vec<String>,
}

/// Whether reviews and checks are read even where no rule asks for them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    Required,
    All,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::BranchProtection)]
struct Rule {
    block_on_rejected_reviews: bool,
    block_on_official_review_requests: bool,
    block_on_outdated_branch: bool,
    #[serde(default)]
    ignore_stale_approvals: bool,
}

type Blocks = fn(&Rule) -> bool;

pub(super) fn draft_or_conflict(pull: &wire::Pull) -> Option<String> {
    let (number, base) = (pull.issue.number, &pull.base.label);
    if pull.draft {
        return Some(format!(
            "Pull request {number} is a draft. Take the prefix, such as `WIP:`, off its title first."
        ));
    }
    (!pull.mergeable).then(|| format!(
        "Pull request {number} conflicts with `{base}`, or Forgejo is still checking that; its API does not say which. If either branch was just pushed, try again shortly; else resolve the conflicts."
    ))
}

pub(super) async fn of(
    cx: &Context<'_>,
    name: &Repository,
    pull: &wire::Pull,
    depth: Depth,
) -> Result<Standing> {
    let base = &pull.base.label;
    let branch = lookup::branch(cx, name, base).await?;
    let mut standing = Standing::default();
    if !branch.user_can_merge {
        standing
            .unmet
            .push(format!("This user may not merge into `{base}`."));
    }
    if depth == Depth::All || branch.protected {
        let all = reviews::all(cx, name, pull.issue.number).await?;
        let conditions = standing.weigh_reviews(pull, &branch, &reviews::standing(&all));
        standing.apply_rule(cx, name, &branch, conditions).await?;
    }
    if depth == Depth::All || branch.enable_status_check {
        standing.weigh_checks(
            &branch,
            &statuses::of_commit(cx, name, &pull.head.sha).await?,
        );
    }
    Ok(standing)
}

impl Standing {
    /// Gives what holds of it, each with the setting under which that stops a merge.
    fn weigh_reviews(
        &mut self,
        pull: &wire::Pull,
        branch: &wire::Branch,
        verdicts: &[&PullReview],
    ) -> Vec<(String, Blocks)> {
        let (base, needs) = (&pull.base.label, branch.required_approvals);
        let official = |state: &'static str| {
            (verdicts.iter())
                .filter(move |it| reviews::state(it) == state && it.official == Some(true))
        };
        let who = |state| {
            Some(quoted(official(state).map(|it| reviews::reviewer(it))))
                .filter(|it| !it.is_empty())
        };
        let mut conditions: Vec<(String, Blocks)> = Vec::new();
        let has = official("approved").count();
        if has < needs {
            self.unmet.push(format!(
                "It has {has} of the {needs} approvals that `{base}` requires."
            ));
        } else if official("approved")
            .filter(|it| it.stale != Some(true))
            .count()
            < needs
        {
            let fact = "An approval that it needs is of earlier changes.".to_owned();
            conditions.push((fact, |rule| rule.ignore_stale_approvals));
        }
        if let Some(who) = who("changes_requested") {
            conditions.push((format!("Changes are requested by {who}."), |rule| {
                rule.block_on_rejected_reviews
            }));
        }
        if let Some(who) = who("requested") {
            conditions.push((format!("It awaits a review by {who}."), |rule| {
                rule.block_on_official_review_requests
            }));
        }
        if branch.protected
            && pull
                .merge_base
                .as_ref()
                .is_some_and(|it| *it != branch.commit.id)
        {
            conditions.push((format!("It is behind `{base}`."), |rule| {
                rule.block_on_outdated_branch
            }));
        }
        conditions
    }

    async fn apply_rule(
        &mut self,
        cx: &Context<'_>,
        name: &Repository,
        branch: &wire::Branch,
        conditions: Vec<(String, Blocks)>,
    ) -> Result<()> {
        let rule_name = super::unless_empty(branch.effective_branch_protection_name.clone());
        let mut rule: Option<Rule> = None;
        if let Some(rule_name) = rule_name.filter(|_| !conditions.is_empty()) {
            rule = match in_repository!(cx, name, repo_get_branch_protection)
                .name(rule_name)
                .send()
                .await
            {
                Err(error) if error.kind() == ErrorKind::Forbidden => None,
                reply => Some(reply?.read().await?),
            };
        }
        for (fact, blocks) in conditions {
            match &rule {
                Some(rule) if blocks(rule) => self.unmet.push(format!("{fact} Under the branch's protection, that stops a merge.")),
                None if branch.protected => self.doubts.push(format!(
                    "{fact} Could not check whether that stops a merge: only the repository's admins may read the rule."
                )),
                _ => self.remarks.push(format!("{fact} That stops no merge here.")),
            }
        }
        Ok(())
    }

    fn weigh_checks(&mut self, branch: &wire::Branch, statuses: &[statuses::Status]) {
        let patterns = match &branch.status_check_contexts[..] {
            _ if !branch.enable_status_check => &[],
            [] => &["*".to_owned()][..],
            patterns => patterns,
        };
        let globs = patterns
            .iter()
            .filter_map(|it| Some((it, Glob::new(it).ok()?.compile_matcher())));
        let required = Vec::from_iter(globs);
        for (pattern, glob) in &required {
            // They come worst first.
            match statuses.iter().find(|one| glob.is_match(&one.context)) {
                Some(worst) if worst.has_passed() => {}
                Some(worst) => self.unmet.push(format!(
                    "The required check `{}` says {}.",
                    worst.context, worst.state
                )),
                None => self
                    .unmet
                    .push(format!("The required check `{pattern}` has not reported.")),
            }
        }
        for status in statuses {
            let (check, state) = (&status.context, &status.state);
            match required.iter().any(|(_, glob)| glob.is_match(check)) {
                // The forge counts it as passed.
                true if status.was_skipped() => self.remarks.push(format!(
                    "The required check `{check}` was skipped, so it did not run."
                )),
                false if !status.has_passed() => self.remarks.push(format!(
                    "The check `{check}` says {state}, but is not required."
                )),
                _ => {}
            }
        }
    }
}
