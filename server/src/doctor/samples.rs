//! Reads sample replies, and holds each against the spec.

use std::collections::{BTreeMap, BTreeSet};

use forgeline_sdk::{Effect, Error, ErrorKind, Operation};
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::markdown::{code, counted, prose};
use super::presence::{Census, is_always_sent};
use super::report::Level;
use super::spec::elements;
use super::{Examination, conformance, is_outage};

/// A status and a body.
type Answer = Result<(u16, Value), Error>;

/// One read. `request` gives `None` when earlier replies name nothing to read.
pub struct Sample<Client> {
    pub id: &'static str,
    pub request: for<'a> fn(&'a Client, &Replies) -> Option<BoxFuture<'a, Answer>>,
}

/// A table of samples, in the order of reading: `operation(setter = value, ..);`. With `as download`
/// before the semicolon, the body is left unread.
macro_rules! samples {
    (@body $reply:ident) => { $reply.json().await? };
    (@body $reply:ident download) => { serde_json::Value::Null };
    (|$replies:ident| $($id:ident($($setter:ident = $value:expr),*) $(as $kind:ident)?;)*) => {
        &[$($crate::doctor::samples::Sample {
            id: stringify!($id),
            request: |client, #[allow(unused_variables)] $replies| {
                let request = client.$id()$(.$setter($value))*;
                Some(Box::pin(async move {
                    let reply = request.send().await?;
                    Ok((u16::from(reply.status()), samples!(@body reply $($kind)?)))
                }))
            },
        }),*]
    };
}
pub(super) use samples;

/// The replies so far, by operation.
#[derive(Default)]
pub struct Replies(BTreeMap<&'static str, Value>);

impl Replies {
    pub fn text(&self, id: &str, pointer: &str) -> Option<String> {
        self.0
            .get(id)?
            .pointer(pointer)?
            .as_str()
            .map(str::to_owned)
    }

    /// Also reads a counter that is written as text.
    pub fn number(&self, id: &str, pointer: &str) -> Option<i64> {
        let value = self.0.get(id)?.pointer(pointer)?;
        value.as_i64().or_else(|| value.as_str()?.parse().ok())
    }

    pub fn list(&self, id: &str, pointer: &str) -> impl Iterator<Item = &Value> + use<'_> {
        elements(
            self.0
                .get(id)
                .and_then(|reply| reply.pointer(pointer))
                .unwrap_or(&Value::Null),
        )
    }
}

#[derive(Default)]
struct Tally {
    read: usize,
    fitting: usize,
    details: Vec<(Level, String)>,
    novelties: BTreeSet<String>,
    gave_up: bool,
}

