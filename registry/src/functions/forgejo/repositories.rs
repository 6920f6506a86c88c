//! Listing repositories, with whichever route the owner and the token's scopes allow.

use forgeline_sdk::ErrorKind;
use schemars::JsonSchema;
use serde::Serialize;

use super::{lists, names, unless_empty, wire};
use crate::{context::Context, expanded::arguments::ForgejoRepoList, failure::Result};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Repositories {
    repositories: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    /// As owner/name.
    repository: String,
    description: Option<String>,
    private: bool,
    archived: bool,
    default_branch: String,
    updated_at: String,
}

pub(crate) async fn list(cx: &Context<'_>, given: ForgejoRepoList) -> Result<Repositories> {
    let found = match &given.owner {
        Some(owner) => of_owner(cx, owner).await?,
        None => of_caller(cx).await?,
    };
    let listed = |found: wire::Repository| Listed {
        repository: found.full_name,
        description: unless_empty(found.description),
        private: found.private,
        archived: found.archived,
        default_branch: found.default_branch,
        updated_at: found.updated_at,
    };
    Ok(Repositories {
        repositories: found.into_iter().map(listed).collect(),
    })
}

async fn of_caller(cx: &Context<'_>) -> Result<Vec<wire::Repository>> {
    let own = cx.forgejo()?.user_current_list_repos();
    let send = |page: u32, size: u32| own.clone().page(page).limit(size).send();
    match lists::paged(cx, send).await {
        Err(failure) if failure.is(ErrorKind::Forbidden) => {}
        result => return result,
    }
    cx.warn("Without the scope read:user, the token cannot list its own repositories. These are all that it can see, other people's public ones included.");
    let all = cx.forgejo()?.repo_search();
    let send = |page: u32, size: u32| all.clone().page(page).limit(size).send();
    lists::paged(cx, send).await
}

/// The routes for an owner count repositories that the caller cannot see.
async fn of_owner(cx: &Context<'_>, owner: &str) -> Result<Vec<wire::Repository>> {
    let of_org = cx.forgejo()?.org_list_repos().org(owner);
    let send = |page: u32, size: u32| of_org.clone().page(page).limit(size).send();
    match lists::sifted(cx, send, |_| true).await {
        Err(failure) if failure.is(ErrorKind::Forbidden) || failure.is(ErrorKind::NotFound) => {}
        result => return result,
    }
    // This one serves organisations too, under another scope.
    let of_user = cx.forgejo()?.user_list_repos().username(owner);
    let send = |page: u32, size: u32| of_user.clone().page(page).limit(size).send();
    match lists::sifted(cx, send, |_| true).await {
        Err(failure) if failure.is(ErrorKind::Forbidden) => {}
        result => return result,
    }
    let all = cx.forgejo()?.repo_search();
    let send = |page: u32, size: u32| all.clone().page(page).limit(size).send();
    let found = lists::sifted(cx, send, |one: &wire::Repository| {
        names::same(one.owner(), owner)
    })
    .await?;
    if found.is_empty() {
        cx.warn(format!(
            "Without the scope read:user, the token cannot check that `{owner}` exists."
        ));
    }
    Ok(found)
}
