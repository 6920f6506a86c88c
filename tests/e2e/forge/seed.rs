//! The users, the organisation and the repository that the tests read, made without the tools.

use std::fmt::Write;
use std::process::Stdio;

use forgeline_test_support::forge::Forge;
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, process::Command, sync::OnceCell};

use super::WRITTEN;
use crate::harness::{Answer, eventually, http_client};

pub const ORG: &str = "works";
/// Private, and only ever read.
pub const SHOP: &str = "works/shop";
pub const EMPTY: &str = "works/empty";
/// Each has one commit over `main`, which adds `branch.txt` with the branch's name.
pub const ODD_BRANCHES: [&str; 5] = ["feature/a", "fix/#1", "größe/ändern", "c++", "fix.patch"];
pub const ODD_PATH: &str = "docs/a #1? größe+100%.md";
/// On the branch `long`, each a change to `counter.txt`.
pub const LONG_COMMITS: usize = 60;
/// Over the size up to which a file comes with its entry.
pub const HUGE_LINES: usize = 1_100_000;

pub struct Site {
    pub url: &'static str,
    forge: &'static Forge,
    /// Of `olga`, who owns the organisation.
    pub owner: String,
    /// Of `walt`, whose team may write.
    pub writer: String,
    /// Of `rhea`, whose team may read: `read:repository` and `read:issue` only.
    pub reader: String,
    /// Hers too, with every scope.
    pub wide_reader: String,
    /// Of `otto`, with every scope and no access.
    pub outsider: String,
    pub readers_team: i64,
}

pub async fn site() -> &'static Site {
    static SITE: OnceCell<Site> = OnceCell::const_new();
    SITE.get_or_init(|| Site::seed(Forge::shared())).await
}

impl Site {
    async fn seed(forge: &'static Forge) -> Self {
        let user = |login| {
            forge.create_user(login);
            forge.token(login, &["all"])
        };
        let mut site = Self {
            url: forge.url(),
            forge,
            owner: user("olga"),
            writer: user("walt"),
            wide_reader: user("rhea"),
            outsider: user("otto"),
            reader: forge.token("rhea", &["read:repository", "read:issue"]),
            readers_team: 0,
        };
        site.api(
            "POST /orgs",
            json!({ "username": ORG, "full_name": "The Works" }),
        )
        .await;
        site.api(
            "POST /orgs",
            json!({ "username": "works-lab", "visibility": "private" }),
        )
        .await;
        site.api(
            "POST /orgs/works/labels",
            json!({ "name": "security", "color": "#000000" }),
        )
        .await;
        site.team("writers", "write", "walt").await;
        site.readers_team = site.team("readers", "read", "rhea").await;
        for (name, private) in [("shop", true), ("empty", true), ("site", false)] {
            let repository = json!({ "name": name, "private": private, "default_branch": "main", "description": format!("The {name} of the works") });
            site.api("POST /orgs/works/repos", repository).await;
        }
        site.push(SHOP, &history()).await;
        for (route, body) in [
            (
                "releases",
                json!({ "tag_name": "v1.0", "name": "First", "body": WRITTEN }),
            ),
            ("issues", json!({ "title": "Checkout fails" })),
            ("issues/1/comments", json!({ "body": "Seen" })),
            (
                "pulls",
                json!({ "title": "Tidy", "head": "tidy", "base": "main" }),
            ),
            (
                "statuses/main",
                json!({ "state": "success", "context": "build" }),
            ),
        ] {
            site.api(&format!("POST /repos/{SHOP}/{route}"), body).await;
        }
        site
    }

    async fn team(&self, name: &str, level: &str, member: &str) -> i64 {
        let units = ["repo.code", "repo.issues", "repo.pulls", "repo.releases"];
        let units: Value = units.into_iter().map(|unit| (unit, level)).collect();
        let team = json!({ "name": name, "permission": level, "units_map": units, "includes_all_repositories": true });
        let id = self.api("POST /orgs/works/teams", team).await["id"].clone();
        self.api(&format!("PUT /teams/{id}/members/{member}"), json!({}))
            .await;
        id.as_i64().unwrap()
    }

    /// Sends a request, such as `POST /orgs`, as the owner.
    pub async fn api(&self, request: &str, body: Value) -> Value {
        self.api_as(&self.owner, request, body).await
    }

    pub async fn api_as(&self, token: &str, request: &str, body: Value) -> Value {
        let (method, path) = request.split_once(' ').unwrap();
        let url = format!("{}/api/v1{path}", self.url);
        let sending = http_client()
            .build()
            .unwrap()
            .request(method.parse().unwrap(), url);
        let answer = Answer::of(sending.bearer_auth(token).json(&body)).await;
        assert!(answer.status < 300, "{request}: {answer:?}");
        serde_json::from_str(&answer.text).unwrap_or_default()
    }

    /// A private repository of the organisation with a README on `main`, for one test to change.
    pub async fn repository(&self, name: &str) -> String {
        let options = json!({ "name": name, "private": true, "auto_init": true, "readme": "Default", "default_branch": "main" });
        self.api("POST /orgs/works/repos", options).await;
        format!("{ORG}/{name}")
    }

