//! The specs and the generated types against every recorded exchange.

mod decoding;
mod forgejo;
mod forgejo_quirks;
mod gocd_routes;
mod gocd_schemas;
mod gocd_types;
mod matching;

use forgeline_sdk::{Connection, Service, Token};
use forgeline_test_support::recordings::{self, Exchange};
use forgeline_test_support::replay::Replay;

fn exchanges(service: Service) -> Vec<&'static Exchange> {
    let (tours, incidents) = match service {
        Service::Gocd => ("gocd", "incidents/gocd"),
        Service::Forgejo => ("forgejo", "incidents/forgejo"),
    };
    let mut exchanges = recordings::under(tours);
    exchanges.extend(recordings::load(incidents));
    exchanges
}

/// Whether an exchange has one of these names, in any version's recordings.
fn is_among(exchange: &Exchange, names: &[&str]) -> bool {
    names
        .iter()
        .any(|name| exchange.id.ends_with(&format!("/{name}")))
}

fn succeeded(exchange: &Exchange) -> bool {
    (200..300).contains(&exchange.response.status)
}

fn connection(service: Service, replay: &Replay) -> Connection {
    Connection::builder(service, replay.url())
        .retries(0)
        .build()
        .unwrap()
}

fn token(replay: &Replay, user: &str) -> Option<Token> {
    Some(Token::new(replay.token(user)).unwrap())
}

/// Fails with every problem at once.
#[track_caller]
fn assert_none(problems: &[String]) {
    assert!(
        problems.is_empty(),
        "{} problems:\n{}",
        problems.len(),
        problems.join("\n")
    );
}
