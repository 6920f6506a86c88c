use std::path::Path;

use super::{merge, spec};
use crate::{Service, Spec};

const AGENTS: &str = "\
paths:
  /agents:
    get:
      operationId: list_agents
      responses:
        200:
          description: Fine.
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/Agent'}
components:
  schemas:
    Agent: {type: string, enum: [on, no]}
";

#[test]
fn files_share_paths_and_one_namespace() {
    let more = "paths:\n  /agents:\n    delete:\n      operationId: delete_agents\ncomponents:\n  schemas:\n    Other: {$ref: '#/components/schemas/Agent'}\n";
    let spec = merge(&[("agents.yaml", AGENTS), ("more.yaml", more)]).unwrap();
    let operations = spec.operations().unwrap();
    let sources: Vec<_> = operations
        .iter()
        .map(|operation| operation.source.as_str())
        .collect();
    assert_eq!(sources, ["agents.yaml:9", "more.yaml:3"]);
    assert_eq!(operations[0].accept, "application/vnd.go.cd.v7+json");
}

#[test]
fn words_that_old_yaml_took_for_booleans_stay_text() {
    assert_eq!(
        spec(AGENTS).document["components"]["schemas"]["Agent"]["enum"],
        serde_json::json!(["on", "no"])
    );
}

#[test]
fn every_second_definition_names_both_places() {
    let error = merge(&[("a.yaml", AGENTS), ("b.yaml", AGENTS)])
        .unwrap_err()
        .to_string();
    let lines: Vec<_> = error.lines().collect();
    assert_eq!(lines.len(), 2, "{error}");
    assert!(
        lines[0].starts_with("b.yaml:3: this is already defined at a.yaml:3;"),
        "{error}"
    );
    assert!(
        lines[1].starts_with("b.yaml:13: this is already defined at a.yaml:13;"),
        "{error}"
    );
}

#[test]
fn a_reference_to_nothing_or_to_itself_is_located() {
    for broken in [
        AGENTS.replace("    Agent:", "    Agents:"),
        AGENTS.replace(
            "{type: string, enum: [on, no]}",
            "{$ref: '#/components/schemas/Agent'}",
        ),
    ] {
        let error = merge(&[("a.yaml", &broken)]).unwrap_err().to_string();
        assert!(
            error.starts_with("a.yaml:10: `#/components/schemas/Agent` leads to nothing"),
            "{error}"
        );
    }
}

#[test]
fn broken_yaml_is_located() {
    let error = merge(&[("a.yaml", "paths:\n  /a: {}\n  /a: {}\n")])
        .unwrap_err()
        .to_string();
    assert!(error.starts_with("a.yaml:3: correct the YAML"), "{error}");
}

#[test]
fn a_file_with_a_bom_and_crlf_reads_like_a_clean_one() {
    let directory = tempfile::tempdir().unwrap();
    let text = format!("\u{feff}{}{AGENTS}", super::HEAD).replace('\n', "\r\n");
    std::fs::write(directory.path().join("API.YAML"), text).unwrap();
    let loaded = Spec::load_directory(directory.path(), Service::Gocd).unwrap();
    assert_eq!(loaded.document, spec(AGENTS).document);
    assert!(
        loaded.operations().unwrap()[0]
            .source
            .ends_with("API.YAML:11")
    );
}

#[test]
fn each_source_of_the_real_specs_is_the_line_of_its_media_type() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for service in Service::ALL {
        let operations = Spec::load(&root, service).unwrap().operations().unwrap();
        let mut files = std::collections::HashMap::new();
        let mut checked = 0;
        for operation in operations
            .iter()
            .filter(|operation| operation.accept != "*/*" && !operation.undocumented)
        {
            let (file, line) = operation.source.split_once(':').unwrap();
            let lines: &Vec<String> = files.entry(file).or_insert_with(|| {
                std::fs::read_to_string(root.join(file))
                    .unwrap()
                    .lines()
                    .map(str::to_owned)
                    .collect()
            });
            let line = &lines[line.parse::<usize>().unwrap() - 1];
            assert!(line.contains(&operation.accept), "{}: {line}", operation.id);
            checked += 1;
        }
        assert!(checked > 150, "{checked}");
    }
}
