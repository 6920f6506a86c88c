//! Settings: the YAML file that `CONFIG_FILE` names, over the environment, over the defaults.

mod addresses;
mod duration;
mod file;
mod lifetimes;
mod manual;
mod near_misses;
mod oauth;
mod other_words;
mod spelling;
mod table;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use forgeline_registry::TOOLS;
use indexmap::IndexMap;

use crate::account::is_on_page;
pub use addresses::{BaseUrl, DatabaseUrl, HostPattern, ListenAddress, OriginPattern, UrlPath};
pub use duration::unless_zero;
pub use lifetimes::{GrantLifetime, Retention};
#[doc(hidden)]
pub use manual::manual;
pub use oauth::{ClientHost, PublicUrl, RedirectScheme};
pub use table::Settings;
use table::{Definition, Mistake, TABLE};
pub use value::{AnswerChars, ByteSize, Headers, SigningKey};

const LOOPBACK: &str = "127.0.0.1";

/// Where a setting's value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    File,
    Environment,
    Default,
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::File => "file",
            Self::Environment => "environment",
            Self::Default => "default",
        })
    }
}

/// One setting as it took effect, with secrets masked.
#[derive(Debug)]
pub struct Effective {
    pub variable: String,
    pub value: String,
    pub source: Source,
}

/// The settings, and what there is to say about how they were read.
pub struct Loaded {
    pub settings: Settings,
    pub effective: Vec<Effective>,
    /// Mistakes that were passed over.
    pub warnings: Vec<String>,
    /// Whether the address is a loopback one only because neither TLS nor `LISTEN_ADDR` is set.
    pub is_local_by_default: bool,
}

/// Every mistake that stops the start, one on each line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(pub String);

impl Settings {
    /// Reads this process's environment, and the file that it names.
    pub fn load() -> Result<Loaded, SettingsError> {
        let variables = std::env::vars_os().map(|(name, value)| {
            (
                name.to_string_lossy().into_owned(),
                value.to_string_lossy().into_owned(),
            )
        });
        Self::load_from(variables)
    }

    /// Reads the given variables in place of the environment.
    pub fn load_from(
        variables: impl IntoIterator<Item = (impl Into<String>, impl AsRef<str>)>,
    ) -> Result<Loaded, SettingsError> {
        let environment: BTreeMap<String, String> = variables
            .into_iter()
            .map(|(name, value)| (name.into(), value.as_ref().trim().to_owned()))
            .filter(|(_, value)| !value.is_empty())
            .collect();
        let file = match environment.get("CONFIG_FILE") {
            Some(path) => file::read(Path::new(path)).map_err(SettingsError)?,
            None => file::Contents::default(),
        };
        let sources = Sources { file, environment };

        let mut findings = Findings::default();
        let mut chosen: IndexMap<&str, (String, Effective)> = TABLE
            .iter()
            .map(|definition| (definition.key, sources.choose(definition, &mut findings)))
            .collect();
        let is_local_by_default = keep_plain_http_local(&mut chosen);
        let text_of = |key: &str| chosen.get(key).map(|(text, _)| text.as_str());
        sources.report_unknown_names(text_of, &mut findings);
        sources.report_lost_file(&mut findings);
        sources.report_empty_guards(text_of, &mut findings);

        let mut settings = Self::parse(text_of).map_err(SettingsError)?;
        settings.reconcile(&mut findings);
        if !findings.errors.is_empty() {
            findings.errors.append(&mut findings.warnings);
            return Err(SettingsError(findings.errors.join("\n")));
        }
        let effective = chosen
            .into_values()
            .map(|(_, effective)| effective)
            .collect();
        Ok(Loaded {
            settings,
            effective,
            warnings: findings.warnings,
            is_local_by_default,
        })
    }

