//! Goes through a diff of any size while it arrives.

use forgeline_delivery::model::diff::{FileChange, Hunk};
use forgeline_sdk::ByteStream;
use futures_util::TryStreamExt;
use ring::digest::{Context as Digest, SHA256};

use crate::{
    answer::short_hex,
    failure::{Failure, Result},
    functions::forgejo::{MAX_QUOTED, quoted_of},
};

/// More than a header with two quoted paths takes. Of a longer line, only this much is looked at.
const MAX_HEAD_BYTES: usize = 40 << 10;

/// Hears of one file after another.
pub(in crate::functions::forgejo) trait Visitor {
    /// The next piece of the file's part of the diff.
    fn text(&mut self, _piece: &str) {}
    fn hunk(&mut self, _file: &FileChange, _hunk: Hunk) {}
    fn file_ended(&mut self, _file: FileChange) {}
}

/// What is known of the whole diff.
pub(in crate::functions::forgejo) struct Outline {
    pub digest: String,
    pub file_count: usize,
    first_paths: Vec<String>,
}

impl Outline {
    pub fn quoted_paths(&self) -> String {
        quoted_of(&self.first_paths, self.file_count)
    }
}

pub(in crate::functions::forgejo) async fn walk(
    mut chunks: ByteStream,
    visitor: &mut impl Visitor,
) -> Result<Outline> {
    let mut walker = Walker::new(visitor);
    while let Some(chunk) = chunks.try_next().await? {
        walker.push(&chunk);
    }
    walker.finish()
}

pub(super) struct Walker<'a, V> {
    visitor: &'a mut V,
    digest: Digest,
    /// The start of a character that the next chunk may complete.
    undecoded: Vec<u8>,
    /// The start of a line that the next chunk goes on with.
    head: String,
    is_past_head: bool,
    /// Whether the first line that is not blank is a root commit's header.
    is_of_commit: Option<bool>,
    file: Option<FileChange>,
    file_count: usize,
    first_paths: Vec<String>,
}

impl<'a, V: Visitor> Walker<'a, V> {
    pub fn new(visitor: &'a mut V) -> Self {
        Self {
            visitor,
            digest: Digest::new(&SHA256),
            undecoded: Vec::new(),
            head: String::new(),
            is_past_head: false,
            is_of_commit: None,
            file: None,
            file_count: 0,
            first_paths: Vec::new(),
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.digest.update(chunk);
        let mut bytes = std::mem::take(&mut self.undecoded);
        bytes.extend_from_slice(chunk);
        let mut last_three = bytes.len().saturating_sub(3)..bytes.len();
        if let Some(lead) = last_three.rfind(|index| bytes[*index] >= 0xC0) {
            self.undecoded = bytes.split_off(lead);
        }
        self.push_text(&bytes);
    }

    pub fn finish(mut self) -> Result<Outline> {
        let rest = std::mem::take(&mut self.undecoded);
        self.push_text(&rest);
        self.flush_head();
        self.end_file();
        if self.file_count == 0 && self.is_of_commit == Some(false) {
            return Err(Failure::bad_reply("it is not a diff"));
        }
        Ok(Outline {
            digest: short_hex(self.digest.finish()),
            file_count: self.file_count,
            first_paths: self.first_paths,
        })
    }

    fn push_text(&mut self, bytes: &[u8]) {
        // The check alone is many times faster than the repair.
        let text =
            str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
        for piece in text.split_inclusive('\n') {
            let ends_line = piece.ends_with('\n');
            if self.is_past_head {
                self.pass_on(piece);
                self.is_past_head = !ends_line;
            } else if ends_line && self.head.is_empty() {
                self.read_line(piece);
            } else {
                self.head.push_str(piece);
                if ends_line || self.head.len() > MAX_HEAD_BYTES {
                    self.flush_head();
                    self.is_past_head = !ends_line;
                }
            }
        }
    }

    fn flush_head(&mut self) {
        let head = std::mem::take(&mut self.head);
        self.read_line(&head);
    }

    fn read_line(&mut self, text: &str) {
        let line = text.strip_suffix('\n').unwrap_or(text);
        let line = &line[..line.floor_char_boundary(MAX_HEAD_BYTES)];
        if let Some(next) = FileChange::of_header(line) {
            self.end_file();
            self.file = Some(next);
        } else if let Some(file) = &mut self.file {
            if let Some(hunk) = file.read_line(line) {
                self.visitor.hunk(file, hunk);
            }
        } else if !line.trim().is_empty() {
            self.is_of_commit.get_or_insert(line.starts_with("commit "));
        }
        self.pass_on(text);
    }

    fn pass_on(&mut self, piece: &str) {
        if self.file.is_some() {
            self.visitor.text(piece);
        }
    }

    fn end_file(&mut self) {
        let Some(file) = self.file.take() else { return };
        self.file_count += 1;
        if self.first_paths.len() < MAX_QUOTED {
            self.first_paths.push(file.path.clone());
        }
        self.visitor.file_ended(file);
    }
}

#[cfg(test)]
mod tests {
    use forgeline_delivery::model::diff;

    use super::*;

    #[derive(Default)]
    struct Everything {
        text: String,
        files: Vec<(String, FileChange)>,
    }

    impl Visitor for Everything {
        fn text(&mut self, piece: &str) {
            self.text.push_str(piece);
        }

        fn file_ended(&mut self, file: FileChange) {
            self.files.push((std::mem::take(&mut self.text), file));
        }
    }

    #[test]
    fn however_a_diff_is_split_it_reads_as_it_does_whole() {
        let long_line = format!("+{}diff --git a/no b/no\n", "é".repeat(MAX_HEAD_BYTES));
        let parts: [&[u8]; 5] = [
            b"commit 1\n\n    diff --git a/no b/no\n",
            "diff --git a/ä b/ö\nrename from ä\nrename to ö\n@@ -1 +1 @@\n-€\r\n+😀\n".as_bytes(),
            b"diff --git a/long b/long\n@@ -0,0 +1 @@\n+\xff\xe2\x82\n",
            long_line.as_bytes(),
            b"diff --git a/last b/last\n@@ -1 +0,0 @@\n-no end \xf0\x9f",
        ];
        let bytes = parts.concat();
        let text = String::from_utf8_lossy(&bytes);
        let whole = diff::files(&text).into_iter();
        let whole = Vec::from_iter(whole.map(|it| (it.text.to_owned(), it.change)));
        assert_eq!(whole.len(), 3);
        for size in [1, 2, 3, 7, 1000, bytes.len()] {
            let mut seen = Everything::default();
            let mut walker = Walker::new(&mut seen);
            bytes.chunks(size).for_each(|chunk| walker.push(chunk));
            let outline = walker.finish().unwrap();
            assert_eq!(outline.digest, crate::answer::digest(&bytes));
            assert!(seen.files == whole, "in chunks of {size}");
        }
    }
}
