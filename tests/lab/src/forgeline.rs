//! A forgeline binary, called over MCP on its standard input and output.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::server::{FORGE_USER, Servers, text};

/// A tool's answer, or the text of its error.
pub type Answer = std::result::Result<Value, String>;

#[derive(clap::Args)]
pub struct Binary {
    /// The forgeline to call [default: the one that `cargo build` made]
    #[arg(long, value_name = "FILE")]
    forgeline: Option<PathBuf>,
}

impl Binary {
    pub fn path(&self) -> Result<PathBuf> {
        let built = std::env::current_exe()?.with_file_name("forgeline");
        Ok(self.forgeline.clone().unwrap_or(built))
    }
}

pub struct Forgeline {
    child: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Forgeline {
    pub fn start(
        binary: &Path,
        servers: &Servers,
        role: &str,
        policy: Option<&str>,
    ) -> Result<Self> {
        let mut aliases = servers.forge.host.clone();
        if let Ok(more) = std::env::var("FORGEJO_HOST_ALIASES") {
            aliases = format!("{aliases},{more}");
        }
        let mut child = Command::new(binary)
            .arg("mcp")
            .env_clear()
            .env("GOCD_BASE_URL", &servers.gocd.base)
            .env("GOCD_TOKEN", servers.gocd.token(role)?)
            .env("FORGEJO_BASE_URL", &servers.forge.base)
            .env("FORGEJO_TOKEN", servers.forge.token(FORGE_USER)?)
            .env("FORGEJO_HOST_ALIASES", aliases)
            .env("TOOLS", "*")
            .envs(policy.map(|rules| ("POLICY", rules)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .with_context(|| {
                let binary = binary.display();
                format!("cannot start {binary}; run `cargo build`, or give --forgeline")
            })?;
        let mut forgeline = Self {
            input: child.stdin.take().context("no standard input")?,
            output: BufReader::new(child.stdout.take().context("no standard output")?).lines(),
            child,
            last_id: 0,
        };
        let client = json!({ "name": "forgeline-lab", "version": "1" });
        forgeline.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        )?;
        let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        writeln!(forgeline.input, "{initialized}")?;
        Ok(forgeline)
    }

    pub fn call(&mut self, tool: &str, arguments: &Value) -> Result<Answer> {
        let reply = self.request(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        )?;
        let result = &reply["result"];
        Ok(if result.is_null() {
            Err(text(&reply["error"]["message"]))
        } else if result["isError"] == true {
            Err(text(&result["content"][0]["text"]))
        } else {
            Ok(result["structuredContent"].clone())
        })
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        writeln!(self.input, "{request}")?;
        for line in &mut self.output {
            let message: Value = serde_json::from_str(&line?)?;
            if message["id"] == id {
                return Ok(message);
            }
        }
        bail!("forgeline ended during {method}; run `forgeline mcp` by hand to see why")
    }
}

impl Drop for Forgeline {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
