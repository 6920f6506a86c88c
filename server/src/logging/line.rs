//! Turns an event into one line of JSON.

use std::fmt::Debug;

use chrono::{SecondsFormat, Utc};
use serde::Serialize;
use tracing::Event;
use tracing::field::{Field, Visit};

/// Longer values are cut, so that no request can flood the log.
const MAX_VALUE_BYTES: usize = 1024;

pub(super) fn format(event: &Event<'_>) -> Vec<u8> {
    let mut line = Line(Vec::with_capacity(256));
    let time = Utc::now().to_rfc3339_opts(SecondsFormat::Micros, true);
    line.push(&[
        "{\"time\":\"",
        &time,
        "\",\"level\":\"",
        event.metadata().level().as_str(),
        "\"",
    ]);
    event.record(&mut line);
    line.push(&["}\n"]);
    line.0
}

struct Line(Vec<u8>);

impl Line {
    fn push(&mut self, parts: &[&str]) {
        for part in parts {
            self.0.extend_from_slice(part.as_bytes());
        }
    }

    fn field(&mut self, field: &Field, value: impl Serialize) {
        let name = match field.name() {
            "message" => "msg",
            name => name,
        };
        self.push(&[",\"", name, "\":"]);
        // Writing a string or a number to memory cannot fail.
        let _ = serde_json::to_writer(&mut self.0, &value);
    }
}

impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        match value.split_at(value.floor_char_boundary(MAX_VALUE_BYTES)) {
            (whole, "") => self.field(field, whole),
            (start, _) => self.field(field, format!("{start}…")),
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.field(field, value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.field(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.field(field, value);
    }

    fn record_u128(&mut self, field: &Field, value: u128) {
        self.field(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.field(field, value);
    }
}
