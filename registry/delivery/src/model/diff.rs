//! Splits git's unified diff into its files.

use std::ops::Range;

use serde::Serialize;

const HEADER: &str = "diff --git ";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
    Copied,
}

/// The lines that a hunk shows of the old file, and of the new.
pub type Hunk = [Range<i64>; 2];

pub struct FileDiff<'a> {
    /// Its part of the diff, from the header on.
    pub text: &'a str,
    pub change: FileChange,
}

/// What a diff does to one file, read line by line.
#[derive(Debug, PartialEq)]
pub struct FileChange {
    pub path: String,
    pub previous_path: Option<String>,
    pub status: FileStatus,
    pub is_binary: bool,
    pub additions: usize,
    pub deletions: usize,
    has_hunks: bool,
}

/// Skips what comes before the first file, as a root commit's header does. Only a header can start
/// a line with `diff`: the lines of a file or a message have a mark or an indent.
pub fn files(diff: &str) -> Vec<FileDiff<'_>> {
    let starts_line = |start: &usize| *start == 0 || diff.as_bytes()[start - 1] == b'\n';
    let starts = diff.match_indices(HEADER).map(|(start, _)| start);
    let bounds: Vec<usize> = starts.filter(starts_line).chain([diff.len()]).collect();
    let sections = bounds.windows(2).map(|pair| &diff[pair[0]..pair[1]]);
    sections.filter_map(file).collect()
}

fn file(text: &str) -> Option<FileDiff<'_>> {
    let mut lines = text.split('\n');
    let mut change = FileChange::of_header(lines.next()?)?;
    for line in lines {
        change.read_line(line);
    }
    Some(FileDiff { text, change })
}

impl FileChange {
    /// `None` unless the line starts a file.
    pub fn of_header(line: &str) -> Option<Self> {
        Some(Self {
            path: path_in_header(line.strip_prefix(HEADER)?),
            previous_path: None,
            status: FileStatus::Modified,
            is_binary: false,
            additions: 0,
            deletions: 0,
            has_hunks: false,
        })
    }

    /// Takes in a line after the header, without its end. Gives the hunk that it starts, if it does.
    pub fn read_line(&mut self, line: &str) -> Option<Hunk> {
        match line.as_bytes().first() {
            Some(b'@') => return hunk(line).inspect(|_| self.has_hunks = true),
            _ if !self.has_hunks => self.read_heading(line),
            Some(b'+') => self.additions += 1,
            Some(b'-') => self.deletions += 1,
            _ => {}
        }
        None
    }

    fn read_heading(&mut self, line: &str) {
        match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["new", "file", _] => self.status = FileStatus::Added,
            ["deleted", "file", _] => self.status = FileStatus::Deleted,
            ["Binary", "files", _] | ["GIT", "binary", _] => self.is_binary = true,
            ["rename" | "copy", "from", path] => self.previous_path = Some(unquoted(path)),
            ["rename", "to", path] => {
                (self.status, self.path) = (FileStatus::Renamed, unquoted(path))
            }
            ["copy", "to", path] => (self.status, self.path) = (FileStatus::Copied, unquoted(path)),
            _ => {}
        }
    }

    /// Whether it is the file at `path`, or is in that folder, before or after a rename.
    pub fn is_at(&self, path: &str) -> bool {
        let mut own = self.previous_path.iter().chain([&self.path]);
        own.any(|own| {
            let rest = own.strip_prefix(path);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    }
}

/// Spaces are not quoted, but both names are the same unless later lines give them.
fn path_in_header(names: &str) -> String {
    let first = unquoted(names.get(..names.len() / 2).unwrap_or(names));
    first.strip_prefix("a/").unwrap_or(&first).to_owned()
}

/// Undoes git's quoting, which is C's.
fn unquoted(name: &str) -> String {
    let Some(inside) = name.strip_prefix('"').and_then(|n| n.strip_suffix('"')) else {
        return name.to_owned();
    };
    let (mut bytes, mut plain) = (inside.bytes(), Vec::new());
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            plain.push(byte);
            continue;
        }
        plain.push(match bytes.next().unwrap_or(byte) {
            first @ b'0'..=b'3' => {
                let digits = bytes.by_ref().take(2);
                digits.fold(first - b'0', |value, digit| value * 8 + (digit & 7))
            }
            b'a' => 0x07,
            b'b' => 0x08,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 0x0b,
            b'f' => 0x0c,
            b'r' => b'\r',
            other => other,
        });
    }
    String::from_utf8_lossy(&plain).into_owned()
}

/// Reads `@@ -1,2 +3 @@`.
fn hunk(line: &str) -> Option<Hunk> {
    let range = |side: &str| {
        let (start, count) = side.split_once(',').unwrap_or((side, "1"));
        let start: i64 = start.parse().ok()?;
        Some(start..start.checked_add(count.parse().ok()?)?)
    };
    let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
    Some([range(old)?, range(rest.split(' ').next()?)?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_may_hold_spaces_quotes_and_what_looks_like_the_second_name() {
        let headers = [
            ("a/x b/y.txt b/x b/y.txt", "x b/y.txt"),
            (
                r#""a/gr\303\266\303\237e" "b/gr\303\266\303\237e""#,
                "größe",
            ),
            (r#""a/say \"hi\"\t\\" "b/say \"hi\"\t\\""#, "say \"hi\"\t\\"),
            ("a/a b/ä\nrename from a\nrename to ä", "ä"),
            ("a/a \"b/\\\"b\"\nrename from a\nrename to \"\\\"b\"", "\"b"),
        ];
        for (header, path) in headers {
            assert_eq!(files(&format!("{HEADER}{header}\n"))[0].change.path, path);
        }
    }

    #[test]
    fn a_changed_patch_file_is_one_file() {
        let diff = "diff --git a/p b/p\n--- a/p\n+++ b/p\n@@ -4,2 +4 @@ fn x\n--- a/q\n-new file mode 1\n+diff --git a/q b/q\n";
        let [FileDiff { text, change: file }] = &files(diff)[..] else {
            panic!("not one file");
        };
        assert_eq!((file.additions, file.deletions), (1, 2));
        assert_eq!((file.status, *text), (FileStatus::Modified, diff));
        assert_eq!(hunk("@@ -4,2 +4 @@ fn x"), Some([4..6, 4..5]));
    }
}
