//! Starts the real binary on a free loopback port, and talks to it as a client does.
//!
//! ```text
//! let gocd = Replay::gocd();
//! let server = Launch::gocd(gocd.url()).env("TOOLSET", "readonly").serve().await;
//! let client = server.client(&gocd.token("admin")).await;
//! assert_eq!(client.call("whoami", json!({})).await.unwrap()["login"], "admin");
//! server.log.wait_for("tool_call").await;
//! ```

mod client;
mod launch;
mod log;
mod nginx;
mod server;
mod stub;

use std::time::Duration;

pub use client::{Answer, Client, http_client, request, tool_call, tool_result};
pub use forgeline_test_support::required;
pub use launch::{Launch, Output};
pub use log::Log;
pub use nginx::{Nginx, unused_address};
pub use server::Server;
pub use stub::{ClosedPort, Stub};

/// How long a test waits for anything. It bounds a hang, and measures nothing.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Waits until `attempt` gives a value.
pub async fn eventually<T>(what: &str, mut attempt: impl AsyncFnMut() -> Option<T>) -> T {
    let poll = async {
        loop {
            match attempt().await {
                Some(value) => return value,
                None => tokio::time::sleep(Duration::from_millis(25)).await,
            }
        }
    };
    tokio::time::timeout(PATIENCE, poll)
        .await
        .unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}
