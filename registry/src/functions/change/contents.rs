//! The commits that a run rests on, through every step upstream, and what is amiss with them.

use std::collections::HashSet;

use forgeline_sdk::gocd::types::PipelineInstance;
use indexmap::IndexMap;
use tokio::sync::OnceCell;

use super::{
    Cells, Input, MOST_UPSTREAM_RUNS, Reads, Repo, Source, inputs, rewound::checked_branch, short,
};
use crate::{
    failure::Result,
    functions::question::{in_parallel, listed},
};

const MOST_NAMED: usize = 3;

/// A repository and a branch. Not a fingerprint, which differs with the spelling of the URL.
type BranchKey = (String, String);

/// What could not be read is noted in `reads.unchecked`.
pub(crate) struct Contents<'a> {
    reads: &'a Reads<'a>,
    counter: i64,
    /// Each revision of a branch once, the nearest first.
    commits: Vec<Commit>,
    /// The materials that are neither Git nor a pipeline.
    others: Vec<Input>,
    tips: Cells<BranchKey, OnceCell<Result<String>>>,
}

struct Commit {
    input: Input,
    repository: String,
    branch: String,
    /// The run that checked it out, as pipeline/counter.
    run: String,
}

impl Commit {
    fn branch_key(&self) -> BranchKey {
        (self.repository.to_ascii_lowercase(), self.branch.clone())
    }

    fn place(&self) -> String {
        format!("{} in {}", short(&self.input.revision), self.run)
    }
}

impl<'a> Contents<'a> {
    pub async fn of(reads: &'a Reads<'a>, run: &PipelineInstance) -> Self {
        let mut contents = Self {
            reads,
            counter: run.counter,
            commits: Vec::new(),
            others: Vec::new(),
            tips: Cells::default(),
        };
        let (mut level, mut seen) = (contents.add(run), HashSet::new());
        while !level.is_empty() {
            level.retain(|(pipeline, counter)| seen.insert((pipeline.to_lowercase(), *counter)));
            if seen.len() > MOST_UPSTREAM_RUNS {
                reads.unchecked.note(format!(
                    "The commits further upstream: one call follows {MOST_UPSTREAM_RUNS} runs."
                ));
                break;
            }
            let runs = level.iter().map(async |(pipeline, counter)| {
                let what = format!("The commits in {pipeline}/{counter}");
                (reads.unchecked).ok(what, reads.run(pipeline, *counter).await)
            });
            let runs = in_parallel(runs).await.into_iter().flatten();
            level = runs.flat_map(|run| contents.add(&run)).collect();
        }
        contents
    }

    /// Keeps the run's own commits, and gives the upstream runs that it took.
    fn add(&mut self, run: &PipelineInstance) -> Vec<(String, i64)> {
        let mut upstream = Vec::new();
        for input in inputs(run) {
            match &input.source {
                Source::Upstream { pipeline, counter } => {
                    upstream.push((pipeline.clone(), *counter));
                }
                Source::Git { branch, .. } => {
                    let commit = Commit {
                        repository: input.name(&self.reads.hosts),
                        branch: branch.clone(),
                        run: format!("{}/{}", run.name, run.counter),
                        input,
                    };
                    let is_it = |known: &Commit| {
                        known.input.revision == commit.input.revision
                            && known.branch_key() == commit.branch_key()
                    };
                    if !self.commits.iter().any(is_it) {
                        self.commits.push(commit);
                    }
                }
                Source::Other { .. } => self.others.push(input),
            }
        }
        upstream
    }

    /// Takes out the commits that are not to be checked, and gives them with the materials that have none.
    pub fn set_aside(&mut self, skips: impl Fn(&Input) -> bool) -> Vec<Input> {
        let skipped = self.commits.extract_if(.., |commit| skips(&commit.input));
        let skipped = skipped.map(|commit| commit.input);
        skipped.chain(self.others.drain(..)).collect()
    }

    /// A sentence, if the run has one branch at several revisions, as a trigger can cause.
    pub fn mixture(&self) -> Option<String> {
        let mut branches: IndexMap<_, Vec<&Commit>> = IndexMap::new();
        for commit in &self.commits {
            branches
                .entry(commit.branch_key())
                .or_default()
                .push(commit);
        }
        let mixed = branches.values().filter(|all| all.len() > 1).map(|all| {
            let places = listed(all.iter().map(|commit| commit.place()), MOST_NAMED);
            format!("{} ({places})", all[0].repository)
        });
        let mixed = listed(mixed, MOST_NAMED);
        (!mixed.is_empty()).then(|| {
            format!(
                "Run {} mixes revisions of {mixed}, so a change may be in only part of it.",
                self.counter
            )
        })
    }

    /// A sentence, if the forge says that a branch lacks the run's commit.
    pub async fn off_branch(&self) -> Option<String> {
        let checks = self.commits.iter().map(async |commit| {
            let what = format!(
                "Whether {}@{} is still on its branch",
                commit.repository,
                short(&commit.input.revision)
            );
            let is_off = self.reads.unchecked.ok(what, self.is_off(commit).await)?;
            is_off.then(|| {
                let Commit {
                    repository, branch, ..
                } = commit;
                format!("{} is not on {branch} of {repository}", commit.place())
            })
        });
        let off = listed(in_parallel(checks).await.into_iter().flatten(), MOST_NAMED);
        (!off.is_empty()).then(|| {
            format!(
                "Run {} has code that its branch lacks, as after a force-push: {off}.",
                self.counter
            )
        })
    }

    async fn is_off(&self, commit: &Commit) -> Result<bool> {
        let reads = self.reads;
        let Some((name, branch)) = checked_branch(reads, &commit.input)? else {
            return Ok(false);
        };
        let repo = Repo { reads, name: &name };
        let cell = self.tips.cell(commit.branch_key());
        let read = || async { Ok(repo.commit(branch).await?.sha) };
        let tip = cell.get_or_init(read).await.clone()?;
        Ok(!repo.contains(&tip, &commit.input.revision).await?)
    }
}
