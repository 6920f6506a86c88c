//! The end of a long log.

use axum::Router;
use axum::routing::get;
use bytes::Bytes;
use serde_json::json;

use super::recorded::repeated;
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
    let last = Bytes::from(end.clone());
    let reply = get(move || async move {
        let headers = [
            ("content-type", "text/plain;charset=utf-8".to_owned()),
            ("content-length", bytes.to_string()),
        ];
        (headers, repeated(&block, blocks, &last))
    });
    let arguments = json!({
        "pipeline": "build", "pipeline_counter": 1, "stage": "test", "stage_counter": 1, "job": "unit",
        "tail_lines": TAIL_LINES,
    });
    let title = format!("`get_job_console_log`, the last {TAIL_LINES} lines of {megabytes} MB");
    let call = Call::new("get_job_console_log", arguments, move |answer, _| {
        require(answer["log"] == end.trim_end(), "not the last lines")
    });
    Work {
        floor: Some(Call::download(PATH, bytes)),
        ..Work::new(title, 1, Router::new().route(PATH, reply), call)
    }
}
