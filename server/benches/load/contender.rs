//! A server to measure, and what Linux knows of its process.

use std::fs;
use std::process::Stdio;
use std::str::FromStr;
use std::time::Duration;

use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpStream};
use tokio::process::{Child, Command};

use crate::Result;

const START_POLL: Duration = Duration::from_millis(10);
const START_POLLS: usize = 3000;

#[derive(Clone)]
pub struct Contender {
    pub name: String,
    pub is_floor: bool,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Command(Vec<String>),
    Url(String),
}

pub struct Running {
    pub endpoint: String,
    /// `None` for a server that was given by its URL.
    pub process: Option<Process>,
}

pub struct Process {
    folder: String,
    _child: Child,
    _log: NamedTempFile,
}

impl FromStr for Contender {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (name, target) = text
            .split_once('=')
            .ok_or("write NAME=COMMAND or NAME=URL")?;
        let source = match target.starts_with("http://") {
            true => Source::Url(target.to_owned()),
            false => Source::Command(vec!["sh".into(), "-c".into(), format!("exec {target}")]),
        };
        Ok(Self::new(name, source))
    }
}

impl Contender {
    fn new(name: &str, source: Source) -> Self {
        Self {
            name: name.to_owned(),
            is_floor: false,
            source,
        }
    }

    pub fn forgeline() -> Self {
        let program = env!("CARGO_BIN_EXE_forgeline");
        Self::new("forgeline", Source::Command(vec![program.into()]))
    }

    pub fn floor() -> Result<Self> {
        let program = std::env::current_exe()?.display().to_string();
        let command = Source::Command(vec![program, "--serve-floor".into()]);
        Ok(Self {
            is_floor: true,
            ..Self::new("floor", command)
        })
    }

    /// A fresh process with its default settings, which logs to a file.
    pub async fn start(&self, upstream: &str) -> Result<Running> {
        let words = match &self.source {
            Source::Command(words) => words,
            Source::Url(endpoint) => {
                return Ok(Running {
                    endpoint: endpoint.clone(),
                    process: None,
                });
            }
        };
        let address = TcpListener::bind("127.0.0.1:0").await?.local_addr()?;
        let log = NamedTempFile::new()?;
        let mut child = Command::new(&words[0])
            .args(&words[1..])
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("GOCD_BASE_URL", upstream)
            .env("FORGEJO_BASE_URL", upstream)
            .env("FORGEJO_HOST_ALIASES", "forge.example.com")
            .env("LISTEN_ADDR", address.to_string())
            .stdin(Stdio::null())
            .stdout(log.as_file().try_clone()?)
            .stderr(log.as_file().try_clone()?)
            .kill_on_drop(true)
            .spawn()?;
        for _ in 0..START_POLLS {
            if TcpStream::connect(address).await.is_ok() {
                let process = Process {
                    folder: format!("/proc/{}", child.id().ok_or("it exited")?),
                    _child: child,
                    _log: log,
                };
                return Ok(Running {
                    endpoint: format!("http://{address}/mcp"),
                    process: Some(process),
                });
            }
            if child.try_wait()?.is_some() {
                break;
            }
            tokio::time::sleep(START_POLL).await;
        }
        Err(format!("it did not listen: {}", fs::read_to_string(log.path())?).into())
    }
}

impl Process {
    /// User and system time of its living threads. `stat` counts in steps of 10 ms, which is too coarse.
    pub fn cpu(&self) -> Result<Duration> {
        let mut nanoseconds = 0;
        for thread in fs::read_dir(format!("{}/task", self.folder))? {
            let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
            nanoseconds += first_number(&figures)?;
        }
        Ok(Duration::from_nanos(nanoseconds))
    }

    /// A size in its `status`, such as `VmHWM:`.
    pub fn bytes(&self, field: &str) -> Result<u64> {
        let status = fs::read_to_string(format!("{}/status", self.folder))?;
        let (_, kibibytes) = status.split_once(field).ok_or("it exited")?;
        Ok(first_number(kibibytes)? * 1024)
    }
}

fn first_number(text: &str) -> Result<u64> {
    Ok(text.split_whitespace().next().unwrap_or_default().parse()?)
}
