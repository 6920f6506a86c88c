//! A pull request, from its branch to its merge.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{REVIEWER, Tour};

pub async fn seed_and_read(tour: &Tour, reviewer: &Tour) {
    let created = decode!(tour, repo.repo_create_file(filepath = "price.txt") CreateFileOptions {
        "content": STANDARD.encode("9\n"), "message": "Add a price", "new_branch": "price"
    });
    let updated = decode!(tour, repo.repo_update_file(filepath = "price.txt") UpdateFileOptions {
        "content": STANDARD.encode("10\n"), "sha": created.content.unwrap().sha, "branch": "price"
    });
    let head = updated.commit.unwrap().sha;
    let pull = decode!(tour, repo.repo_create_pull_request() CreatePullRequestOption {
        "title": "Set the price", "base": "main", "head": "price"
    });
    let index = pull.number;
    let review = decode!(reviewer, repo.repo_create_pull_review(index = index) CreatePullReviewOptions {
        "event": "APPROVED", "body": "Fine",
        "comments": [{ "path": "price.txt", "new_position": 1, "body": "A round number" }]
    });
    expect! { tour;
        repo.repo_edit_pull_request(index = index) EditPullRequestOption { "body": "Ten it is" } => "Ten it is";
        repo.repo_get_pull_request(index = index) => &head;
        repo.repo_get_pull_request_by_base_head(base = "main", head = "price") => &head;
        repo.repo_list_pull_requests(state = "open") => "Set the price";
        repo.repo_get_pull_request_commits(index = index) => "Add a price";
        repo.repo_get_pull_request_files(index = index) => "price.txt";
        repo.repo_list_pull_reviews(index = index) => REVIEWER;
        repo.repo_get_pull_review(index = index, id = review.id) => "Fine";
        repo.repo_get_pull_review_comments(index = index, id = review.id) => "A round number";
        repo.repo_get_reviewers() => REVIEWER;
    }
    let diff = send!(
        tour,
        repo.repo_download_pull_diff_or_patch(index = index, diff_type = "diff")
    );
    assert!(diff.text().await.unwrap().ends_with("\n+10\n"));

    merge(tour, index, &head).await;
    let merged = decode!(tour, repo.repo_get_pull_request(index = index));
    let found = decode!(
        tour,
        repo.repo_get_commit_pull_request(sha = merged.merge_commit_sha.unwrap())
    );
    assert_eq!((found.number, found.merged), (index, Some(true)));
}

/// The forge answers 405 until its check for conflicts has ended.
async fn merge(tour: &Tour, index: i64, head: &str) {
    for _ in 0..240 {
        let merge = call!(tour, repo.repo_merge_pull_request(index = index) MergePullRequestOption {
            "Do": "merge", "head_commit_id": head
        });
        match merge.send().await {
            Ok(_) => return,
            Err(error) => assert_eq!(error.status(), Some(405), "{error}"),
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    panic!("the pull request never became mergeable");
}
