//! docs/upgrading.md, step by step: GoCD moves an API and renames a field, the doctor finds both,
//! and the build leads to each line that must change.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use forgeline_test_support::replay::Replay;
use tempfile::TempDir;

use super::{as_user, assert_report, recorded_gocd, rename_in};
use crate::harness::Launch;

const OLD: &str = "application/vnd.go.cd.v1+json";
const NEW: &str = "application/vnd.go.cd.v2+json";
const OLD_FIELD: &str = "dependant_pipelines";
const NEW_FIELD: &str = "downstream_pipelines";
const STRUCTURE: &str = "/go/api/internal/pipeline_structure";
const TRACE: [&str; 6] = [
    "call",
    "trace_change",
    "--repository",
    "acme/shop",
    "--number",
    "1",
];

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn upgraded_gocd() -> Replay {
    let gocd = recorded_gocd();
    gocd.move_api("/api/pipelines/:pipeline_name/status", 2);
    gocd
}

/// Follows the doctor's advice: gives the file that it names, with that one line edited.
async fn prescription(gocd: &Replay) -> (String, String) {
    let output = as_user(gocd, "admin").run(&["doctor"]).await;
    let advice = format!("- `{OLD}` has moved to `{NEW}`. Replace it at:\n  - `");
    let affected = "for `get_pipeline_status` (used by ";
    assert_report(&output, 1, &["**1 check failed**", &advice, affected]);

    let (_, place) = output.stdout.split_once(&advice).unwrap();
    let (file, line) = place.split_once('`').unwrap().0.split_once(':').unwrap();
    let text = fs::read_to_string(checkout().join(file)).unwrap();
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let line = &mut lines[line.parse::<usize>().unwrap() - 1];
    *line = line.replace(OLD, NEW);
    (file.to_owned(), lines.join("\n"))
}

#[tokio::test]
async fn doctor_names_the_new_media_type_and_the_line_to_edit() {
    let (_, edited) = prescription(&upgraded_gocd()).await;
    let spec: serde_json::Value = serde_saphyr::from_str(&edited).unwrap();
    let status = &spec["paths"]["/go/api/pipelines/{pipeline_name}/status"]["get"];
    assert!(
        status["responses"]["200"]["content"][NEW].is_object(),
        "{status}"
    );
}

fn with_forge(gocd: &Replay, forgejo: &Replay) -> Launch {
    as_user(gocd, "admin")
        .env("FORGEJO_BASE_URL", forgejo.url())
        .env("FORGEJO_TOKEN", forgejo.token("dev1"))
        .env("FORGEJO_HOST_ALIASES", "forge.example.com")
}

/// Gives the spec file that the doctor names for the renamed field.
async fn file_of_renamed_field(gocd: &Replay) -> String {
    let output = as_user(gocd, "admin").run(&["doctor"]).await;
    let finding = format!("`PipelineOutline.{OLD_FIELD}` is missing");
    assert_report(&output, 1, &[&finding, NEW_FIELD]);
    let line = output.stdout.lines().find(|line| line.contains(&finding));
    let (_, place) = line.unwrap().split_once("does not fit `").unwrap();
    place.split_once(':').unwrap().0.to_owned()
}

#[tokio::test]
async fn a_renamed_field_fails_the_doctor_and_shows_in_the_tools_answer() {
    let (gocd, forgejo) = (recorded_gocd(), Replay::forgejo());
    rename_in(&gocd, STRUCTURE, OLD_FIELD, NEW_FIELD);
    let file = file_of_renamed_field(&gocd).await;
    assert_eq!(file, "specs/gocd/pipeline-structure.yaml");

    let traced = with_forge(&gocd, &forgejo).run(&TRACE).await;
    let said = format!("{}{}", traced.stdout, traced.stderr);
    assert!(
        said.contains(&format!("missing field `{OLD_FIELD}`")),
        "{said}"
    );
}

