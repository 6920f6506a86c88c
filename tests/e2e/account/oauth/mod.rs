//! Signing in with OAuth.

mod clients;
mod discovery;
mod documents;
mod ending;
mod flow;
pub mod grants;
pub mod host;
mod real_hosts;

use forgeline_test_support::replay::Replay;

use super::database::Database;
use super::visitor::Visitor;
use crate::harness::{Answer, Launch, Server};

/// A server on loopback, and a user who is signed in to it.
struct Scene {
    server: Server,
    user: Visitor,
    gocd: Replay,
    database: Database,
}

impl Scene {
    async fn new(settings: &[(&str, &str)]) -> Self {
        Self::on(Database::sqlite(), settings).await
    }

    async fn on(database: Database, settings: &[(&str, &str)]) -> Self {
        let gocd = Replay::gocd();
        let server = Self::serve(&database, &gocd, settings).await;
        let user = Visitor::of_gocd(&server, &gocd.token("admin")).await;
        Self {
            server,
            user,
            gocd,
            database,
        }
    }

    async fn serve(database: &Database, gocd: &Replay, settings: &[(&str, &str)]) -> Server {
        let launch = database.behind(Launch::gocd(gocd.url()));
        let launch =
            (settings.iter()).fold(launch, |launch, (name, value)| launch.env(name, value));
        launch.serve().await
    }

    async fn replica(&self, settings: &[(&str, &str)]) -> Server {
        Self::serve(&self.database, &self.gocd, settings).await
    }
}

#[track_caller]
fn assert_error(answer: &Answer, status: u16, error: &str) {
    assert!(
        answer.status == status && answer.json()["error"] == error,
        "expected {status} {error}: {answer:?}"
    );
}

#[track_caller]
fn assert_error_page(answer: &Answer, words: &str) {
    super::assert_refused(answer, 400, words);
    assert!(
        answer.header("content-type").starts_with("text/html")
            && answer.header("location").is_empty()
    );
}
