//! Why no run of a pipeline has the change.

use super::{answer::Reach, carrier::Carries, follow::Follower, followed::Followed, graph::Node};
use crate::functions::{
    question::listed,
    run::{DashboardPipeline, find_stage},
};

impl Follower<'_> {
    pub async fn explain_absence(
        &self,
        node: &Node,
        feeders: &[(&Followed, &str)],
        followed: &mut Followed,
    ) {
        let mut due = None;
        for (feeder, stage) in feeders {
            if due.is_none() {
                due = self.passed_with_it(feeder, stage).await;
            }
        }
        let mut absent: Vec<String> = (feeders.iter())
            .map(|(feeder, stage)| format!("it has not passed {stage} in {}", feeder.traced.name))
            .collect();
        for branch in &node.branches {
            match self.carrier.by_order.is_none() {
                true => match self.carrier.revision(branch).await {
                    Carries::Yes => due = due.or(Some(format!("It is on the branch {branch}"))),
                    Carries::No => absent.push(format!("it is not on the branch {branch}")),
                    Carries::Unknown => absent.push("no recent run has it".to_owned()),
                },
                false => absent.push("no recent run has it".to_owned()),
            }
        }
        let Some(due) = due else {
            return followed.say(
                Reach::NotReached,
                format!("Not reached: {}", listed(absent, 3)),
            );
        };
        let dashboard = self.carrier.repo.reads.dashboard().await;
        let held = match dashboard.and_then(|dashboard| dashboard.find(&node.name)) {
            Some(pipeline) if pipeline.pause_info.paused => "; the pipeline is paused",
            Some(pipeline) if pipeline.locked => "; the pipeline is locked",
            Some(pipeline) if starts_by_hand(pipeline) => {
                "; the pipeline starts only by hand or by timer"
            }
            _ => "",
        };
        followed.say(
            Reach::Pending,
            format!("{due}, but no run here has taken it{held}"),
        );
    }

    async fn passed_with_it(&self, feeder: &Followed, name: &str) -> Option<String> {
        let reads = self.carrier.repo.reads;
        for run in &feeder.runs {
            let Some(stage) = find_stage(run, name) else {
                continue;
            };
            let what = format!("Earlier attempts of {name} in {}/{}", run.name, run.counter);
            let pass = reads.unchecked.ok(what, reads.last_pass(run, stage).await);
            if pass.flatten().is_some() {
                return Some(format!(
                    "{}/{} passed {name} with it",
                    run.name, run.counter
                ));
            }
        }
        None
    }
}

fn starts_by_hand(pipeline: &DashboardPipeline) -> bool {
    let first = pipeline.last_run().and_then(|run| run.stages().first());
    first.is_some_and(|stage| stage.is_manual() == Some(true))
}
