//! `cargo xtask record`: what real servers answer, in the format of `tests/recordings`.

pub mod crawl;
pub mod files;
mod proxy;
mod scrub;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use forgeline_test_support::recordings;
use serde_json::{Value, json};

use crate::forgeline::{Binary, Forgeline};
use crate::server::{FORGE_USER, Request, Response, Server, Servers, items};
pub use proxy::Proxy;
use scrub::Scrubber;

#[derive(clap::Args)]
pub struct Arguments {
    /// A world's folder, which gains the reads that it lacks; or a FILE.jsonl, which gains every
    /// exchange in order
    target: PathBuf,
    /// Record all that can be read of this pipeline
    #[arg(long, value_name = "NAME")]
    pipeline: Vec<String>,
    /// Record all that can be read of this repository
    #[arg(long, value_name = "OWNER/NAME")]
    repository: Vec<String>,
    /// Record what a call sends
    #[arg(long, value_name = "TOOL [JSON]")]
    call: Vec<String>,
    /// Record what the examples of this tool send
    #[arg(long, value_name = "TOOL")]
    example: Vec<String>,
    /// Record one read, such as '/go/api/agents v7'
    #[arg(long, value_name = "PATH [vN | MEDIA-TYPE]")]
    get: Vec<String>,
    /// GoCD's roles [default: admin,viewer for a world; admin for a file]
    #[arg(long = "as", value_name = "ROLE", value_delimiter = ',')]
    roles: Vec<String>,
    /// Name a file's new exchanges NAME-1, NAME-2 and so on, in place of any so named
    #[arg(long, default_value = "exchange")]
    name: String,
    /// Let the calls change the servers. Only for a file
    #[arg(long)]
    allow_writes: bool,
    /// Replace a further host, path or secret
    #[arg(long, value_name = "OLD=NEW")]
    replace: Vec<String>,
    #[command(flatten)]
    binary: Binary,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let target = &arguments.target;
    let is_file = target.extension().is_some_and(|ending| ending == "jsonl");
    ensure!(
        is_file || !arguments.allow_writes,
        "a world is one moment, and holds no writes; record them in a FILE.jsonl"
    );
    let roles = match &arguments.roles[..] {
        [] if is_file => vec!["admin".to_owned()],
        [] => vec!["admin".to_owned(), "viewer".to_owned()],
        given => given.to_vec(),
    };
    let mut recorder = Recorder::new(Servers::from_environment(&roles)?);
    for pair in &arguments.replace {
        let pair = pair.split_once('=').filter(|(old, _)| !old.is_empty());
        let (old, new) = pair.context("write --replace OLD=NEW")?;
        recorder.scrubber.replace(old, new);
    }
    let mut calls = Vec::new();
    for call in &arguments.call {
        let (tool, given) = call.split_once(' ').unwrap_or((call, "{}"));
        let given = serde_json::from_str(given)
            .with_context(|| format!("the arguments of {tool} are not JSON"))?;
        calls.push((tool.to_owned(), given));
    }
    for tool in &arguments.example {
        calls.extend(examples(tool)?);
    }
    if !arguments.pipeline.is_empty() || !arguments.repository.is_empty() {
        calls.extend(crawl::world(
            &recorder,
            &arguments.pipeline,
            &arguments.repository,
        )?);
    }
    for read in &arguments.get {
        let (path, accept) = read.split_once(' ').unwrap_or((read, ""));
        let request = Request::new("", "GET", path);
        recorder.read(&match accept.strip_prefix('v').map(str::parse) {
            Some(Ok(version)) => request.version(version),
            _ if accept.is_empty() => request,
            _ => request.header("accept", accept),
        })?;
    }
    if !calls.is_empty() {
        let proxy = Proxy::start(&recorder, arguments.allow_writes)?;
        for role in &roles {
            let before = recorder.tape.exchanges().len();
            let mut forgeline =
                Forgeline::start(&arguments.binary.path()?, &proxy.servers, role, None)?;
            // The first call checks the tokens, which is no part of any tool.
            _ = forgeline.call("whoami", &json!({}))?;
            recorder.tape.exchanges().truncate(before);
            for (tool, given) in &calls {
                let answer = forgeline.call(tool, given)?;
                let shown = answer.map_or_else(|error| format!("error: {error}"), summary);
                println!("{tool} {given} as {role}: {shown}");
            }
        }
    }
    ensure!(
        !recorder.tape.exchanges().is_empty(),
        "nothing was recorded; give --pipeline, --repository, --call, --example or --get"
    );
    if is_file {
        let names = files::add_named(target, &arguments.name, recorder.lines()?)?;
        println!("{}", names.join("\n"));
    } else {
        let added = recorder.save_world(target)?;
        println!("{} gained {added} exchanges", target.display());
    }
    Ok(())
}

