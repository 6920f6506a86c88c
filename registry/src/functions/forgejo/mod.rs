//! The Forgejo tools that do more than select from one reply.

/// The builder of an operation on a repository.
macro_rules! in_repository {
    ($cx:expr, $repository:expr, $operation:ident) => {
        $cx.forgejo()?
            .$operation()
            .owner(&$repository.owner)
            .repo(&$repository.name)
    };
}

pub(crate) mod comments;
pub(crate) mod commit_files;
pub(crate) mod commits;
pub(crate) mod config_change;
pub(crate) mod contents;
pub(crate) mod diff;
mod excerpt;
pub(crate) mod file_write;
mod foresight;
pub(crate) mod issue_edit;
pub(crate) mod issues;
mod lists;
mod lookup;
pub(crate) mod merge;
mod names;
mod newest_first;
mod protection;
pub(crate) mod pulls;
pub(crate) mod release;
pub(crate) mod repositories;
pub(crate) mod review;
pub(crate) mod review_request;
pub(crate) mod reviews;
mod start;
pub(crate) mod statuses;
pub(crate) mod teams;
mod wanted;
mod wire;

/// Forgejo writes `""` for much that is unset.
fn unless_empty(text: impl Into<Option<String>>) -> Option<String> {
    text.into().filter(|text| !text.is_empty())
}

/// "`a`, `b` and `c`", for a message.
fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let names = Vec::from_iter(names);
    quoted_of(&names[..names.len().min(MAX_QUOTED)], names.len())
}

const MAX_QUOTED: usize = 20;

/// The same, given only the first of `count` names.
fn quoted_of(first: &[impl std::fmt::Display], count: usize) -> String {
    let more = (count > first.len()).then(|| format!("{} more", count - first.len()));
    let names = first.iter().map(|name| format!("`{name}`"));
    super::question::listed(names.chain(more), usize::MAX)
}
