//! Sorts a range of commits into the pull requests that brought them.

use std::collections::{HashMap, HashSet};

use super::Change;
use crate::{
    Repo, in_parallel,
    model::{Commit, Pull, pull_number_in},
};

/// Each costs a request.
const MAX_LOOKUPS: usize = 60;

struct Sorting<'a> {
    repo: &'a Repo<'a>,
    commits: &'a [Commit],
    /// The revision that the range starts after.
    base: &'a str,
    positions: HashMap<&'a str, usize>,
    /// By a commit's position: the forge's answer, where it gave one.
    pulls: HashMap<usize, Option<Pull>>,
    asked: HashSet<usize>,
    /// By a commit's position: the position of the commit that merged its pull request.
    owners: HashMap<usize, usize>,
}

/// `commits` and the changes are newest first. A commit outside any pull request is a change of its own.
pub(crate) async fn attribute(repo: &Repo<'_>, base: &str, commits: &[Commit]) -> Vec<Change> {
    let positions = commits.iter().map(|commit| commit.sha.as_str());
    let mut sorting = Sorting {
        repo,
        commits,
        base,
        positions: positions.zip(0..).collect(),
        pulls: HashMap::new(),
        asked: HashSet::new(),
        owners: HashMap::new(),
    };
    let mainline: HashSet<usize> = sorting.first_parents(0).into_iter().collect();
    // The others are nearly always inside a pull request, which the first round finds.
    let is_likely = |position: &usize| {
        let commit = &commits[*position];
        mainline.contains(position)
            || commit.is_merge()
            || pull_number_in(&commit.message).is_some()
    };
    let likely = (0..commits.len()).filter(is_likely).collect();
    sorting.ask(likely).await;
    sorting.ask(sorting.unsorted()).await;
    let unasked = sorting.unsorted().len();
    if unasked > 0 {
        let subject = format!(
            "The pull requests of the oldest {unasked} commits of {}",
            repo.name()
        );
        (repo.reader.gaps).note(subject, format!("one range gets {MAX_LOOKUPS} look-ups."));
    }
    sorting.into_changes()
}

impl Sorting<'_> {
    fn unsorted(&self) -> Vec<usize> {
        let is_sorted =
            |position: &usize| self.owners.contains_key(position) || self.asked.contains(position);
        let positions = 0..self.commits.len();
        positions.filter(|position| !is_sorted(position)).collect()
    }

    async fn ask(&mut self, mut positions: Vec<usize>) {
        let (repo, commits) = (self.repo, self.commits);
        positions.truncate(MAX_LOOKUPS - self.asked.len());
        self.asked.extend(&positions);
        let answers = in_parallel(
            positions
                .iter()
                .map(|at| repo.pull_merged_as(&commits[*at].sha)),
        );
        let answers = answers.await;
        let what = format!("Pull requests of {}", repo.name());
        let mut merges = Vec::new();
        for (position, answer) in positions.into_iter().zip(answers) {
            if let Some(pull) = repo.reader.gaps.ok(&what, answer) {
                if pull.is_some() {
                    self.owners.insert(position, position);
                    merges.push(position);
                }
                self.pulls.insert(position, pull);
            }
        }
        // Oldest first, so that a pull request into a branch keeps its commits when that is merged.
        merges.reverse();
        let members = in_parallel(merges.iter().map(|position| self.members(*position))).await;
        for (merge, members) in merges.into_iter().zip(members) {
            for member in members {
                self.owners.entry(member).or_insert(merge);
            }
        }
    }

    /// The other commits that came with the pull request which ends at `position`.
    async fn members(&self, position: usize) -> Vec<usize> {
        let (commit, Some(Some(pull))) = (&self.commits[position], self.pulls.get(&position))
        else {
            return Vec::new();
        };
        if commit.is_merge() && pull.head_sha != commit.sha {
            let base = self.ancestors(&commit.parents[0]);
            let branch = self.ancestors(&commit.parents[1]);
            return branch.difference(&base).copied().collect();
        }
        // A squash, a rebase or a fast-forward: only the pull request's own commits tell which.
        let mut below = self.first_parents(position).split_off(1);
        let free = below.iter().take_while(|at| !self.owners.contains_key(at));
        below.truncate(free.count());
        if below.is_empty() {
            return below;
        }
        let what = format!("The commits of {}#{}", self.repo.name(), pull.number);
        let originals = self.repo.pull_commits(pull.number).await;
        let mut originals = (self.repo.reader.gaps.ok(what, originals)).unwrap_or_default();
        let mut take_original = |commit: &Commit| {
            let found = originals.iter().position(|it| commit.is_rebased_from(it));
            found.map(|found| originals.remove(found)).is_some()
        };
        if !take_original(commit) {
            return Vec::new();
        }
        let below = below.into_iter();
        (below.take_while(|at| take_original(&self.commits[*at]))).collect()
    }

    fn first_parents(&self, start: usize) -> Vec<usize> {
        let parent = |position: &usize| {
            let parent = self.commits[*position].parents.first()?;
            self.positions.get(parent.as_str()).copied()
        };
        let start = Some(start).filter(|start| *start < self.commits.len());
        let line = std::iter::successors(start, parent);
        line.take(self.commits.len()).collect()
    }

    /// Within the range, and with the commit itself.
    fn ancestors(&self, sha: &str) -> HashSet<usize> {
        let (mut found, mut waiting) = (HashSet::new(), vec![sha]);
        while let Some(sha) = waiting.pop() {
            if let Some(&position) = self.positions.get(sha)
                && found.insert(position)
            {
                waiting.extend(self.commits[position].parents.iter().map(String::as_str));
            }
        }
        found
    }

    /// The files that a merge changes and none of the commits that it joins does. It lists all that
    /// its first parent lacks, so this can be told only where that parent has the base.
    fn own_edits(&self, position: usize) -> Option<Vec<String>> {
        let merge = &self.commits[position];
        let line = self.first_parents(position);
        let root = self.commits[*line.last()?].parents.first()?;
        let joined = self
            .ancestors(&merge.sha)
            .into_iter()
            .filter(|at| *at != position);
        let joined = joined.flat_map(|at| &self.commits[at].files);
        let known: HashSet<&String> = joined.collect();
        let files = merge.files.iter();
        let own: Vec<String> = files
            .filter(|name| !known.contains(name))
            .cloned()
            .collect();
        (root == self.base && !own.is_empty()).then_some(own)
    }

    fn into_changes(self) -> Vec<Change> {
        let (repository, mut changes) = (self.repo.name().to_string(), Vec::new());
        for (position, commit) in self.commits.iter().enumerate() {
            match (self.pulls.get(&position), self.owners.get(&position)) {
                (Some(Some(pull)), _) => {
                    let members = (self.commits.iter().enumerate())
                        .filter(|(at, _)| self.owners.get(at) == Some(&position))
                        .map(|(_, member)| member);
                    let members: Vec<&Commit> = members.collect();
                    changes.push(Change::of_pull(&repository, pull, commit, &members));
                }
                (_, Some(_)) => {}
                // Unless it edits too, its author only joined other people's commits, which are listed.
                _ if commit.is_merge() && self.commits.len() > 1 => {
                    changes.extend(self.own_edits(position).map(|files| Change {
                        files: Some(files),
                        ..Change::of_commit(&repository, commit)
                    }));
                }
                (answer, None) => changes.push(Change {
                    pull_is_unknown: answer.is_none(),
                    ..Change::of_commit(&repository, commit)
                }),
            }
        }
        changes
    }
}
