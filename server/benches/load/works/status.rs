//! The smallest call, on many connections.

use std::time::Duration;

use axum::routing::get;
use axum::{Json, Router};
use http::HeaderMap;
use serde_json::{Value, json};

use super::{Call, Pace, Verdict, Work, require};
use crate::floor;
use crate::upstream::user_of;

const PATH: &str = "/go/api/pipelines/build/status";

pub fn work(connections: usize, pause: Duration) -> Work {
    let reply = get(async |headers: HeaderMap| Json(status(user_of(&headers))));
    let call = Call::new("get_pipeline_status", json!({ "name": "build" }), check);
    let routes = Router::new().route(PATH, reply);
    Work {
        pace: Pace::Repeating { pause },
        floor: Some(Call::new(floor::RELAY, json!({ "path": PATH }), check)),
        ..Work::new(
            "`get_pipeline_status`".to_owned(),
            connections,
            routes,
            call,
        )
    }
}

/// It names whoever asks, so that an answer meant for another user shows.
fn status(user: &str) -> Value {
    json!({ "paused": true, "paused_cause": "upgrade", "paused_by": user, "locked": false, "schedulable": false })
}

fn check(answer: &Value, user: &str) -> Verdict {
    require(*answer == status(user), "not this user's status")
}
