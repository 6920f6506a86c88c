//! Both commands, on edits to a copy of the real specs in a git repository of its own.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Report, specs, tools};

struct Checkout(TempDir);

impl Checkout {
    fn of(service: &str) -> Self {
        let checkout = Self(TempDir::new().unwrap());
        let specs = Path::new("specs").join(service);
        fs::create_dir_all(checkout.root().join(&specs)).unwrap();
        for entry in fs::read_dir(crate::checkout().join(&specs))
            .unwrap()
            .flatten()
        {
            fs::copy(
                entry.path(),
                checkout.root().join(&specs).join(entry.file_name()),
            )
            .unwrap();
        }
        fs::create_dir_all(checkout.root().join("generated/tools")).unwrap();
        checkout.tool("whoami", json!({}));
        checkout.tool("pause", pause(json!({})));
        checkout.git(&["init"]);
        checkout.commit();
        checkout
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn git(&self, arguments: &[&str]) {
        let settings = [
            "user.name=test",
            "user.email=test@example.com",
            "commit.gpgsign=false",
        ];
        let mut git = Command::new("git");
        git.args(settings.iter().flat_map(|setting| ["-c", setting]));
        let output = git
            .args(arguments)
            .current_dir(self.root())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    fn commit(&self) {
        self.git(&["add", "."]);
        self.git(&["commit", "-m", "Change"]);
    }

    fn edit(&self, file: &str, from: &str, to: &str) {
        let path = self.root().join("specs").join(file);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(from), "{file} has no {from}");
        fs::write(path, text.replacen(from, to, 1)).unwrap();
    }

    fn tool(&self, name: &str, differences: Value) {
        let snapshot = json!({
            "name": name, "title": "", "description": "", "tier": "readonly", "group": "gocd",
            "delegable": true, "annotations": {"destructiveHint": true},
            "operations": {"gocd.get_current_user": "read"},
            "inputSchema": {"type": "object"},
            "outputSchema": {"type": "object", "properties": {"login": {"type": "string"}}},
        });
        let path = self.root().join(format!("generated/tools/{name}.json"));
        fs::write(path, merged(snapshot, differences).to_string()).unwrap();
    }
}

fn merged(mut base: Value, mut differences: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .append(differences.as_object_mut().unwrap());
    base
}

fn pause(differences: Value) -> Value {
    merged(
        json!({"tier": "full", "operations": {"gocd.pause_pipeline": "act"}}),
        differences,
    )
}

#[track_caller]
fn assert_report(report: anyhow::Result<Report>, needs_review: bool, markdown: &str) {
    let report = report.unwrap();
    assert_eq!(report.markdown, markdown, "{}", report.markdown);
    assert_eq!(report.needs_review, needs_review);
}

#[test]
fn a_spec_change_is_traced_to_its_operations_and_tools() {
    let checkout = Checkout::of("gocd");
    let compare = || specs::run(checkout.root(), "HEAD", None);
    assert_report(
        compare(),
        false,
        "# Specs of gocd: `HEAD` to the working tree\n\nNo changes.\n",
    );

    let file = "gocd/current-user.yaml";
    checkout.edit(file, "enabled: {type: boolean}", "active: {type: boolean}");
    checkout.edit(file, "cd.v1+json", "cd.v2+json");
    checkout.edit(file, "required: [email_me]", "required: [email]");
    checkout.edit(
        "gocd/server-status.yaml",
        "operationId: get_health",
        "operationId: get_pulse",
    );
    checkout.edit(
        "gocd/server-status.yaml",
        "/go/api/version:",
        "/go/api/about:",
    );
    checkout.edit(
        "gocd/server-status.yaml",
        "operationId: get_version",
        "operationId: get_about",
    );
    assert_report(
        compare(),
        true,
        "# Specs of gocd: `HEAD` to the working tree

**5 breaking changes**, 3 other changes. 1 of 2 tools touched.

## Breaking

- Media type `application/vnd.go.cd.v1+json` is now `application/vnd.go.cd.v2+json` (`gocd.get_current_user`)
- Name `get_health` is now `get_pulse` (`gocd.get_health`)
- Operation `GET /go/api/version` was removed (`gocd.get_version`)
- Reply: `CurrentUser.enabled` was removed (`gocd.get_current_user`, `gocd.update_current_user`)
- Request: `CurrentUserUpdate.email` is now required (`gocd.update_current_user`)

## Tools touched

- `whoami`: 2 breaking changes, through `gocd.get_current_user`

## Not breaking

- Operation `GET /go/api/about` was added (`gocd.get_about`)
- Reply: `CurrentUser.active` was added (`gocd.get_current_user`, `gocd.update_current_user`)
- Request: `CurrentUserUpdate.email_me` is now optional (`gocd.update_current_user`)
",
    );
}

#[test]
fn an_overlay_counts_and_additions_need_no_review() {
    let checkout = Checkout::of("forgejo");
    checkout.edit(
        "forgejo/overlay.yaml",
        "    Range:\n",
        "    lines: {in: query, schema: {type: integer}}\n    Range:\n",
    );
    let folder = checkout.root().join("specs/forgejo");
    let report = specs::run(checkout.root(), "HEAD", folder.to_str()).unwrap();
    let expected = "## Not breaking\n\n- Request: `query.lines` was added \
        (`forgejo.repo_get_raw_file`, `forgejo.repo_get_raw_file_or_lfs`)\n";
    assert!(report.markdown.ends_with(expected), "{}", report.markdown);
    assert!(!report.needs_review);
}

#[test]
fn a_side_that_cannot_be_compared_is_an_error() {
    let checkout = Checkout::of("gocd");
    let refusal = |source: &Path| {
        let error = specs::run(checkout.root(), source.to_str().unwrap(), None)
            .err()
            .unwrap();
        format!("{error:#}")
    };
    let real = crate::checkout().join("specs");
    assert!(refusal(Path::new("v9")).starts_with("`v9` is neither a path nor a git revision"));
    assert!(refusal(&checkout.root().join("generated")).contains("holds no spec"));
    assert!(refusal(&real.join("gocd/agents.yaml")).contains("name its folder"));
    assert!(refusal(&real.join("forgejo/openapi.json")).contains("different services"));
}

#[test]
fn more_power_for_agents_needs_review() {
    let checkout = Checkout::of("gocd");
    checkout.tool(
        "pause",
        pause(json!({"tier": "actions", "annotations": {"destructiveHint": false}})),
    );
    checkout.tool(
        "drop",
        json!({"tier": "full", "delegable": false, "operations": {"gocd.delete_agent": "delete"},
            "targets": {"uuid": "agent"}, "inputSchema": {"properties": {"uuid": {}}}}),
    );
    let arguments = json!({"type": "object", "properties": {"as": {}}, "required": ["as"]});
    checkout.tool(
        "whoami",
        json!({"inputSchema": arguments, "outputSchema": {"type": "object"}}),
    );
    checkout.commit();
    assert_report(
        tools::run(checkout.root(), "HEAD~", Some("HEAD")),
        true,
        "# Tools: `HEAD~` to `HEAD`

**2 newly reachable writes**, **2 loosened guards**, **2 breaking changes**, 1 new tool.

## Newly reachable writes

- `gocd.delete_agent` (`delete`) through `drop` in `full`; before, no tool used it
- `gocd.pause_pipeline` (`act`) through `pause` in `actions`, delegable; before, it needed `full`

## Loosened guards

- `pause` moved from `full` to `actions`
- `pause`: `destructiveHint` was `true` and is now `false`

## Breaking

- `whoami`: Request: `arguments.as` was added, and is required
- `whoami`: Reply: `answer.login` was removed

## New tools

- `drop`, in `full`, destructive
  - Uses: `gocd.delete_agent`
  - Takes: `uuid`
  - Policy targets: `uuid = \"agent\"`
  - Gives: `login`
",
    );
    let undone = tools::run(checkout.root(), "HEAD", Some("HEAD~"))
        .unwrap()
        .markdown;
    assert!(undone.contains("- `drop` was removed\n- `pause` moved from `actions` to `full`\n"));
    assert!(!undone.contains("reachable"), "{undone}");
}

#[test]
fn a_new_read_needs_no_review() {
    let checkout = Checkout::of("gocd");
    checkout.tool(
        "agents",
        json!({"delegable": false, "operations": {"gocd.list_agents": "read"}}),
    );
    checkout.tool("pause", pause(json!({"description": "Other words."})));
    assert_report(
        tools::run(checkout.root(), "HEAD", None),
        false,
        "# Tools: `HEAD` to the working tree

1 new tool, 1 newly reachable read, 1 other change.

## New tools

- `agents`, in `readonly`
  - Uses: `gocd.list_agents`
  - Gives: `login`

## Newly reachable reads

- `gocd.list_agents` (`read`) through `agents` in `readonly`; before, no tool used it

## Not breaking

- `pause`: its title or description is reworded
",
    );
}

#[test]
fn more_for_credentials_or_less_for_the_policy_needs_review() {
    let checkout = Checkout::of("gocd");
    checkout.tool("pause", pause(json!({"targets": {"name": "pipeline"}})));
    checkout.commit();
    checkout.tool("pause", pause(json!({"targets": {}})));
    let operations = json!({"gocd.get_current_user": "read", "gocd.get_config_xml": "read"});
    let answer = json!({"type": "object", "properties": {"login": {"type": "string"}, "xml": {}}});
    checkout.tool(
        "whoami",
        json!({"operations": operations, "outputSchema": answer}),
    );
    let report = tools::run(checkout.root(), "HEAD", None).unwrap();
    let expected = r#"## Newly open to credentials

- `whoami` reads `gocd.get_config_xml`, which no credential could reach
- `whoami` also gives `xml`

## Loosened guards

- `pause`: `name` is no longer held to `"pipeline"` rules
"#;
    assert!(
        report.needs_review && report.markdown.contains(expected),
        "{}",
        report.markdown
    );
}

#[test]
fn snapshots_that_lag_behind_the_registry_are_refused() {
    let checkout = Checkout::of("gocd");
    let folder = checkout.root().join("registry/tools");
    fs::create_dir_all(&folder).unwrap();
    for (rest, cause) in [
        ("[tool.new]", "`new` needs both an entry and a snapshot"),
        ("tier = 'full'", "`whoami` differs in `tier`"),
        (
            "uses = ['gocd.get_config_xml']",
            "lacks `gocd.get_config_xml`",
        ),
    ] {
        let registry = format!("[tool.pause]\n[tool.whoami]\n{rest}");
        fs::write(folder.join("a.toml"), registry).unwrap();
        let refusal = format!(
            "{:#}",
            tools::run(checkout.root(), "HEAD", None).err().unwrap()
        );
        assert!(
            refusal.contains("cargo xtask refresh") && refusal.contains(cause),
            "{refusal}"
        );
    }
}

#[test]
fn a_change_that_no_schema_shows_needs_review() {
    let checkout = Checkout::of("gocd");
    let folder = checkout.root().join("registry/tools");
    fs::create_dir_all(&folder).unwrap();
    let clean = "[type.name]\ntarget = 'pipeline'\n[tool.whoami]\n[tool.pause]\ntitle = 'A'
input.cause = { type = 'text', to = 'body.cause', tier = 'full' }\n";
    let compare = |registry: &str| {
        fs::write(folder.join("a.toml"), registry).unwrap();
        tools::run(checkout.root(), "HEAD", None)
    };
    compare(clean).unwrap();
    checkout.commit();
    let title = "# Tools: `HEAD` to the working tree";
    let from_windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    assert_report(
        compare(&from_windows),
        false,
        &format!("{title}\n\nNo changes.\n"),
    );

    let edited = "[type.name]\n[tool.whoami]\nlisted = 'alone'\n[tool.pause]\ntitle = 'B'
fixed = { 'body.force' = true }\ninput.cause = { type = 'text', to = 'body.cause' }\n";
    let expected = r#"**3 hidden changes**, 1 other change.

## Behind the schemas

- `pause`: `fixed` was unset and is now `{"body.force":true}`
- `pause`: `input.cause.tier` was `"full"` and is now unset
- `type.name`: `target` was `"pipeline"` and is now unset

## Not breaking

- `whoami`: `listed` was unset and is now `"alone"`
"#;
    assert_report(compare(edited), true, &format!("{title}\n\n{expected}"));

    let elsewhere = folder.to_str().unwrap();
    let refusal = tools::run(checkout.root(), elsewhere, None).err().unwrap();
    assert!(refusal.to_string().contains("has no generated/tools"));
}
