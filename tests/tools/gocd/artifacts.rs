use forgeline_registry::FailureKind;
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{assert_says, column, recorded};
use crate::harness::{World, assert_holds};

const JOB: &str = "shop-build/4/test/1/unit";

/// A job that stored one file.
fn with_file(name: &str, reply: Reply) -> World {
    let world = World::incidents("viewer");
    let listing = Reply::json(200, json!([{ "name": name, "type": "file" }]));
    world
        .gocd
        .always(&format!("GET /go/files/{JOB}.json"), listing);
    world.gocd.always(&format!("GET /go/files/{JOB}/*"), reply);
    world
}

fn at(path: &str) -> Value {
    json!({ "pipeline": JOB, "path": path })
}

#[tokio::test]
async fn a_listed_path_or_a_pasted_address_reads_the_file() {
    let world = World::incidents("viewer");
    let listing = world.call("get_artifact", at("/")).await;
    assert!(column(&[listing], "entries", "path").contains(&json!("testoutput/result/index.html")));
    let expected = json!({ "path": "reports/unit.xml", "content": "…<testsuite…", "more": false });
    assert_holds(
        &world.call("get_artifact", at("reports/unit.xml")).await,
        expected.clone(),
    );
    let address = format!("{}/go/files/{JOB}/reports/unit.xml", world.gocd.url());
    assert_holds(
        &world
            .call("get_artifact", json!({ "pipeline": address }))
            .await,
        expected,
    );
}

#[tokio::test]
async fn a_missing_file_is_never_answered_with_a_folder_s_listing() {
    let world = World::incidents("viewer");
    for (path, part) in [
        ("reports.json", "`reports`"),
        ("reports/unit.xlm", "Did you mean `unit.xml`?"),
        ("reports/unit.xml/x", "no `x`"),
    ] {
        assert_says(
            &world.fail("get_artifact", at(path)).await,
            FailureKind::NotFound,
            &[part],
        );
    }
    let failure = world
        .fail("get_artifact", json!({ "pipeline": "ios-build" }))
        .await;
    assert_says(&failure, FailureKind::NotFound, &["no artifacts yet"]);
}

#[tokio::test]
async fn a_large_tree_is_listed_by_level_and_in_pages() {
    let world = World::incidents("viewer");
    let files: Vec<Value> = (0..3000)
        .map(|number| json!({ "name": format!("{number}.png"), "type": "file" }))
        .collect();
    let tree = json!([{ "name": "shots", "type": "folder", "files": files }]);
    world
        .gocd
        .always(&format!("GET /go/files/{JOB}.json"), Reply::json(200, tree));
    let top = world.call("get_artifact", at("")).await;
    assert_eq!(
        top["entries"],
        json!([{ "path": "shots", "type": "folder", "files": 3000 }])
    );
    let paths = column(
        &world.pages("get_artifact", at("shots")).await,
        "entries",
        "path",
    );
    assert_eq!(
        paths,
        (0..3000)
            .map(|number| json!(format!("shots/{number}.png")))
            .collect::<Vec<_>>()
    );
}

#[tokio::test]
async fn one_long_line_comes_whole_in_pages() {
    let text = json!(
        (0..20_000)
            .map(|number| format!("é{number}"))
            .collect::<Vec<_>>()
    )
    .to_string();
    let pages = with_file("a.json", Reply::text(200, &text))
        .pages("get_artifact", at("a.json"))
        .await;
    assert_eq!(
        pages
            .iter()
            .map(|page| page["content"].as_str().unwrap())
            .collect::<String>(),
        text
    );
}

#[tokio::test]
async fn text_reads_however_it_was_saved() {
    for (bytes, content, warned) in [
        (&b"\xef\xbb\xbfcaf\xc3\xa9\r\n"[..], "café\r\n", false),
        (b"\xff\xfec\0a\0f\0\xe9\0", "café", false),
        (b"caf\xe9 au lait", "caf\u{fffd} au lait", true),
        (b"", "", false),
    ] {
        let answer = with_file("a.txt", Reply::bytes(200, bytes))
            .call("get_artifact", at("a.txt"))
            .await;
        assert_eq!(
            (&answer["content"], answer["warnings"].is_array()),
            (&json!(content), warned)
        );
    }
}

#[tokio::test]
async fn a_binary_file_gives_a_link_that_gocd_reads_rightly() {
    let answer = with_file("c++ 1.bin", recorded("artifacts/get-binary"))
        .call("get_artifact", at("c++ 1.bin"))
        .await;
    let url = format!("…/go/files/{JOB}/c%2B%2B%201.bin");
    assert_holds(
        &answer,
        json!({ "binary": true, "bytes": 20, "content": null, "url": url }),
    );
}

#[tokio::test]
async fn a_name_that_gocd_cannot_serve_is_explained() {
    for name in ["100%.txt", "a;b.txt", "v1..2.txt"] {
        let failure = with_file(name, Reply::empty(400))
            .fail("get_artifact", at(name))
            .await;
        assert_says(&failure, FailureKind::Refused, &["as a zip"]);
    }
}
