//! Keeps the part of a diff that one page can show, and counts the rest.

use forgeline_delivery::model::diff::FileChange;

use super::walk::Visitor;

/// Less than any file takes in a page's list, besides its path.
const LEAST_LISTED_BYTES: usize = 50;

#[derive(Default)]
pub(super) struct Window {
    /// The file or folder that was asked for.
    pub path: Option<String>,
    pub names_only: bool,
    /// The file with which the page starts, and the bytes of it that earlier pages gave.
    pub start: (usize, usize),
    /// The bytes that the page may still take.
    pub room: usize,
    /// From the start on, to the first that cannot fit. Each has at least the start of its text.
    pub kept: Vec<(FileChange, String)>,
    /// Of all the files at `path`.
    pub totals: Totals,
    pub is_start_past_end: bool,
    is_full: bool,
    text: String,
    file_bytes: usize,
}

#[derive(Default)]
pub(super) struct Totals {
    pub files: usize,
    pub additions: usize,
    pub deletions: usize,
}

impl Window {
    pub fn new(path: Option<String>, names_only: bool, start: (usize, usize), room: usize) -> Self {
        Self {
            path,
            names_only,
            start,
            room,
            ..Self::default()
        }
    }

    /// Of the file at hand. `None` if it is not for this page.
    fn bytes_to_skip(&self) -> Option<usize> {
        let (file, bytes) = self.start;
        let is_wanted = self.totals.files >= file && !self.is_full;
        is_wanted.then_some(if self.totals.files == file { bytes } else { 0 })
    }
}

impl Visitor for Window {
    fn text(&mut self, piece: &str) {
        let offset = self.file_bytes;
        self.file_bytes += piece.len();
        let Some(skipped) = self.bytes_to_skip().filter(|_| !self.names_only) else {
            return;
        };
        // A byte past the room shows that the file goes on.
        let wanted = self.room.saturating_add(1).saturating_sub(self.text.len());
        let rest = &piece[piece.ceil_char_boundary(skipped.saturating_sub(offset))..];
        self.text.push_str(&rest[..rest.ceil_char_boundary(wanted)]);
    }

    fn file_ended(&mut self, file: FileChange) {
        let text = std::mem::take(&mut self.text);
        let length = std::mem::take(&mut self.file_bytes);
        if self.path.as_ref().is_some_and(|path| !file.is_at(path)) {
            return;
        }
        let skipped = self.bytes_to_skip();
        self.totals.files += 1;
        self.totals.additions += file.additions;
        self.totals.deletions += file.deletions;
        if let Some(skipped) = skipped {
            self.is_start_past_end |= skipped > length;
            let bytes = LEAST_LISTED_BYTES + file.path.len() + text.len();
            // The first file is given whatever its size, so the second is needed to show that more follow.
            self.is_full = bytes > self.room && !self.kept.is_empty();
            self.room = self.room.saturating_sub(bytes);
            self.kept.push((file, text));
        }
    }
}