#[tokio::test]
#[ignore = "rebuilds the SDK and the server, which takes minutes"]
async fn the_doctor_and_the_build_lead_through_an_upgrade() {
    let (gocd, forgejo) = (upgraded_gocd(), Replay::forgejo());
    let status = ["call", "get_pipeline_status", "--name", "shop-build"];
    let broken = as_user(&gocd, "admin").run(&status).await;
    assert!(
        broken.status != 0 && broken.stderr.contains(OLD),
        "{broken:?}"
    );

    let copy = copy_of_checkout();
    let (file, edited) = prescription(&gocd).await;
    fs::write(copy.path().join(file), edited).unwrap();
    rename_in(&gocd, STRUCTURE, OLD_FIELD, NEW_FIELD);
    let spec = copy.path().join(file_of_renamed_field(&gocd).await);
    let edited = fs::read_to_string(&spec)
        .unwrap()
        .replace(OLD_FIELD, NEW_FIELD);
    fs::write(spec, edited).unwrap();

    let mut built = rebuild(copy.path());
    let errors = built.as_ref().unwrap_err();
    let refusal = format!("the spec has no `{OLD_FIELD}` in `PipelineOutline`");
    assert!(errors.contains(&refusal), "{errors}");
    while let Err(errors) = &built {
        mend_uses(copy.path(), errors);
        built = rebuild(copy.path());
    }

    let program = built.unwrap();
    let mended = as_user(&gocd, "admin").program(program.clone());
    assert_report(&mended.run(&["doctor"]).await, 0, &["| Operations | ok |"]);
    assert_report(&mended.run(&status).await, 0, &["\"paused\""]);
    let traced = with_forge(&gocd, &forgejo)
        .program(program)
        .run(&TRACE)
        .await;
    assert_report(&traced, 0, &["shop-staging", "shop-prod"]);
}

/// Renames the field on each line that an error points to, and on no other.
fn mend_uses(copy: &Path, errors: &str) {
    let places: BTreeSet<(&str, usize)> = (errors.lines())
        .filter(|line| line.starts_with("registry/") && line.contains(": error"))
        .filter_map(|line| {
            let mut parts = line.split(':');
            Some((parts.next()?, parts.next()?.parse().ok()?))
        })
        .collect();
    assert!(!places.is_empty(), "{errors}");
    for (file, number) in places {
        let text = fs::read_to_string(copy.join(file)).unwrap();
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        let line = &mut lines[number - 1];
        assert!(line.contains(OLD_FIELD), "{file}:{number}\n{errors}");
        *line = line.replace(OLD_FIELD, NEW_FIELD);
        fs::write(copy.join(file), lines.join("\n")).unwrap();
    }
}

/// Its `specs` and `registry` are its own, and all else is linked.
fn copy_of_checkout() -> TempDir {
    let copy = TempDir::new().unwrap();
    for entry in fs::read_dir(checkout()).unwrap().flatten() {
        let (from, to) = (entry.path(), copy.path().join(entry.file_name()));
        match entry.file_name().to_str() {
            Some("target" | ".git") => {}
            Some("specs" | "registry") => {
                let copied = Command::new("cp").arg("-R").args([from, to]).status();
                assert!(copied.unwrap().success());
            }
            _ => std::os::unix::fs::symlink(from, to).unwrap(),
        }
    }
    copy
}

/// Builds over this test's own compiled dependencies, so that only forgeline's crates compile.
/// Gives the program, or the compiler's errors.
fn rebuild(copy: &Path) -> Result<PathBuf, String> {
    let build_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    // Build scripts watch the variables that describe this test's package.
    let is_of_package =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    let output = Command::new(env!("CARGO"))
        .env_clear()
        .envs(std::env::vars().filter(|(name, _)| !is_of_package(name)))
        .args([
            "build",
            "--locked",
            "--offline",
            "--message-format=short",
            "--workspace",
            "--bin",
            "forgeline",
        ])
        // With any test among the targets, dependencies keep the features that they were built with.
        .args(["--test", "ui"])
        // A setting of its own gives the edited SDK other file names, so the real one is not overwritten.
        .args([
            "--config",
            "profile.dev.package.forgeline-sdk.codegen-units=17",
        ])
        .env("CARGO_BUILD_BUILD_DIR", build_directory)
        .env("CARGO_TARGET_DIR", copy.join("target"))
        .current_dir(copy)
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    eprintln!("{log}");
    match output.status.success() {
        true => Ok(copy.join("target/debug/forgeline")),
        false => Err(log.into_owned()),
    }
}
