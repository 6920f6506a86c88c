use forgeline_test_support::{recordings, replay::Reply};
use serde_json::{Value, json};

use super::{SHOP, Shop, id, recorded};
use crate::harness::assert_holds;

#[tokio::test]
async fn only_checks_that_passed_make_a_success() {
    for (recording, state) in [
        ("combined-none", "none"),
        ("combined-warning", "warning"),
        ("combined-unknown-state", "unknown"),
    ] {
        let shop = Shop::new();
        shop.always("GET git/commits/main", recorded("commits/view-branch"))
            .always(
                "GET commits/*/status",
                recorded(&format!("statuses/{recording}")),
            );
        let answer = shop
            .call(
                "forgejo_commit_status",
                json!({ "repository": SHOP, "ref": "main" }),
            )
            .await;
        assert_eq!(answer["state"], state);
    }
}

#[tokio::test]
async fn a_first_page_that_says_success_does_not_decide() {
    let shop = Shop::new();
    shop.always("GET git/commits/main", recorded("commits/view-branch"));
    shop.once(
        "GET commits/*/status?page=1",
        recorded("statuses/combined-first-page"),
    );
    // The second page repeats the first one's check, as when another reports meanwhile.
    shop.once("GET commits/*/status?page=2", recorded("statuses/combined"));
    let answer = shop
        .call(
            "forgejo_commit_status",
            json!({ "repository": SHOP, "ref": "main" }),
        )
        .await;
    assert_holds(&answer, json!({ "state": "failure", "total": 3 }));
}

#[tokio::test]
async fn a_large_file_is_not_taken_for_an_empty_one() {
    let shop = Shop::new();
    let content = "0123456789abcde\n".repeat(11_534_336 / 16);
    shop.always("GET contents/export.csv", recorded("contents/large"))
        .always("GET branches/main", recorded("refs/branch-main"))
        .once(
            "GET raw/export.csv?ref=aa44999b8fd0613c8fd2014ba70d322f37d7c654",
            Reply::text(200, content),
        )
        .once("GET raw/export.csv", Reply::text(200, "another file\n"));
    let arguments = json!({ "repository": SHOP, "path": "export.csv", "end_line": 1 });
    let answer = shop.call("forgejo_repo_contents", arguments.clone()).await;
    assert_holds(
        &answer,
        json!({ "text": "0123456789abcde\n", "total_lines": 720_896 }),
    );
    let failure = shop.fail("forgejo_repo_contents", arguments.clone()).await;
    assert!(
        failure.message.contains("changed while it was read"),
        "{failure}"
    );

    let vast = Reply::edited(&id("contents/large"), |file| {
        file["size"] = (1_u64 << 30).into()
    });
    shop.always("GET contents/export.csv", vast);
    let answer = shop.call("forgejo_repo_contents", arguments).await;
    assert_holds(&answer, json!({ "text": null, "note": "…is not read…" }));
}

#[tokio::test]
async fn what_is_not_plain_text_says_so() {
    for (path, recording, expected) in [
        (
            "latin1.txt",
            "not-utf8",
            json!({ "text": "Gr\u{fffd}\u{fffd}e\n", "note": "…not UTF-8…" }),
        ),
        (
            "vendor/lib",
            "submodule",
            json!({ "type": "submodule", "target": "https://forge.example.com/acme/site.git" }),
        ),
    ] {
        let shop = Shop::new();
        shop.always(
            "GET contents/**",
            recorded(&format!("contents/{recording}")),
        );
        let answer = shop
            .call(
                "forgejo_repo_contents",
                json!({ "repository": SHOP, "path": path }),
            )
            .await;
        assert_holds(&answer, expected);
    }
}

#[tokio::test]
async fn a_large_directory_is_paged_and_a_cursor_does_not_outlive_it() {
    let directory = |count: usize| {
        let entry =
            |n| json!({ "path": format!("docs/{n}.md"), "sha": "1", "type": "file", "size": n });
        Reply::json(200, (0..count).map(entry).collect())
    };
    let shop = Shop::new();
    shop.always("GET contents/docs", directory(2000));
    let mut arguments = json!({ "repository": SHOP, "path": "docs" });
    let pages = shop.pages("forgejo_repo_contents", arguments.clone()).await;
    let entries = pages
        .iter()
        .flat_map(|page| page["entries"].as_array().unwrap());
    assert!(
        entries
            .map(|entry| entry["size"].as_u64().unwrap())
            .eq(0..2000)
    );

    shop.always("GET contents/docs", directory(1999));
    arguments["cursor"] = pages[0]["next_cursor"].clone();
    let failure = shop.fail("forgejo_repo_contents", arguments).await;
    assert!(failure.message.contains("has changed"), "{failure}");
}

