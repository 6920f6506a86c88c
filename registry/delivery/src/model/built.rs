//! Model values for tests, from a short notation.

use std::sync::Arc;

use super::{Gate, Run, Stage, Status};

/// Each stage is `NAME` if it has not run, or else `NAME:STATUS@TIME`. A `!` before it is a manual gate.
pub fn run(counter: i64, stages: &str) -> Arc<Run> {
    let stages: Vec<Stage> = stages.split(' ').map(stage).collect();
    Arc::new(Run {
        name: "app".to_owned(),
        counter,
        scheduled_at: stages[0].started_at,
        stages,
        ..Run::default()
    })
}

fn stage(text: &str) -> Stage {
    let (name, ran) = text.split_once(':').unwrap_or((text, "Unknown@"));
    let (status, time) = ran.split_once('@').unwrap();
    Stage {
        name: name.trim_start_matches('!').to_owned(),
        gate: match name.starts_with('!') {
            true => Gate::Manual,
            false => Gate::Automatic,
        },
        status: Status::from(status),
        attempt: (!time.is_empty()).then_some(1),
        started_at: time.parse().ok(),
        ..Stage::default()
    }
}
