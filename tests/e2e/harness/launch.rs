use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use rmcp::service::ClientLifecycleMode;
use rmcp::transport::TokioChildProcess;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStderr, Command};

use super::{Client, Log, PATIENCE, Server};

/// The settings of a run. The binary sees no other variable, and works in a scratch folder that clones share.
#[derive(Clone)]
pub struct Launch {
    program: PathBuf,
    variables: BTreeMap<String, OsString>,
    pub(super) folder: Arc<TempDir>,
}

/// What a finished command left.
#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Default for Launch {
    fn default() -> Self {
        let folder = Arc::new(TempDir::new().unwrap());
        Self {
            program: std::env::var_os("CARGO_BIN_EXE_forgeline")
                .expect("cargo test sets it")
                .into(),
            variables: BTreeMap::new(),
            folder,
        }
        .env("LISTEN_ADDR", "127.0.0.1:0")
    }
}

impl Launch {
    pub fn gocd(url: &str) -> Self {
        Self::default().env("GOCD_BASE_URL", url)
    }

    pub fn forgejo(url: &str) -> Self {
        Self::default().env("FORGEJO_BASE_URL", url)
    }

    pub fn both(gocd: &str, forgejo: &str) -> Self {
        Self::gocd(gocd).env("FORGEJO_BASE_URL", forgejo)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables
            .insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    /// Writes a file in the scratch folder, and names it in a variable.
    pub fn file(self, variable: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path(variable);
        std::fs::write(&path, content).unwrap();
        self.env(variable, path)
    }

    /// A path in the scratch folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs another build of the binary.
    pub fn program(self, program: PathBuf) -> Self {
        Self { program, ..self }
    }

    /// Runs the binary under another file name.
    pub fn installed_as(self, name: &str) -> Self {
        let program = self.path(name);
        std::os::unix::fs::symlink(&self.program, &program).unwrap();
        Self { program, ..self }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(arguments)
            .env_clear()
            .envs(&self.variables)
            .current_dir(self.folder.path())
            .kill_on_drop(true);
        command
    }

    /// Runs a command to its end.
    pub async fn run(&self, arguments: &[&str]) -> Output {
        self.run_with_input(arguments, "").await
    }

    pub async fn run_with_input(&self, arguments: &[&str], input: &str) -> Output {
        let mut command = self.command(arguments);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // A command may end without reading its input.
        let feed = async move { stdin.write_all(input.as_bytes()).await.ok() };
        let (_, output) = tokio::join!(
            feed,
            tokio::time::timeout(PATIENCE, child.wait_with_output())
        );
        let output = output.expect("the command did not end").unwrap();
        Output {
            status: output.status.code().expect("the command was killed"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Serves HTTP, and returns once it listens.
    pub async fn serve(&self) -> Server {
        let (log, stderr) = Log::capture(&self.folder);
        let child = self
            .command(&[])
            .stdin(Stdio::null())
            .stderr(stderr)
            .spawn()
            .unwrap();
        let log = self.variables.get("LOG_FILE").map_or(log, |path| {
            Log::at(self.folder.path().join(path), &self.folder)
        });
        Server::of(child, log).await
    }

    /// Serves HTTP with its log on a pipe, which is left to the caller after the `listening` line.
    pub async fn serve_logging_to_pipe(&self) -> (Server, Lines<BufReader<ChildStderr>>) {
        let mut command = self.command(&[]);
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut pipe = BufReader::new(child.stderr.take().unwrap()).lines();
        let (log, mut start) = Log::capture(&self.folder);
        while log.lines("listening").is_empty() {
            let line = pipe.next_line().await.unwrap().expect("the server exited");
            writeln!(start, "{line}").unwrap();
        }
        (Server::of(child, log).await, pipe)
    }

    /// Starts `forgeline mcp`, and connects rmcp's client to it with the `initialize` handshake.
    pub async fn stdio(&self) -> (Client, Log) {
        self.stdio_with(ClientLifecycleMode::Initialize).await
    }

    pub async fn stdio_with(&self, lifecycle: ClientLifecycleMode) -> (Client, Log) {
        let (log, stderr) = Log::capture(&self.folder);
        let (transport, _) = TokioChildProcess::builder(self.command(&["mcp"]))
            .stderr(stderr)
            .spawn()
            .unwrap();
        (Client::connect(transport, lifecycle).await, log)
    }
}
