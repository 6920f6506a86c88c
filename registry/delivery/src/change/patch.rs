//! What a diff does, apart from where in a file it does it. It outlasts a squash, a rebase and a
//! cherry-pick, and a revert is its inverse.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use crate::model::diff::{self, FileDiff, FileStatus};

#[derive(Debug, Default, PartialEq)]
pub struct Patch(BTreeMap<String, Edit>);

/// By a line's hash, how many more times one file has it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit(BTreeMap<u64, i64>);

impl Patch {
    pub fn of_diff(text: &str) -> Self {
        let mut edits: BTreeMap<String, Edit> = BTreeMap::new();
        for FileDiff { text, change: file } in diff::files(text) {
            let edit = edits.entry(file.path.clone()).or_default();
            let mut lines = text.lines();
            for heading in lines.by_ref().take_while(|line| !line.starts_with("@@")) {
                // A binary file has no lines, only the blobs that it goes between.
                let blobs = heading.strip_prefix("index ").filter(|_| file.is_binary);
                if let Some((old, new)) = blobs.and_then(|blobs| blobs.split_once("..")) {
                    edit.count(("blob", old.get(..7)), -1);
                    edit.count(("blob", new.get(..7)), 1);
                }
            }
            for line in lines {
                match line.trim_end().split_at_checked(1) {
                    Some(("+", text)) => edit.count(text, 1),
                    Some(("-", text)) => edit.count(text, -1),
                    _ => {}
                }
            }
            match file.status {
                FileStatus::Modified => {}
                FileStatus::Deleted => edit.count((), -1),
                FileStatus::Added | FileStatus::Renamed | FileStatus::Copied => edit.count((), 1),
            }
            if let (FileStatus::Renamed, Some(old)) = (file.status, file.previous_path) {
                edits.entry(old).or_default().count((), -1);
            }
        }
        edits.retain(|_, edit| !edit.0.is_empty());
        Self(edits)
    }

    pub fn files(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    /// The files in which it is least likely to be matched by chance come first.
    pub fn largest_edits(&self) -> Vec<(&str, &Edit)> {
        let mut edits: Vec<_> = self
            .0
            .iter()
            .map(|(path, it)| (path.as_str(), it))
            .collect();
        edits.sort_by_key(|(_, edit)| std::cmp::Reverse(edit.0.len()));
        edits
    }

    pub fn edit(&self, path: &str) -> Edit {
        self.0.get(path).cloned().unwrap_or_default()
    }
}

impl Edit {
    /// This edit and then `other`.
    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(line, by)| self.shift(*line, *by));
    }

    pub fn inverse(&self) -> Self {
        Self(self.0.iter().map(|(line, by)| (*line, -by)).collect())
    }

    fn count(&mut self, line: impl Hash, by: i64) {
        let mut hasher = DefaultHasher::new();
        line.hash(&mut hasher);
        self.shift(hasher.finish(), by);
    }

    fn shift(&mut self, line: u64, by: i64) {
        let count = self.0.entry(line).or_default();
        *count += by;
        if *count == 0 {
            self.0.remove(&line);
        }
    }
}
