use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use super::eventually;

/// What a process has logged. It is printed when a test fails.
pub struct Log {
    path: PathBuf,
    _folder: Arc<TempDir>,
}

impl Log {
    pub(super) fn capture(folder: &Arc<TempDir>) -> (Self, File) {
        let (file, path) = NamedTempFile::new_in(folder.path())
            .unwrap()
            .keep()
            .unwrap();
        (Self::at(path, folder), file)
    }

    pub(super) fn at(path: PathBuf, folder: &Arc<TempDir>) -> Self {
        Self {
            path,
            _folder: Arc::clone(folder),
        }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.path).unwrap_or_default()).into_owned()
    }

    /// The whole lines so far with this `msg`. Every line must be JSON.
    pub fn lines(&self, message: &str) -> Vec<Value> {
        let text = self.text();
        let whole = text
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        let lines = whole.map(|line| {
            serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("not JSON: {line}"))
        });
        lines.filter(|line| line["msg"] == message).collect()
    }

    /// The first line with this `msg`, once it is written.
    pub async fn wait_for(&self, message: &str) -> Value {
        self.wait_where(message, |_| true).await
    }

    pub async fn wait_where(&self, message: &str, fits: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("a {message:?} line"), async || {
            self.lines(message).into_iter().find(&fits)
        })
        .await
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let text = self.text();
            let lines: Vec<&str> = text.lines().collect();
            eprintln!(
                "The log ends:\n{}",
                lines[lines.len().saturating_sub(30)..].join("\n")
            );
        }
    }
}
