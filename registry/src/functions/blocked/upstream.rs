//! Causes that lie in the pipelines before this one, however many steps away.

use forgeline_delivery::{
    change::distinct,
    graph::{Inputs, Link},
    in_parallel,
    model::{Locator, Revision, Search, Stage, State, Trouble},
    timeline::{Pass, Timeline, waiting_at_gates},
};
use serde_json::json;

use super::{
    cause::{Cause, Kind, NOBODY},
    facts::Facts,
    untaken,
};
use crate::functions::{
    question::listed,
    run::{iso, paused},
};

const MAX_PIPELINES: usize = 20;

struct Upstream<'a> {
    facts: &'a Facts<'a>,
    link: &'a Link,
    timeline: Timeline<'a>,
    /// Of the newest run that passed the stage.
    last_passed: Option<Pass>,
}

pub(super) async fn causes(facts: &Facts<'_>) -> Vec<Cause> {
    let Some(graph) = &facts.graph else {
        return Vec::new();
    };
    let (gaps, mut links) = (&facts.reader.gaps, graph.upstream_of(&facts.name));
    if links.len() > MAX_PIPELINES {
        let far = listed(
            links.split_off(MAX_PIPELINES).iter().map(|it| &it.pipeline),
            5,
        );
        gaps.note(
            format!("Upstream pipelines beyond the nearest {MAX_PIPELINES}"),
            format!("{far}."),
        );
    }
    let read = in_parallel(links.iter().map(|link| Upstream::read(facts, link))).await;
    let read: Vec<Upstream<'_>> = read.into_iter().flatten().collect();

    // The graph leaves out what the caller cannot see, but a run still names it.
    let latest = read
        .iter()
        .filter_map(|it| it.timeline.latest())
        .chain(facts.latest());
    for (pipeline, _) in latest
        .flat_map(|run| &run.revisions)
        .filter_map(Revision::upstream_run)
    {
        if graph.node(pipeline).is_none() {
            gaps.note(
                format!("The upstream pipeline {pipeline}"),
                "you cannot see it.",
            );
        }
    }
    let each = read
        .iter()
        .flat_map(|it| [it.of_latest_run(), it.of_older_gate(), it.of_holds()]);
    let mut causes: Vec<Cause> = each.flatten().collect();
    for name in distinct(read.iter().map(|it| &it.link.pipeline)) {
        let is_joining = graph
            .upstream_of(&name)
            .iter()
            .filter(|it| it.through.is_empty())
            .count()
            > 1;
        if is_joining
            && let Some(inputs) = gaps.ok(
                format!("Fan-in at {name}"),
                Inputs::read(facts.reader, graph, &name).await,
            )
        {
            for change in inputs.untaken(&[]) {
                if let Search::Found(fan_in) = inputs.fan_in(&change).await {
                    causes.push(untaken::fan_in(facts, &name, &change, Some(fan_in)));
                    break;
                }
            }
        }
    }
    causes
}

impl<'a> Upstream<'a> {
    async fn read(facts: &'a Facts<'a>, link: &'a Link) -> Option<Self> {
        let read = async {
            let timeline = Timeline::read(facts.reader, &link.pipeline).await?;
            let last_passed = timeline.newest_pass(&link.stage).await?;
            Ok(Self {
                facts,
                link,
                timeline,
                last_passed,
            })
        };
        (facts.reader.gaps).ok(
            format!("The upstream pipeline {}", link.pipeline),
            read.await,
        )
    }

    /// "The upstream pipeline shop-build (through shop-staging)".
    fn subject(&self) -> String {
        let Link {
            pipeline, through, ..
        } = self.link;
        match listed(through.iter().rev(), 4) {
            direct if direct.is_empty() => format!("The upstream pipeline {pipeline}"),
            through => format!("The upstream pipeline {pipeline} (through {through})"),
        }
    }

    fn explain(&self, cause: Cause) -> Cause {
        let name = &self.link.pipeline;
        cause
            .remedy(
                format!("Get {name} going; explain_blocked on it says how."),
                self.facts.operators(name),
            )
            .ask(
                "explain_blocked",
                json!({ "name": name }),
                "See what holds up the upstream pipeline.",
            )
    }

