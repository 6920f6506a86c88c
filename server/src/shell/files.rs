//! Arguments that come from files and from standard input.

use std::fs::File;
use std::io::{self, Read};

/// Above any argument that the registry takes.
const MAX_FILE_BYTES: usize = 8 << 20;

pub(super) struct Files {
    /// What has taken standard input.
    stdin_reader: Option<String>,
}

impl Files {
    pub fn new(stdin_flag: Option<&str>) -> Self {
        Self {
            stdin_reader: stdin_flag.map(|flag| format!("--{flag}")),
        }
    }

    /// `-` is standard input.
    pub fn read(&mut self, path: &str) -> Result<String, String> {
        if !matches!(path, "-" | "/dev/stdin") {
            let text = File::open(path).and_then(|file| read_text(file, MAX_FILE_BYTES));
            return text.map_err(|error| format!("cannot read {path}: {error}"));
        }
        if let Some(reader) = self.stdin_reader.replace("another argument".to_owned()) {
            return Err(format!("standard input is taken by {reader}; name a file"));
        }
        read_text(io::stdin(), MAX_FILE_BYTES)
            .map_err(|error| format!("cannot read standard input: {error}"))
    }
}

pub(super) fn read_text(source: impl Read, max_bytes: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > max_bytes {
        return Err(io::Error::other(format!("it is over {max_bytes} bytes")));
    }
    String::from_utf8(bytes).map_err(|error| {
        io::Error::other(match error.as_bytes() {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "it is UTF-16; save it as UTF-8",
            _ => "it is not UTF-8 text",
        })
    })
}

pub(super) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}
