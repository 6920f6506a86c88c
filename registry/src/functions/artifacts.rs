//! What a job has stored: a folder's listing, or a file's text.

use forgeline_delivery::model::Locator;
use forgeline_macros::Narrow;
use forgeline_sdk::{gocd::types::ArtifactEntryType, lenient::null_as_default};
use http::header::CONTENT_LENGTH;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    job::{Job, Position, of_job},
    text::{self, Extent, Place, Reading, Source},
};
use crate::{
    context::Context,
    expanded::arguments::GetArtifact,
    failure::{Failure, Result, unknown_among},
};

/// A folder with more than this below it is listed one level deep.
const MAX_LISTED_IN_DEPTH: usize = 200;

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Artifact {
    /// The job, as pipeline/counter/stage/attempt/job.
    job: String,
    path: String,
    /// Of a folder.
    entries: Option<Vec<Entry>>,
    /// Of a text file.
    content: Option<String>,
    #[serde(flatten)]
    extent: Extent,
    /// True for a file that is not text. Download it from `url`.
    binary: Option<bool>,
    /// The file's size, where GoCD gives it.
    bytes: Option<u64>,
    url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    path: String,
    #[serde(rename = "type")]
    kind: String,
    /// The number of files below a folder.
    files: Option<usize>,
}

#[derive(Deserialize, Narrow)]
#[narrow(gocd::ArtifactEntry)]
struct Node {
    name: String,
    #[serde(rename = "type")]
    kind: ArtifactEntryType,
    #[serde(default, deserialize_with = "null_as_default")]
    files: Vec<Node>,
}

pub(crate) async fn get(cx: &Context<'_>, given: GetArtifact) -> Result<Artifact> {
    let at = Locator::parse(cx, &given.pipeline)?.with(Locator {
        counter: given.pipeline_counter,
        stage: given.stage,
        attempt: given.stage_counter,
        job: given.job,
        path: given.path.filter(|path| !path.is_empty()),
        ..Locator::default()
    })?;
    let asks_for_text =
        given.search.is_some() || given.tail_lines.is_some() || given.from_line.is_some();
    let wanted = text::Wanted {
        tail_lines: given.tail_lines,
        from_line: given.from_line,
        to_line: None,
        search: given.search,
        context_lines: None,
    };
    let reading = Reading::of(cx, wanted, None)?;
    let path = at.path.clone().unwrap_or_default();
    if let Some(Position { job, place }) = cx.position()? {
        let job = Job {
            pipeline: at.pipeline,
            ..job
        };
        return read_file(cx, job, path, &reading, Some(place)).await;
    }
    let job = Job::find(cx, &at).await?;
    // Listed first, since GoCD answers for a missing `reports.json` with a listing of the folder `reports`.
    let tree: Vec<Node> = match of_job!(cx.gocd()?.list_artifacts(), job).send().await {
        Ok(reply) => reply.read().await?,
        Err(error) => return Err(job.explain(cx, "artifacts", error.into()).await),
    };
    let Some(folder) = folder_at(&tree, &path, &job)? else {
        return read_file(cx, job, path, &reading, None).await;
    };
    if asks_for_text {
        cx.warn("This is a folder, so nothing was read or searched. Give a file's `path`.");
    }
    let mut entries = Vec::new();
    let in_depth = folder
        .iter()
        .map(|node| node.count(|_| true))
        .sum::<usize>()
        <= MAX_LISTED_IN_DEPTH;
    list(folder, &path, in_depth, &mut entries);
    cx.total(entries.len() as u64);
    Ok(Artifact {
        job: job.to_string(),
        path,
        entries: Some(entries),
        ..Artifact::default()
    })
}

/// What the folder at `path` holds, or `None` if it is a file.
fn folder_at<'a>(tree: &'a [Node], path: &str, job: &Job) -> Result<Option<&'a [Node]>> {
    let mut folder = Some(tree);
    for name in path.split('/').filter(|name| !name.is_empty()) {
        let nodes = folder.unwrap_or_default();
        let node = nodes.iter().find(|node| node.name == name).ok_or_else(|| {
            Failure::not_found(format!(
                "{job} has no artifact `{path}`: there is no `{name}`.{}",
                unknown_among(name, nodes.iter().map(|node| &*node.name))
            ))
        })?;
        folder = node.is_folder().then_some(&node.files);
    }
    Ok(folder)
}

fn list(folder: &[Node], parent: &str, in_depth: bool, entries: &mut Vec<Entry>) {
    for node in folder {
        let path = match parent {
            "" => node.name.clone(),
            _ => format!("{parent}/{}", node.name),
        };
        entries.push(Entry {
            path: path.clone(),
            kind: node.kind.to_string(),
            files: node
                .is_folder()
                .then(|| node.count(|node| !node.is_folder())),
        });
        if in_depth {
            list(&node.files, &path, in_depth, entries);
        }
    }
}

async fn read_file(
    cx: &Context<'_>,
    job: Job,
    path: String,
    reading: &Reading,
    place: Option<Place>,
) -> Result<Artifact> {
    if path.contains([';', '%']) || path.contains("..") {
        return Err(Failure::refused(format!(
            "GoCD serves no file with `;`, `%` or `..` in its path. Download the folder as a zip from {}.",
            job.locator().url(cx).unwrap_or_default()
        )));
    }
    let reply = of_job!(cx.gocd()?.get_artifact(), job)
        .path(&path)
        .send()
        .await?;
    let length = reply.headers().get(CONTENT_LENGTH);
    let mut artifact = Artifact {
        job: job.to_string(),
        bytes: length.and_then(|length| length.to_str().ok()?.parse().ok()),
        ..Artifact::default()
    };
    match Source::if_text(reply.into_stream()).await? {
        Some(mut source) => {
            let room = text::room(cx, format_args!("{job}{path}"));
            let excerpt = reading.excerpt(&mut source, place, room).await?;
            if let Some(place) = excerpt.rest {
                cx.more(Position { job, place });
            }
            excerpt.warn_of_damage(cx);
            (artifact.content, artifact.extent) = (Some(excerpt.text), excerpt.extent);
        }
        None => (artifact.binary, artifact.url) = (Some(true), download_url(cx, &job, &path)),
    }
    Ok(Artifact { path, ..artifact })
}

fn download_url(cx: &Context<'_>, job: &Job, path: &str) -> Option<String> {
    let base = cx
        .gocd()
        .ok()?
        .connection()
        .base_url()
        .trim_end_matches('/');
    let mut url = Url::parse(&format!("{base}/go/files/{job}")).ok()?;
    url.path_segments_mut().ok()?.extend(path.split('/'));
    // GoCD reads a plus as a space.
    Some(url.as_str().replace('+', "%2B"))
}

impl Node {
    fn is_folder(&self) -> bool {
        self.kind == ArtifactEntryType::Folder
    }

    /// Among itself and all below it.
    fn count(&self, counts: fn(&Self) -> bool) -> usize {
        usize::from(counts(self))
            + self
                .files
                .iter()
                .map(|node| node.count(counts))
                .sum::<usize>()
    }
}
