//! Lists that are decoded while they arrive.

use std::sync::Arc;

use forgeline_sdk::{ErrorKind, MemoryBudget, Siphon};
use forgeline_test_support::replay::Reply;
use serde::Deserialize;
use serde_json::json;

use super::{client, connection, gocd_answering};

#[derive(Debug, Deserialize, PartialEq)]
struct Named {
    name: String,
}

#[derive(Debug, Deserialize)]
struct Listing {
    items: Vec<Named>,
}

/// Its strings look like the structure around them, and a list of the same name comes first.
fn listing(count: usize) -> serde_json::Value {
    let item = |n| json!({ "name": format!("ä\"items\": [{n}],\\"), "items": [n, n] });
    let items: Vec<_> = (0..count).map(item).collect();
    json!({ "a\"items": [{ "name": "" }, 1], "other": { "items": [{ "name": "" }, 2] }, "items": items, "after": [1, 2] })
}

#[tokio::test]
async fn a_siphon_takes_most_of_a_list_and_loses_nothing() {
    let (replay, gocd) = gocd_answering(Reply::empty(500));
    let siphon = Arc::new(Siphon::<Named>::new("items", 1));
    for (count, indented) in [(20_000, true), (20_000, false), (1, true), (0, false)] {
        let whole = listing(count);
        let text = if indented {
            format!("{whole:#}")
        } else {
            whole.to_string()
        };
        replay.script("GET /**", Reply::text(200, text).unchecked());
        let reply = gocd.siphoned(&siphon).get_version().send().await.unwrap();
        let left = reply.narrow::<Listing>().await.unwrap().items;
        assert!(left.len() <= 2000, "{} were left", left.len());
        let mut items = siphon.taken();
        items.extend(left);
        assert!(items == Listing::deserialize(whole).unwrap().items);
    }
}

#[derive(Default)]
struct Count(usize);

impl Extend<Named> for Count {
    fn extend<I: IntoIterator<Item = Named>>(&mut self, items: I) {
        self.0 += items.into_iter().count();
    }
}

#[tokio::test]
async fn a_collection_of_ones_own_starts_anew_with_each_reply() {
    let (_replay, gocd) = gocd_answering(Reply::json(200, listing(20_000)));
    let siphon = Arc::new(Siphon::filling("items", 1, Count::default));
    let gocd = gocd.siphoned(&siphon);
    gocd.get_version().send().await.unwrap();
    let reply = gocd.get_version().send().await.unwrap();
    let left = reply.narrow::<Listing>().await.unwrap().items.len();
    assert!(left < 20_000);
    assert_eq!(siphon.taken().0 + left, 20_000);
}

#[tokio::test]
async fn a_siphon_hides_neither_a_bad_item_nor_the_size_of_the_reply() {
    let mut whole = listing(20_000);
    whole["items"][9000]["name"] = 7.into();
    let (replay, gocd) = gocd_answering(Reply::json(200, whole));
    let siphon = Arc::new(Siphon::<Named>::new("items", 1));
    let reply = gocd.siphoned(&siphon).get_version().send().await.unwrap();
    let error = reply.narrow::<Listing>().await.unwrap_err();
    assert_eq!(
        (error.kind(), siphon.taken().len()),
        (ErrorKind::BadReply, 9000)
    );

    let strict = client(connection(replay.url()).max_reply_bytes(200_000));
    let error = strict
        .siphoned(&siphon)
        .get_version()
        .send()
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge);
}

#[tokio::test]
async fn what_a_siphon_takes_counts_against_the_budget_and_not_the_limit_of_one_reply() {
    let (replay, _) = gocd_answering(Reply::json(200, listing(20_000)));
    let read = async |item_bytes: fn(&Named) -> usize| {
        let limits = connection(replay.url()).max_reply_bytes(200_000);
        let gocd = client(limits.memory_budget(MemoryBudget::new(1 << 20)));
        let siphon = Arc::new(Siphon::new("items", 1).sized_by(item_bytes));
        let reply = gocd.siphoned(&siphon).get_version().send().await;
        reply.map(drop).map_err(|error| error.kind())
    };
    assert_eq!(read(|_| 10).await, Ok(()));
    assert_eq!(read(|_| 100).await, Err(ErrorKind::OverBudget));
}
