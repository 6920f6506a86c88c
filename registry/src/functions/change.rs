//! How every tool words a change, and the revisions of a run.

use forgeline_delivery::{
    Reader,
    change::Change,
    lineage::{Held, Lineage, Moved, Rewound},
    model::{Revision, short},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{question::listed, run::iso};
use crate::{answer::mask::masked, failure::clipped};

const MAX_TITLE_BYTES: usize = 120;
const MAX_NAMED: usize = 3;

/// A pull request, or a commit outside any.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct ChangeBrief {
    repository: String,
    pull_request: Option<i64>,
    title: String,
    author: Option<String>,
    /// Others who wrote commits in it.
    co_authors: Option<Vec<String>>,
    merged_by: Option<String>,
    commit: String,
    at: Option<String>,
    /// The upstream run that brought it.
    via: Option<String>,
    /// The commit that takes it out.
    reverted_by: Option<String>,
    url: Option<String>,
}

/// A material whose revision differs. Without `from` it is new, and without `to` it is gone.
#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub(crate) struct MaterialBrief {
    /// A repository, or an upstream pipeline.
    pub material: String,
    pub branch: Option<String>,
    /// Set where the first run built another branch.
    pub former_branch: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    /// The upstream run that has this material.
    pub via: Option<String>,
}

impl From<&Change> for ChangeBrief {
    fn from(change: &Change) -> Self {
        Self {
            repository: change.repository.clone(),
            pull_request: change.pull_request,
            title: title_of(change),
            author: change.author.clone(),
            co_authors: Some(change.co_authors.clone()).filter(|others| !others.is_empty()),
            merged_by: change.merged_by.clone(),
            commit: change.commit.clone(),
            at: change.at.and_then(iso),
            via: change.via.clone(),
            reverted_by: change.reverted_by.clone(),
            url: change.url.clone(),
        }
    }
}

impl MaterialBrief {
    pub fn all(reader: &Reader, moved: &[Moved]) -> Vec<Self> {
        let of = |moved: &Moved| {
            let material = moved.material()?;
            let former = moved.from.as_ref().and_then(|it| it.material.branch());
            Some(Self {
                material: reader.name_of(material),
                branch: material.branch().map(str::to_owned),
                former_branch: (former.filter(|it| Some(*it) != material.branch())).map(Into::into),
                from: moved.from.as_ref().map(|it| it.id.clone()),
                to: moved.to.as_ref().map(|it| it.id.clone()),
                via: moved.via.clone(),
            })
        };
        moved.iter().filter_map(of).collect()
    }

    pub fn branch_switch(&self) -> Option<String> {
        let (old, new) = self.former_branch.as_ref().zip(self.branch.as_ref())?;
        let material = &self.material;
        Some(format!(
            "the material {material} went from the branch {old} to {new}"
        ))
    }
}

/// `acme/shop#3 "Use integer maths" by dev3`.
pub(crate) fn change_name(change: &Change) -> String {
    let id = match change.pull_request {
        Some(number) => format!("#{number}"),
        None => format!("@{}", short(&change.commit)),
    };
    let by = change.author.as_ref().map(|author| format!(" by {author}"));
    let (title, by) = (title_of(change), by.unwrap_or_default());
    format!("{}{id} \"{title}\"{by}", change.repository)
}

pub(crate) fn title_of(change: &Change) -> String {
    excerpt(&change.title, MAX_TITLE_BYTES)
}

/// An upstream attempt, or "34a21b6641 of acme/shop".
pub(crate) fn revision_name(reader: &Reader, revision: &Revision) -> String {
    match revision.upstream_run() {
        Some(_) => revision.id.clone(),
        None => format!(
            "{} of {}",
            short(&revision.id),
            reader.name_of(&revision.material)
        ),
    }
}

/// A sentence, if a run has one branch at several revisions.
pub(crate) fn mixture(reader: &Reader, run: i64, lineage: &Lineage) -> Option<String> {
    let branches = lineage.by_branch(reader).into_iter();
    let mixed = branches.filter(|all| all.len() > 1).map(|all| {
        let name = reader.name_of(&all[0].revision.material);
        format!(
            "{name} ({})",
            listed(all.into_iter().map(commit_in_run), MAX_NAMED)
        )
    });
    let mixed = Some(listed(mixed, MAX_NAMED)).filter(|it| !it.is_empty())?;
    Some(format!(
        "Run {run} mixes revisions of {mixed}, so a change may be in only part of it."
    ))
}

/// A sentence, if the forge says that a branch lacks one of a run's commits.
pub(crate) async fn off_branch(reader: &Reader, run: i64, lineage: &Lineage) -> Option<String> {
    let off = lineage.off_branch(reader).await.into_iter().map(|held| {
        let material = &held.revision.material;
        let (branch, name) = (
            material.branch().unwrap_or_default(),
            reader.name_of(material),
        );
        format!("{} is not on {branch} of {name}", commit_in_run(held))
    });
    let off = Some(listed(off, MAX_NAMED)).filter(|it| !it.is_empty())?;
    Some(format!(
        "Run {run} has code that its branch lacks, as after a force-push: {off}."
    ))
}

pub(crate) fn forced_back(
    reader: &Reader,
    Rewound {
        revision,
        stale,
        tip,
    }: &Rewound,
) -> String {
    format!(
        "The branch {} of {} was forced back to {}, but GoCD still takes {} for its latest commit, and a trigger would start a run on that.",
        revision.material.branch().unwrap_or_default(),
        reader.name_of(&revision.material),
        short(tip),
        short(stale)
    )
}

fn commit_in_run(held: &Held) -> String {
    format!("{} in {}", short(&held.revision.id), held.run.locator())
}

/// The start of someone's text. Secrets go first, since one that is cut would escape the mask.
pub(crate) fn excerpt(text: &str, max_bytes: usize) -> String {
    clipped(&masked(text), max_bytes)
}
