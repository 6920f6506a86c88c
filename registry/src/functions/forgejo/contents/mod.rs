//! A directory, or a file as text by line range.

mod decode;

use base64::{Engine, engine::general_purpose::STANDARD};
use forgeline_sdk::Reservation;
use schemars::JsonSchema;
use serde::Serialize;

pub(super) use self::decode::Decoded;
use super::{
    excerpt::{self, Place},
    lookup, unless_empty, wire,
};
use crate::{
    answer::size_of,
    context::Context,
    cursor::Cursor,
    expanded::arguments::ForgejoRepoContents,
    failure::{Failure, Result},
    input::Repository,
};

/// Each page downloads the whole file.
const MAX_FILE_BYTES: u64 = 32 << 20;
const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/";

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Contents {
    path: String,
    /// file, dir, symlink or submodule.
    r#type: String,
    /// A file's blob SHA, which forgejo_file_write takes. For a submodule, its commit.
    sha: Option<String>,
    /// In bytes.
    size: Option<u64>,
    url: Option<String>,
    /// Where a symlink or submodule points.
    target: Option<String>,
    binary: Option<bool>,
    note: Option<String>,
    start_line: Option<usize>,
    end_line: Option<usize>,
    total_lines: Option<usize>,
    /// `text` is not the whole file: do not write it back as one.
    partial: Option<bool>,
    text: Option<String>,
    entries: Option<Vec<Entry>>,
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    path: String,
    r#type: String,
    size: Option<u64>,
}

pub(crate) async fn read(cx: &Context<'_>, given: ForgejoRepoContents) -> Result<Contents> {
    let (name, path) = (&given.repository, given.path.as_deref().unwrap_or(""));
    if let (Some(start), Some(end)) = (given.start_line, given.end_line)
        && end < start
    {
        return Err(Failure::usage(
            "`end_line` must not be before `start_line`.",
        ));
    }
    let commit = match &given.r#ref {
        Some(reference) => Some(lookup::commit(cx, name, reference).await?.sha),
        None => None,
    };
    let failure = match at(cx, name, path, commit.as_deref()).await {
        Ok(wire::Contents::One(entry)) => return one(cx, &given, *entry, commit).await,
        // Forgejo's answer for any path in an empty repository.
        Ok(wire::Contents::Directory(entries)) if entries.is_empty() && !path.is_empty() => {
            Failure::not_found(lookup::no_commits(name))
        }
        Ok(wire::Contents::Directory(entries)) => return directory(cx, path, entries),
        Err(failure) => failure,
    };
    match lookup::behind(cx, name, &failure).await {
        Some(found) if found.empty && path.is_empty() => directory(cx, path, Vec::new()),
        Some(found) if found.empty => Err(Failure::not_found(lookup::no_commits(name))),
        Some(found) => Err(Failure::not_found(format!(
            "`{name}` has nothing at `{path}` on `{}`. Letter case matters; list the folder above it.",
            given.r#ref.as_ref().unwrap_or(&found.default_branch)
        ))),
        None => Err(failure),
    }
}

/// What is at `path` in a commit, or else on the default branch.
pub(super) async fn at(
    cx: &Context<'_>,
    name: &Repository,
    path: &str,
    commit: Option<&str>,
) -> Result<wire::Contents> {
    if path.is_empty() {
        let mut request = in_repository!(cx, name, repo_get_contents_list);
        if let Some(commit) = commit {
            request = request.ref_(commit);
        }
        let entries = request.send().await?.read().await?;
        return Ok(wire::Contents::Directory(entries));
    }
    let mut request = in_repository!(cx, name, repo_get_contents).filepath(path);
    if let Some(commit) = commit {
        request = request.ref_(commit);
    }
    Ok(request.send().await?.read().await?)
}

/// `None` where the file is too large to come with its entry.
pub(super) fn inline_bytes(file: &wire::Entry) -> Result<Option<Vec<u8>>> {
    let bytes = STANDARD.decode(file.content.as_deref().unwrap_or_default());
    let bytes = bytes.map_err(|_| Failure::bad_reply("the file's content is not base64"))?;
    Ok(Some(bytes).filter(|bytes| !bytes.is_empty() || file.size == 0))
}

async fn download(
    cx: &Context<'_>,
    name: &Repository,
    file: &wire::Entry,
    commit: Option<String>,
) -> Result<(Vec<u8>, Option<Reservation>)> {
    // Without a ref, a first folder that is named like a branch would be taken for one.
    let reference = match commit {
        Some(commit) => commit,
        None => {
            let default = lookup::repository(cx, name).await?.default_branch;
            lookup::branch(cx, name, &default).await?.commit.id
        }
    };
    let request = in_repository!(cx, name, repo_get_raw_file).filepath(&file.path);
    let reply = request.ref_(reference).send().await?;
    let memory = reply.reservation();
    // The bytes, and the text that they are decoded into.
    memory.grow_to(2 * file.size as usize).await?;
    let bytes = reply.bytes().await?;
    if bytes.len() as u64 != file.size {
        let message = "The file changed while it was read. Try again, or give a commit as `ref`.";
        return Err(Failure::unavailable(message));
    }
    Ok((bytes.into(), Some(memory)))
}

