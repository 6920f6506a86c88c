//! What the log's thread does with its lines: writes them in batches, and counts those that fail.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::watch;

const MAX_BATCH_BYTES: usize = 32 * 1024;
/// Lines that come during this pause cost no wake-up, and share one system call.
const PAUSE: Duration = Duration::from_millis(2);

pub(super) enum Destination {
    Stderr,
    File(File, PathBuf),
}

impl Destination {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self::File(open(path)?, path.to_owned()))
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stderr => io::stderr().write(bytes),
            Self::File(file, path) => {
                #[cfg(unix)]
                follow(file, path)?;
                file.write(bytes)
            }
        }
    }
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o640);
    options.create(true).append(true).open(path)
}

/// Opens `path` again once it names another file, or none: a deleted file takes lines that nobody can read.
#[cfg(unix)]
fn follow(file: &mut File, path: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;

    let held = file.metadata()?;
    let named = path.metadata();
    if named.is_ok_and(|named| (named.dev(), named.ino()) == (held.dev(), held.ino())) {
        return Ok(());
    }
    match open(path) {
        Ok(new) => *file = new,
        Err(error) if held.nlink() == 0 => return Err(error),
        // It was renamed, and serves until its successor is made.
        Err(_) => {}
    }
    Ok(())
}

#[derive(Default)]
pub(super) struct Progress {
    pub written_lines: usize,
    pub failed_lines: usize,
    pub last_error: String,
}

pub(super) struct Output {
    destination: Destination,
    batch: Vec<u8>,
    /// Whether a failure left half a line in the destination.
    is_mid_line: bool,
    reported_losses: usize,
    progress: watch::Sender<Progress>,
}

impl Output {
    pub fn new(destination: Destination, progress: watch::Sender<Progress>) -> Self {
        Self {
            destination,
            batch: Vec::new(),
            is_mid_line: false,
            reported_losses: 0,
            progress,
        }
    }

    fn write_batch(&mut self) {
        if self.batch.is_empty() {
            return;
        }
        let batch = std::mem::take(&mut self.batch);
        let mut unwritten = batch.as_slice();
        let outcome = match self.is_mid_line {
            true => self.send(&mut b"\n".as_slice()),
            false => Ok(()),
        };
        let outcome = outcome.and_then(|()| self.send(&mut unwritten));
        let lines = |bytes: &[u8]| bytes.iter().filter(|byte| **byte == b'\n').count();
        self.progress.send_modify(|progress| {
            progress.written_lines += lines(&batch) - lines(unwritten);
            progress.failed_lines += lines(unwritten);
            if let Err(error) = &outcome {
                progress.last_error = error.to_string();
            }
        });
    }

    /// Leaves in `bytes` what was not written.
    fn send(&mut self, bytes: &mut &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.destination.write(bytes) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(length) => {
                    let (sent, rest) = bytes.split_at(length);
                    self.is_mid_line = !sent.ends_with(b"\n");
                    *bytes = rest;
                }
                Err(error) => match error.kind() {
                    ErrorKind::Interrupted | ErrorKind::WouldBlock => std::thread::sleep(PAUSE),
                    _ => return Err(error),
                },
            }
        }
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.batch.len() >= MAX_BATCH_BYTES {
            self.write_batch();
        }
        self.batch.write(line)
    }

    /// The thread calls this whenever its queue runs empty.
    fn flush(&mut self) -> io::Result<()> {
        let failed = self.progress.borrow().failed_lines;
        self.write_batch();
        let is_working = self.progress.borrow().failed_lines == failed;
        let lines = super::lost_lines() - self.reported_losses;
        if is_working && lines > 0 {
            tracing::warn!(target: super::ALWAYS, lines, "log lines lost");
            self.reported_losses += lines;
        }
        std::thread::sleep(PAUSE);
        Ok(())
    }
}
