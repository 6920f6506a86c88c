//! Hands lines to the thread that writes them, and tells whether they got there.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};

use super::output::{Destination, Output, Progress};

/// While this many wait, a further line is lost.
const MAX_QUEUED_LINES: usize = 16_384;
const MAX_WAIT: Duration = Duration::from_secs(5);
const MAX_WAIT_AT_EXIT: Duration = Duration::from_secs(2);
const STALLED: &str = "it has stopped taking lines";

pub(super) struct Queue {
    writer: NonBlocking,
    offered: AtomicUsize,
    progress: watch::Receiver<Progress>,
    /// Never dropped: when the thread is stuck, that prints to standard output, which may be stuck too.
    _thread: WorkerGuard,
}

impl Queue {
    pub fn start(destination: Destination) -> Self {
        let (report, progress) = watch::channel(Progress::default());
        let (writer, thread) = NonBlockingBuilder::default()
            .buffered_lines_limit(MAX_QUEUED_LINES)
            .thread_name("log")
            .finish(Output::new(destination, report));
        Self {
            writer,
            offered: AtomicUsize::new(0),
            progress,
            _thread: thread,
        }
    }

    /// Never waits.
    pub fn push(&self, line: &[u8]) {
        self.offered.fetch_add(1, SeqCst);
        // A full queue is counted, and is no error.
        let _ = self.writer.clone().write_all(line);
    }

    pub fn lost_lines(&self) -> usize {
        self.dropped_lines() + self.progress.borrow().failed_lines
    }

    fn dropped_lines(&self) -> usize {
        self.writer.error_counter().dropped_lines()
    }

    /// Whether each of the first `lines` that were offered has been written or lost.
    fn has_settled(&self, lines: usize, progress: &Progress) -> bool {
        progress.written_lines + progress.failed_lines + self.dropped_lines() >= lines
    }

    /// Succeeds once what `log` logs is written. Losses are only counted, so any loss meanwhile is a failure.
    pub fn confirm<'a>(
        &'a self,
        log: &dyn Fn(),
    ) -> impl Future<Output = Result<(), String>> + use<'a> {
        let (dropped, failed) = (self.dropped_lines(), self.progress.borrow().failed_lines);
        log();
        let lines = self.offered.load(SeqCst);
        async move {
            let mut progress = self.progress.clone();
            let settled = progress.wait_for(|progress| self.has_settled(lines, progress));
            match tokio::time::timeout(MAX_WAIT, settled).await {
                Ok(Ok(now)) if now.failed_lines > failed => Err(now.last_error.clone()),
                Ok(Ok(_)) if self.dropped_lines() == dropped => Ok(()),
                _ => Err(STALLED.to_owned()),
            }
        }
    }

    /// Blocks until the queue is empty, or for a bounded time.
    pub fn drain(&self) {
        let started = Instant::now();
        while !self.has_settled(self.offered.load(SeqCst), &self.progress.borrow())
            && started.elapsed() < MAX_WAIT_AT_EXIT
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