#[tokio::test]
async fn a_label_filter_that_the_server_turns_off_still_filters() {
    let shop = Shop::new();
    let labelled = Reply::edited(&id("issues/list"), |issues| {
        issues[1]["labels"] = json!([{ "id": 3, "name": "security" }]);
    });
    shop.always("GET labels", recorded("other/shop-labels"))
        .always("GET issues", labelled);
    shop.forge.always(
        "GET /api/v1/orgs/acme/labels",
        recorded("other/orgs-acme-labels"),
    );
    let answer = shop
        .call(
            "forgejo_issue_list",
            json!({ "repository": SHOP, "labels": ["security"] }),
        )
        .await;
    assert_holds(
        &answer,
        json!({ "issues": [{ "number": 5 }], "more": false, "total": 1 }),
    );
}

/// Serves `count` copies of a recorded item in pages of 50, each changed by `edit`.
fn serve_list(shop: &Shop, path: &str, item: &str, count: usize, edit: fn(usize, &mut Value)) {
    let item = recordings::find(&id(item)).json();
    let numbered = |number| {
        let mut item = item.clone();
        edit(number, &mut item);
        item
    };
    let items: Vec<Value> = (0..count).map(numbered).collect();
    for (page, items) in (1..).zip(items.chunks(50)) {
        let reply = Reply::json(200, items.into()).header("x-total-count", count);
        shop.forge
            .always(&format!("GET /api/v1/{path}?page={page}"), reply);
    }
}

#[tokio::test]
async fn all_of_174_repositories_come_once_although_pages_are_capped() {
    for (path, owner) in [("user/repos", None), ("orgs/acme/repos", Some("acme"))] {
        let shop = Shop::new();
        serve_list(&shop, path, "repos/view", 174, |number, repository| {
            repository["full_name"] = format!("acme/{number}").into();
        });
        let pages = shop
            .pages("forgejo_repo_list", json!({ "owner": owner, "limit": 100 }))
            .await;
        let listed = pages
            .iter()
            .flat_map(|page| page["repositories"].as_array().unwrap());
        let names = listed.map(|one| one["repository"].as_str().unwrap().to_owned());
        assert!(names.eq((0..174).map(|number| format!("acme/{number}"))));
        assert_eq!(pages[pages.len() - 1]["total"], 174);
    }
}

#[tokio::test]
async fn a_search_that_stops_early_does_not_say_none() {
    let shop = Shop::new();
    serve_list(
        &shop,
        "repos/acme/shop/pulls",
        "pulls/view",
        520,
        |number, pull| {
            (pull["number"], pull["head"]["label"]) =
                ((1020 - number).into(), format!("branch-{number}").into());
        },
    );
    let pages = shop
        .pages(
            "forgejo_pr_list",
            json!({ "repository": SHOP, "head": "branch-510" }),
        )
        .await;
    assert_holds(
        &pages.into(),
        json!([
            { "pull_requests": [], "more": true, "total": null, "warnings": ["…more may match…"] },
            { "pull_requests": [{ "number": 510 }], "total": 1 },
        ]),
    );
}

#[tokio::test]
async fn a_diff_that_trails_its_branch_gives_the_head_that_it_shows() {
    let shop = Shop::new();
    let pushed = Reply::edited(&id("pulls/view"), |pull| {
        pull["head"]["sha"] = "b91d".into()
    });
    shop.always("GET pulls/7", pushed)
        .always("GET git/commits/*", recorded("commits/view"))
        .always("GET pulls/7.diff", recorded("pulls/diff"));
    let answer = shop
        .call(
            "forgejo_pr_diff",
            json!({ "repository": SHOP, "number": 7 }),
        )
        .await;
    assert_holds(
        &answer,
        json!({ "head_sha": "f4667cc…", "warnings": ["…moved on to b91d…"] }),
    );
}

