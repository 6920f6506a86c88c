//! What a write asks an issue or pull request to be, and what Forgejo kept of that.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{names, quoted, wire};
use crate::{context::Context, failure::Result, input::Repository};

/// Forgejo's id for no milestone.
pub(super) const NO_MILESTONE: i64 = 0;
const NEEDS_WRITE_ACCESS: &str = "which takes write access to the repository";

/// `None` leaves a field as it is.
#[derive(Default)]
pub(super) struct Wanted {
    pub title: Option<String>,
    pub body: Option<String>,
    pub state: Option<String>,
    pub labels: Option<Vec<wire::Label>>,
    pub assignees: Option<Vec<String>>,
    pub milestone: Option<i64>,
}

/// An issue or pull request after a write.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Saved {
    pub ok: bool,
    number: i64,
    title: String,
    state: String,
    labels: Vec<String>,
    assignees: Vec<String>,
    milestone: Option<String>,
    url: String,
}

impl From<wire::Issue> for Saved {
    fn from(issue: wire::Issue) -> Self {
        Self {
            ok: true,
            labels: issue.label_names(),
            assignees: issue.assignee_logins(),
            number: issue.number,
            title: issue.title,
            state: issue.state,
            milestone: issue.milestone.map(|milestone| milestone.title),
            url: issue.html_url,
        }
    }
}

/// Looks names up for a write, and refuses it for each that is unknown.
pub(super) struct Resolver<'a> {
    pub cx: &'a Context<'a>,
    pub repository: &'a Repository,
}

impl Resolver<'_> {
    pub async fn labels(&self, given: Option<Vec<String>>) -> Result<Option<Vec<wire::Label>>> {
        let Some(given) = given else { return Ok(None) };
        let known = names::labels(self.cx, self.repository, &given).await?;
        self.each(&known, &given).map(Some)
    }

    pub async fn milestone(&self, given: Option<String>) -> Result<Option<i64>> {
        let Some(given) = given else { return Ok(None) };
        let known = names::milestones(self.cx, self.repository).await?;
        Ok(self.each(&known, &[given])?.pop().map(|found| found.id))
    }

    /// An edit with an unknown one would be saved in part. Those `present` may stay, whoever they are.
    pub async fn assignees(
        &self,
        given: Option<Vec<String>>,
        present: &[String],
    ) -> Result<Option<Vec<String>>> {
        let Some(given) = given else { return Ok(None) };
        let logins = given.iter().map(|login| login.trim_start_matches('@'));
        let (mut all, mut new): (Vec<String>, Vec<String>) = logins
            .map(str::to_owned)
            .partition(|login| present.iter().any(|other| names::same(other, login)));
        if !new.is_empty()
            && let Some(known) = names::assignees(self.cx, self.repository).await?
        {
            new = self.each(&known, &new)?;
        }
        all.append(&mut new);
        all.sort();
        all.dedup();
        Ok(Some(all))
    }

    fn each<T: Clone>(&self, known: &names::Known<T>, given: &[String]) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for name in given {
            match known.find(name) {
                Some(item) => found.push(item.clone()),
                None => self.cx.refuse(known.lack(self.repository, name))?,
            }
        }
        Ok(found)
    }
}

impl Wanted {
    pub fn label_ids(&self) -> Option<Vec<i64>> {
        let ids: BTreeSet<i64> = self.labels.as_ref()?.iter().map(|it| it.id).collect();
        Some(ids.into_iter().collect())
    }

    /// Warns a dry run of what a user without write access would lose.
    pub fn foresee_drops(&self, cx: &Context<'_>, repository: &wire::Repository) {
        let triages = self.labels.is_some() || self.assignees.is_some() || self.milestone.is_some();
        if cx.is_dry_run() && triages && repository.is_read_only() {
            cx.warn(format!(
                "Forgejo may not set labels, assignees or a milestone, {NEEDS_WRITE_ACCESS}."
            ));
        }
    }

    /// A sentence for each field that `issue` does not have as it was asked for.
    pub fn unmet(&self, issue: &wire::Issue) -> Vec<String> {
        let differs =
            |wanted: &Option<String>, actual: &str| wanted.as_ref().is_some_and(|w| w != actual);
        let mut unmet = Vec::new();
        if differs(&self.title, &issue.title) {
            let title = &issue.title;
            unmet.push(format!("The title is not as given: it is `{title}`."));
        }
        if differs(&self.body, &issue.body) {
            unmet.push("The body is not as given.".to_owned());
        }
        if differs(&self.state, &issue.state) {
            unmet.push(format!("It is still {}.", issue.state));
        }
        if let Some(labels) = &self.labels {
            let wanted: Vec<String> = labels.iter().map(|label| label.name.clone()).collect();
            let lost = absent(&wanted, &issue.label_names());
            unmet.extend(lost.map(|lost| format!(
                "Forgejo did not set the labels {lost}, {NEEDS_WRITE_ACCESS}. Of labels that exclude each other, it keeps one."
            )));
        }
        if let Some(wanted) = &self.assignees {
            let actual = issue.assignee_logins();
            let undone = [
                ("assign", absent(wanted, &actual)),
                ("unassign", absent(&actual, wanted)),
            ];
            unmet.extend(undone.into_iter().filter_map(|(verb, logins)| {
                let logins = logins?;
                Some(format!(
                    "Forgejo did not {verb} {logins}, {NEEDS_WRITE_ACCESS}."
                ))
            }));
        }
        let milestone = (issue.milestone.as_ref()).map_or(NO_MILESTONE, |found| found.id);
        if self.milestone.is_some_and(|wanted| wanted != milestone) {
            unmet.push(format!(
                "Forgejo did not set the milestone, {NEEDS_WRITE_ACCESS}."
            ));
        }
        unmet
    }

    /// Warns of all that Forgejo dropped, and returns whether it kept everything.
    pub fn report(&self, cx: &Context<'_>, issue: &wire::Issue) -> bool {
        let unmet = self.unmet(issue);
        unmet.iter().for_each(|sentence| cx.warn(sentence));
        unmet.is_empty()
    }
}

/// Those of `these` that are not among `those`, for a message.
pub(super) fn absent(these: &[String], those: &[String]) -> Option<String> {
    let is_absent = |name: &&String| !those.iter().any(|other| names::same(other, name));
    let absent: Vec<&String> = these.iter().filter(is_absent).collect();
    (!absent.is_empty()).then(|| quoted(absent))
}
