//! Which tools a caller is shown.

use forgeline_test_support::replay::Replay;
use rmcp::service::ClientLifecycleMode;
use serde_json::json;

use super::{seed::SHOP, site};
use crate::harness::Launch;

const BESIDE_GOCD: [&str; 21] = [
    "commit_diff",
    "commit_files",
    "commit_status",
    "compare",
    "file_write",
    "issue_comment",
    "issue_comments",
    "issue_edit",
    "issue_list",
    "issue_view",
    "pr_create",
    "pr_diff",
    "pr_list",
    "pr_merge",
    "pr_request_review",
    "pr_review",
    "pr_reviews",
    "pr_view",
    "release_create",
    "repo_commits",
    "repo_contents",
];

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_caller_is_shown_the_tools_of_the_services_that_it_sent_a_token_for() {
    let site = site().await;
    let gocd = Replay::gocd();
    let bearer = format!("Bearer {}", gocd.token("viewer"));
    let headers = [
        ("authorization", &*bearer),
        ("x-forgejo-token", &*site.reader),
    ];
    let shown = async |launch: &Launch, headers: &[(&str, &str)]| {
        let server = launch.serve().await;
        let client = server
            .client_with(headers, ClientLifecycleMode::Initialize)
            .await;
        let all = client.tool_names().await;
        let forge = all.iter().filter_map(|name| name.strip_prefix("forgejo_"));
        let forge: Vec<String> = forge.map(str::to_owned).collect();
        let unlisted = client
            .call("forgejo_repo_tags", json!({ "repository": SHOP }))
            .await;
        (forge, all.len(), unlisted.is_ok())
    };
    let both = Launch::both(gocd.url(), site.url);
    let (forge, count, can_call_unlisted) = shown(&both, &headers).await;
    assert_eq!(forge, BESIDE_GOCD);
    assert!(count <= 60 && can_call_unlisted);
    let (forge, count, can_call) = shown(&both, &headers[..1]).await;
    assert!(forge.is_empty() && count > 0 && !can_call);
    let (forge, count, _) = shown(&both.env("TOOLS", "forgejo_*"), &headers).await;
    assert_eq!((forge.len(), count), (36, 36));

    let alone = Launch::forgejo(site.url).env("TOOLSET", "actions");
    let (client, _log) = alone.env("FORGEJO_TOKEN", &site.reader).stdio().await;
    let names = client.tool_names().await;
    assert_eq!(names.len(), 32);
    assert!(
        !names
            .iter()
            .any(|name| name.ends_with("_merge") || name.ends_with("_write"))
    );
}
