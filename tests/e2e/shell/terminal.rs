//! A real pseudo-terminal around the binary, made by util-linux's `script`.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::harness::{Launch, PATIENCE};

pub struct Terminal {
    child: Child,
    received: Vec<u8>,
}

/// All that a finished command wrote, to either stream.
#[derive(Debug)]
pub struct Screen {
    pub status: i32,
    pub raw: String,
}

impl Terminal {
    /// Runs a line of `sh`, in which `forgeline` is the binary.
    pub fn open(launch: &Launch, columns: u16, line: &str) -> Self {
        let binary = launch.command(&[]);
        let binary = binary.as_std();
        let variables = binary.get_envs();
        let script = format!(
            r#"stty cols {columns} rows 50; forgeline() {{ exec "$FORGELINE" "$@"; }}; {line}"#
        );
        // When the tests run in the background, the command would inherit an ignored Ctrl-C.
        let child = Command::new("env")
            .args(["--default-signal=INT", "script"])
            .args(["--quiet", "--return", "--command", &script, "/dev/null"])
            .env_clear()
            .envs(variables.filter_map(|(name, value)| Some((name, value?))))
            .envs([("TERM", "xterm-256color"), ("PATH", "/usr/bin:/bin")])
            .env("FORGELINE", binary.get_program())
            .current_dir(launch.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        Self {
            child,
            received: Vec::new(),
        }
    }

    pub async fn wait_for(&mut self, text: &str) -> &mut Self {
        while !self.text().contains(text) {
            assert!(self.receive().await, "no {text:?} in:\n{}", self.text());
        }
        self
    }

    pub async fn press(&mut self, keys: &str) -> &mut Self {
        let keyboard = self.child.stdin.as_mut().unwrap();
        keyboard.write_all(keys.as_bytes()).await.unwrap();
        self
    }

    /// Keys that arrive between a prompt and the turning off of the echo are discarded.
    pub async fn press_until(&mut self, keys: &str, text: &str) -> &mut Self {
        const PAUSE: Duration = Duration::from_secs(1);
        for _ in 0..PATIENCE.as_secs() {
            // The command may have ended since the last look.
            let keyboard = self.child.stdin.as_mut().unwrap();
            keyboard.write_all(keys.as_bytes()).await.ok();
            if tokio::time::timeout(PAUSE, self.wait_for(text))
                .await
                .is_ok()
            {
                return self;
            }
        }
        panic!("no {text:?} in:\n{}", self.text());
    }

    pub async fn end(&mut self) -> Screen {
        while self.receive().await {}
        Screen {
            status: self.child.wait().await.unwrap().code().unwrap(),
            raw: self.text(),
        }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.received).replace("\r\n", "\n")
    }

    /// False once the terminal has closed.
    async fn receive(&mut self) -> bool {
        let screen = self.child.stdout.as_mut().unwrap();
        let read = tokio::time::timeout(PATIENCE, screen.read_buf(&mut self.received)).await;
        read.expect("the terminal fell silent").unwrap() > 0
    }
}

impl Screen {
    /// The drawing of a command that succeeds, without the spinner that a slow machine would add.
    pub async fn of(launch: &Launch, columns: u16, arguments: &str) -> Self {
        let line = format!("forgeline {arguments} 2>stderr");
        let screen = Terminal::open(launch, columns, &line).end().await;
        let stderr = std::fs::read_to_string(launch.path("stderr")).unwrap();
        assert_eq!((screen.status, &*stderr), (0, ""), "{}", screen.raw);
        screen
    }

    /// Without colours.
    pub fn text(&self) -> String {
        console::strip_ansi_codes(&self.raw).into_owned()
    }

    /// The first line that holds `part`, with each run of spaces as one.
    #[track_caller]
    pub fn line_with(&self, part: &str) -> String {
        let text = self.text();
        let line = text.lines().find(|line| line.contains(part));
        let line = line.unwrap_or_else(|| panic!("no {part:?} in:\n{text}"));
        line.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
