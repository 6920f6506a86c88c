//! What a run was built from. A fingerprint and a URL's spelling are only handles for a material.

use super::{Millis, Remote};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Material {
    Git { remote: Remote, branch: String },
    Upstream { pipeline: String, stage: String },
    Other { kind: OtherKind, name: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherKind {
    /// Another version control system, whose revisions follow one another.
    Linear,
    Package,
    /// An SCM plugin that may build unrelated branches in turn, as those for pull requests do.
    Branches,
}

/// One material of a run, at the revision that it built.
#[derive(Clone, Debug)]
pub struct Revision {
    pub material: Material,
    pub fingerprint: String,
    /// A SHA, or pipeline/counter/stage/attempt.
    pub id: String,
    /// The material's name in the config, or else its address.
    pub label: Option<String>,
    /// Whether it differs from the run before.
    pub changed: Option<bool>,
    /// What GoCD lists as the run's cause, newest first.
    pub commits: Vec<SeenCommit>,
}

/// A commit as GoCD saw it when it polled: without parents or files.
#[derive(Clone, Debug, Default)]
pub struct SeenCommit {
    pub id: String,
    pub author: Option<String>,
    pub message: String,
    pub at: Option<Millis>,
}

/// A material that some pipeline is configured with now, other than an upstream pipeline.
#[derive(Clone, Debug)]
pub struct KnownMaterial {
    pub material: Material,
    pub fingerprint: String,
    /// Its address, or else its name.
    pub label: String,
    pub is_polled: bool,
    /// The revision that GoCD saw last.
    pub newest: Option<String>,
}

impl Revision {
    /// The pipeline and counter, for an upstream run.
    pub fn upstream_run(&self) -> Option<(&str, i64)> {
        match &self.material {
            Material::Upstream { pipeline, .. } => Some((pipeline, run_counter_in(&self.id)?)),
            _ => None,
        }
    }

    /// The stage that it passed, if it is a run of that upstream pipeline.
    pub fn upstream_stage_of(&self, name: &str) -> Option<&str> {
        match &self.material {
            Material::Upstream { pipeline, stage } if pipeline.eq_ignore_ascii_case(name) => {
                Some(stage)
            }
            _ => None,
        }
    }

    /// The same revision of the same material, however its address is spelt.
    pub fn is(&self, other: &Self) -> bool {
        let is_git = |revision: &Self| revision.material.branch().is_some();
        self.id == other.id
            && (self.fingerprint == other.fingerprint || (is_git(self) && is_git(other)))
    }
}

impl Material {
    pub fn branch(&self) -> Option<&str> {
        match self {
            Self::Git { branch, .. } => Some(branch),
            _ => None,
        }
    }
}

/// Of pipeline/counter/stage/attempt.
pub fn run_counter_in(locator: &str) -> Option<i64> {
    locator.split('/').nth(1)?.parse().ok()
}

/// The ref on the forge that a material's branch stands for. A bare name could be a tag's too, and
/// GoCD also takes a refspec, such as `refs/pull/3/head:pr`.
pub fn ref_of_branch(branch: &str) -> String {
    let source = branch.split(':').next().unwrap_or(branch);
    match source.trim_start_matches('+') {
        full if full.starts_with("refs/") => full.to_owned(),
        name => format!("refs/heads/{name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::ref_of_branch;

    #[test]
    fn a_branch_is_never_taken_for_a_tag() {
        for (branch, expected) in [
            ("main", "refs/heads/main"),
            ("release/1.2", "refs/heads/release/1.2"),
            (
                "refs/pull/3/head:refs/remotes/origin/pr",
                "refs/pull/3/head",
            ),
            ("+refs/heads/main:local", "refs/heads/main"),
        ] {
            assert_eq!(ref_of_branch(branch), expected);
        }
    }
}
