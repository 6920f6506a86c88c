//! The join of GoCD's runs to the forge's commits and pull requests.

mod address;
mod attribute;
mod between;
mod contents;
mod forge;
mod live;
mod material;
mod order;
mod reads;
mod rewound;

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::{
    address::*, between::*, contents::*, forge::*, live::*, material::*, order::*, reads::*,
    rewound::*,
};
use super::{
    locator::Locator,
    question::{as_clause, utc},
    run::{State, iso},
};
use crate::{failure::clipped, input::Repository};

const MOST_TITLE_BYTES: usize = 120;

/// A pull request, or a commit outside any.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub(crate) struct Change {
    pub repository: String,
    pub pull_request: Option<i64>,
    pub title: String,
    pub author: Option<String>,
    /// Others who wrote commits in it.
    pub co_authors: Option<Vec<String>>,
    pub merged_by: Option<String>,
    pub commit: String,
    pub at: Option<String>,
    /// The upstream run that brought it.
    pub via: Option<String>,
    pub url: Option<String>,
    /// `None` where the forge was not asked.
    #[serde(skip)]
    pub files: Option<Vec<String>>,
    #[serde(skip)]
    pub pull_is_unknown: bool,
}

impl Change {
    pub fn of_commit(repository: &Repository, commit: &Commit) -> Self {
        Self {
            repository: repository.to_string(),
            title: title(&commit.git.message),
            author: Some(commit.author().to_owned()),
            commit: commit.sha.clone(),
            at: utc(&commit.git.committer.date),
            url: commit.html_url.clone(),
            files: Some(commit.files.iter().map(|it| it.filename.clone()).collect()),
            ..Self::default()
        }
    }

    fn of_pull(repository: &Repository, pull: &Pull, last: &Commit, members: &[&Commit]) -> Self {
        // A merge commit names the merger, and lists the files of everything that it joins.
        let own = || members.iter().filter(|commit| !commit.is_merge());
        let files = own().flat_map(|commit| &commit.files);
        let mut change = Self {
            files: Some(distinct(files.map(|file| file.filename.as_str()))),
            ..Self::of_commit(repository, last)
        };
        change.take_from(pull);
        let others = own().map(|commit| commit.author());
        let others = distinct(others.filter(|name| Some(*name) != change.author.as_deref()));
        change.co_authors = Some(others).filter(|others| !others.is_empty());
        change
    }

    pub fn take_from(&mut self, pull: &Pull) {
        let login = |user: &Option<User>| Some(user.as_ref()?.login.clone());
        self.pull_request = Some(pull.number);
        self.title = title(&pull.title);
        self.author = login(&pull.user);
        self.merged_by = login(&pull.merged_by);
        self.at = pull.merged_at.as_deref().and_then(utc);
        self.url.clone_from(&pull.html_url);
    }

    /// Without the forge, a pull request is known only by the message that merging it wrote.
    pub fn of_polled(repository: &str, commit: &Polled) -> Self {
        let name = commit.username.as_deref();
        let name = name.map(|name| name.split(" <").next().unwrap_or(name).to_owned());
        let is_merge = [
            "Merge pull request ",
            "Merge branch ",
            "Merge remote-tracking ",
        ]
        .iter()
        .any(|start| commit.comment.starts_with(start));
        Self {
            repository: repository.to_owned(),
            pull_request: pull_number_in(&commit.comment),
            title: title(&commit.comment),
            author: name.clone().filter(|_| !is_merge),
            merged_by: name.filter(|_| is_merge),
            commit: commit.revision.clone(),
            at: commit.modified_time.as_deref().and_then(utc),
            ..Self::default()
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.commit == other.commit && self.repository.eq_ignore_ascii_case(&other.repository)
    }
}

/// As a verdict names it: `acme/shop#3 "Use integer maths" by dev3`.
impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pull_request {
            Some(number) => write!(formatter, "{}#{number}", self.repository),
            None => write!(formatter, "{}@{}", self.repository, short(&self.commit)),
        }?;
        write!(formatter, " \"{}\"", self.title)?;
        (self.author.iter()).try_for_each(|author| write!(formatter, " by {author}"))
    }
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct RunBrief {
    pub locator: String,
    pub counter: i64,
    pub label: Option<String>,
    pub state: State,
    pub summary: String,
    pub scheduled_at: Option<String>,
    /// Who started it by hand, or `timer`.
    pub forced_by: Option<String>,
    pub comment: Option<String>,
    pub url: Option<String>,
}

impl RunBrief {
    pub async fn of(reads: &Reads<'_>, run: &Run) -> Self {
        let (place, standing) = (
            Locator::of_run(&run.name, run.counter),
            reads.standing(run).await,
        );
        let forced = (run.build_cause.as_ref()).filter(|cause| cause.trigger_forced == Some(true));
        Self {
            locator: place.to_string(),
            counter: run.counter,
            label: (run.label.clone()).filter(|label| *label != run.counter.to_string()),
            state: standing.state,
            summary: standing.summary,
            scheduled_at: run.scheduled_date.and_then(iso),
            forced_by: forced.and_then(|cause| cause.approver.clone()),
            comment: run.comment.as_deref().map(|comment| excerpt(comment, 200)),
            url: place.url(reads.cx),
        }
    }

    /// The summary, to follow a colon.
    pub fn clause(&self) -> String {
        as_clause(&self.summary)
    }
}

/// The start of someone's text. Secrets go first, since one that is cut would escape the mask.
pub(crate) fn excerpt(text: &str, max_bytes: usize) -> String {
    clipped(&crate::answer::mask::masked(text), max_bytes)
}

fn title(message: &str) -> String {
    excerpt(message.lines().next().unwrap_or_default(), MOST_TITLE_BYTES)
}

pub(crate) fn short(sha: &str) -> &str {
    sha.get(..10).unwrap_or(sha)
}

/// The number in the forge's own message for a merge or a squash.
pub(crate) fn pull_number_in(message: &str) -> Option<i64> {
    let subject = message.lines().next()?.trim_end();
    let (number, rest) = subject.rsplit_once("(#")?.1.split_once(')')?;
    let is_merge = subject.starts_with("Merge pull request ") && rest.starts_with(" from ");
    let number = number.parse().ok().filter(|number| *number > 0);
    number.filter(|_| is_merge || rest.is_empty())
}

/// In the order of first appearance.
pub(crate) fn distinct<'a>(items: impl Iterator<Item = &'a str>) -> Vec<String> {
    let items: indexmap::IndexSet<&str> = items.collect();
    items.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pull_request_s_number_is_above_zero() {
        let numbers = ["Fix (#3)", "Fix (#0)", "Fix (#-3)"].map(pull_number_in);
        assert_eq!(numbers, [Some(3), None, None]);
    }
}
