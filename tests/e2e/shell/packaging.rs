//! The files in `packaging/`, with the binary under test.

use std::path::Path;

use tokio::process::Command;

use super::Incidents;
use crate::harness::{Launch, required};

const SAMPLE: &str = include_str!("../../../packaging/config.yaml");

async fn output_of(command: &mut Command) -> String {
    let output = command.output().await.unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// The relative links in a folder's pages that lead to no file.
fn dead_links(folder: &Path) -> Vec<String> {
    let files = folder.read_dir().unwrap().map(|file| file.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let text: String = pages
        .map(|page| std::fs::read_to_string(page).unwrap())
        .collect();
    let links = text
        .split("](")
        .skip(1)
        .filter_map(|rest| rest.split([')', '#']).next());
    links
        .filter(|link| !link.contains("://") && !folder.join(link).exists())
        .map(str::to_owned)
        .collect()
}

#[tokio::test]
async fn every_line_of_the_sample_settings_is_a_setting() {
    let is_example = |line: &&str| line.starts_with(|letter: char| letter.is_ascii_lowercase());
    let lines = SAMPLE.lines().map(|line| line.trim_start_matches('#'));
    let settings: Vec<&str> = lines.filter(is_example).collect();
    let launch = Launch::default().env("LISTEN_ADDR", "");
    let launch = launch.file("CONFIG_FILE", settings.join("\n"));
    let output = launch.run(&["check-config"]).await;
    let from_file = |line: &&str| line.split_whitespace().nth(1) == Some("file");
    assert_eq!(
        output.stdout.lines().filter(from_file).count(),
        settings.len(),
        "{output:?}"
    );
    assert!(!output.stderr.contains("warning"), "{output:?}");

    let as_shipped = Launch::default().file("CONFIG_FILE", SAMPLE).run(&[]).await;
    assert!(as_shipped.status == 2 && as_shipped.stderr.contains("no server is set"));
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_SYSTEMD_ANALYZE"]
async fn the_debian_package_has_a_binary_that_works_and_units_that_systemd_accepts() {
    let meaning = "the path of systemd-analyze, on Debian";
    let analyze = required("FORGELINE_TEST_SYSTEMD_ANALYZE", meaning);
    let world = Incidents::start();
    let root = world.launch.path("root");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../packaging/build-deb");
    let mut build = Command::new(script);
    build
        .arg(std::env::var_os("CARGO_BIN_EXE_forgeline").unwrap())
        .arg(world.launch.path("out"));
    let package = output_of(build.env("DPKG_DEB_COMPRESSOR_TYPE", "none")).await;
    output_of(
        Command::new("dpkg-deb")
            .args(["--extract", &package])
            .arg(&root),
    )
    .await;

    let depends = output_of(Command::new("dpkg-deb").args(["--field", &package, "Depends"])).await;
    assert!(depends.contains("libc6 (>="), "{depends}");
    assert_eq!(dead_links(&root.join("usr/share/doc/forgeline")), [""; 0]);

    let mut whoami = Command::new(root.join("usr/bin/forgeline"));
    whoami.arg("whoami").env_clear().current_dir(&root);
    whoami.env("CONFIG_FILE", "etc/forgeline/config.yaml");
    whoami.env("GOCD_BASE_URL", world.gocd.url());
    let answer = output_of(whoami.env("GOCD_TOKEN", world.gocd.token("viewer"))).await;
    assert!(answer.contains("viewer"), "{answer}");
    let completions = root.join("usr/share/bash-completion/completions/forgeline");
    assert!(
        std::fs::read_to_string(completions)
            .unwrap()
            .contains("diagnose")
    );

    for name in ["forgeline.service", "forgeline-publish.service"] {
        let unit = root.join("lib/systemd/system").join(name);
        let installed = std::fs::read_to_string(&unit).unwrap();
        let here = installed.replace("=/usr/bin/", &format!("={}/usr/bin/", root.display()));
        std::fs::write(&unit, here).unwrap();
        // An unknown key is only a warning.
        let mut verify = Command::new(&analyze);
        let verified = verify
            .args(["verify", "--man=no"])
            .arg(&unit)
            .output()
            .await
            .unwrap();
        let complaints = String::from_utf8_lossy(&verified.stderr);
        assert!(
            verified.status.success() && !complaints.contains(name),
            "{complaints}"
        );
        let security = ["security", "--offline=true", "--threshold=20"];
        output_of(Command::new(&analyze).args(security).arg(&unit)).await;
    }
}