impl Examination<'_> {
    /// One request at a time: each costs GoCD a password hash.
    pub async fn read_samples<Client>(&mut self, client: &Client, samples: &[Sample<Client>]) {
        if let Some(evidence) = self.unrecognised.take() {
            return self.blame_the_address(&evidence);
        }
        let mut replies = Replies::default();
        let mut tally = Tally::default();
        for (done, sample) in samples.iter().enumerate() {
            let Some(operation) = self.spec.operation(sample.id) else {
                continue;
            };
            if self.not_served.contains(sample.id) {
                self.findings
                    .unchecked("Not served as the spec has it", sample.id);
            } else if tally.gave_up {
                self.findings
                    .unchecked("The server stopped answering", sample.id);
            } else if let Some(request) = (sample.request)(client, &replies) {
                self.step(&format!(
                    "sample {} of {}: {}",
                    done + 1,
                    samples.len(),
                    sample.id
                ));
                match request.await {
                    Ok((202, _)) => self
                        .findings
                        .unchecked("The server is still preparing them", sample.id),
                    Ok((status, reply)) => {
                        self.judge(operation, status, &reply, &mut tally);
                        replies.0.insert(sample.id, reply);
                    }
                    Err(error) => self.explain(operation, &error, &mut tally),
                }
            } else {
                self.findings
                    .unchecked("Nothing to read was found", sample.id);
            }
        }
        for operation in self.spec.operations {
            if operation.effect != Some(Effect::Read) {
                self.findings
                    .unchecked("Writes, which are never sent", operation.id);
            } else if !samples.iter().any(|sample| sample.id == operation.id) {
                self.findings
                    .unchecked("Reads that have no sample", operation.id);
            }
        }
        self.conclude(tally);
    }

    fn judge(&self, operation: &Operation, status: u16, reply: &Value, tally: &mut Tally) {
        tally.read += 1;
        let faults = match self.spec.reply_schema(operation, status) {
            Some(schema) => {
                let differences = conformance::check(&self.spec.document, schema, reply);
                tally.novelties.extend(differences.novelties);
                let mut faults = differences.faults;
                faults.extend(self.gone_fields(operation, &differences.census, tally));
                faults
            }
            None => [format!("it has no body for the status {status}")].into(),
        };
        if faults.is_empty() {
            tally.fitting += 1;
            return;
        }
        let (name, faults) = (self.with_tools(operation), self.findings.lists.join(faults));
        let text = format!(
            "The reply to {name} does not fit {}: {faults}.",
            code(operation.source)
        );
        tally.details.push((Level::Problem, text));
    }

    /// Returns those that a tool rests on, and warns of what it may rest on.
    fn gone_fields(
        &self,
        operation: &Operation,
        census: &Census,
        tally: &mut Tally,
    ) -> Vec<String> {
        let mut faults = Vec::new();
        if self.tools_using(operation).is_empty() {
            return faults;
        }
        for absence in census.absences() {
            let is_gone = is_always_sent(self.service, &absence.place);
            if !(is_gone || absence.successor.is_some()) || !(self.doctor.may_read)(absence.key) {
                continue;
            }
            let renamed = absence
                .successor
                .map(|new| format!(", and may now be {}", code(new)));
            let (place, renamed) = (code(absence.place), renamed.unwrap_or_default());
            if is_gone {
                faults.push(format!("{place} is gone{renamed}"));
            } else {
                let name = self.with_tools(operation);
                let text = format!("In the reply to {name}, {place} is absent{renamed}.");
                tally.details.push((Level::Warning, text));
            }
        }
        faults
    }

    fn explain(&mut self, operation: &Operation, error: &Error, tally: &mut Tally) {
        let (reason, level) = match error.kind() {
            ErrorKind::Unauthorized | ErrorKind::Forbidden => ("The token may not read them", None),
            ErrorKind::NotFound | ErrorKind::Conflict => ("Nothing to read was found", None),
            ErrorKind::WrongApiVersion | ErrorKind::BadReply => {
                ("The request failed", Some(Level::Problem))
            }
            _ if is_outage(error) => ("The server stopped answering", Some(Level::Problem)),
            _ => ("The request failed", Some(Level::Warning)),
        };
        tally.gave_up = is_outage(error);
        self.findings.unchecked(reason, operation.id);
        let detail = |level| {
            (
                level,
                format!("{}: {}", self.with_tools(operation), prose(error)),
            )
        };
        tally.details.extend(level.map(detail));
    }

    fn conclude(&mut self, tally: Tally) {
        let Tally {
            read,
            fitting,
            mut details,
            novelties,
            ..
        } = tally;
        if read == 0 {
            details.push((Level::Warning, "No sample could be read.".to_owned()));
        }
        if !novelties.is_empty() {
            let (count, novelties) = (novelties.len(), self.findings.lists.join(novelties));
            details.push((
                Level::Ok,
                format!("In replies, and not in the spec ({count}): {novelties}"),
            ));
        }
        let unchecked = counted(self.spec.operations.len() - read, "operation");
        let summary = format!(
            "{fitting} of {} fit the spec; {unchecked} unchecked",
            counted(read, "sample")
        );
        self.findings.check_in_detail("Replies", summary, details);
    }
}
