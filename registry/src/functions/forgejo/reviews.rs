//! A pull request's reviews, with their comments on lines and whose verdict stands.

use chrono::SecondsFormat;
use forgeline_macros::Narrow;
use forgeline_sdk::forgejo::types::PullReview;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{unless_empty, wire};
use crate::{
    context::Context, expanded::arguments::ForgejoPrReviews, failure::Result,
    functions::question::in_parallel, input::Repository,
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Reviews {
    /// Whose approval of the present changes stands, over all pages.
    approved_by: Vec<String>,
    /// Whose approval Forgejo does not count, as from someone without write access.
    approved_unofficially_by: Vec<String>,
    /// Who approved before the changes last changed.
    approved_earlier_by: Vec<String>,
    changes_requested_by: Vec<String>,
    /// Oldest first.
    reviews: Vec<Review>,
}

#[derive(Serialize, JsonSchema)]
struct Review {
    id: i64,
    /// A login, or `team NAME`.
    reviewer: String,
    /// approved, changes_requested, commented, requested, or pending for your own draft.
    state: String,
    /// The changes have changed since.
    stale: bool,
    dismissed: bool,
    commit_sha: Option<String>,
    submitted_at: Option<String>,
    body: Option<String>,
    comments: Option<Vec<LineComment>>,
}

#[derive(Serialize, JsonSchema)]
struct LineComment {
    path: String,
    line: u64,
    /// `old` for a line of the file before the change, else `new`.
    side: &'static str,
    author: String,
    resolved: bool,
    body: String,
}

#[derive(Deserialize, Narrow)]
#[narrow(forgejo::PullReviewComment)]
struct SentComment {
    id: i64,
    path: String,
    position: u64,
    original_position: u64,
    #[serde(flatten)]
    author: wire::Author,
    resolver: Option<wire::User>,
    body: String,
}

pub(super) fn state(review: &PullReview) -> &str {
    match review.state.as_deref().unwrap_or_default() {
        "APPROVED" => "approved",
        "REQUEST_CHANGES" => "changes_requested",
        "COMMENT" => "commented",
        "REQUEST_REVIEW" => "requested",
        "PENDING" => "pending",
        other => other,
    }
}

pub(super) fn reviewer(review: &PullReview) -> String {
    match (&review.user, &review.team) {
        (_, Some(team)) => format!("team {}", team.name),
        (Some(user), None) => user.login.clone(),
        (None, None) => "Ghost".to_owned(),
    }
}

pub(super) async fn all(
    cx: &Context<'_>,
    name: &Repository,
    number: i64,
) -> Result<Vec<PullReview>> {
    let request = in_repository!(cx, name, repo_list_pull_reviews).index(number);
    Ok(request.items().all().await?)
}

/// Each reviewer's last verdict, unless it was dismissed or they were asked again.
pub(super) fn standing(all: &[PullReview]) -> Vec<&PullReview> {
    let decides = |review: &&PullReview| !matches!(state(review), "commented" | "pending");
    let by_reviewer = all.iter().filter(decides).map(|one| (reviewer(one), one));
    let last = by_reviewer.collect::<IndexMap<_, _>>().into_values();
    last.filter(|review| review.dismissed != Some(true))
        .collect()
}

pub(crate) async fn list(cx: &Context<'_>, given: ForgejoPrReviews) -> Result<Reviews> {
    let all = all(cx, &given.repository, given.number).await?;
    cx.total(all.len() as u64);
    // Cut here, since each review's comments take a request.
    let start = cx.position::<usize>()?.unwrap_or(0).min(all.len());
    let end = start.saturating_add(cx.limit()).min(all.len());
    if end < all.len() {
        cx.more(end);
    }
    let page = all[start..end].iter();
    let reviews = in_parallel(page.map(|review| described(cx, &given, review))).await;
    let standing = standing(&all);
    let who = |verdict: &str, fits: fn(bool, bool) -> bool| {
        let fitting = standing.iter().filter(|review| {
            state(review) == verdict
                && fits(review.stale == Some(true), review.official == Some(true))
        });
        fitting.map(|review| reviewer(review)).collect()
    };
    Ok(Reviews {
        approved_by: who("approved", |stale, official| !stale && official),
        approved_unofficially_by: who("approved", |stale, official| !stale && !official),
        approved_earlier_by: who("approved", |stale, _| stale),
        changes_requested_by: who("changes_requested", |_, _| true),
        reviews: reviews.into_iter().collect::<Result<_>>()?,
    })
}

async fn described(
    cx: &Context<'_>,
    given: &ForgejoPrReviews,
    review: &PullReview,
) -> Result<Review> {
    let mut comments = None;
    if review.comments_count > Some(0) {
        let request = in_repository!(cx, given.repository, repo_get_pull_review_comments);
        let reply = request.index(given.number).id(review.id).send().await?;
        let mut sent: Vec<SentComment> = reply.read().await?;
        // They come in another order each time.
        sent.sort_by_key(|one| {
            (
                one.path.clone(),
                one.position,
                one.original_position,
                one.id,
            )
        });
        comments = Some(sent.into_iter().map(LineComment::from).collect());
    }
    let submitted = review.submitted_at;
    Ok(Review {
        id: review.id,
        reviewer: reviewer(review),
        state: state(review).to_owned(),
        stale: review.stale == Some(true),
        dismissed: review.dismissed == Some(true),
        commit_sha: unless_empty(review.commit_id.clone()),
        submitted_at: submitted.map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true)),
        body: unless_empty(review.body.clone()),
        comments,
    })
}

impl From<SentComment> for LineComment {
    fn from(sent: SentComment) -> Self {
        let (line, side) = match sent.position {
            0 => (sent.original_position, "old"),
            line => (line, "new"),
        };
        Self {
            path: sent.path,
            line,
            side,
            author: sent.author.name(),
            resolved: sent.resolver.is_some(),
            body: sent.body,
        }
    }
}
