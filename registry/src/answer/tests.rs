//! Paging, cutting and masking, on made-up answers of every size.

use std::future::ready;

use futures_util::FutureExt;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{finish, hidden, present, restore, size_of};
use crate::{
    Caller, Channel, Options, TOOLS, Tier, context::Context, cursor::Cursor, paging::numbered,
};

/// Under a smaller bound, a refusal that names the setting is a right answer too.
const WORKABLE_BOUND: usize = 1500;
const SHA: &str = "0123456789abcdef0123456789abcdef01234567";

/// Follows the cursors of a tool that answers with `produce`. `None` where the bound is too small.
fn walk(
    name: &str,
    mut arguments: Value,
    max_answer_chars: usize,
    mut produce: impl FnMut(&Context<'_>) -> Value,
) -> Option<Vec<Value>> {
    let tool = TOOLS.iter().find(|tool| tool.name == name).unwrap();
    let options = Options {
        max_answer_chars,
        ..Options::default()
    };
    let (caller, channel, mut pages) = (Caller::default(), Channel::default(), Vec::new());
    loop {
        let raw = arguments.as_object().unwrap().clone();
        let (given, cursor) = Cursor::with_arguments(tool, Tier::Full, raw).unwrap();
        let cx = Context::new(tool, &caller, &options, &channel, &given, cursor);
        let answer = produce(&cx);
        let page = match finish(&cx, answer, cx.take_notes()) {
            Ok(page) => page,
            Err(failure) => {
                assert!(failure.message.contains("MAX_ANSWER_CHARS"), "{failure}");
                assert!(cx.bound < WORKABLE_BOUND, "{failure}");
                return None;
            }
        };
        assert!(size_of(&page) <= cx.bound, "{page}");
        arguments["cursor"] = page["next_cursor"].clone();
        let more = page["more"] == true;
        pages.push(page);
        if !more {
            return Some(pages);
        }
        assert!(pages.len() < 2000, "{name} pages without end");
    }
}

/// The pages hold each item once and in order, and whole unless the page says otherwise.
fn assert_all_given(pages: &[Value], field: &str, expected: &[Value]) {
    let mut expected = expected.iter();
    for page in pages {
        for item in page[field].as_array().unwrap() {
            let next = expected.next().expect("no item is repeated");
            assert_eq!((&item["id"], &item["sha"]), (&next["id"], &next["sha"]));
            assert!(item == next || page["truncated"].is_string(), "{page}");
        }
    }
    assert_eq!(expected.next(), None, "an item is on no page");
}

fn items(sizes: &[usize], key: &str, key_of: impl Fn(usize) -> usize) -> Vec<Value> {
    let item = |(id, size): (usize, &usize)| json!({ "id": id, key: format!("{:03}", key_of(id)), "sha": SHA, "text": "é".repeat(*size) });
    sizes.iter().enumerate().map(item).collect()
}

/// An answer with `page` under `field`, beside other parts that compete for the room.
fn beside(others: &[usize], field: &str, page: Value) -> Value {
    let part = |(index, size): (usize, &usize)| (format!("part{index}"), "x".repeat(*size));
    let mut answer: Value = others.iter().enumerate().map(part).collect();
    answer[field] = page;
    answer
}

/// The page of `all` that a server with that cap on the size of pages gives for the call's cursor.
fn served(cx: &Context<'_>, all: &[Value], cap: u32, counted: bool) -> Value {
    let branches = numbered(cx, |page| {
        let size = page.size.min(cap) as usize;
        let items = all
            .iter()
            .skip((page.number as usize - 1) * size)
            .take(size);
        let total = counted.then_some(all.len() as u64);
        ready(Ok((items.cloned().collect::<Vec<Value>>(), total)))
    });
    json!({ "branches": branches.now_or_never().unwrap().unwrap() })
}

fn bounds() -> impl Strategy<Value = usize> {
    prop_oneof![1..1500usize, 1500..8000usize, Just(30_000)]
}

fn item_sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(prop_oneof![9 => 0..30usize, 1 => 0..3000usize], 0..40)
}

fn other_parts() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(0..2000usize, 0..5)
}

fn text_of(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|parts| parts.concat())
}

const TEXT: &[&str] = &[
    "\n",
    "\r\n",
    "\"",
    "\\",
    "é",
    "👩‍💻",
    "\u{1b}",
    "⟦U+001B⟧",
    "a longer run of plain words ",
];
const SETTING: &[&str] = &[
    " ",
    "\n",
    "\u{200b}",
    "[secret santa]",
    "git clone ",
    " DB_PASSWORD=hunter4 ",
    " --token hunter5 ",
    "jo@mail.test",
    "ssh://git@git.test/r",
    "https://bob:hunter1@git.test/r ",
    "https://bob:hunter2@git.test/r ",
    "https://hunter3@git.test/r ",
];
const PASSWORD: &[&str] = &["a", "1", "/", "#", " ", "\"", "é", "%40"];