fn summary(answer: Value) -> String {
    answer.get("verdict").unwrap_or(&answer).to_string()
}

/// The calls that a tool's examples make.
fn examples(tool: &str) -> Result<Vec<(String, Value)>> {
    let mut calls = Vec::new();
    for file in std::fs::read_dir(recordings::root().join("../../registry/tools"))? {
        let file = file?.path();
        if file.extension().is_some_and(|ending| ending == "toml") {
            let entries: Value = toml::from_str(&std::fs::read_to_string(&file)?)
                .with_context(|| format!("cannot read {}", file.display()))?;
            for example in items(&entries["tool"][tool]["example"]) {
                let given = example.get("arguments").cloned();
                calls.push((tool.to_owned(), given.unwrap_or(json!({}))));
            }
        }
    }
    ensure!(!calls.is_empty(), "the registry has no example of {tool}");
    Ok(calls)
}

/// The exchanges so far, which clones share.
#[derive(Clone, Default)]
struct Tape(Arc<Mutex<Vec<(Request, Response)>>>);

impl Tape {
    fn exchanges(&self) -> std::sync::MutexGuard<'_, Vec<(Request, Response)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Recorder {
    servers: Servers,
    scrubber: Scrubber,
    tape: Tape,
}

impl Recorder {
    pub fn new(servers: Servers) -> Self {
        Self {
            scrubber: Scrubber::new(&servers),
            servers,
            tape: Tape::default(),
        }
    }

    pub fn forget(&self) {
        self.tape.exchanges().clear();
    }

    fn server(&self, path: &str) -> &Server {
        match path.starts_with("/go/") {
            true => &self.servers.gocd,
            false => &self.servers.forge,
        }
    }

    /// Sends a request as each role of its server, and returns the first role's answer.
    fn read(&self, request: &Request) -> Result<Value> {
        ensure!(
            request.path.starts_with('/'),
            "`{}` is not a path; start it with /go/ or /api/",
            request.path
        );
        let server = self.server(&request.path);
        let mut first = None;
        for (role, _) in &server.tokens {
            let mut request = request.clone();
            request.by.clone_from(role);
            let response = server.send(&request)?;
            first.get_or_insert_with(|| response.json());
            self.tape.exchanges().push((request, response));
        }
        Ok(first.unwrap_or_default())
    }

    fn lines(&self) -> Result<Vec<Value>> {
        let exchanges = self.tape.exchanges();
        let lines = exchanges.iter();
        lines
            .map(|(request, response)| self.scrubber.clean(files::line(request, response)))
            .collect()
    }

    /// Adds to `gocd.jsonl` and `forgejo.jsonl` what they lack, and says how much that was.
    pub fn save_world(&self, folder: &Path) -> Result<usize> {
        // A replay knows only the users who have an exchange of their own.
        self.read(&Request::new("", "GET", "/go/api/current_user").version(1))?;
        self.read(&Request::new(FORGE_USER, "GET", "/api/v1/user"))?;
        let is_gocd = |line: &Value| files::path(line).starts_with("/go/");
        let (gocd, forge) = self.lines()?.into_iter().partition(is_gocd);
        Ok(files::add_missing(&folder.join("gocd.jsonl"), gocd)?
            + files::add_missing(&folder.join("forgejo.jsonl"), forge)?)
    }
}
