//! Questions that read the lists of a whole large server.

use std::time::Duration;

use serde_json::{Value, json};

use super::estate::{DASHBOARD, Estate, group, name};
use super::recorded::{DELAY, routes};
use super::{Call, Pace, Tokens, Verdict, Work, require};

const CONNECTIONS: usize = 4;
const CROWD: usize = 50;
/// Until forgeline keeps the CCTray feed with the dashboard.
const SETTLING_TIME: Duration = Duration::from_secs(6);

pub fn list(count: usize, is_changing: bool) -> Work {
    let (estate, state) = match is_changing {
        true => (Estate::new(count).ever_changing(), "always changed"),
        false => (Estate::new(count), "unchanged"),
    };
    let bytes = estate.dashboard_bytes();
    let megabytes = bytes as f64 / 1e6;
    let title = format!("`list_pipelines`, {count} pipelines ({megabytes:.1} MB), {state}");
    let call = Call::new("list_pipelines", json!({}), move |answer, _| {
        check_list(answer, count)
    });
    Work {
        floor: Some(Call::download(DASHBOARD, bytes)),
        ..Work::new(title, CONNECTIONS, routes(estate, Duration::ZERO), call)
    }
}

pub fn overview(count: usize) -> Work {
    let call = Call::new("get_overview", json!({}), move |answer, _| {
        let passed = answer["counts"]["passed"].as_u64();
        require(passed >= Some(count as u64), "green pipelines are missing")?;
        require(
            answer["red"].to_string().contains("shop-build"),
            "a red one is missing",
        )?;
        require(answer["unchecked"] == json!([]), "a read failed")
    });
    let title = format!("`get_overview`, {count} pipelines, unchanged");
    Work {
        warm_up: SETTLING_TIME,
        ..Work::new(
            title,
            CONNECTIONS,
            routes(Estate::new(count), Duration::ZERO),
            call,
        )
    }
}

pub fn blocked(count: usize, tokens: Tokens) -> Work {
    let call = Call::new(
        "explain_blocked",
        json!({ "name": "ios-build" }),
        |answer, _| {
            require(
                answer["causes"][0]["kind"] == "no_agent",
                "the cause is not named",
            )?;
            require(answer["unchecked"] == json!([]), "a read failed")
        },
    );
    let title = format!("`explain_blocked`, {count} pipelines, {DELAY:?} for each request");
    Work {
        tokens,
        uses_forge: true,
        pace: Pace::Once {
            spread: Duration::ZERO,
        },
        ..Work::new(title, CROWD, routes(Estate::new(count), DELAY), call)
    }
}

pub fn waits(seconds: usize) -> Work {
    let arguments = json!({ "name": "ios-build", "timeout_seconds": seconds });
    let call = Call::new("wait_for_run", arguments, |answer, _| {
        require(answer["outcome"] == "still_running", "another outcome")
    });
    let spread = Duration::from_secs(1);
    let title = format!("`wait_for_run` on one run for {seconds} s, begun within {spread:?}");
    Work {
        tokens: Tokens::One,
        pace: Pace::Once { spread },
        ..Work::new(title, CROWD, routes(Estate::new(0), DELAY), call)
    }
}

fn check_list(answer: &Value, count: usize) -> Verdict {
    let pipelines = answer["pipelines"].as_array().ok_or("no list")?;
    let is_marked_page = !pipelines.is_empty() && answer["more"] == true;
    require(
        pipelines.len() >= count || is_marked_page,
        "pipelines are missing",
    )?;
    let is_right = |(index, pipeline): (usize, &Value)| {
        let run = &pipeline["last_run"];
        pipeline["name"] == name(index)
            && pipeline["group"] == group(index)
            && run["counter"] == index + 1
            && run["stages"][0]["status"] == "Passed"
    };
    require(
        pipelines.iter().take(count).enumerate().all(is_right),
        "a pipeline differs",
    )
}