    /// Finds the settings that are each valid, but not together.
    fn reconcile(&mut self, findings: &mut Findings) {
        if self.tls_cert_file.is_some() != self.tls_key_file.is_some() {
            let finding = "TLS_CERT_FILE and TLS_KEY_FILE go together; set both or neither";
            findings.add(true, finding.to_owned());
        }
        let is_probe = |path: &UrlPath| ["/healthz", "/readyz"].contains(&path.as_str());
        let is_taken = |path: &UrlPath| is_probe(path) || is_on_page(self, path.as_str());
        if is_probe(&self.mcp_endpoint_path) {
            let path = self.mcp_endpoint_path.as_str();
            findings.add(
                true,
                format!("MCP_ENDPOINT_PATH: {path} has another use; try /mcp"),
            );
        }
        if !TOOLS
            .iter()
            .any(|tool| tool.tier <= self.toolset && self.tools.admits(tool))
        {
            let finding = format!("TOOLS names no tool that TOOLSET={} allows", self.toolset);
            findings.warnings.push(finding);
        }
        let endpoint = self.mcp_endpoint_path.as_str();
        if let Some(url) = &self.public_url {
            if self.account_database_url.is_none() {
                let finding = "PUBLIC_URL turns OAuth on only with ACCOUNT_DATABASE_URL";
                findings.warnings.push(finding.to_owned());
            } else if url.as_str().ends_with(endpoint) {
                findings.warnings.push(format!(
                    "PUBLIC_URL ends with MCP_ENDPOINT_PATH, so hosts must use {}{endpoint}; if that is not meant, leave {endpoint} out",
                    url.as_str()
                ));
            }
        }
        let clashes = (self.metrics_path.as_ref())
            .is_some_and(|path| is_taken(path) || path.as_str() == endpoint);
        if let Some(path) = self.metrics_path.take_if(|_| clashes) {
            let path = path.as_str();
            findings.add(
                false,
                format!("METRICS_PATH: {path} has another use; try /metrics"),
            );
        }
    }
}

/// With no TLS, tokens would cross the network in clear, so only `LISTEN_ADDR` opens the port to it.
fn keep_plain_http_local(chosen: &mut IndexMap<&str, (String, Effective)>) -> bool {
    let has_tls = (chosen.get("tls_cert_file")).is_some_and(|(text, _)| !text.is_empty());
    match chosen.get_mut("listen_addr") {
        Some((text, effective)) if effective.source == Source::Default && !has_tls => {
            text.insert_str(0, LOOPBACK);
            effective.value.clone_from(text);
            true
        }
        _ => false,
    }
}

#[derive(Default)]
struct Findings {
    errors: Vec<String>,
    warnings: Vec<String>,
}

impl Findings {
    fn add(&mut self, stops: bool, finding: String) {
        match stops {
            true => self.errors.push(finding),
            false => self.warnings.push(format!("{finding} (ignored)")),
        }
    }
}

struct Sources {
    file: file::Contents,
    environment: BTreeMap<String, String>,
}

impl Sources {
    /// The first valid value among the sources: its text, and how to show it.
    fn choose(&self, definition: &Definition, findings: &mut Findings) -> (String, Effective) {
        let variable = definition.variable();
        let in_file = self
            .file
            .entries
            .get(definition.key)
            .map(|value| file::as_text(value, definition.separator));
        let in_environment = self.environment.get(&variable).cloned().map(Ok);
        for (source, text) in [
            (Source::File, in_file),
            (Source::Environment, in_environment),
        ] {
            let Some(text) = text else { continue };
            match text.and_then(|text| Ok(((definition.check)(&text)?, text))) {
                Ok((value, text)) => {
                    let overridden = self.environment.get(&variable);
                    if source == Source::File && overridden.is_some_and(|other| *other != text) {
                        let key = definition.key;
                        let finding = format!(
                            "{variable} in the environment is overridden by {key} in the file"
                        );
                        findings.add(false, finding);
                    }
                    return (
                        text,
                        Effective {
                            variable,
                            value,
                            source,
                        },
                    );
                }
                Err(reason) => {
                    let stops = match definition.mistake {
                        Mistake::Warns => false,
                        Mistake::StopsInFile => source == Source::File,
                        Mistake::Stops | Mistake::Guards => true,
                    };
                    let name = if source == Source::File {
                        definition.key
                    } else {
                        &variable
                    };
                    findings.add(stops, format!("{name} in the {source}: {reason}"));
                }
            }
        }
        let value = definition.default.to_owned();
        (
            value.clone(),
            Effective {
                variable,
                value,
                source: Source::Default,
            },
        )
    }
}
