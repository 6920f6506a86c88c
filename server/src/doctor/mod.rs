//! `forgeline doctor`: does this build fit the servers that it is pointed at? It only reads.

mod conformance;
mod forgejo;
mod gocd;
mod markdown;
mod presence;
mod report;
mod routes;
mod samples;
mod spec;
mod webhooks;

use std::collections::{BTreeMap, BTreeSet};

use forgeline_sdk::{Connection, Error, ErrorKind, Operation, Service, Token};

pub use markdown::Lists;
use markdown::{code, prose};
pub use report::Report;
use report::{Findings, Level};
use spec::Spec;

#[derive(Clone)]
pub struct Server {
    pub connection: Connection,
    pub token: Option<Token>,
}

pub struct Doctor<'a> {
    /// The tools that use each operation, under names such as `gocd.get_agent`.
    pub tools: BTreeMap<&'static str, Vec<&'static str>>,
    /// Whether a tool may read a field of this name.
    pub may_read: fn(&str) -> bool,
    /// The forge's other host names.
    pub forge_aliases: &'a [String],
    pub lists: Lists,
    /// Told of each step before it starts.
    pub progress: &'a (dyn Fn(&str) + Sync),
}

impl Doctor<'_> {
    pub async fn examine(&self, gocd: Option<Server>, forgejo: Option<Server>) -> Report {
        let (mut findings, both) = (Vec::new(), gocd.clone().zip(forgejo.clone()));
        if let Some(server) = gocd {
            findings.push(gocd::examine(self, server).await);
        }
        if let Some(server) = forgejo {
            findings.push(forgejo::examine(self, server).await);
        }
        if let Some((gocd, forge)) = both.filter(|_| findings.iter().all(Findings::is_usable)) {
            webhooks::examine(self, &gocd, &forge, &mut findings[0]).await;
        }
        Report(findings)
    }
}

/// The checks that follow those of the connection and the token.
const LATER: [&str; 3] = ["Version", "Operations", "Replies"];

/// The work on one server.
struct Examination<'a> {
    doctor: &'a Doctor<'a>,
    service: Service,
    spec: Spec,
    findings: Findings,
    /// Why the server gave no version, for as long as it has not given its routes either.
    unrecognised: Option<Error>,
    /// Operations that the server's list lacks, or has under another version.
    not_served: BTreeSet<&'static str>,
}

impl<'a> Examination<'a> {
    fn new(doctor: &'a Doctor, service: Service, server: &Server, spec: Spec) -> Self {
        let findings = Findings::new(service, server.connection.base_url(), doctor.lists);
        Self {
            doctor,
            service,
            spec,
            findings,
            unrecognised: None,
            not_served: BTreeSet::new(),
        }
    }

    fn step(&self, step: &str) {
        (self.doctor.progress)(&format!("{}: {step}", self.service));
    }

    fn tools_using(&self, operation: &Operation) -> &[&'static str] {
        self.doctor
            .tools
            .get(operation.to_string().as_str())
            .map_or(&[], Vec::as_slice)
    }

    /// An operation's name, and the tools that rest on it.
    fn with_tools(&self, operation: &Operation) -> String {
        match self.tools_using(operation) {
            [] => code(operation.id),
            tools => format!(
                "{} (used by {})",
                code(operation.id),
                self.doctor.lists.show(tools)
            ),
        }
    }

    /// Judges the first request, which asks for the version; false if no other can succeed.
    fn first_contact(&mut self, version: Result<String, Error>) -> bool {
        let findings = &mut self.findings;
        if let Some(error) = version.as_ref().err().filter(|error| is_outage(error)) {
            findings.check("Connection", Level::Problem, prose(error));
            findings.skip(&["Token"], "Needs a connection");
            findings.skip(&LATER, "Needs a connection");
            return false;
        }
        findings.check("Connection", Level::Ok, "The server answers");
        match version {
            Ok(version) => {
                let summary = format!("{version}; the spec is of {}", code(self.spec.version()));
                findings.check("Version", Level::Ok, summary);
            }
            Err(error) if error.kind() == ErrorKind::Unauthorized => {
                findings.check("Token", Level::Problem, prose(error));
                findings.skip(&LATER, "Needs a valid token");
                return false;
            }
            Err(error) => {
                findings.check("Version", Level::Problem, prose(&error));
                self.unrecognised = Some(error);
            }
        }
        true
    }

    /// Puts the one cause in place of the failures that followed from it.
    fn blame_the_address(&mut self, evidence: &Error) {
        let (service, evidence) = (self.service, prose(evidence));
        let variable = code(format!("{}_BASE_URL", service.key().to_uppercase()));
        let summary = format!(
            "Something answers, but not as {service} does. Check that {variable} is the server's own address, and not a page's. {evidence}"
        );
        self.findings.start_over();
        self.findings.check("Connection", Level::Problem, summary);
        self.findings.skip(&["Token"], "Needs a connection");
        self.findings.skip(&LATER, "Needs a connection");
    }
}

/// Whether the next request would fail in the same way.
fn is_outage(error: &Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::Unreachable | ErrorKind::Timeout | ErrorKind::Unavailable
    )
}

#[cfg(test)]
mod tests {
    use forgeline_sdk::Effect;

    use super::*;

    #[test]
    fn every_sample_is_a_read_with_a_schema() {
        let gocd: Vec<_> = gocd::SAMPLES.iter().map(|sample| sample.id).collect();
        let forgejo: Vec<_> = forgejo::SAMPLES.iter().map(|sample| sample.id).collect();
        for (spec, ids) in [(gocd::spec(), gocd), (forgejo::spec(), forgejo)] {
            assert_eq!(
                BTreeSet::from_iter(&ids).len(),
                ids.len(),
                "a sample is listed twice"
            );
            for id in ids {
                let operation = spec.operation(id).unwrap();
                assert_eq!(
                    (operation.method, operation.effect),
                    ("GET", Some(Effect::Read)),
                    "{id}"
                );
                assert!(spec.reply_schema(operation, 200).is_some(), "{id}");
            }
        }
    }
}
