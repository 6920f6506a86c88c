//! Finds labels, milestones and assignees by name. Forgejo drops an unknown one without a word.

use forgeline_sdk::forgejo::types;

use super::{lookup, quoted, wire};
use crate::{
    context::Context,
    failure::{Failure, Result, did_you_mean},
    input::Repository,
};

pub(super) fn same(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

/// What a repository has of one kind.
pub(super) struct Known<T> {
    noun: &'static str,
    items: Vec<(String, T)>,
    /// Why the list may lack some.
    pub gap: Option<String>,
}

impl<T> Known<T> {
    pub fn find(&self, name: &str) -> Option<&T> {
        let exact = self.items.iter().find(|(known, _)| known == name);
        let loose = || self.items.iter().find(|(known, _)| same(known, name));
        exact.or_else(loose).map(|(_, item)| item)
    }

    /// Whether a filter's list of names, which Forgejo splits at commas, can name just this one.
    pub fn can_filter_by(&self, name: &str) -> bool {
        let namesakes = self.items.iter().filter(|(known, _)| same(known, name));
        namesakes.count() == 1 && !name.contains(',')
    }

    /// Says that `name` is not among them.
    pub fn lack(&self, repository: &Repository, name: &str) -> String {
        let names = || self.items.iter().map(|(known, _)| known.as_str());
        let advice = match did_you_mean(name, names()) {
            _ if self.items.is_empty() => " It has none.".to_owned(),
            near if near.is_empty() => format!(" It has {}.", quoted(names())),
            near => near,
        };
        let gap = self.gap.as_deref().unwrap_or_default();
        format!("`{repository}` has no {} `{name}`.{advice}{gap}", self.noun)
    }
}

/// The repository's labels, and its organisation's if one of `wanted` is not among those.
pub(super) async fn labels(
    cx: &Context<'_>,
    name: &Repository,
    wanted: &[String],
) -> Result<Known<wire::Label>> {
    fn named(label: types::Label) -> (String, wire::Label) {
        let (id, name, exclusive) = (label.id, label.name, label.exclusive == Some(true));
        (
            name.clone(),
            wire::Label {
                id,
                name,
                exclusive,
            },
        )
    }
    let mut known = Known {
        noun: "label",
        items: Vec::new(),
        gap: None,
    };
    if wanted.is_empty() {
        return Ok(known);
    }
    let own = in_repository!(cx, name, issue_list_labels).items().all();
    known.items.extend(own.await?.into_iter().map(named));
    if wanted.iter().all(|label| known.find(label).is_some()) {
        return Ok(known);
    }
    let shared = cx.forgejo()?.org_list_labels().org(&name.owner).items();
    match lookup::if_found(shared.all().await.map_err(Failure::from)) {
        Err(failure) if lookup::lacks_scope(&failure) => {
            let gap = " An organisation's labels could not be checked: that takes the scope read:organization.";
            known.gap = Some(gap.to_owned());
        }
        shared => known.items.extend(shared?.into_iter().flatten().map(named)),
    }
    Ok(known)
}

pub(super) async fn milestones(
    cx: &Context<'_>,
    name: &Repository,
) -> Result<Known<wire::Milestone>> {
    let request = in_repository!(cx, name, issue_get_milestones_list).state("all");
    let all = request.items().all().await?;
    let named = |types::Milestone { id, title, .. }| {
        let title = title.unwrap_or_default();
        (title.clone(), wire::Milestone { id, title })
    };
    Ok(Known {
        noun: "milestone",
        items: all.into_iter().map(named).collect(),
        gap: None,
    })
}

/// The logins that can be assigned; `None` where the token may not read them.
pub(super) async fn assignees(
    cx: &Context<'_>,
    name: &Repository,
) -> Result<Option<Known<String>>> {
    let request = in_repository!(cx, name, repo_get_assignees);
    let users: Vec<wire::User> = match request.send().await.map_err(Failure::from) {
        Err(failure) if lookup::lacks_scope(&failure) => {
            cx.warn("Not checked: whether the assignees can be assigned. That takes the scope read:repository.");
            return Ok(None);
        }
        reply => reply?.read().await?,
    };
    let named = |user: wire::User| (user.login.clone(), user.login);
    Ok(Some(Known {
        noun: "assignable user",
        items: users.into_iter().map(named).collect(),
        gap: None,
    }))
}
