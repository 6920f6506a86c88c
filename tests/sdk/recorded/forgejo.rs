//! Every recorded Forgejo reply through the generated types.

use std::collections::BTreeSet;

use forgeline_sdk::Service;

use super::decoding::{Forgejo, first_unknown_part, flaw_in_error};
use super::matching::operation_of;
use super::{assert_none, exchanges, is_among, succeeded};

/// Forgejo stores any word as a status, so no list of them is complete.
const MADE_UP_STATES: &[&str] = &[
    "statuses/set-unknown-state",
    "statuses/combined-unknown-state",
];

#[tokio::test]
async fn every_reply_decodes_or_gives_a_clear_error() {
    let forgejo = Forgejo::new();
    let mut problems = Vec::new();
    let mut decoded = BTreeSet::new();
    for exchange in exchanges(Service::Forgejo) {
        let operation = operation_of(Service::Forgejo, exchange).map(|operation| operation.id);
        let problem = match forgejo
            .receive(operation.unwrap_or_default(), exchange)
            .await
        {
            Ok(_) if !succeeded(exchange) => Some("passes for a success".to_owned()),
            Ok(_) if operation.is_none() => Some("has no operation".to_owned()),
            Ok(None) => None,
            Ok(Some(value)) => {
                decoded.insert(operation);
                first_unknown_part(&value)
                    .filter(|_| !is_among(exchange, MADE_UP_STATES))
                    .map(|part| format!("the spec lacks {part}"))
            }
            Err(error) if succeeded(exchange) => Some(error.to_string()),
            Err(error) => {
                flaw_in_error(exchange, &error).map(|flaw| format!("the error {flaw}: {error}"))
            }
        };
        problems.extend(problem.map(|problem| format!("{}: {problem}", exchange.id)));
    }
    assert_none(&problems);
    assert!(
        decoded.len() > 150,
        "only {} operations were decoded",
        decoded.len()
    );
}
