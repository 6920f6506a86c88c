//! Waiting for a call: the spinner, and Ctrl-C during a write.

use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use forgeline_registry::model::Tool;
use forgeline_registry::{Channel, Consent, Failure, Progress};
use futures_util::future::BoxFuture;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Map, Value};
use tokio::time::{Instant, interval_at};
use tokio_util::sync::CancellationToken;

use super::{Backend, draw};
use crate::cli::{Exit, Status, say};
use crate::stop_signal;

/// A quick call shows no spinner.
const QUIET: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

/// Draws on standard error, and only when that is a terminal.
struct Spinner(ProgressBar);

impl Spinner {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:.dim} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::new_spinner().with_style(style);
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    fn progress(&self) -> Progress {
        let bar = self.0.clone();
        Arc::new(move |message| {
            bar.set_message(draw::one_line(&message));
            Box::pin(async {})
        })
    }

    async fn until<T>(&self, work: impl Future<Output = T>) -> T {
        let (mut work, mut ticks) = (pin!(work), interval_at(Instant::now() + QUIET, TICK));
        loop {
            tokio::select! {
                done = &mut work => return done,
                _ = ticks.tick() => self.0.tick(),
            }
        }
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// The progress of a long wait: a spinner at a terminal, and in a script's log a line for each change.
pub(super) struct Commentary {
    spinner: Spinner,
    progress: Progress,
}

impl Commentary {
    pub fn new() -> Self {
        let (spinner, last) = (Spinner::new(), Mutex::new(String::new()));
        let progress = match spinner.0.is_hidden() {
            false => spinner.progress(),
            true => Arc::new(move |message: String| -> BoxFuture<'static, ()> {
                let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
                if *last != message {
                    say(&message);
                    *last = message;
                }
                Box::pin(async {})
            }),
        };
        Self { spinner, progress }
    }

    pub fn say(&self, message: &str) {
        drop((self.progress)(message.to_owned()));
    }

    pub async fn call(
        &self,
        backend: &Backend,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<Value, Failure> {
        let channel = Channel {
            progress: Some(self.progress.clone()),
            ..Channel::default()
        };
        self.spinner
            .until(backend.call(&channel, tool, arguments))
            .await
    }
}

pub async fn spinning<T>(work: impl Future<Output = T>) -> T {
    Spinner::new().until(work).await
}

pub(super) async fn for_read(
    backend: &Backend,
    tool: &Tool,
    arguments: Map<String, Value>,
) -> Result<Value, Exit> {
    let spinner = Spinner::new();
    let channel = Channel {
        progress: Some(spinner.progress()),
        ..Channel::default()
    };
    let call = backend.call(&channel, tool.name, arguments);
    Ok(spinner.until(call).await?)
}

/// Ctrl-C stops a write that is not yet sent. One that is out is seen to its end, unless it comes again.
pub(super) async fn for_write(
    backend: &Backend,
    tool: &Tool,
    arguments: Map<String, Value>,
) -> Result<Value, Exit> {
    let (spinner, cancel) = (Spinner::new(), CancellationToken::new());
    let channel = Channel {
        cancel: Some(cancel.clone()),
        progress: Some(spinner.progress()),
        consent: Consent::Given,
        whole: false,
    };
    let first_signal = stop_signal().map_err(Exit::failure)?;
    let two_signals = async {
        first_signal.await;
        let second_signal = stop_signal();
        cancel.cancel();
        let message = "Waiting for the write's outcome; Ctrl-C again gives up";
        spinner.0.set_message(message);
        if let Ok(second_signal) = second_signal {
            second_signal.await;
        }
    };
    let interrupted = |message: &str| Exit::new(Status::Interrupted as u8, message);
    tokio::select! {
        result = spinner.until(backend.call(&channel, tool.name, arguments)) => match result {
            Err(failure) if cancel.is_cancelled() => Err(interrupted(&failure.message)),
            result => Ok(result?),
        },
        () = two_signals => Err(interrupted(
            "The write was sent and may have been applied: read the state before you repeat it.",
        )),
    }
}
