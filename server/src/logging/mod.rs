//! The log: one JSON object on each line, with `time`, `level`, `msg` and flat fields.

mod line;
mod output;
mod queue;

use std::path::Path;
use std::sync::OnceLock;

use futures_util::future::BoxFuture;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Metadata, Subscriber, span};

use crate::settings::SettingsError;
use output::Destination;
use queue::Queue;

/// Events with these targets pass at every level.
const AUDIT: &str = "audit";
pub(crate) const ALWAYS: &str = "always";

static QUEUE: OnceLock<Queue> = OnceLock::new();

/// Sends this process's events to `file`, or else to standard error. Only the first call has effect.
pub fn start(level: Level, file: Option<&Path>) -> Result<(), SettingsError> {
    let destination = match file {
        Some(path) => Destination::open(path).map_err(|error| {
            SettingsError(format!("LOG_FILE: cannot open {}: {error}", path.display()))
        })?,
        None => Destination::Stderr,
    };
    let queue = QUEUE.get_or_init(|| Queue::start(destination));
    if tracing::subscriber::set_global_default(JsonLines { level, queue }).is_ok() {
        // The stock hook would write plain text, which may quote data, among the JSON lines.
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!(
                location = panic.location().map(tracing::field::display),
                "panic"
            );
        }));
    }
    Ok(())
}

/// Gives the lines still queued a little time to be written. Call it before the process exits.
pub fn flush() {
    if let Some(queue) = QUEUE.get() {
        queue.drain();
    }
}

/// Runs `log`, and tells whether its lines were written. With no log started, none is expected.
pub(crate) fn confirm(log: &dyn Fn()) -> BoxFuture<'static, Result<(), String>> {
    match QUEUE.get() {
        Some(queue) => Box::pin(queue.confirm(log)),
        None => {
            log();
            Box::pin(async { Ok(()) })
        }
    }
}

pub(crate) fn lost_lines() -> usize {
    QUEUE.get().map_or(0, Queue::lost_lines)
}

struct JsonLines {
    level: Level,
    queue: &'static Queue,
}

impl Subscriber for JsonLines {
    /// Libraries are left out at every level: their events quote headers and tool arguments.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let target = metadata.target();
        metadata.is_event()
            && (matches!(target, AUDIT | ALWAYS)
                || (target.starts_with("forgeline") && *metadata.level() <= self.level))
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::from_level(self.level).max(LevelFilter::INFO))
    }

    fn event(&self, event: &Event<'_>) {
        self.queue.push(&line::format(event));
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
