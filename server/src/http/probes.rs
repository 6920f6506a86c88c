//! `/readyz`.

use futures_util::future::join_all;
use http::StatusCode;

use crate::auth::{Health, Upstreams};

/// Ready while any service answers; each one that does not is named.
pub(super) async fn readiness(upstreams: &Upstreams) -> (StatusCode, String) {
    let healths = join_all(
        upstreams
            .iter()
            .map(|upstream| async { (upstream.service(), upstream.health().await) }),
    )
    .await;
    let down: Vec<String> = healths
        .iter()
        .filter_map(|(service, health)| match health {
            Health::Down(outage) => Some(format!("\n{service} is down: {}", outage.summary)),
            Health::Up | Health::SecurityOff => None,
        })
        .collect();
    match down.len() < healths.len() {
        true => (StatusCode::OK, format!("ready{}", down.concat())),
        false => (
            StatusCode::SERVICE_UNAVAILABLE,
            format!("not ready{}", down.concat()),
        ),
    }
}
