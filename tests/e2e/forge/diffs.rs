//! The diff of a commit and of a pull request.

use serde_json::json;

use super::seed::{SHOP, numbered_lines};
use super::{assert_holds, joined, site};

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_diff_is_paged_by_file_and_loses_nothing() {
    let site = site().await;
    let reader = site.session_in(&site.reader, SHOP).await;
    let files = json!([
        { "path": "data/big.txt", "status": "added", "additions": 7000 },
        { "path": "empty.txt", "status": "deleted" },
        { "path": "logo.png", "status": "modified", "binary": true },
        { "path": "new name.txt", "previous_path": "old name.txt", "status": "renamed" },
        { "path": "say \"hi\".txt", "additions": 1 },
    ]);
    for (tool, key, value) in [
        ("commit_diff", "ref", json!("tidy")),
        ("pr_diff", "number", json!(2)),
    ] {
        let summary =
            json!({ "files": files, "diff": null, "additions": 7001, "total": 5, "more": false });
        reader
            .expect(tool, json!({ key: value, "names_only": true }), summary)
            .await;
        let one = json!({ "diff": "…\n+hi\n", "total": 1 });
        reader
            .expect(tool, json!({ key: value, "path": "say \"hi\".txt" }), one)
            .await;

        let pages = reader.pages(tool, json!({ key: value })).await;
        assert_holds(
            &pages[1],
            json!({ "files": [{ "path": "data/big.txt", "partial": true }] }),
        );
        let diff = joined(&pages, "diff");
        let added = diff
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("+++"));
        let added: String = added.filter_map(|line| line.strip_prefix('+')).collect();
        assert_eq!(added, numbered_lines(7000) + "hi\n");
        assert_eq!(diff.matches("diff --git").count(), 5);
    }
    let root = json!({ "parents": [], "diff": "diff --git a/index.html…" });
    reader
        .expect("commit_diff", json!({ "ref": "pages" }), root)
        .await;
}
