//! Writes lines at once while the server is quiet, and in batches under load.

use std::io::Write;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The longest that a line is held.
const WINDOW: Duration = Duration::from_millis(20);
/// Lines in each window that get a system call of their own.
const DIRECT_LINES: u32 = 8;
const MAX_HELD_BYTES: usize = 32 * 1024;

pub(super) struct Sink {
    state: Mutex<State>,
    holding: Condvar,
}

struct State {
    output: Box<dyn Write + Send>,
    held: Vec<u8>,
    window_start: Instant,
    lines_in_window: u32,
}

impl State {
    fn flush(&mut self) {
        // A full disk must not stop the server, and there is nowhere to report it.
        let _ = self.output.write_all(&self.held);
        self.held.clear();
    }
}

impl Sink {
    pub fn start(output: Box<dyn Write + Send>) -> Arc<Self> {
        let state = State {
            output,
            held: Vec::new(),
            window_start: Instant::now(),
            lines_in_window: 0,
        };
        let sink = Arc::new(Self {
            state: Mutex::new(state),
            holding: Condvar::new(),
        });
        let flusher = Arc::clone(&sink);
        std::thread::spawn(move || {
            loop {
                drop(
                    flusher
                        .holding
                        .wait_while(flusher.lock(), |state| state.held.is_empty()),
                );
                std::thread::sleep(WINDOW);
                flusher.flush();
            }
        });
        sink
    }

    /// An urgent line, and every line before it, is written by the time this returns.
    pub fn write(&self, line: &[u8], urgent: bool) {
        let now = Instant::now();
        let mut state = self.lock();
        if now.saturating_duration_since(state.window_start) >= WINDOW {
            state.window_start = now;
            state.lines_in_window = 0;
        }
        state.lines_in_window += 1;
        let first_held = state.held.is_empty();
        state.held.extend_from_slice(line);
        if urgent || state.lines_in_window <= DIRECT_LINES || state.held.len() >= MAX_HELD_BYTES {
            state.flush();
        } else if first_held {
            self.holding.notify_one();
        }
    }

    pub fn flush(&self) {
        self.lock().flush();
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
