//! What a game does to GoCD.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::config;
use super::estate::{Estate, Pipeline};
use crate::server::{Request, Response, Server, items, text};

pub const POLL: Duration = Duration::from_millis(300);
const PATIENCE: Duration = Duration::from_secs(300);

/// Tries until there is a value.
pub fn until<T>(what: &str, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(value) = attempt()? {
            return Ok(value);
        }
        std::thread::sleep(POLL);
    }
    bail!("gave up waiting for {what}")
}

pub struct Gocd(pub Server);

impl Gocd {
    fn request(method: &str, path: &str, version: u8, body: &Value) -> Request {
        let request = Request::new("admin", method, &format!("/go/api/{path}"));
        request
            .version(version)
            .header("x-gocd-confirm", "true")
            .json(body)
    }

    pub fn get(&self, path: &str, version: u8) -> Result<Value> {
        Ok(self
            .0
            .expect(&Self::request("GET", path, version, &Value::Null))?
            .json())
    }

    pub fn post(&self, path: &str, version: u8, body: &Value) -> Result<Response> {
        self.0.expect(&Self::request("POST", path, version, body))
    }

    /// Says whether GoCD accepted it. It refuses much while a pipeline is paused or locked.
    pub fn attempt(&self, path: &str, version: u8, body: &Value) -> Result<bool> {
        let response = self.0.send(&Self::request("POST", path, version, body))?;
        ensure!(
            response.status < 500 && !matches!(response.status, 401 | 403 | 404),
            "GoCD answers {} to POST {path}: {}",
            response.status,
            response.json()["message"]
        );
        Ok(response.status < 300)
    }

    pub fn console(&self, attempt: &str) -> Result<String> {
        let path = format!("/go/files/{attempt}/run/cruise-output/console.log");
        let response = self.0.send(&Request::new("admin", "GET", &path))?;
        Ok(String::from_utf8_lossy(&response.body).into_owned())
    }

    pub fn create(&self, estate: &Estate, signals: &str) -> Result<()> {
        let viewer = Request::new("viewer", "GET", "/go/api/current_user").version(1);
        let viewer = self.0.expect(&viewer)?.json();
        let authorization = json!({ "view": { "users": [viewer["login_name"]] } });
        let group = json!({ "name": estate.name, "authorization": authorization });
        self.post("admin/pipeline_groups", 1, &group)?;
        if let Some(pipeline) = estate.pipelines.iter().find(|one| one.uses_template) {
            let template =
                json!({ "name": estate.name, "stages": config::stages(pipeline, signals) });
            self.post("admin/templates", 7, &template)?;
        }
        for pipeline in &estate.pipelines {
            let config = config::pipeline(pipeline, &estate.name, signals);
            self.post(
                "admin/pipelines",
                11,
                &json!({ "group": estate.name, "pipeline": config }),
            )?;
        }
        Ok(())
    }

    pub fn update(&self, pipeline: &Pipeline, estate: &str, signals: &str) -> Result<()> {
        let path = format!("admin/pipelines/{}", pipeline.name);
        let current = self
            .0
            .expect(&Self::request("GET", &path, 11, &Value::Null))?;
        let etag = current.headers.get("etag").map_or("", String::as_str);
        let config = config::pipeline(pipeline, estate, signals);
        self.0
            .expect(&Self::request("PUT", &path, 11, &config).header("if-match", etag))?;
        Ok(())
    }

    /// Deletes what there is of an estate.
    pub fn delete(&self, estate: &Estate) -> Result<()> {
        let pipelines = estate.pipelines.iter().rev();
        let pipelines = pipelines.map(|pipeline| (format!("pipelines/{}", pipeline.name), 11));
        let rest = [("templates", 7), ("pipeline_groups", 1)];
        let rest = rest.map(|(kind, version)| (format!("{kind}/{}", estate.name), version));
        for (path, version) in pipelines.chain(rest) {
            self.0.remove(&Self::request(
                "DELETE",
                &format!("admin/{path}"),
                version,
                &Value::Null,
            ))?;
        }
        Ok(())
    }

    /// Has GoCD poll a branch until it has seen this commit.
    pub fn poll(&self, url: &str, branch: &str, commit: &str) -> Result<()> {
        until(
            &format!("GoCD to see {commit} on {branch} of {url}"),
            || {
                let materials = self.get("internal/materials", 1)?;
                let is_it = |material: &&Value| {
                    let attributes = &material["config"]["attributes"];
                    attributes["url"] == url && attributes["branch"] == branch
                };
                let Some(material) = items(&materials["materials"]).iter().find(is_it) else {
                    return Ok(None);
                };
                if material["modification"]["revision"] == commit {
                    return Ok(Some(()));
                }
                if material["material_update_in_progress"] == false {
                    let fingerprint = text(&material["config"]["fingerprint"]);
                    self.attempt(
                        &format!("internal/materials/{fingerprint}/trigger_update"),
                        1,
                        &Value::Null,
                    )?;
                }
                Ok(None)
            },
        )
    }

    /// Changes whenever one of an estate's stages does, and says whether any is running.
    pub fn pulse(&self, estate: &str) -> Result<(String, bool)> {
        let dashboard = self.get("dashboard", 4)?;
        let pipelines = items(&dashboard["_embedded"]["pipelines"]).iter();
        let ours = pipelines.filter(|pipeline| text(&pipeline["name"]).starts_with(estate));
        let mut pulse = String::new();
        for run in ours.flat_map(|pipeline| items(&pipeline["_embedded"]["instances"])) {
            for stage in items(&run["_embedded"]["stages"]) {
                pulse += &json!([run["counter"], stage["counter"], stage["status"]]).to_string();
            }
        }
        let is_busy = pulse.contains("\"Building\"") || pulse.contains("\"Failing\"");
        Ok((pulse, is_busy))
    }
}
