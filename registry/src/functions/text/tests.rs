//! Each way of reading, held to a plain version of itself on texts cut into chunks at random.

use bytes::Bytes;
use futures_util::stream;
use proptest::{prelude::*, test_runner::RngSeed};

use super::{show::cost, *};

const ALL: usize = 1 << 24;

fn chunks(bytes: &[u8], size: usize) -> impl futures_util::Stream<Item = Result<Bytes>> + use<> {
    let chunks: Vec<_> = bytes
        .chunks(size)
        .map(|chunk| Ok(Bytes::copy_from_slice(chunk)))
        .collect();
    stream::iter(chunks)
}

fn run<T>(work: impl Future<Output = Result<T>>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    runtime.unwrap().block_on(work).unwrap()
}

/// Every page, in the order given.
fn pages(text: &str, chunk: usize, reading: &Reading, room: usize) -> Vec<Excerpt> {
    let mut pages: Vec<Excerpt> = Vec::new();
    loop {
        let place = pages.last().and_then(|page| page.rest);
        if place.is_none() && !pages.is_empty() {
            return pages;
        }
        let mut source = Source::new(chunks(text.as_bytes(), chunk));
        let page = run(reading.excerpt(&mut source, place, room));
        assert!(
            cost(&page.text) <= room,
            "a page passes its room: {:?}",
            page.text
        );
        assert!(place.is_none() || page.rest != place, "paging stands still");
        pages.push(page);
    }
}

fn tail(lines: u64, last_line: u64) -> Reading {
    Reading {
        start: Place::Back {
            line: last_line,
            lines,
        },
        last_line,
        search: None,
    }
}

fn forward(line: u64, last_line: u64, search: Option<(&str, i64)>) -> Reading {
    let search = search.map(|(text, context)| Search::new(text, Some(context), drop).unwrap());
    Reading {
        start: Place::From { line, byte: 0 },
        last_line,
        search,
    }
}

/// Short lines, some empty, with or without a last line end.
fn texts() -> impl Strategy<Value = String> {
    let lines = prop::collection::vec("(a|b|é|𝄞| |\"|\r|needle){0,5}", 0..120);
    (lines, any::<bool>())
        .prop_map(|(lines, ended)| lines.join("\n") + if ended { "\n" } else { "" })
}

fn lines_of(text: &str) -> Vec<&str> {
    text.split_terminator('\n').collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_tail_is_the_last_lines_however_it_arrives_or_is_paged(
        text in texts(), chunk in 1..300usize, count in 1..150u64, last in prop_oneof![Just(u64::MAX), 1..130u64], room in prop_oneof![Just(ALL), 200..600usize],
    ) {
        let mut lines = lines_of(&text);
        lines.truncate(last as usize);
        let first = lines.len().saturating_sub(count as usize);
        let pages = pages(&text, chunk, &tail(count, last), room);
        let given: Vec<&str> = pages.iter().rev().map(|page| &*page.text).collect();
        prop_assert_eq!(given.join("\n"), lines[first..].join("\n"));
        for page in pages.iter().filter(|_| !lines.is_empty()) {
            let (from, to) = (page.extent.first_line.unwrap() as usize, page.extent.last_line.unwrap() as usize);
            prop_assert_eq!(&page.text, &lines[from - 1..to].join("\n"));
            prop_assert_eq!(page.extent.left_out.is_some(), from > 1);
        }
    }

    #[test]
    fn a_range_s_pages_join_to_its_lines_whatever_their_length(
        lines in prop::collection::vec(prop_oneof![4 => "[a\"é ]{0,20}", 1 => "[aé𝄞\u{7}]{100,400}"], 0..30), chunk in 1..300usize, first in 1..35u64, count in 0..40u64, room in 200..900usize,
    ) {
        let text = lines.join("\n");
        let wanted: String = text.split_inclusive('\n').skip(first as usize - 1).take(count as usize + 1).collect();
        let pages = pages(&text, chunk, &forward(first, first + count, None), room);
        prop_assert_eq!(pages.iter().map(|page| &*page.text).collect::<String>(), wanted);
    }

    #[test]
    fn a_search_gives_each_match_once_with_its_true_number(
        text in texts(), chunk in 1..300usize, context in 0..3usize, room in prop_oneof![Just(ALL), 300..600usize],
    ) {
        let lines = lines_of(&text);
        let matching: Vec<usize> = (1..=lines.len()).filter(|number| lines[number - 1].contains("needle")).collect();
        let pages = pages(&text, chunk, &forward(1, u64::MAX, Some(("NEEDLE", context as i64))), room);
        let (mut matches, mut shown) = (Vec::new(), Vec::new());
        for line in pages.iter().flat_map(|page| lines_of(&page.text)).filter(|line| *line != "--") {
            let (number, rest) = line.split_at(line.find([':', '-']).unwrap());
            let number: usize = number.parse().unwrap();
            prop_assert_eq!(&rest[1..], lines[number - 1]);
            matches.extend(rest.starts_with(':').then_some(number));
            shown.push(number);
        }
        prop_assert_eq!(&matches, &matching);
        let counted = pages[0].extent.matches.unwrap() + pages[0].extent.more_matches.unwrap_or(0);
        prop_assert_eq!(counted as usize, matching.len());
        prop_assert!(shown.is_sorted_by(|a, b| a < b));
        if room == ALL {
            let near = (1..=lines.len()).filter(|number| matching.iter().any(|found| found.abs_diff(*number) <= context));
            prop_assert_eq!(shown, near.collect::<Vec<_>>());
        }
    }

    #[test]
    fn utf16_reads_like_utf8(text in "[a\né𝄞]{0,40}", chunk in 1..9usize, little_endian in any::<bool>()) {
        let text = "x".repeat(5000) + &text;
        let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        let bytes: Vec<u8> = units.flat_map(if little_endian { u16::to_le_bytes } else { u16::to_be_bytes }).collect();
        let mut source = run(Source::if_text(chunks(&bytes, chunk))).unwrap();
        prop_assert_eq!(run(forward(1, u64::MAX, None).excerpt(&mut source, None, ALL)).text, text);
    }
}

