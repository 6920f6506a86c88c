//! What one entry of `files` does to its file.

use base64::{Engine, engine::general_purpose::STANDARD};
use forgeline_sdk::forgejo::types::ChangeFileOperation;

use crate::{
    call::text_diff,
    context::Context,
    expanded::arguments::{FileChange, Replacement},
    failure::{Failure, Result, clipped},
    functions::{
        config_repo::Edit,
        forgejo::{
            contents::{self, Decoded},
            start::{self, Start},
            wire,
        },
    },
    input::Repository,
};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub(super) struct Step {
    pub path: String,
    from: Option<String>,
    sha: Option<String>,
    before: Option<Vec<u8>>,
    /// `None` deletes it.
    pub after: Option<Vec<u8>>,
}

pub(super) fn check_form(change: &FileChange) -> Result<()> {
    let has_edits = change.replace.as_ref().is_some_and(|all| !all.is_empty());
    let is_deleted = change.delete == Some(true);
    let mistake = match (change.content.is_some(), has_edits, change.from.is_some()) {
        (false, false, false) if !is_deleted => "needs `content`, `replace`, `from` or `delete`",
        (true, true, _) => "takes `content` or `replace`, not both",
        (true, ..) | (_, true, _) | (.., true) if is_deleted => {
            "is deleted, and so takes only `sha`"
        }
        _ if change.sha.is_none() && (is_deleted || has_edits || change.from.is_some()) => {
            let source = change.from.as_ref().unwrap_or(&change.path);
            &format!("needs the `sha` that forgejo_repo_contents gives for `{source}`")
        }
        _ => return Ok(()),
    };
    Err(Failure::usage(format!(
        "`{}` {mistake}. Nothing was sent.",
        change.path
    )))
}

/// The file that the change starts from.
pub(super) async fn read(
    cx: &Context<'_>,
    name: &Repository,
    start: &Start,
    change: &FileChange,
) -> Result<Option<wire::Entry>> {
    let at_path = start.file(cx, name, &change.path).await?;
    match (&change.from, at_path) {
        (None, current) => Ok(current),
        (Some(from), None) => start.file(cx, name, from).await,
        (Some(from), Some(_)) => Err(Failure::refused(format!(
            "`{}` exists, so `{from}` cannot move there. Delete it in a commit before.",
            change.path
        ))),
    }
}

impl Step {
    /// `None` where the file is as asked already.
    pub fn of(
        cx: &Context<'_>,
        start: &Start,
        change: &FileChange,
        current: Option<wire::Entry>,
    ) -> Result<Option<Self>> {
        let source = change.from.as_ref().unwrap_or(&change.path);
        let before = current
            .as_ref()
            .map(contents::inline_bytes)
            .transpose()?
            .flatten();
        let edits = change.replace.as_deref().unwrap_or_default();
        let is_same = |after: &[u8]| change.from.is_none() && before.as_deref() == Some(after);
        if change
            .content
            .as_ref()
            .is_some_and(|text| is_same(text.as_bytes()))
        {
            return Ok(None);
        }
        start.check_sha(cx, source, current.as_ref(), change.sha.as_ref())?;
        let after = match (&change.content, &before) {
            _ if change.delete == Some(true) => None,
            (Some(text), _) => {
                match current {
                    Some(_) => drop(start::check_content(
                        cx,
                        source,
                        before.clone().map(Decoded::from),
                        text,
                    )?),
                    None => start::warn_of_new_script(cx, source, text),
                }
                Some(text.clone().into_bytes())
            }
            (None, Some(bytes)) if !bytes.starts_with(LFS_POINTER) => {
                Some(replaced(source, bytes, edits)?)
            }
            (None, _) => {
                return Err(Failure::refused(format!(
                    "`{source}` is missing, very large or kept in LFS, so it cannot be moved or edited here."
                )));
            }
        };
        if after.as_deref().is_some_and(is_same) {
            return Ok(None);
        }
        Ok(Some(Self {
            path: change.path.clone(),
            from: change.from.clone(),
            sha: change.sha.clone(),
            before,
            after,
        }))
    }

