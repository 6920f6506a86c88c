//! Files, commits, refs, statuses and releases.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use forgeline_sdk::Upload;

use super::{BINARY, Tour};

const AWKWARD_PATH: &str = "docs/a b#c?d+é%.txt";
const AWKWARD_BRANCH: &str = "fix/#12+größe";

/// Gives the SHA of the commit that added the files.
pub async fn seed(tour: &Tour) -> String {
    let written = decode!(tour, repo.repo_change_files() ChangeFilesOptions {
        "message": "Add the first files",
        "files": [
            { "operation": "create", "path": AWKWARD_PATH, "content": STANDARD.encode("awkward\n") },
            { "operation": "create", "path": "logo.bin", "content": STANDARD.encode(BINARY) },
        ]
    });
    let sha = written.commit.unwrap().sha;
    expect! { tour;
        repo.repo_create_branch() CreateBranchRepoOption { "new_branch_name": AWKWARD_BRANCH } => &sha;
        repo.repo_create_tag() CreateTagOption { "tag_name": "v1.0", "message": "First", "target": sha } => &sha;
        repo.repo_create_status(sha = &sha) CreateStatusOption { "context": "ci/build", "state": "failure" } => "ci/build";
        repo.repo_create_branch_protection() CreateBranchProtectionOption { "rule_name": "stable" } => "stable";
        repo.repo_create_wiki_page() CreateWikiPageOptions {
            "title": "Home", "content_base64": STANDARD.encode("Welcome")
        } => "Home";
    }
    sha
}

pub async fn read(tour: &Tour, sha: &str) {
    expect! { tour;
        repo.repo_get() => "Sells things";
        repo_search(q = "shop") => "tour/shop";
        repo.repo_list_topics() => "retail";
        topic_search(q = "retail") => "retail";
        repo.repo_list_branches() => AWKWARD_BRANCH;
        repo.repo_get_branch(branch = AWKWARD_BRANCH) => sha;
        repo.repo_list_branch_protection() => "stable";
        repo.repo_get_branch_protection(name = "stable") => "stable";
        repo.repo_list_tags() => "v1.0";
        repo.repo_get_tag(tag = "v1.0") => sha;
        repo.repo_list_all_git_refs() => "refs/tags/v1.0";
        repo.repo_get_all_commits(sha = AWKWARD_BRANCH) => "Add the first files";
        repo.repo_get_single_commit(sha = sha) => "logo.bin";
        repo.repo_compare_diff(basehead = format!("{AWKWARD_BRANCH}...main")) => "Add a price";
        repo.repo_get_combined_status_by_ref(ref_ = sha) => "Failure";
        repo.repo_list_statuses(sha = sha) => "ci/build";
        repo.repo_list_statuses_by_ref(ref_ = AWKWARD_BRANCH) => "ci/build";
        repo.get_tree(sha = sha, recursive = true) => AWKWARD_PATH;
        repo.repo_get_contents_list() => "logo.bin";
        repo.repo_get_contents(filepath = "docs") => AWKWARD_PATH;
        repo.repo_get_contents(filepath = AWKWARD_PATH) => &STANDARD.encode("awkward\n");
        repo.repo_get_wiki_page(page_name = "Home") => &STANDARD.encode("Welcome");
        repo.repo_get_wiki_pages() => "Home";
        repo.repo_list_activity_feeds() => "tour/shop";
    }

    let text = send!(
        tour,
        repo.repo_get_raw_file(filepath = AWKWARD_PATH, ref_ = AWKWARD_BRANCH)
    );
    assert_eq!(text.text().await.unwrap(), "awkward\n");
    let binary = send!(tour, repo.repo_get_raw_file_or_lfs(filepath = "logo.bin"));
    assert_eq!(binary.bytes().await.unwrap(), BINARY);
    let part = send!(
        tour,
        repo.repo_get_raw_file(filepath = "logo.bin", range = "bytes=1-2")
    );
    assert_eq!(part.bytes().await.unwrap(), BINARY[1..3]);
    let diff = send!(
        tour,
        repo.repo_download_commit_diff_or_patch(sha = sha, diff_type = "diff")
    );
    assert!(diff.text().await.unwrap().contains("\n+awkward\n"));
    let mut zip = Vec::new();
    let archive = send!(tour, repo.repo_get_archive(archive = "main.zip"));
    archive.into_stream().copy_to(&mut zip).await.unwrap();
    assert!(zip.starts_with(b"PK\x03\x04"));
    let html = send!(tour, render_markdown_raw(body = "*größer*"));
    assert!(html.text().await.unwrap().contains("<em>größer</em>"));
}

pub async fn release(tour: &Tour) {
    let release = decode!(tour, repo.repo_create_release() CreateReleaseOption { "tag_name": "v1.0", "name": "One" });
    let upload = Upload::new("shop.zip", BINARY);
    let asset = decode!(
        tour,
        repo.repo_create_release_attachment(id = release.id, attachment = upload)
    );
    assert_eq!(asset.size, Some(BINARY.len() as i64));
    expect! { tour;
        repo.repo_edit_release(id = release.id) EditReleaseOption { "body": "What is new" } => "What is new";
        repo.repo_list_releases() => "shop.zip";
        repo.repo_get_release(id = release.id) => "shop.zip";
        repo.repo_get_release_by_tag(tag = "v1.0") => "shop.zip";
        repo.repo_get_latest_release() => "shop.zip";
        repo.repo_list_release_attachments(id = release.id) => "shop.zip";
        repo.repo_get_release_attachment(id = release.id, attachment_id = asset.id.unwrap()) => "shop.zip";
    }
}
