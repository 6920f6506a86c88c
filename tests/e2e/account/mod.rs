//! The account page's routes, credentials, their store and its recovery.

/// Runs each named test on SQLite and on PostgreSQL.
macro_rules! on_both_engines {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::account::database::Database;

            #[tokio::test]
            async fn sqlite() {
                super::$test(Database::sqlite()).await;
            }

            #[tokio::test]
            #[ignore = "needs FORGELINE_TEST_POSTGRES"]
            async fn postgres() {
                super::$test(Database::postgres().await).await;
            }
        }
    )+};
}

mod authority;
mod browser;
pub mod database;
mod ending;
mod faults;
mod forge;
mod formats;
mod guards;
mod oauth;
mod privacy;
mod pruning;
mod recovery;
mod settings;
mod store;
pub mod visitor;

use forgeline_test_support::replay::Replay;

use crate::harness::{Answer, Launch, Output, Server};
use database::Database;

async fn serve(database: &Database, gocd: &Replay) -> Server {
    database.behind(Launch::gocd(gocd.url())).serve().await
}

#[track_caller]
fn assert_refused(answer: &Answer, status: u16, words: &str) {
    assert!(
        answer.status == status && answer.text.contains(words),
        "expected {status} with {words:?}: {answer:?}"
    );
}

#[track_caller]
fn assert_exit(output: &Output, status: i32, words: &str) {
    let said = if status == 0 {
        &output.stdout
    } else {
        &output.stderr
    };
    assert!(
        output.status == status && said.contains(words),
        "expected {status} with {words:?}: {output:?}"
    );
}

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes
        .windows(text.len())
        .any(|window| window == text.as_bytes())
}
