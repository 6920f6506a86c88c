//! Asking people and teams to review a pull request.

use forgeline_sdk::forgejo::types::PullReviewRequestOptions;
use schemars::JsonSchema;
use serde::Serialize;

use super::{foresight, lookup, names, quoted};
use crate::{
    context::Context,
    expanded::arguments::ForgejoPrRequestReview,
    failure::{Failure, Result, unknown_among},
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Requested {
    ok: bool,
    detail: String,
    url: String,
}

pub(crate) async fn request(cx: &Context<'_>, given: ForgejoPrRequestReview) -> Result<Requested> {
    let (name, number) = (&given.repository, given.number);
    let [reviewers, teams] = [given.reviewers, given.teams].map(|names| {
        Vec::from_iter(
            names
                .iter()
                .flatten()
                .map(|it| it.trim_start_matches('@').to_owned()),
        )
    });
    if reviewers.is_empty() && teams.is_empty() {
        return Err(Failure::usage("Name someone in `reviewers` or `teams`."));
    }
    let pull = lookup::pull(cx, name, number).await?;
    if pull.state() != "open" {
        cx.refuse(format!(
            "Pull request {number} is {}, so it takes no review.",
            pull.state()
        ))?;
    }
    let author = pull.issue.author.name();
    if reviewers.iter().any(|it| names::same(it, &author)) {
        cx.refuse(format!("`{author}` opened it, and so cannot review it."))?;
    }
    if cx.is_dry_run() && !reviewers.is_empty() {
        let read = async {
            Ok(in_repository!(cx, name, repo_get_reviewers)
                .send()
                .await?
                .decode()
                .await?)
        };
        if let Some(known) = foresight::checked(cx, "who may review", read.await) {
            let known = || known.iter().map(|it| it.login.as_str());
            for login in reviewers
                .iter()
                .filter(|login| !known().any(|it| names::same(it, login)))
            {
                cx.warn(format!(
                    "`{login}` is not among the repository's reviewers.{}",
                    unknown_among(login, known())
                ));
            }
        }
    }
    let asked = quoted(reviewers.iter().chain(&teams));
    let body = PullReviewRequestOptions {
        reviewers: reviewers.into(),
        team_reviewers: teams.into(),
        ..Default::default()
    };
    let request = in_repository!(cx, name, repo_create_pull_review_requests).index(number);
    let detail = match request.body(body).send().await?.decode().await?.is_empty() {
        true => format!("A review by {asked} was requested already."),
        false => format!("Requested a review by {asked}."),
    };
    Ok(Requested {
        ok: true,
        detail,
        url: pull.issue.html_url,
    })
}
