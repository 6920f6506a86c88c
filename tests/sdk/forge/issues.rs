//! Issues and all that hangs on them.

use forgeline_sdk::Upload;
use futures_util::TryStreamExt;

use super::{BINARY, REVIEWER, Tour};

pub async fn seed_and_read(tour: &Tour, reviewer: &Tour) {
    let label = decode!(tour, repo.issue_create_label() CreateLabelOption { "name": "bug", "color": "#ee0701" });
    let milestone = decode!(tour, repo.issue_create_milestone() CreateMilestoneOption {
        "title": "Launch", "due_on": "2040-01-31T12:00:00+01:00"
    });
    let issue = decode!(tour, repo.issue_create_issue() CreateIssueOption {
        "title": "Prices are wrong", "labels": [label.id], "milestone": milestone.id, "assignees": [REVIEWER]
    });
    let index = issue.number;
    let comment = decode!(reviewer, repo.issue_create_comment(index = index) CreateIssueCommentOption { "body": "Seen" });
    let (log, picture) = (
        Upload::new("größe 1.txt", "a log\n"),
        Upload::new("screen.zip", BINARY),
    );
    expect! { tour;
        repo.issue_create_issue_attachment(index = index, attachment = log) => "größe 1.txt";
        repo.issue_create_issue_comment_attachment(id = comment.id, attachment = picture) => "screen.zip";
        repo.issue_edit_issue(index = index) EditIssueOption { "body": "By a cent" } => "By a cent";
        repo.issue_edit_comment(id = comment.id) EditIssueCommentOption { "body": "Seen twice" } => "Seen twice";
        repo.issue_edit_label(id = label.id) EditLabelOption { "description": "Broken" } => "Broken";
        repo.issue_post_issue_reaction(index = index) EditReactionOption { "content": "eyes" } => "eyes";
        repo.issue_add_time(index = index) AddTimeOption { "time": 4321 } => "4321";
        repo.issue_edit_issue_deadline(index = index) EditDeadlineOption { "due_date": "2040-02-15T12:00:00Z" } => "2040-02-15";
        repo.issue_get_issue(index = index) => "Launch";
        repo.issue_list_issues(labels = "bug") => "Prices are wrong";
        issue_search_issues(owner = super::ORG) => "Prices are wrong";
        repo.issue_get_comments(index = index) => "Seen twice";
        repo.issue_get_comment(id = comment.id) => "Seen twice";
        repo.issue_get_repo_comments() => "Seen twice";
        repo.issue_get_comments_and_timeline(index = index) => "Seen twice";
        repo.issue_list_issue_attachments(index = index) => "size: Some(6)";
        repo.issue_list_issue_comment_attachments(id = comment.id) => "screen.zip";
        repo.issue_get_issue_reactions(index = index) => "eyes";
        repo.issue_tracked_times(index = index) => "4321";
        repo.issue_list_labels() => "Broken";
        repo.issue_get_label(id = label.id) => "Broken";
        repo.issue_get_labels(index = index) => "Broken";
        repo.issue_get_milestones_list() => "Launch";
        repo.issue_get_milestone(id = milestone.id) => "2040-01-31";
    }

    let labels =
        decode!(tour, repo.issue_replace_labels(index = index) IssueLabelsOption { "labels": [] });
    assert!(labels.is_empty());
    let labels =
        decode!(tour, repo.issue_add_label(index = index) IssueLabelsOption { "labels": ["bug"] });
    assert_eq!(labels[0].id, label.id);
    streams_past_the_cap_on_page_size(tour).await;
}

/// The server cuts a page to 50 without a word.
async fn streams_past_the_cap_on_page_size(tour: &Tour) {
    for number in 0..54 {
        send!(tour, repo.issue_create_label() CreateLabelOption { "name": format!("area-{number}"), "color": "#000000" });
    }
    let labels = call!(tour, repo.issue_list_labels(limit = 100)).items();
    assert_eq!(labels.try_collect::<Vec<_>>().await.unwrap().len(), 55);
}
