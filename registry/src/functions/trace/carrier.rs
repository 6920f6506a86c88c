//! Tells whether a run carries a commit: in a revision that it built, or through an upstream run.

use std::collections::{HashMap, HashSet};

use futures_util::future::BoxFuture;
use tokio::sync::OnceCell;

use super::subject::{Found, millis, subject};
use crate::{
    failure::{Failure, Result},
    functions::{
        change::{
            Cells, Change, Checkout, Input, Pointer, Polled, Repo, Run, Source, inputs, polled,
            pull_number_in, same_repository, short,
        },
        question::in_parallel,
    },
};

/// Pipelines cannot form a cycle, but their runs under older configs are not held to that.
const MOST_DEPTH: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Carries {
    No,
    Unknown,
    Yes,
}

pub(super) struct Carrier<'a> {
    pub repo: Repo<'a>,
    pub commits: Vec<&'a str>,
    /// In lower case, the pipelines that the repository can reach.
    pub reachable: HashSet<String>,
    /// Without the forge: what GoCD's order of commits says of each revision.
    pub by_order: Option<HashMap<String, bool>>,
    pub revisions: Cells<String, OnceCell<Carries>>,
}

impl Carrier<'_> {
    pub async fn run(&self, run: &Run) -> Carries {
        self.run_at(run, 0).await
    }

    /// Each input of the run that could have brought the commit, and whether it did.
    pub async fn inputs(&self, run: &Run, depth: usize) -> Vec<(Input, Carries)> {
        let inputs = inputs(run);
        let answers = in_parallel(inputs.iter().map(|input| self.input(input, depth))).await;
        let pairs = inputs.into_iter().zip(answers);
        pairs
            .filter_map(|(input, answer)| Some((input, answer?)))
            .collect()
    }

    fn run_at<'a>(&'a self, run: &'a Run, depth: usize) -> BoxFuture<'a, Carries> {
        Box::pin(async move {
            let answers = self.inputs(run, depth).await.into_iter();
            answers
                .map(|(_, answer)| answer)
                .max()
                .unwrap_or(Carries::No)
        })
    }

    async fn input(&self, input: &Input, depth: usize) -> Option<Carries> {
        let reads = self.repo.reads;
        match &input.source {
            Source::Git { remote, .. } => {
                let is_it = same_repository(&remote.repository()?, self.repo.name)
                    && (reads.hosts.has(remote) || reads.hosts.is_empty());
                Some(self.revision(is_it.then_some(&input.revision)?).await)
            }
            Source::Upstream { pipeline, counter }
                if self.reachable.contains(&pipeline.to_lowercase()) =>
            {
                let run = reads.run(pipeline, *counter).await;
                Some(
                    match reads.unchecked.ok(format!("The runs of {pipeline}"), run) {
                        Some(run) if depth < MOST_DEPTH => self.run_at(&run, depth + 1).await,
                        _ => Carries::Unknown,
                    },
                )
            }
            _ => None,
        }
    }

    /// `revision` is a SHA, or with the forge also a branch.
    pub async fn revision(&self, revision: &str) -> Carries {
        let ask = || async {
            let answer = match &self.by_order {
                Some(order) => order.get(revision).copied(),
                None => {
                    let what = format!("Whether {} contains the change", short(revision));
                    let asks = self
                        .commits
                        .iter()
                        .map(|it| self.repo.contains(revision, it));
                    let answers: Result<Vec<bool>> = in_parallel(asks).await.into_iter().collect();
                    let answer = answers.map(|answers| answers.contains(&true));
                    self.repo.reads.unchecked.ok(what, answer)
                }
            };
            answer.map_or(Carries::Unknown, |yes| {
                if yes { Carries::Yes } else { Carries::No }
            })
        };
        *self
            .revisions
            .cell(revision.to_owned())
            .get_or_init(ask)
            .await
    }
}

/// Finds the change among the commits that GoCD has polled, and takes each later one to contain it.
pub(super) async fn by_order(
    repo: Repo<'_>,
    checkouts: &[Checkout],
    pointer: &Pointer,
) -> Result<(Found, HashMap<String, bool>)> {
    let is_it = |commit: &Polled| match pointer {
        Pointer::Commit(start) => {
            start.len() >= 7 && commit.revision.starts_with(&start.to_lowercase())
        }
        Pointer::Pull(number) => pull_number_in(&commit.comment) == Some(*number),
    };
    // A page more, for the revisions that older runs built.
    let is_enough = |commits: &[Polled]| commits.iter().rev().skip(50).any(is_it);
    let records = checkouts
        .iter()
        .map(|it| polled(repo.reads, &it.fingerprint, &is_enough));
    let (mut found, mut order) = (None, HashMap::new());
    for commits in in_parallel(records).await {
        let commits = commits?;
        let Some(place) = commits.iter().position(is_it) else {
            continue;
        };
        found.get_or_insert_with(|| Found {
            subject: subject(
                Change::of_polled(&repo.name.to_string(), &commits[place]),
                None,
            ),
            inner: None,
            onward: Vec::new(),
            made_at: commits[place].modified_time.as_deref().and_then(millis),
        });
        order.extend(
            commits
                .into_iter()
                .enumerate()
                .map(|(at, it)| (it.revision, at <= place)),
        );
    }
    let found = found.ok_or_else(|| {
        Failure::unavailable("GoCD's own list of commits does not show the change either.")
    })?;
    Ok((found, order))
}