    /// A run behind the latest that an approval would let through.
    fn of_older_gate(&self) -> Option<Cause> {
        let (run, gate) = *waiting_at_gates(&self.timeline.runs).first()?;
        let is_before = run
            .stage(&self.link.stage)
            .is_some_and(|needed| !needed.has_run());
        (is_before && run.counter != self.timeline.latest()?.counter).then(|| {
            let (subject, counter) = (self.subject(), run.counter);
            let summary = format!(
                "{subject} is waiting for approval of {} in run {counter}.",
                gate.name
            );
            self.explain(
                Cause::new(Kind::UpstreamUnfinished, summary).at(self.facts.cx, &run.locator()),
            )
        })
    }

    fn of_latest_run(&self) -> Option<Cause> {
        let (
            subject,
            Link {
                pipeline,
                stage: needed,
                ..
            },
        ) = (self.subject(), self.link);
        let Some(latest) = self.timeline.latest() else {
            let summary = format!("{subject} has never run, and must pass {needed} first.");
            return Some(self.explain(Cause::new(Kind::UpstreamBlocked, summary)));
        };
        let (counter, stage) = (latest.counter, latest.deciding_stage()?);
        if self
            .last_passed
            .as_ref()
            .is_some_and(|pass| pass.run.counter == counter)
        {
            return None;
        }
        let cause = |kind, what: &str| {
            let summary = format!(
                "{subject} {what} {} in run {counter}, so its changes have not come through.",
                stage.name
            );
            let last = match &self.last_passed {
                Some(pass) => format!(
                    "It last passed {needed} in {}.",
                    pass.attempt.locator(pipeline)
                ),
                None => format!("No recent run of it has passed {needed}."),
            };
            Cause::new(kind, summary)
                .at(self.facts.cx, &latest.locator_of(stage))
                .since(stage.started_at.and_then(iso))
                .detail(Some(last))
        };
        let run = json!({ "name": pipeline, "counter": counter });
        let unfinished = |what| self.explain(cause(Kind::UpstreamUnfinished, what));
        Some(match latest.state() {
            State::Failed | State::Failing => cause(Kind::UpstreamFailed, "failed at")
                .remedy(
                    format!("Get {pipeline} to pass {needed}: push a fix, or use rerun_jobs."),
                    format!(
                        "The author of the change. {}",
                        self.facts.operators(pipeline)
                    ),
                )
                .ask(
                    "diagnose_pipeline",
                    run,
                    "Find why the upstream pipeline failed.",
                ),
            State::Cancelled => self.explain(cause(Kind::UpstreamFailed, "was cancelled at")),
            State::Running => cause(Kind::UpstreamUnfinished, "is still running")
                .remedy("Wait for it.", NOBODY)
                .ask("wait_for_run", run, "Wait for the upstream run."),
            State::Queued => unfinished("is waiting for an agent to take"),
            _ if latest.needs_approval() == Some(true) => unfinished("is waiting for approval of"),
            _ => unfinished("has not started"),
        })
    }

    /// What keeps the upstream pipeline from making new runs.
    fn of_holds(&self) -> Option<Cause> {
        let (facts, name) = (self.facts, &self.link.pipeline);
        let shown = facts.dashboard.as_ref()?.find(name);
        if shown.is_none() {
            let subject = format!("Whether {name} is paused or locked");
            facts
                .reader
                .gaps
                .note(subject, "your Default dashboard view hides it.");
        }
        let is_running =
            (self.timeline.latest()).is_some_and(|it| it.stages.iter().any(Stage::is_active));
        let has =
            |trouble, phrase: &str| facts.has_trouble(name, trouble).then(|| phrase.to_owned());
        let has_bad_config =
            |url: &str| (facts.health.iter()).any(|it| it.is_config_error() && it.names_url(url));
        let config_url = shown.and_then(|shown| shown.config_repo_url.as_deref());
        let holds = [
            (shown.and_then(|it| it.holds.pause.as_ref()))
                .map(|pause| format!("is {}", paused(pause))),
            (shown.filter(|it| it.holds.locked && !is_running)).map(|_| "is locked".to_owned()),
            has(Trouble::Material, "has a material that GoCD cannot read"),
            has(Trouble::FanIn, "has no compatible upstream revisions"),
            has(Trouble::Timer, "has a timer that GoCD could not register"),
            (config_url.is_some_and(has_bad_config))
                .then(|| "has a config repository that GoCD rejects".to_owned()),
        ];
        let holds =
            Some(listed(holds.into_iter().flatten(), usize::MAX)).filter(|it| !it.is_empty())?;
        let cause = Cause::new(
            Kind::UpstreamBlocked,
            format!("{} {holds}.", self.subject()),
        );
        Some(self.explain(cause.at(facts.cx, &Locator::of_pipeline(name))))
    }
}
