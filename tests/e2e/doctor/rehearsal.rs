//! docs/upgrading.md, step by step: GoCD moves an API, doctor finds it, one edit and a rebuild mend it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use forgeline_test_support::replay::Replay;
use tempfile::TempDir;

use super::{as_user, assert_report, recorded_gocd};

const OLD: &str = "application/vnd.go.cd.v1+json";
const NEW: &str = "application/vnd.go.cd.v2+json";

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

#[tokio::test]
#[ignore = "rebuilds the SDK and the server, which takes minutes"]
async fn one_edit_and_a_rebuild_mend_a_moved_api() {
    let gocd = upgraded_gocd();
    let call = ["call", "get_pipeline_status", "--name", "shop-build"];
    let broken = as_user(&gocd, "admin").run(&call).await;
    assert!(
        broken.status != 0 && broken.stderr.contains(OLD),
        "{broken:?}"
    );

    let (file, edited) = prescription(&gocd).await;
    let copy = copy_of_checkout();
    fs::write(copy.path().join(file), edited).unwrap();
    let mended = as_user(&gocd, "admin").program(rebuild(copy.path()));

    assert_report(&mended.run(&["doctor"]).await, 0, &["| Operations | ok |"]);
    assert_report(&mended.run(&call).await, 0, &["\"paused\""]);
}

/// Its `specs` are its own, and all else is linked.
fn copy_of_checkout() -> TempDir {
    let copy = TempDir::new().unwrap();
    for entry in fs::read_dir(checkout()).unwrap().flatten() {
        if !["specs", "target", ".git"]
            .iter()
            .any(|name| entry.file_name() == *name)
        {
            std::os::unix::fs::symlink(entry.path(), copy.path().join(entry.file_name())).unwrap();
        }
    }
    for service in ["specs/gocd", "specs/forgejo"] {
        let folder = copy.path().join(service);
        fs::create_dir_all(&folder).unwrap();
        for entry in fs::read_dir(checkout().join(service)).unwrap().flatten() {
            fs::copy(entry.path(), folder.join(entry.file_name())).unwrap();
        }
    }
    copy
}

/// Builds over this test's own compiled dependencies, so that only forgeline's crates compile.
fn rebuild(copy: &Path) -> PathBuf {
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
    assert!(output.status.success(), "{log}");
    eprintln!("{log}");
    copy.join("target/debug/forgeline")
}