async fn one(
    cx: &Context<'_>,
    given: &ForgejoRepoContents,
    entry: wire::Entry,
    commit: Option<String>,
) -> Result<Contents> {
    let answer = Contents {
        path: entry.path.clone(),
        r#type: entry.kind.clone(),
        sha: Some(entry.sha.clone()),
        size: Some(entry.size),
        url: unless_empty(entry.html_url.clone()),
        target: unless_empty(entry.target.clone().or(entry.submodule_git_url.clone())),
        ..Contents::default()
    };
    if entry.kind != "file" {
        return Ok(answer);
    }
    let (bytes, _memory) = match inline_bytes(&entry)? {
        Some(bytes) => (bytes, None),
        None if entry.size > MAX_FILE_BYTES => {
            let most = MAX_FILE_BYTES >> 20;
            let note = format!("A file of over {most} MiB is not read. Fetch it with git.");
            return Ok(answer.noting(&note));
        }
        None => download(cx, &given.repository, &entry, commit).await?,
    };
    let (text, answer) = match bytes.into() {
        Decoded::Utf8(text) if text.starts_with(LFS_POINTER) => {
            let note = "This is a Git LFS pointer, not the file that it stands for.";
            (text, answer.noting(note))
        }
        Decoded::Utf8(text) => (text, answer),
        Decoded::Utf16(text) => (text, answer.noting("The file is stored as UTF-16.")),
        Decoded::Lossy(text) => {
            let note = "The file is not UTF-8; U+FFFD stands for each byte that could not be read.";
            (text, answer.noting(note))
        }
        Decoded::Binary => {
            return Ok(Contents {
                binary: Some(true),
                ..answer.noting("The file is binary, so its content is not shown.")
            });
        }
    };
    with_lines(cx, given, &text, answer)
}

impl Contents {
    fn noting(self, note: &str) -> Self {
        Self {
            note: Some(note.to_owned()),
            ..self
        }
    }
}

fn with_lines(
    cx: &Context<'_>,
    given: &ForgejoRepoContents,
    text: &str,
    answer: Contents,
) -> Result<Contents> {
    let count = |text: &str| text.split_inclusive('\n').count();
    let end_of_line = |line: i64| -> usize {
        let lines = usize::try_from(line).unwrap_or(usize::MAX);
        text.split_inclusive('\n').take(lines).map(str::len).sum()
    };
    let first = given.start_line.unwrap_or(1);
    let (start, total) = (end_of_line(first - 1), count(text));
    if first > 1 && start == text.len() {
        return Err(Failure::usage(format!(
            "`start_line` is past the end of `{}`, whose last line is {total}.",
            answer.path
        )));
    }
    let place = Place::within(cx, answer.sha.as_deref().unwrap_or_default())?;
    let (start, end) = (
        start.max(place.byte),
        given.end_line.map_or(text.len(), end_of_line),
    );
    let rest = text.get(start..end).ok_or_else(Cursor::unreadable)?;
    let part = excerpt::fitting(rest, excerpt::room(cx, &answer));
    if part.len() < rest.len() {
        place.go_on_at(cx, 0, start + part.len());
    }
    let start_line = (!part.is_empty()).then(|| text[..start].matches('\n').count() + 1);
    Ok(Contents {
        start_line,
        end_line: start_line.map(|line| line + count(part) - 1),
        total_lines: Some(total),
        partial: (part.len() < text.len()).then_some(true),
        text: Some(part.to_owned()),
        ..answer
    })
}

fn directory(cx: &Context<'_>, path: &str, all: Vec<wire::Entry>) -> Result<Contents> {
    let paths: Vec<&str> = all.iter().map(|entry| entry.path.as_str()).collect();
    let place = Place::within(cx, &paths.join("\0"))?;
    let mut answer = Contents {
        path: if path.is_empty() { "/" } else { path }.to_owned(),
        r#type: "dir".to_owned(),
        note: all
            .is_empty()
            .then(|| "The repository is empty.".to_owned()),
        ..Contents::default()
    };
    cx.total(all.len() as u64);
    let (mut room, mut entries) = (excerpt::room(cx, &answer), Vec::new());
    for (index, entry) in all.into_iter().enumerate().skip(place.item) {
        let entry = Entry {
            size: (entry.kind == "file").then_some(entry.size),
            path: entry.path,
            r#type: entry.kind,
        };
        let cost = size_of(&entry) + 1;
        if cost > room && !entries.is_empty() {
            place.go_on_at(cx, index, 0);
            break;
        }
        room = room.saturating_sub(cost);
        entries.push(entry);
    }
    answer.entries = Some(entries);
    Ok(answer)
}
