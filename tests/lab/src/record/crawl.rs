//! Reads all of some pipelines and repositories, so that a replay can answer reads that no tool makes yet.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Recorder;
use crate::server::{Request, items, text};

const MAX_COMMITS: usize = 300;

const SERVER_WIDE: [(&str, u8); 14] = [
    ("version", 1),
    ("dashboard", 4),
    ("agents", 7),
    ("server_health_messages", 1),
    ("admin/maintenance_mode/info", 1),
    ("admin/pipeline_groups", 1),
    ("admin/environments", 3),
    ("admin/internal/environments/merged", 1),
    ("admin/config_repos", 4),
    ("internal/config_repos", 4),
    ("internal/materials", 1),
    ("internal/pipeline_groups", 1),
    ("internal/pipeline_structure", 1),
    ("internal/pipeline_selection", 1),
];

/// Returns the questions to ask of this world, whose reads belong in it too.
pub fn world(
    recorder: &Recorder,
    pipelines: &[String],
    repositories: &[String],
) -> Result<Vec<(String, Value)>> {
    let mut crawl = Crawl {
        recorder,
        fingerprints: BTreeSet::new(),
        revisions: BTreeSet::new(),
        questions: vec![("get_overview".to_owned(), json!({}))],
    };
    for (path, version) in SERVER_WIDE {
        crawl.gocd(path, version)?;
    }
    crawl.plain("/go/cctray.xml")?;
    crawl.plain("/go/api/feed/jobs/scheduled.xml")?;
    for name in pipelines {
        crawl.pipeline(name)?;
    }
    for fingerprint in &crawl.fingerprints {
        let material = format!("internal/materials/{fingerprint}");
        crawl.gocd(&format!("{material}/usages"), 1)?;
        crawl.history(&format!("{material}/modifications"), 1)?;
    }
    for name in repositories {
        crawl.repository(name)?;
    }
    Ok(crawl.questions)
}

struct Crawl<'a> {
    recorder: &'a Recorder,
    fingerprints: BTreeSet<String>,
    /// Each commit that a run built, with its material's description. A force-push may have left it on no branch.
    revisions: BTreeSet<(String, String)>,
    questions: Vec<(String, Value)>,
}

impl Crawl<'_> {
    fn gocd(&self, path: &str, version: u8) -> Result<Value> {
        let request = Request::new("", "GET", &format!("/go/api/{path}"));
        self.recorder.read(&request.version(version))
    }

    fn plain(&self, path: &str) -> Result<Value> {
        self.recorder.read(&Request::new("", "GET", path))
    }

    /// The replay works out other pages from the first and the largest.
    fn history(&self, path: &str, version: u8) -> Result<Value> {
        let first = self.gocd(path, version)?;
        match first["_links"]["next"].is_null() {
            true => Ok(first),
            false => self.gocd(&format!("{path}?page_size=100"), version),
        }
    }

    fn pipeline(&mut self, name: &str) -> Result<()> {
        let history = self.history(&format!("pipelines/{name}/history"), 1)?;
        ensure!(
            history["pipelines"].is_array(),
            "GoCD gives no history of {name}: {}",
            history["message"]
        );
        self.gocd(&format!("pipelines/{name}/status"), 1)?;
        self.gocd(&format!("pipelines/{name}/trigger_options"), 1)?;
        let config = self.gocd(&format!("admin/pipelines/{name}"), 11)?;
        if let Some(template) = config["template"].as_str() {
            self.gocd(&format!("admin/templates/{template}"), 7)?;
        }
        let mut stages = BTreeSet::new();
        for run in items(&history["pipelines"]) {
            let locator = format!("{name}/{}", run["counter"]);
            self.gocd(&format!("pipelines/{locator}"), 1)?;
            for revision in items(&run["build_cause"]["material_revisions"]) {
                let material = &revision["material"];
                self.fingerprints.insert(text(&material["fingerprint"]));
                let commit = text(&revision["modifications"][0]["revision"]);
                self.revisions
                    .insert((commit, text(&material["description"])));
            }
            for stage in items(&run["stages"])
                .iter()
                .filter(|stage| stage["scheduled"] == true)
            {
                let stage_name = text(&stage["name"]);
                for attempt in 1..=text(&stage["counter"]).parse::<u32>()? {
                    self.attempt(&format!("{locator}/{stage_name}/{attempt}"))?;
                }
                let jobs = items(&stage["jobs"]).iter().map(|job| text(&job["name"]));
                stages.insert((stage_name, jobs.collect::<Vec<_>>()));
            }
        }
        for (stage, jobs) in stages {
            self.history(&format!("stages/{name}/{stage}/history"), 3)?;
            for job in jobs {
                self.history(&format!("jobs/{name}/{stage}/{job}/history"), 1)?;
            }
        }
        for tool in ["diagnose_pipeline", "explain_blocked", "compare_runs"] {
            self.questions
                .push((tool.to_owned(), json!({ "name": name })));
        }
        Ok(())
    }

    fn attempt(&self, locator: &str) -> Result<()> {
        for job in items(&self.gocd(&format!("stages/{locator}"), 3)?["jobs"]) {
            let job = format!("{locator}/{}", text(&job["name"]));
            self.gocd(&format!("jobs/{job}"), 1)?;
            self.plain(&format!("/go/files/{job}.json"))?;
            self.plain(&format!("/go/files/{job}/cruise-output/console.log"))?;
        }
        Ok(())
    }

    fn repository(&mut self, name: &str) -> Result<()> {
        let base = format!("/api/v1/repos/{name}");
        let read = |path: &str| self.plain(&format!("{base}{path}"));
        let repository = read("")?;
        ensure!(
            repository["id"].is_number(),
            "the forge has no repository {name}"
        );
        let names_it =
            |description: &str| description.to_lowercase().contains(&name.to_lowercase());
        let built = self
            .revisions
            .iter()
            .filter(|(_, material)| names_it(material));
        let mut unread: Vec<String> = built.map(|(commit, _)| commit.clone()).collect();
        for branch in items(&read("/branches")?) {
            unread.push(text(&branch["commit"]["id"]));
        }
        let mut questions = Vec::new();
        for pull in items(&read("/pulls?state=all&limit=50")?) {
            for part in ["", "/commits", "/files", ".diff"] {
                read(&format!("/pulls/{}{part}", pull["number"]))?;
            }
            unread.push(text(&pull["head"]["sha"]));
            let change = json!({ "repository": name, "number": pull["number"] });
            questions.push(("trace_change".to_owned(), change));
        }
        let mut seen = BTreeSet::new();
        while let Some(sha) = unread.pop() {
            ensure!(
                seen.len() < MAX_COMMITS,
                "{name} has more than {MAX_COMMITS} commits; record single calls with --call"
            );
            if seen.insert(sha.clone()) {
                let commit = read(&format!("/git/commits/{sha}"))?;
                read(&format!("/git/commits/{sha}.diff"))?;
                read(&format!("/commits/{sha}/pull"))?;
                unread.extend(
                    items(&commit["parents"])
                        .iter()
                        .map(|parent| text(&parent["sha"])),
                );
            }
        }
        self.questions.extend(questions);
        Ok(())
    }
}
