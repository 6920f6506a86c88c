//! Every Forgejo tool, through the real binary against a real forge.

mod access;
mod checks;
mod code;
mod comments;
mod commit_files;
mod diffs;
mod file_write;
mod issues;
mod listing;
mod merges;
mod publish;
mod pulls;
mod seed;

use forgeline_test_support::matching::{assert_holds, holds};
use serde_json::{Value, json};

use self::seed::{Site, site};
use crate::harness::{Client, Launch, Server, eventually};

/// What users write: markup, a CRLF, and characters that cannot be seen.
const WRITTEN: &str =
    "`Vec<String>` & <script>a < b && c</script>\r\nGröße 🚀 \u{1b}[31m\u{202e}\u{e0041} end";
const SHOWN: &str =
    "`Vec<String>` & <script>a < b && c</script>\r\nGröße 🚀 ⟦U+001B⟧[31m⟦U+202E⟧⟦U+E0041⟧ end";

/// The forge checks a push in the background, and can begin just after it has called the pull request mergeable.
const STILL_CHECKING: &str = "forgejo_pr_merge (405): Please try again later";

/// One user's session with a server that has only Forgejo.
struct Session {
    client: Client,
    /// Added to every call that names none.
    repository: Option<String>,
    _server: Server,
}

impl Site {
    async fn session(&self, token: &str) -> Session {
        let server = Launch::forgejo(self.url).env("LOG_LEVEL", "warn");
        let server = server.serve().await;
        Session {
            client: server.client(token).await,
            repository: None,
            _server: server,
        }
    }

    async fn session_in(&self, token: &str, repository: &str) -> Session {
        Session {
            repository: Some(repository.to_owned()),
            ..self.session(token).await
        }
    }
}

impl Session {
    /// `tool` is without its prefix.
    async fn attempt(&self, tool: &str, mut arguments: Value) -> Result<Value, String> {
        if let (Some(repository), Value::Null) = (&self.repository, &arguments["repository"]) {
            arguments["repository"] = json!(repository);
        }
        let name = format!("forgejo_{tool}");
        eventually(&format!("the forge to take {tool}"), async || {
            let result = self.client.call(&name, arguments.clone()).await;
            (!result.as_ref().is_err_and(|it| it.contains(STILL_CHECKING))).then_some(result)
        })
        .await
    }

    async fn call(&self, tool: &str, arguments: Value) -> Value {
        let result = self.attempt(tool, arguments.clone()).await;
        result.unwrap_or_else(|error| panic!("{tool} {arguments} failed: {error}"))
    }

    async fn expect(&self, tool: &str, arguments: Value, expected: Value) -> Value {
        let answer = self.call(tool, arguments.clone()).await;
        assert!(
            holds(&answer, &expected),
            "{tool} {arguments}: expected {expected} in {answer}"
        );
        answer
    }

    /// For what the forge does in the background.
    async fn wait_for(&self, tool: &str, arguments: Value, expected: Value) -> Value {
        eventually(&format!("{expected} from {tool}"), async || {
            let answer = self.call(tool, arguments.clone()).await;
            holds(&answer, &expected).then_some(answer)
        })
        .await
    }

    async fn fails(&self, tool: &str, arguments: Value, part: &str) -> String {
        match self.attempt(tool, arguments.clone()).await {
            Err(error) if error.contains(part) => error,
            other => panic!("{tool} {arguments}: expected an error with {part:?}, got {other:?}"),
        }
    }

    /// A dry run foresees the refusal, and the real call meets it.
    async fn is_refused(&self, tool: &str, arguments: Value, part: &str) -> String {
        self.foresees(tool, arguments.clone(), part).await;
        self.fails(tool, arguments, part).await
    }

    async fn foresees(&self, tool: &str, mut arguments: Value, part: &str) {
        arguments["dry_run"] = true.into();
        let refusal = json!({ "dry_run": true, "refusal": format!("…{part}…") });
        self.expect(tool, arguments, refusal).await;
    }

    /// A dry run that finds nothing wrong.
    async fn rehearse(&self, tool: &str, mut arguments: Value) -> Value {
        arguments["dry_run"] = true.into();
        let answer = self.call(tool, arguments).await;
        let clean = json!({ "dry_run": true, "refusal": null, "warnings": null, "ok": null });
        assert_holds(&answer, clean);
        assert!(answer["request"].is_object(), "{answer}");
        answer
    }

    async fn pages(&self, tool: &str, mut arguments: Value) -> Vec<Value> {
        let mut pages = Vec::new();
        loop {
            let page = self.call(tool, arguments.clone()).await;
            assert_eq!(page.get("truncated"), None);
            arguments["cursor"] = page["next_cursor"].clone();
            pages.push(page);
            if pages[pages.len() - 1]["more"] == false {
                return pages;
            }
            assert!(pages.len() < 200, "{tool} pages without end");
        }
    }

    /// One field of each item on all pages.
    async fn all(&self, tool: &str, arguments: Value, list: &str, key: &str) -> Vec<Value> {
        let pages = self.pages(tool, arguments).await;
        let items = pages.iter().flat_map(|page| page[list].as_array().unwrap());
        items.map(|item| item[key].clone()).collect()
    }

    /// Commits a new file on a new branch, and opens a pull request for it.
    async fn propose(&self, branch: &str, path: &str, content: &str) -> Value {
        let file =
            json!({ "branch": branch, "path": path, "content": content, "message": "Add it" });
        self.call("file_write", file).await;
        let pull = json!({ "head": branch, "title": format!("Merge {branch}") });
        self.call("pr_create", pull).await
    }
}

/// One text field of all pages, joined.
fn joined(pages: &[Value], field: &str) -> String {
    let texts = pages.iter().map(|page| page[field].as_str().unwrap());
    texts.collect()
}
