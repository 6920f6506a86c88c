//! GoCD's preflight of a config repository: as `check_config_change`, and within a dry run.

mod errors;
mod proposal;

use forgeline_delivery::{
    Repo,
    model::{ConfigRepository, FilePatterns},
};
use schemars::JsonSchema;
use serde::Serialize;

use self::errors::ConfigError;
pub(crate) use self::proposal::{Edit, Proposal};
use super::{
    forgejo::config_change,
    question::{counted, listed},
};
use crate::{
    context::Context,
    expanded::arguments::CheckConfigChange,
    failure::{Failure, Result},
    input::Repository,
};

const MAX_ERRORS_WARNED: usize = 10;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Checked {
    verdict: String,
    valid: bool,
    errors: Vec<ConfigError>,
    /// The commit that was checked. A pull request's is laid over its base branch.
    sha: String,
    config_repos: Vec<String>,
    files: Vec<String>,
}

#[derive(Default)]
struct Findings {
    errors: Vec<ConfigError>,
    files: Vec<String>,
}

pub(crate) async fn check(cx: &Context<'_>, given: CheckConfigChange) -> Result<Checked> {
    let (proposal, subject, branch) = config_change::named(cx, &given).await?;
    let repo = cx.reader().repo(&given.repository);
    let readers = reading(cx, &repo, branch.as_deref()).await?;
    if readers.is_empty() {
        return Err(Failure::not_found(format!(
            "No config repository that you may view reads {}, so nothing was checked. GoCD runs this check only for a system admin.",
            repo.name()
        )));
    }
    let Findings { errors, files } = preflight(cx, &repo, &readers, &proposal).await?;
    let verdict = match &errors[..] {
        [] => format!(
            "GoCD would accept {subject}: {} passed its preflight, which passes over a misspelt optional key.",
            counted(files.len(), "config file")
        ),
        [first, ..] => format!(
            "GoCD would reject {subject}, for {}. {first}",
            counted(errors.len(), "error")
        ),
    };
    Ok(Checked {
        verdict,
        valid: errors.is_empty(),
        errors,
        sha: proposal.commit().to_owned(),
        config_repos: readers.into_iter().map(|it| it.id).collect(),
        files,
    })
}

/// Says in a dry run what GoCD would make of a change to `paths`, if it reads any of them.
pub(crate) async fn foresee(
    cx: &Context<'_>,
    name: &Repository,
    branch: &str,
    paths: &[String],
    proposal: &Proposal,
) {
    if !cx.options.gocd || !cx.is_dry_run() {
        return;
    }
    let repo = cx.reader().repo(name);
    let touches = |patterns: Option<&FilePatterns>| {
        patterns.is_some_and(|it| paths.iter().any(|path| it.has(path)))
    };
    let looks_like_config = touches(FilePatterns::usual().as_ref());
    let found = match reading(cx, &repo, Some(branch)).await {
        Err(failure) if failure.is_out_of_reach() && !looks_like_config => return,
        Ok(readers) if readers.is_empty() && !looks_like_config => return,
        Ok(readers) if readers.is_empty() => Err(Failure::refused(
            "No config repository that you may view reads this repository, and only a system admin may run the check.",
        )),
        Ok(mut readers) => {
            readers.retain(|it| it.files.is_none() || touches(it.files.as_ref()));
            if readers.is_empty() {
                return;
            }
            preflight(cx, &repo, &readers, proposal).await
        }
        Err(failure) => Err(failure),
    };
    match found {
        Ok(Findings { errors, .. }) if errors.is_empty() => cx.warn(
            "The config files pass GoCD's preflight, which passes over a misspelt optional key.",
        ),
        Ok(Findings { errors, .. }) => {
            cx.warn(format!(
                "GoCD would reject this config, for {}, and keep its last good one. The forge would take the change all the same, so mend it first.",
                counted(errors.len(), "error")
            ));
            (errors.iter().take(MAX_ERRORS_WARNED)).for_each(|error| cx.warn(error.to_string()));
        }
        Err(failure) => cx.warn(format!(
            "Could not check whether GoCD accepts this as config. {failure}"
        )),
    }
}

/// The files that define a pipeline, as GoCD last read them.
pub(crate) async fn defining(cx: &Context<'_>, id: &str, pipeline: &str) -> Option<String> {
    let reader = cx.reader();
    let all = reader.config_repositories().await.ok()?;
    let own = all.iter().find(|it| it.id == id)?;
    let repo = reader.repo(&reader.hosts.repository(own.remote.as_ref()?)?);
    let blobs = repo
        .config_blobs(own.last_good.as_ref()?, own.files.as_ref()?)
        .await
        .ok()?;
    // A file is mostly named after its pipeline, which spares reading the rest.
    let is_likely =
        |(path, _): &(String, String)| path.to_lowercase().contains(&pipeline.to_lowercase());
    for blobs in <[_; 2]>::from(blobs.into_iter().partition(is_likely)) {
        let files = repo.config_files(&blobs).await.ok()?;
        let defines = |names: Vec<String>| names.iter().any(|it| it.eq_ignore_ascii_case(pipeline));
        if let Some(file) = files.into_iter().find(|file| defines(file.pipelines())) {
            return Some(file.path);
        }
    }
    None
}

/// Those that follow `branch`; or else all, since a change is on its way to one of them.
async fn reading(
    cx: &Context<'_>,
    repo: &Repo<'_>,
    branch: Option<&str>,
) -> Result<Vec<ConfigRepository>> {
    let mut all = repo.as_config_repositories().await?;
    let follows = |it: &ConfigRepository| it.branch.as_deref() == branch;
    if all.iter().any(follows) {
        all.retain(follows);
    } else if all.iter().any(|it| it.branch != all[0].branch) {
        let branches = listed(all.iter().filter_map(|it| it.branch.as_ref()), 5);
        cx.warn(format!(
            "GoCD reads config from the branches {branches}, and this is checked in place of each."
        ));
    }
    Ok(all)
}

async fn preflight(
    cx: &Context<'_>,
    repo: &Repo<'_>,
    readers: &[ConfigRepository],
    proposal: &Proposal,
) -> Result<Findings> {
    let mut found = Findings::default();
    for reader in readers {
        let ConfigRepository { id, plugin_id, .. } = reader;
        let patterns = reader.files.as_ref().ok_or_else(|| {
            Failure::refused(format!(
                "It is not known which files the plugin `{plugin_id}` reads for `{id}`."
            ))
        })?;
        let files = proposal.files(cx, repo, patterns).await?;
        if files.is_empty() {
            return Err(Failure::refused(format!(
                "No file matches {}, so GoCD would drop all that `{id}` defines. Its preflight cannot check that.",
                listed(&patterns.written, 5)
            )));
        }
        let reasons = cx.reader().preflight(reader, &files).await?;
        found.errors.extend(
            reasons
                .iter()
                .flat_map(|text| ConfigError::all_in(text, &files)),
        );
        found.files.extend(files.into_iter().map(|file| file.path));
    }
    Ok(found)
}