    pub fn action(&self) -> &'static str {
        match self {
            Self { after: None, .. } => "deleted",
            Self { from: Some(_), .. } => "moved",
            Self { sha: None, .. } => "created",
            _ => "changed",
        }
    }

    pub fn operation(&self) -> ChangeFileOperation {
        let operation = match self {
            Self { after: None, .. } => "delete",
            Self { sha: None, .. } => "create",
            _ => "update",
        };
        ChangeFileOperation {
            operation: operation.into(),
            path: self.path.clone(),
            from_path: self.from.clone(),
            sha: self.sha.clone(),
            content: self.after.as_ref().map(|bytes| STANDARD.encode(bytes)),
            ..Default::default()
        }
    }

    pub fn diff(&self) -> String {
        let from = self.from.as_ref().unwrap_or(&self.path);
        let text = |bytes: &Option<Vec<u8>>| match bytes.clone().map(Decoded::from) {
            Some(Decoded::Utf8(text) | Decoded::Utf16(text) | Decoded::Lossy(text)) => text,
            Some(Decoded::Binary) => "(binary)\n".to_owned(),
            None => String::new(),
        };
        let moved = self.from.iter().map(|from| format!(" from {from}"));
        let lines = text_diff(
            [&text(&self.before), &text(&self.after)],
            [from, &self.path],
        );
        format!(
            "{} {}{}\n{lines}",
            self.action(),
            self.path,
            String::from_iter(moved)
        )
    }

    pub fn edits(&self) -> Vec<Edit> {
        let text = self
            .after
            .as_ref()
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let gone = self.from.iter().map(|from| Edit {
            path: from.clone(),
            text: None,
        });
        gone.chain([Edit {
            path: self.path.clone(),
            text,
        }])
        .collect()
    }
}

/// Each edit applies to what those before it left, and must fit in exactly one place.
fn replaced(path: &str, bytes: &[u8], edits: &[Replacement]) -> Result<Vec<u8>> {
    if edits.is_empty() {
        return Ok(bytes.to_vec());
    }
    let Decoded::Utf8(mut text) = Decoded::from(bytes.to_vec()) else {
        return Err(Failure::refused(format!(
            "`{path}` is not UTF-8 text, so `replace` cannot edit it."
        )));
    };
    // A model writes bare line feeds, whatever it has read.
    let is_crlf =
        text.contains("\r\n") && text.matches('\n').count() == text.matches("\r\n").count();
    let as_saved = |part: &str| match is_crlf {
        true => part.replace("\r\n", "\n").replace('\n', "\r\n"),
        false => part.to_owned(),
    };
    for edit in edits {
        let old = as_saved(&edit.old);
        let problem = match (text.find(&old), text.rfind(&old)) {
            (Some(first), Some(last)) if first == last => {
                text.replace_range(first..first + old.len(), &as_saved(&edit.new));
                continue;
            }
            (None, _) => "lacks this `old` text. Copy it exactly, with its spaces",
            _ => "has this `old` text more than once. Add lines around it, until it is unique",
        };
        return Err(Failure::refused(format!(
            "`{path}` {problem}: {:?}. Nothing was sent.",
            clipped(&edit.old, 200)
        )));
    }
    Ok(text.into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, edits: &[(&str, &str)]) -> Result<String, String> {
        let edits = edits.iter().map(|&(old, new)| Replacement {
            old: old.into(),
            new: new.into(),
        });
        let bytes =
            replaced("f", text.as_bytes(), &Vec::from_iter(edits)).map_err(|it| it.message)?;
        Ok(String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn edits_keep_the_files_line_ends_and_mark() {
        assert_eq!(
            edited("\u{feff}a\r\nb\r\n", &[("a\nb", "a\nx\nb"), ("x", "y")]).unwrap(),
            "\u{feff}a\r\ny\r\nb\r\n"
        );
        assert_eq!(edited("a\r\nb\nc\n", &[("b\n", "")]).unwrap(), "a\r\nc\n");
    }

    #[test]
    fn an_edit_that_fits_twice_or_never_is_refused() {
        assert!(
            edited("aaa", &[("aa", "b")])
                .unwrap_err()
                .contains("more than once")
        );
        assert!(
            edited("a b", &[("a  b", "c")])
                .unwrap_err()
                .contains("lacks")
        );
    }
}
