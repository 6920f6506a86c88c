//! The config files as they would be after a change.

use std::collections::BTreeSet;

use forgeline_delivery::{
    Blobs, Repo,
    model::{ConfigFile, FilePatterns},
};

use crate::{context::Context, failure::Result};

pub(crate) enum Proposal {
    /// A commit, with edits that are not committed yet. An empty repository has no commit.
    Edited(Option<String>, Vec<Edit>),
    Merge {
        head: String,
        base: String,
        merge_base: String,
    },
}

pub(crate) struct Edit {
    pub path: String,
    /// `None` deletes the file.
    pub text: Option<String>,
}

impl Proposal {
    pub(super) fn commit(&self) -> &str {
        match self {
            Self::Edited(commit, _) => commit.as_deref().unwrap_or_default(),
            Self::Merge { head, .. } => head,
        }
    }

    pub(super) async fn files(
        &self,
        cx: &Context<'_>,
        repo: &Repo<'_>,
        patterns: &FilePatterns,
    ) -> Result<Vec<ConfigFile>> {
        let at = |commit| repo.config_blobs(commit, patterns);
        let (mut blobs, edits) = match self {
            Self::Edited(None, edits) => (Blobs::new(), &edits[..]),
            Self::Edited(Some(commit), edits) => (at(commit).await?, &edits[..]),
            Self::Merge {
                head,
                base,
                merge_base,
            } if base == merge_base => (at(head).await?, &[][..]),
            Self::Merge {
                head,
                base,
                merge_base,
            } => {
                let (head, base, common) = tokio::try_join!(at(head), at(base), at(merge_base))?;
                let (blobs, in_both) = merged(&head, &base, &common);
                for path in in_both {
                    cx.warn(format!("Could not check `{path}` as merged: the base branch has changed it too, so the pull request's own copy was checked. Update the branch."));
                }
                (blobs, &[][..])
            }
        };
        blobs.retain(|path, _| edits.iter().all(|edit| edit.path != *path));
        let mut files = repo.config_files(&blobs).await?;
        let written = edits.iter().filter(|edit| patterns.has(&edit.path));
        files.extend(written.filter_map(|edit| {
            Some(ConfigFile {
                path: edit.path.clone(),
                text: edit.text.clone()?,
            })
        }));
        Ok(files)
    }
}

/// Each file from the side that changed it; and those that both changed, which are the head's.
fn merged<'a>(head: &'a Blobs, base: &'a Blobs, common: &Blobs) -> (Blobs, Vec<&'a String>) {
    let (mut blobs, mut in_both) = (Blobs::new(), Vec::new());
    for path in BTreeSet::from_iter(head.keys().chain(base.keys())) {
        let [head, base, common] = [head, base, common].map(|side| side.get(path));
        if head != common && base != common && head != base {
            in_both.push(path);
        }
        let kept = if head == common { base } else { head };
        blobs.extend(kept.map(|blob| (path.clone(), blob.clone())));
    }
    (blobs, in_both)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_merge_takes_each_file_from_the_side_that_changed_it() {
        let blobs = |text: &str| {
            let pairs = text.split(' ').map(|pair| pair.split_at(1));
            Blobs::from_iter(pairs.map(|(path, blob)| (path.to_owned(), blob.to_owned())))
        };
        let (head, base) = (blobs("a2 b1 d2 e1 f1"), blobs("a1 b2 c1 d3 g1"));
        let (after, in_both) = merged(&head, &base, &blobs("a1 b1 c1 d1 e1"));
        assert_eq!(after, blobs("a2 b2 d2 f1 g1"));
        assert_eq!(in_both, ["d"]);
    }
}