fn restore_marks(value: &mut Value) {
    match value {
        Value::String(text) => *text = hidden::restored(std::mem::take(text)),
        Value::Array(items) => items.iter_mut().for_each(restore_marks),
        Value::Object(object) => object.values_mut().for_each(restore_marks),
        _ => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn pages_give_each_byte_once(text in text_of(TEXT, 600), others in other_parts(), bound in bounds()) {
        let arguments = json!({ "repository": "a/b", "number": 1 });
        let produce = |_: &Context<'_>| beside(&others, "diff", text.as_str().into());
        if let Some(pages) = walk("forgejo_pr_diff", arguments, bound, produce) {
            let joined: String = pages.iter().map(|page| page["diff"].as_str().unwrap()).collect();
            prop_assert_eq!(hidden::restored(joined), text);
        }
    }

    #[test]
    fn pages_give_each_item_once_also_where_keys_repeat(
        sizes in item_sizes(), others in other_parts(), keys in 1..50usize, bound in bounds(),
    ) {
        let all = items(&sizes, "commit", |id| id % keys);
        let produce = |_: &Context<'_>| beside(&others, "changes", all.clone().into());
        if let Some(pages) = walk("compare_runs", json!({ "name": "a" }), bound, produce) {
            assert_all_given(&pages, "changes", &all);
        }
    }

    #[test]
    fn a_sorted_list_may_arrive_in_any_order(sizes in item_sizes(), bound in bounds()) {
        let all = items(&sizes, "uuid", |id| id);
        let mut shuffled = all.clone();
        let produce = |_: &Context<'_>| {
            shuffled.rotate_left(all.len() / 3);
            json!({ "agents": shuffled })
        };
        if let Some(pages) = walk("list_agents", json!({}), bound, produce) {
            assert_all_given(&pages, "agents", &all);
        }
    }

    #[test]
    fn a_servers_pages_give_each_item_once(
        sizes in item_sizes(), limit in 1..=100u32, cap in 1..=50u32, counted: bool, bound in bounds(),
    ) {
        let all = items(&sizes, "name", |id| id);
        let arguments = json!({ "repository": "a/b", "limit": limit });
        let produce = |cx: &Context<'_>| served(cx, &all, cap, counted);
        if let Some(pages) = walk("forgejo_repo_branches", arguments, bound, produce) {
            assert_all_given(&pages, "branches", &all);
            for page in &pages {
                prop_assert!(page["branches"].as_array().unwrap().len() <= limit as usize);
                prop_assert!(page["total"].is_null() || page["total"] == all.len(), "{}", page);
                prop_assert!(page["warnings"].is_null());
            }
        }
    }

    #[test]
    fn masking_hides_each_secret_and_restoring_undoes_it(
        passwords in prop::collection::vec(text_of(PASSWORD, 4), 0..3),
        settings in prop::collection::vec(text_of(SETTING, 4), 0..4),
        ciphertexts in prop::collection::vec(0..3u8, 0..4),
    ) {
        let material = |password| json!({ "url": format!("https://bob:hunter{password}@git.test/r") });
        let plain = settings.iter().map(|text| json!({ "secure": false, "value": text }));
        let secure = ciphertexts.iter().map(|n| json!({ "secure": true, "encrypted_value": format!("AES:hunter{n}") }));
        let config = json!({
            "materials": passwords.iter().map(material).collect::<Value>(),
            "environment_variables": plain.chain(secure).collect::<Value>(),
            "timer": null,
        });
        let mut shown = config.clone();
        present(&mut shown, &[], true, false);
        prop_assert!(!shown.to_string().contains("hunter"), "{}", shown);
        restore_marks(&mut shown);
        prop_assert_eq!(restore::restore(&Caller::default(), &mut shown, &config), Vec::<String>::new());
        prop_assert_eq!(shown, config);
    }
}

#[test]
fn a_list_that_changes_between_pages_is_right_or_says_so() {
    let all = items(&[0; 12], "name", |id| id);
    // The first page is read from the list without its first five items.
    for (later, ids, warning) in [
        (&all[4..], [7].as_slice(), None),
        (&all[6..], &[8, 9], Some("from 7 to 6 items")),
        (&all[..], &[2, 3], Some("given twice")),
    ] {
        let mut lists = [&all[5..]].into_iter();
        let produce = |cx: &Context<'_>| served(cx, lists.next().unwrap_or(later), 50, true);
        let arguments = json!({ "repository": "a/b", "limit": 2 });
        let pages = walk("forgejo_repo_branches", arguments, 30_000, produce).unwrap();
        let second = pages[1]["branches"].as_array().unwrap();
        let given: Vec<u64> = second
            .iter()
            .filter_map(|item| item["id"].as_u64())
            .collect();
        assert_eq!(given, ids);
        let said = pages[1]["warnings"][0].as_str();
        assert_eq!(said.is_some(), warning.is_some(), "{said:?}");
        assert!(
            said.zip(warning)
                .is_none_or(|(said, part)| said.contains(part))
        );
    }
}

#[test]
fn a_secret_is_masked_in_each_form_that_gocd_takes() {
    let mut given = json!([
        { "secure": true, "value": 987_654 },
        { "secure": "true", "value": "987654" },
        { "password": "[secret 987654 words]" },
    ]);
    present(&mut given, &[], true, false);
    assert!(!given.to_string().contains("987654"), "{given}");
}
