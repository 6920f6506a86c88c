//! The log: one JSON object on each line, with `time`, `level`, `msg` and flat fields.

mod line;
mod sink;

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Metadata, Subscriber, span};

use crate::settings::SettingsError;
use sink::Sink;

/// Events with these targets pass at every level.
const AUDIT: &str = "audit";
pub(crate) const ALWAYS: &str = "always";

static SINK: OnceLock<Arc<Sink>> = OnceLock::new();

/// Sends this process's events to `file`, or else to standard error. Only the first call has effect.
pub fn start(level: Level, file: Option<&Path>) -> Result<(), SettingsError> {
    let output: Box<dyn Write + Send> = match file {
        Some(path) => Box::new(open(path).map_err(|error| {
            SettingsError(format!("LOG_FILE: cannot open {}: {error}", path.display()))
        })?),
        None => Box::new(io::stderr()),
    };
    let sink = Arc::clone(SINK.get_or_init(|| Sink::start(output)));
    if tracing::subscriber::set_global_default(JsonLines { level, sink }).is_ok() {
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

/// Writes out any lines still held. Call it before the process exits.
pub fn flush() {
    if let Some(sink) = SINK.get() {
        sink.flush();
    }
}

fn open(path: &Path) -> io::Result<std::fs::File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o640);
    options.create(true).append(true).open(path)
}

struct JsonLines {
    level: Level,
    sink: Arc<Sink>,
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
        let urgent = event.metadata().target() == AUDIT || *event.metadata().level() <= Level::WARN;
        self.sink.write(&line::format(event), urgent);
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