#[test]
fn lines_longer_than_what_is_kept_lose_neither_their_end_nor_their_neighbours() {
    let long = |end: &str| format!("start{}{end}", "x".repeat(1 << 20));
    let text = format!("first\n{}\nbetween\n{}\n", long("one"), long("two"));
    let pages = pages(&text, 10_000, &tail(10, u64::MAX), 3000);
    let ends: Vec<_> = (pages.iter().rev())
        .map(|page| {
            (
                page.extent.last_line.unwrap(),
                &page.text[page.text.len() - 3..],
            )
        })
        .collect();
    assert_eq!(ends, [(1, "rst"), (2, "one"), (3, "een"), (4, "two")]);
    assert!(pages[0].text.starts_with("[…]x"));
}

#[test]
fn a_match_is_found_wherever_it_lies_in_a_very_long_line() {
    for before in [0, 270_000 - 3, 600_000] {
        let text = format!(
            "a\n{}needle{}\nb",
            "x".repeat(before),
            "x".repeat(600_000 - before)
        );
        let pages = pages(
            &text,
            10_000,
            &forward(1, u64::MAX, Some(("needle", 0))),
            3000,
        );
        assert!(
            pages[0].text.starts_with("2:") && pages[0].text.contains("needle"),
            "{before}"
        );
        assert_eq!(
            (pages[0].extent.matches, pages[0].extent.total_lines),
            (Some(1), Some(3))
        );
    }
}

#[test]
fn no_cut_lets_a_password_through() {
    for padding in (0..700).step_by(11) {
        let text = format!(
            "{} https://bob:hunter2hunter2@git.test/r {}",
            "x".repeat(padding),
            "y".repeat(900)
        );
        for reading in [
            tail(1, u64::MAX),
            forward(1, u64::MAX, None),
            forward(1, u64::MAX, Some(("git.test", 0))),
        ] {
            let given: String = pages(&text, 64, &reading, 600)
                .into_iter()
                .map(|page| page.text)
                .collect();
            assert!(!given.contains("hunter"), "{given}");
        }
    }
}

#[test]
fn no_page_parts_a_secret_from_what_gives_it_away() {
    let key = format!("{}\n", "hunter00".repeat(8)).repeat(12);
    let start = format!(
        "[go] setting environment variable 'DB_PASSWORD' to value 'hunter2'\n-----BEGIN PRIVATE KEY-----\n{key}-----END PRIVATE KEY-----\n"
    );
    for padding in 560..600 {
        let text = format!("{start}{} --token hunter3 as hunter2", "x".repeat(padding));
        for reading in [
            tail(9, u64::MAX),
            forward(5, u64::MAX, None),
            forward(3, u64::MAX, Some((".", 0))),
        ] {
            let pages = pages(&text, 7, &reading, 600).into_iter();
            let given: String = pages.map(|page| page.text).collect();
            assert!(
                given.contains("as ******") && !given.contains("hunter"),
                "{given}"
            );
        }
    }
}

#[test]
fn no_piece_of_a_very_long_line_lets_a_password_through() {
    let url = format!("https://bob:{}@git.test/r", "hunter".repeat(300));
    // The first piece ends at 270,000 bytes, and the second begins about 8,000 before that.
    for padding in (258_000..271_000).step_by(1300) {
        let line = format!("{}{url}{}", ",".repeat(padding), ",".repeat(30_000));
        for text in [format!("needle{line}"), format!("{line}needle")] {
            let reading = forward(1, u64::MAX, Some(("needle", 0)));
            let given = &pages(&text, 10_000, &reading, 9000)[0].text;
            assert!(
                given.contains("needle") && !given.contains("hunter"),
                "{padding}"
            );
        }
    }
}

#[test]
fn a_line_without_spaces_is_not_cut_within_a_url_or_a_colour() {
    for padding in 150..210 {
        let (before, after) = (",".repeat(padding), "y".repeat(300));
        for (part, shown) in [
            (
                "https://bob:hunter2@git.test/",
                "https://bob:******@git.test/",
            ),
            ("https://hunter2@git.test/", "https://******@git.test/"),
            ("\x1b[1;31m", ""),
        ] {
            let text = format!("{before}{part}{after}");
            let pages = pages(&text, 1, &forward(1, u64::MAX, None), 200);
            let given: String = pages.into_iter().map(|page| page.text).collect();
            assert_eq!(given, format!("{before}{shown}{after}"));
        }
    }
}

#[test]
fn a_short_line_of_control_characters_stays_within_the_room() {
    let pages = pages(&"\0".repeat(20), 64, &tail(1, u64::MAX), 200);
    assert!(pages[0].text.contains("bytes …]"), "{:?}", pages[0].text);
}
