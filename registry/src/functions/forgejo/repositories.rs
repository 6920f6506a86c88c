//! Listing repositories, with whichever route the owner and the token's scopes allow.

use forgeline_sdk::ErrorKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{lists, lookup, unless_empty, wire};
use crate::{
    context::Context, expanded::arguments::ForgejoRepoList, failure::Result, paging::numbered,
};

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
    match lists::paged(cx, |page, size| own.clone().page(page).limit(size).send()).await {
        Err(failure) if failure.is(ErrorKind::Forbidden) => {
            cx.warn("Without the scope read:user, the token cannot list its own repositories. These are all that it can see, other people's public ones included.");
            visible(cx).await
        }
        result => result,
    }
}

async fn visible(cx: &Context<'_>) -> Result<Vec<wire::Repository>> {
    #[derive(Deserialize)]
    struct Found {
        #[serde(deserialize_with = "forgeline_sdk::lenient::null_as_default")]
        data: Vec<wire::Repository>,
    }
    numbered(cx, |page| async move {
        let search = cx.forgejo()?.repo_search();
        let reply = search.page(page.number).limit(page.size).send().await?;
        let total = reply.total_count();
        Ok((reply.narrow::<Found>().await?.data, total))
    })
    .await
}

/// Both routes count repositories that the caller cannot see.
async fn of_owner(cx: &Context<'_>, owner: &str) -> Result<Vec<wire::Repository>> {
    let of_org = cx.forgejo()?.org_list_repos().org(owner);
    let send = |page: u32, size: u32| of_org.clone().page(page).limit(size).send();
    let lacks_scope = match lookup::if_found(lists::sifted(cx, send, |_| true).await) {
        Ok(Some(found)) => return Ok(found),
        Ok(None) => None,
        Err(failure) if failure.is(ErrorKind::Forbidden) => Some(failure),
        Err(failure) => return Err(failure),
    };
    // This one serves organisations too, under another scope.
    let of_user = cx.forgejo()?.user_list_repos().username(owner);
    let send = |page: u32, size: u32| of_user.clone().page(page).limit(size).send();
    match (lists::sifted(cx, send, |_| true).await, lacks_scope) {
        (Err(failure), Some(first)) if failure.is(ErrorKind::Forbidden) => Err(first.and(
            "For a user's repositories it takes read:user. Without `owner`, read:repository is enough.",
        )),
        (result, _) => result,
    }
}
