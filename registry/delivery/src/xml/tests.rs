use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use roxmltree::{Document, Node};

use super::*;

/// Each element as `(name a=value`, its text and elements, and `)`.
fn streamed(xml: &str, chunk_bytes: usize) -> Result<String, String> {
    let (mut parser, mut seen) = (Parser::default(), String::new());
    for chunk in xml.as_bytes().chunks(chunk_bytes) {
        parser.push(chunk, &mut |event| match event {
            Event::Open(tag) => seen += &format!("({} {:?}", tag.name(), tag.attribute("a")),
            Event::Text(text) => seen += &text.decoded(),
            Event::Close => seen += ")",
        })?;
    }
    parser.finish().map(|()| seen)
}

fn parsed_whole(node: Node<'_, '_>) -> String {
    if !node.is_element() {
        return node
            .text()
            .filter(|_| node.is_text())
            .unwrap_or_default()
            .to_owned();
    }
    let inside: String = node.children().map(parsed_whole).collect();
    format!(
        "({} {:?}{inside})",
        node.tag_name().name(),
        node.attribute("a")
    )
}

fn content() -> impl Strategy<Value = String> {
    let leaves = select(vec![
        "ä > ",
        "\r\n",
        "&lt;&#233;&#x1F600;&amp;amp;",
        "<![CDATA[<a>&lt; ]] ]>]]]>",
        "<![CDATA[]]>",
        "<!-- <a> -> -->",
        "<?pi a > b ? ?>",
        "<n:e xmlns:n='urn:n'/>",
        "<e b='a=\"1\"' a = \"x>'&quot;\r\n&#10;/\" />",
    ]);
    leaves
        .prop_map(String::from)
        .prop_recursive(3, 20, 5, |inner| {
            prop::collection::vec(inner, 0..5)
                .prop_map(|it| format!("<p\ta='1'>{}</p >", it.concat()))
        })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn it_reads_what_a_whole_parser_reads_and_refuses_what_breaks_off(
        content in content(),
        chunk_bytes in 1..40usize,
        cut in any::<prop::sample::Index>(),
    ) {
        let xml = format!("\u{feff}<?xml version='1.0'?>\n<root>{content}</root>");
        let whole = parsed_whole(Document::parse(&xml).unwrap().root_element());
        prop_assert_eq!(streamed(&xml, chunk_bytes), Ok(whole));
        let start = &xml[..xml.floor_char_boundary(cut.index(xml.len()))];
        prop_assert!(streamed(start, chunk_bytes).is_err());
    }
}

#[test]
fn a_long_text_or_value_is_cut_and_what_follows_is_read() {
    let long = "x".repeat(10 * MAX_TEXT_BYTES);
    let xml = format!("<r a='{long}'>{long}<![CDATA[{long}]]><last/></r>");
    let seen = streamed(&xml, 1000).unwrap();
    assert!(seen.len() < 3 * MAX_TEXT_BYTES && seen.ends_with("x(last None))"));
}

#[test]
fn faults_and_excess_are_named() {
    for (xml, problem) in [
        ("<a></b>".to_owned(), "`a` is closed by another name"),
        ("<a>1 < 2 > 0</a>".to_owned(), "a `<` starts no tag"),
        ("<!DOCTYPE a><a/>".to_owned(), "it has a DTD"),
        ("<a>".repeat(300), "it nests deeper than 256 levels"),
        (
            format!("<a{}/>", " b=''".repeat(30_000)),
            "it has a tag of over 128 KiB",
        ),
    ] {
        assert_eq!(streamed(&xml, 1000), Err(problem.to_owned()));
    }
}
