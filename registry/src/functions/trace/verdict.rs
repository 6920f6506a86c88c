//! A trace in a few sentences, and the calls to make after it.

use serde_json::json;

use super::{answer::Reach, followed::Followed, subject::Found};
use crate::functions::{
    change::short,
    question::{Next, listed},
};

const MOST_NAMED: usize = 4;

pub(super) fn about(found: &Found) -> String {
    let change = &found.subject;
    let name = match change.pull_request {
        Some(number) => format!("{}#{number}", change.repository),
        None => format!("{}@{}", change.repository, short(&change.commit)),
    };
    let by = change.author.as_ref().map(|author| format!(" by {author}"));
    let state = match (change.state.as_deref(), &change.merged_into) {
        (_, Some(branch)) => format!(" is merged into {branch}"),
        (Some("open"), _) => " is open, and not merged".to_owned(),
        (Some(_), _) => " was closed, and not merged".to_owned(),
        (None, _) => String::new(),
    };
    let name = format!("{name} \"{}\"{}", change.title, by.unwrap_or_default());
    let onward = found.onward.iter().map(|pull| {
        format!(
            ", and from there into {} by #{}",
            pull.base.label, pull.number
        )
    });
    let state = state + &onward.collect::<String>();
    match found.inner.as_deref() {
        None => format!("{name}{state}."),
        Some(inner) if inner == change.commit => {
            format!("{} is part of {name}, which{state}.", short(inner))
        }
        Some(inner) => format!(
            "{} is part of {name}, which{state} by a squash or rebase, as {}; either commit counts here.",
            short(inner),
            short(&change.commit)
        ),
    }
}

pub(super) fn without_gocd(found: &Found) -> String {
    format!(
        "{} GoCD could not be asked, so whether it was built or shipped is not known.",
        about(found)
    )
}

pub(super) fn of(
    found: &Found,
    followed: &[Followed],
    remarks: Vec<String>,
    is_by_order: bool,
    has_gaps: bool,
) -> String {
    let mut sentences = vec![about(found)];
    sentences.extend(remarks);
    let unless = if has_gaps {
        ", but see `unchecked`"
    } else {
        ""
    };
    let is_absent = |it: &Followed| matches!(it.traced.status, Reach::NotReached | Reach::Pending);
    if followed.is_empty() {
        sentences.push(format!(
            "No pipeline that you can see checks this repository out{unless}."
        ));
    } else if followed.iter().all(is_absent) {
        sentences.push(format!("No pipeline has built it{unless}."));
    }
    for (status, words) in [
        (Reach::Passed, "It has passed"),
        (Reach::RolledBack, "It was rolled back in"),
        (Reach::Waiting, "It waits in"),
        (Reach::Running, "It is under way in"),
        (Reach::Failed, "It stopped at a failure in"),
        (Reach::Cancelled, "It was cancelled in"),
        (Reach::Pending, "It has yet to be taken by"),
        (Reach::NotReached, "It has not reached"),
        (Reach::Unknown, "Nothing is known of"),
    ] {
        let mut group: Vec<&Followed> = followed
            .iter()
            .filter(|it| it.traced.status == status)
            .collect();
        if group.len() > MOST_NAMED {
            group.sort_by_key(|it| it.traced.environment.is_none());
        }
        if !group.is_empty() {
            sentences.push(format!(
                "{words} {}.",
                listed(group.into_iter().map(named), MOST_NAMED)
            ));
        }
    }
    let is_nowhere = followed
        .iter()
        .all(|it| it.traced.status == Reach::NotReached);
    if is_nowhere && !followed.is_empty() && found.subject.pull_request.is_none() {
        sentences.push(
            "If an older pull request squashed or rebased it, give that one's `number`.".to_owned(),
        );
    }
    if is_by_order {
        sentences.push(
            "The forge could not be asked, so this rests on GoCD's order of commits.".to_owned(),
        );
    }
    sentences.join(" ")
}

fn named(followed: &Followed) -> String {
    let pipeline = &followed.traced;
    let mut notes: Vec<String> = pipeline.environment.iter().cloned().collect();
    let is_midway = matches!(
        pipeline.status,
        Reach::Waiting | Reach::Running | Reach::Failed | Reach::Cancelled
    );
    if let Some(run) = pipeline.run.as_ref().filter(|_| is_midway) {
        notes.push(format!(
            "run {}: {}{}",
            run.counter,
            run.clause(),
            followed.progress
        ));
    }
    if followed.latest_lacks_it && pipeline.status != Reach::RolledBack {
        notes.push("its latest run lacks it".to_owned());
    }
    if !followed.lacking.is_empty() {
        notes.push(format!(
            "only in part, as {} lacks it",
            listed(&followed.lacking, 2)
        ));
    }
    notes.extend(followed.doubts.iter().map(|doubt| format!("but {doubt}")));
    match notes.is_empty() {
        true => pipeline.name.clone(),
        false => format!("{} ({})", pipeline.name, notes.join("; ")),
    }
}

pub(super) fn next(followed: &[Followed]) -> Vec<Next> {
    let calls = followed.iter().filter_map(|Followed { traced, .. }| {
        let (name, counter) = (&traced.name, traced.run.as_ref().map(|run| run.counter));
        let run = json!({ "name": name, "counter": counter });
        Some(match traced.status {
            Reach::Failed | Reach::Cancelled => Next::new(
                "diagnose_pipeline",
                run,
                "Why it failed; another change may be the cause.",
            ),
            Reach::Waiting => {
                let arguments = json!({ "name": name, "to": counter });
                Next::new("compare_runs", arguments, "All that going on would ship.")
            }
            Reach::Running => Next::new("wait_for_run", run, "Its result."),
            Reach::Pending => Next::new(
                "explain_blocked",
                json!({ "name": name }),
                "Why no run starts.",
            ),
            _ => return None,
        })
    });
    calls.take(MOST_NAMED).collect()
}
