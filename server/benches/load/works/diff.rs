//! The first page of a huge diff, for many callers at once.

use std::time::Duration;

use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use serde_json::json;

use super::recorded::{Changes, repeated, routes};
use super::{Call, Pace, Work, require};

const COMMIT: &str = "288163f658424eb122285871bc6e3e8c64871e37";
const CONNECTIONS: usize = 24;
const FILE_LINES: usize = 1000;

struct Diff {
    file: Bytes,
    files: usize,
}

impl Changes for Diff {
    fn reply(&self, path: &str) -> Option<Response> {
        let body = || repeated(&self.file, self.files, &Bytes::new()).into_response();
        path.ends_with(".diff").then(body)
    }
}

pub fn work(mebibytes: usize) -> Work {
    let lines = format!("{:.<79}\n", "+a line").repeat(FILE_LINES);
    let file = Bytes::from(format!(
        "diff --git a/data b/data\n@@ -0,0 +1,{FILE_LINES} @@\n{lines}"
    ));
    let files = (mebibytes << 20) / file.len();
    let arguments = json!({ "repository": "acme/shop", "ref": COMMIT });
    let call = Call::new("forgejo_commit_diff", arguments, move |answer, _| {
        require(answer["total"] == files, "files are missing")?;
        require(
            answer["additions"] == files * FILE_LINES,
            "lines are missing",
        )
    });
    let title = format!("`forgejo_commit_diff` of {mebibytes} MiB");
    Work {
        uses_forge: true,
        pace: Pace::Once {
            spread: Duration::ZERO,
        },
        ..Work::new(
            title,
            CONNECTIONS,
            routes(Diff { file, files }, Duration::ZERO),
            call,
        )
    }
}
