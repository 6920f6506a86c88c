//! The one run that a question about a pull request or commit is about.

use super::{Extent, Journey, answer::Reach, followed::Followed, verdict};
use crate::{
    failure::{Failure, Result},
    functions::{
        change::{Pointer, Reads, Repo, Run},
        locator::Locator,
        named::Named,
        question::{as_clause, listed},
        run::{Gates, Standing},
    },
    input::Repository,
};

const MOST_NAMED: usize = 10;

/// Looks only at the pipelines that check the repository out themselves.
pub(crate) async fn builder_of(
    reads: &Reads<'_>,
    name: &Repository,
    change: &Pointer,
) -> Result<Named> {
    let journey = Journey::follow(Repo { reads, name }, change, Extent::Checkouts).await?;
    let (about, followed) = (verdict::about(&journey.found), journey.followed?);
    let reached = followed
        .iter()
        .filter(|it| it.traced.status != Reach::NotReached);
    match reached.collect::<Vec<_>>()[..] {
        [only] if only.traced.status == Reach::Unknown => Err(Failure::unavailable(format!(
            "{about} {} Give the pipeline's name to ask about its latest run.",
            in_pipeline(only)
        ))),
        [only] => {
            let place = place(only);
            let first = only
                .runs
                .last()
                .filter(|run| Some(run.counter) != place.counter);
            let is_red = |run: &&Run| Standing::of(run, &Gates::default()).state.is_red();
            let failed_before = (first.filter(is_red).map(|run| run.counter))
                .filter(|_| only.traced.status != Reach::Failed);
            let mut preface = match (only.traced.status, place.counter) {
                // Its state may have changed by the time of the answer.
                (Reach::Running, Some(_)) => format!("{about} It is in {place}."),
                _ => format!("{about} {}", in_pipeline(only)),
            };
            if let Some(counter) = failed_before {
                preface += &format!(" Run {counter} had it earlier, and failed.");
            }
            Ok(Named {
                place,
                preface: Some(preface),
                failed_before,
            })
        }
        [] => {
            let mut sentences = vec![about, "No pipeline that you can see builds it.".to_owned()];
            sentences.extend(followed.iter().take(MOST_NAMED).map(in_pipeline));
            sentences.extend(
                reads
                    .unchecked
                    .so_far()
                    .map(|notes| format!("Not checked: {notes}")),
            );
            Err(Failure::not_found(sentences.join(" ")))
        }
        ref several => {
            let choice =
                |it: &&Followed| format!("{} ({})", place(it), as_clause(&it.traced.summary));
            Err(Failure::usage(format!(
                "{about} Several pipelines build it: {}. Give one of them as `name`.",
                listed(several.iter().map(choice), MOST_NAMED)
            )))
        }
    }
}

fn place(followed: &Followed) -> Locator {
    Locator {
        counter: followed.traced.run.as_ref().map(|run| run.counter),
        ..Locator::of_pipeline(&followed.traced.name)
    }
}

fn in_pipeline(followed: &Followed) -> String {
    let summary = as_clause(&followed.traced.summary);
    format!("In {}: {summary}.", followed.traced.name)
}