    pub fn token(&self, login: &str, scopes: &[&str]) -> String {
        self.forge.token(login, scopes)
    }

    /// The token of a new user who may read `repository`.
    pub async fn guest(&self, login: &str, repository: &str) -> String {
        self.forge.create_user(login);
        let request = format!("PUT /repos/{repository}/collaborators/{login}");
        self.api(&request, json!({ "permission": "read" })).await;
        self.token(login, &["all"])
    }

    pub async fn delete_user(&self, login: &str) {
        let request = format!("DELETE /admin/users/{login}");
        self.api_as(self.forge.admin_token(), &request, json!({}))
            .await;
    }

    async fn push(&self, repository: &str, history: &History) {
        let folder = tempfile::tempdir().unwrap();
        let git = async |arguments: &[&str], input: &[u8]| {
            let mut git = Command::new("git");
            git.args(arguments)
                .current_dir(&folder)
                .stdin(Stdio::piped());
            let mut git = git
                .env("no_proxy", "*")
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            git.stdin.take().unwrap().write_all(input).await.unwrap();
            let output = git.wait_with_output().await.unwrap();
            assert!(output.status.success(), "{output:?}");
        };
        git(&["init", "--quiet", "--bare"], b"").await;
        git(&["fast-import", "--quiet"], &history.stream).await;
        let header = format!("http.extraHeader=Authorization: Bearer {}", self.owner);
        let url = format!("{}/{repository}.git", self.url);
        git(&["-c", &header, "push", "--quiet", "--mirror", &url], b"").await;
        eventually("the push to be taken in", async || {
            let found = self
                .api(&format!("GET /repos/{repository}"), json!({}))
                .await;
            (found["empty"] == false).then_some(())
        })
        .await;
    }
}

/// The input of `git fast-import`.
#[derive(Default)]
struct History {
    stream: Vec<u8>,
    seconds: u64,
}

impl History {
    fn line(&mut self, line: &str) -> &mut Self {
        self.stream.extend([line.as_bytes(), b"\n"].concat());
        self
    }

    fn data(&mut self, data: &[u8]) -> &mut Self {
        self.line(&format!("data {}", data.len()));
        self.stream.extend(data);
        self.line("")
    }

    fn signed(&mut self, role: &str, message: &str) -> &mut Self {
        self.seconds += 60;
        let time = 1_767_225_600 + self.seconds;
        self.line(&format!("{role} Olga <olga@example.com> {time} +0000"));
        self.data(message.as_bytes())
    }

    fn commit(&mut self, branch: &str, message: &str) -> &mut Self {
        self.line(&format!("commit refs/heads/{branch}"))
            .signed("committer", message)
    }

    fn branch(&mut self, branch: &str, message: &str) -> &mut Self {
        self.commit(branch, message).line("from refs/heads/main")
    }

    fn file(&mut self, path: &str, content: impl AsRef<[u8]>) -> &mut Self {
        self.line(&format!("M 644 inline {path}"))
            .data(content.as_ref())
    }
}

/// Ten bytes a line.
pub fn numbered_lines(count: usize) -> String {
    (1..=count).fold(String::new(), |mut text, line| {
        writeln!(text, "{line:09}").unwrap();
        text
    })
}

fn history() -> History {
    let mut history = History::default();
    history
        .commit("main", "Start the shop\n")
        .file("README.md", "# Shop\n")
        .file(ODD_PATH, WRITTEN)
        .file("old name.txt", "one\ntwo\nthree\n")
        .file("empty.txt", "")
        .file("logo.png", b"\x89PNG\r\n\x1a\n\0\0")
        .file("long.txt", numbered_lines(8000))
        .file("wide.txt", "ä\u{200b}".repeat(8000))
        .line("M 120000 inline link")
        .data(b"README.md");
    history
        .line("tag v1.0\nfrom refs/heads/main")
        .signed("tagger", "First release\n");
    history
        .commit("main", "Say more\n")
        .file("README.md", "# Shop\n\nSells things.\n");
    for branch in ODD_BRANCHES {
        history
            .branch(branch, &format!("Work on {branch}\n"))
            .file("branch.txt", branch);
    }
    history
        .branch("tidy", "Tidy up\n")
        .line(r#"R "old name.txt" "new name.txt""#)
        .line("D empty.txt")
        .file("logo.png", b"\0other")
        .file("data/big.txt", numbered_lines(7000))
        .file("say \"hi\".txt", "hi\n");
    history
        .branch("huge", "Export\n")
        .file("export.csv", numbered_lines(HUGE_LINES));
    history
        .commit("pages", "Unrelated\n")
        .file("index.html", "<p>hi</p>\n");
    history.line("reset refs/heads/long\nfrom refs/heads/main\n");
    for count in 1..=LONG_COMMITS {
        history
            .commit("long", &format!("Count {count}\n"))
            .file("counter.txt", count.to_string());
    }
    history
}
