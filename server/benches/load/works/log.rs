//! The end of a long log. One block is sent again and again, so the stub needs no memory for it.

use std::convert::Infallible;
use std::iter::repeat_n;

use axum::Router;
use axum::body::Body;
use axum::routing::get;
use bytes::Bytes;
use futures_util::stream;
use serde_json::json;

use super::{Call, Work, require};

const PATH: &str = "/go/files/build/1/test/1/unit/cruise-output/console.log";
const TAIL_LINES: usize = 200;
const LINE_BYTES: usize = 80;
const BLOCK_LINES: usize = 1250;

fn lines(word: &str, count: usize) -> String {
    let line = |number| {
        let text = format!("&1|17:12:35.218 {word} step {number} ");
        format!("{text:.<width$}\n", width = LINE_BYTES - 1)
    };
    (0..count).map(line).collect()
}

pub fn work(megabytes: usize) -> Work {
    let block = Bytes::from(lines("earlier", BLOCK_LINES));
    let end = lines("last", TAIL_LINES);
    let blocks = megabytes * 1_000_000 / block.len();
    let bytes = blocks * block.len() + end.len();
    let chunks = repeat_n(block, blocks).chain([Bytes::from(end.clone())]);
    let reply = get(move || async move {
        let headers = [
            ("content-type", "text/plain;charset=utf-8".to_owned()),
            ("content-length", bytes.to_string()),
        ];
        let chunks = stream::iter(chunks.map(Ok::<_, Infallible>));
        (headers, Body::from_stream(chunks))
    });
    let arguments = json!({
        "pipeline": "build", "pipeline_counter": 1, "stage": "test", "stage_counter": 1, "job": "unit",
        "tail_lines": TAIL_LINES,
    });
    Work {
        title: format!("`get_job_console_log`, the last {TAIL_LINES} lines of {megabytes} MB"),
        connections: 1,
        uses_forge: false,
        routes: Router::new().route(PATH, reply),
        call: Call::new("get_job_console_log", arguments, move |answer, _| {
            require(answer["log"] == end.trim_end(), "not the last lines")
        }),
        floor: Call::download(PATH, bytes),
    }
}
