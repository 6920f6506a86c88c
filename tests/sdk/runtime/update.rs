//! Read, change, conditional write.

use forgeline_sdk::{Error, ErrorKind};
use forgeline_test_support::recordings;
use forgeline_test_support::replay::{Received, Reply};
use serde_json::{Value, json};

use super::{assert_says, gocd_answering, save};

const CONFIG: &str = "gocd/25.4.0/pipeline-config/get";

/// The outcome of an update that reads `read` and whose write gets `answer`, and the writes sent.
async fn update(
    read: Reply,
    answer: Reply,
    change: fn(&mut Value),
) -> (Result<Option<()>, Error>, Vec<Received>) {
    let (replay, gocd) = gocd_answering(answer);
    replay.script("GET /**", read.unchecked());
    let read = gocd
        .get_pipeline_config()
        .pipeline_name("soak")
        .send()
        .await
        .unwrap();
    let outcome = forgeline_sdk::update(read, change, async |config, etag| {
        save(&gocd, &etag, config).await
    })
    .await;
    (outcome, replay.writes())
}

fn relabel(config: &mut Value) {
    config["label_template"] = json!("2.${COUNT}");
}

fn masked() -> Reply {
    Reply::edited(CONFIG, |config| {
        config["materials"][0]["attributes"]["url"] = json!("https://bob:******@git.test/r.git");
    })
}

#[tokio::test]
async fn only_the_change_is_written_under_the_tag_that_was_read() {
    let read = Reply::edited(CONFIG, |config| config["unknown"] = json!([1]))
        .header("etag", r#"W/"abc--gzip""#);
    let (outcome, writes) = update(read, Reply::recorded(CONFIG), relabel).await;
    let mut expected = recordings::find(CONFIG).json().clone();
    expected["unknown"] = json!([1]);
    relabel(&mut expected);
    assert_eq!(outcome.unwrap(), Some(()));
    assert_eq!(
        (writes[0].json(), writes[0].header("if-match")),
        (expected, Some(r#""abc""#))
    );
}

#[tokio::test]
async fn no_change_is_no_write() {
    let (outcome, writes) = update(masked(), Reply::recorded(CONFIG), |_| {}).await;
    assert_eq!((outcome.unwrap(), writes.len()), (None, 0));
}

#[tokio::test]
async fn a_lost_race_is_reported_and_not_retried() {
    let stale = Reply::recorded("gocd/25.4.0/artifact-stores/update-stale");
    let (outcome, writes) = update(Reply::recorded(CONFIG), stale, relabel).await;
    assert_eq!(
        (outcome.unwrap_err().kind(), writes.len()),
        (ErrorKind::Stale, 1)
    );
}

#[tokio::test]
async fn a_masked_url_is_not_written_unless_it_is_replaced() {
    let (outcome, writes) = update(masked(), Reply::recorded(CONFIG), relabel).await;
    assert_says(&outcome.unwrap_err(), &["at materials[0].attributes.url"]);
    assert!(writes.is_empty());

    let replace = |config: &mut Value| {
        config["materials"][0]["attributes"]["url"] = json!("https://git.test/r.git")
    };
    let (outcome, _) = update(masked(), Reply::recorded(CONFIG), replace).await;
    assert_eq!(outcome.unwrap(), Some(()));
}

#[tokio::test]
async fn nothing_is_written_without_an_etag() {
    let (outcome, writes) = update(
        Reply::json(200, json!({})),
        Reply::recorded(CONFIG),
        relabel,
    )
    .await;
    assert_says(&outcome.unwrap_err(), &["no ETag"]);
    assert!(writes.is_empty());
}