#[tokio::test]
async fn a_comment_longer_than_an_answer_comes_whole_in_parts() {
    let log: String = (0..4000)
        .map(|n| format!("line {n} of the log\n"))
        .collect();
    let shop = Shop::new();
    let long = Reply::edited(&id("issues/comments"), |comments| {
        comments[1]["body"] = log.as_str().into();
    });
    shop.always("GET issues/2/comments", long);
    let arguments = json!({ "repository": SHOP, "number": 2 });
    let pages = shop.pages("forgejo_issue_comments", arguments).await;
    assert!(pages.iter().all(|page| page.get("truncated").is_none()));
    let comments = pages
        .iter()
        .flat_map(|page| page["comments"].as_array().unwrap());
    let (parts, whole): (Vec<&Value>, Vec<&Value>) =
        comments.partition(|it| it["part"].is_string());
    let text: String = parts
        .iter()
        .map(|it| it["body"].as_str().unwrap())
        .collect();
    assert_eq!((text, whole.len()), (log, 2));
    assert_eq!(parts[0]["part"], format!("1 of {}", parts.len()));
}

#[tokio::test]
async fn a_404_says_whether_the_repository_or_the_number_is_wrong() {
    let missing = || recorded("refs/git-refs-missing");
    let shop = Shop::new();
    shop.always("GET pulls/*", missing())
        .always("GET issues/2", recorded("issues/view"))
        .always("GET issues/99", missing());
    shop.forge.always("GET /api/v1/repos/acme/shpo", missing());
    shop.forge
        .always("GET /api/v1/repos/acme/shpo/**", missing());
    for (repository, number, cause) in [
        (SHOP, 2, "…acme/shop#2 is an issue, not a pull request."),
        (
            SHOP,
            99,
            "…has no issue or pull request 99 that this token can see.",
        ),
        (
            "acme/shpo",
            2,
            "…no repository `acme/shpo` that this token can see.",
        ),
    ] {
        let arguments = json!({ "repository": repository, "number": number });
        let failure = shop.fail("forgejo_pr_view", arguments).await;
        assert_holds(&failure.message.into(), cause.into());
    }
}

#[tokio::test]
async fn an_approval_that_forgejo_does_not_count_is_kept_apart() {
    let shop = Shop::new();
    let unofficial = Reply::edited(&id("pulls/reviews"), |reviews| {
        for review in reviews.as_array_mut().unwrap() {
            (review["official"], review["comments_count"]) = (false.into(), 0.into());
        }
    });
    shop.once("GET pulls/7/reviews", unofficial)
        .always("GET pulls/7/reviews", Reply::json(200, json!([])));
    let arguments = json!({ "repository": SHOP, "number": 7 });
    assert_holds(
        &shop.call("forgejo_pr_reviews", arguments).await,
        json!({ "approved_by": [], "approved_unofficially_by": ["olivia"] }),
    );
}

#[tokio::test]
async fn a_pull_request_that_the_forge_failed_to_load_does_not_fail_the_list() {
    let shop = Shop::new();
    let list = Reply::edited(&id("pulls/list"), |list| list[0] = Value::Null);
    shop.once("GET pulls", list)
        .always("GET pulls", Reply::json(200, json!([])));
    let answer = shop
        .call("forgejo_pr_list", json!({ "repository": SHOP }))
        .await;
    assert_holds(
        &answer,
        json!({ "warnings": ["Forgejo failed to load some items…"] }),
    );
    assert!(answer["pull_requests"][0]["number"].is_i64());
}

#[tokio::test]
async fn a_checks_relative_link_is_made_whole() {
    let shop = Shop::new();
    let checks = Reply::edited(&id("statuses/combined-warning"), |all| {
        all["statuses"][0]["target_url"] = "/acme/shop/actions/runs/4".into();
    });
    shop.always("GET git/commits/main", recorded("commits/view-branch"))
        .always("GET commits/*/status", checks);
    let answer = shop
        .call(
            "forgejo_commit_status",
            json!({ "repository": SHOP, "ref": "main" }),
        )
        .await;
    let link = format!("{}/acme/shop/actions/runs/4", shop.forge.url());
    assert_eq!(answer["statuses"][0]["target_url"], link);
}
