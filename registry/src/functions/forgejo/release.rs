//! Making a release. Where its tag exists, the forge ignores the target without a word.

use forgeline_sdk::forgejo::types::CreateReleaseOption;
use schemars::JsonSchema;
use serde::Serialize;

use super::{foresight, lookup};
use crate::{
    context::Context,
    expanded::arguments::ForgejoReleaseCreate,
    failure::{Failure, Result},
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Released {
    ok: bool,
    detail: String,
    tag: String,
    /// The commit that is released.
    sha: String,
    url: Option<String>,
}

pub(crate) async fn create(cx: &Context<'_>, given: ForgejoReleaseCreate) -> Result<Released> {
    let (name, tag) = (
        &given.repository,
        given.tag.trim_start_matches("refs/tags/"),
    );
    let repository = lookup::repository(cx, name).await?;
    foresight::refuse_archived(cx, &repository)?;
    if cx.is_dry_run() && repository.is_read_only() {
        cx.refuse(format!("A release takes write access to `{name}`."))?;
    }
    let tagged =
        lookup::if_found(lookup::named_commit(cx, name, &format!("refs/tags/{tag}")).await)?;
    let sha = match (&tagged, &given.target) {
        (Some(commit), None) => commit.sha.clone(),
        (_, target) => {
            lookup::commit(
                cx,
                name,
                target.as_ref().unwrap_or(&repository.default_branch),
            )
            .await?
            .sha
        }
    };
    if let Some(commit) = &tagged {
        let release = in_repository!(cx, name, repo_get_release_by_tag)
            .tag(tag)
            .send()
            .await;
        if lookup::if_found(release.map_err(Failure::from))?.is_some() {
            cx.refuse(format!("`{tag}` has a release already."))?;
        } else if commit.sha != sha {
            cx.refuse(format!(
                "The tag `{tag}` exists, at {}, and `target` is {sha}. Choose another tag, or leave `target` out.",
                commit.sha
            ))?;
        }
    }
    let body = CreateReleaseOption {
        tag_name: tag.to_owned(),
        target_commitish: Some(sha.clone()),
        name: Some(given.title.unwrap_or_else(|| tag.to_owned())),
        body: given.body,
        draft: given.draft,
        prerelease: given.prerelease,
        ..Default::default()
    };
    let release = in_repository!(cx, name, repo_create_release)
        .body(body)
        .send()
        .await?
        .decode()
        .await?;
    let detail = match (release.draft == Some(true), tagged) {
        (true, None) => format!("Saved a draft. The tag `{tag}` is made when it is published."),
        (true, Some(_)) => format!("Saved a draft for the tag `{tag}`."),
        (false, None) => format!("Tagged {sha} as `{tag}`, and released it."),
        (false, Some(_)) => format!("Released the existing tag `{tag}`."),
    };
    Ok(Released {
        ok: true,
        detail,
        tag: tag.to_owned(),
        sha,
        url: release.html_url,
    })
}
