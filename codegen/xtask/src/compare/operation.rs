//! What changed in one operation.

use anyhow::Result;
use serde_json::Value;

use super::report::code;
use super::schema::{self, Direction};
use super::{Change, Pair, paired};
use crate::json::{entries, follow};
use crate::operations::{Operation, content};

/// Keys that hold one fact each: the key, its name in a report, and whether changing or dropping
/// it breaks a caller.
const FACTS: [(&str, &str, bool); 4] = [
    ("x-effect", "Effect", true),
    ("x-least-role", "Least role", true),
    ("x-paging", "Paging", true),
    ("deprecated", "Deprecation", false),
];

pub(super) fn compare(old: &Operation, new: &Operation) -> Result<Vec<Change>> {
    let mut comparison = Comparison {
        old,
        new,
        changes: Vec::new(),
    };
    comparison.identity()?;
    comparison.parameters()?;
    comparison.body()?;
    comparison.replies()?;
    Ok(comparison.changes)
}

struct Comparison<'a> {
    old: &'a Operation<'a>,
    new: &'a Operation<'a>,
    changes: Vec<Change>,
}

impl Comparison<'_> {
    fn note(&mut self, breaking: bool, text: impl Into<String>) {
        self.changes.push(Change::new(breaking, text));
    }

    fn note_if_moved(&mut self, what: &str, old: &str, new: &str) {
        if old != new {
            self.note(true, format!("{what} {} is now {}", code(old), code(new)));
        }
    }

    fn schemas(
        &mut self,
        old: &Value,
        new: &Value,
        direction: Direction,
        place: &str,
    ) -> Result<()> {
        let documents = Pair {
            old: self.old.document,
            new: self.new.document,
        };
        self.changes.extend(schema::compare(
            documents,
            Pair { old, new },
            direction,
            place,
        )?);
        Ok(())
    }

    fn identity(&mut self) -> Result<()> {
        let (old, new) = (self.old, self.new);
        self.note_if_moved("Name", &old.id, &new.id);
        self.note_if_moved("Route", &old.route(), &new.route());
        self.note_if_moved("Media type", old.media_type()?, new.media_type()?);
        for (key, what, breaking) in FACTS {
            let (before, after) = (old.definition.get(key), new.definition.get(key));
            let show = |fact: Option<&Value>| match fact {
                Some(Value::String(text)) => code(text),
                Some(other) => code(other),
                None => "unset".to_owned(),
            };
            if before != after {
                let text = format!("{what} was {} and is now {}", show(before), show(after));
                self.note(breaking && before.is_some(), text);
            }
        }
        Ok(())
    }

    fn parameters(&mut self) -> Result<()> {
        let (old, new) = (self.old.parameters()?, self.new.parameters()?);
        for (place, before, after) in paired(&old, &new) {
            self.presence(place, before.copied(), after.copied());
            if let (Some(before), Some(after)) = (before, after) {
                self.schemas(
                    &before["schema"],
                    &after["schema"],
                    Direction::Request,
                    place,
                )?;
                if ["style", "explode", "x-file-path"]
                    .iter()
                    .any(|key| before[key] != after[key])
                {
                    self.note(
                        true,
                        format!("Request: {} is encoded in another way", code(place)),
                    );
                }
            }
        }
        Ok(())
    }

    fn body(&mut self) -> Result<()> {
        let [before, after] = [self.old, self.new].map(|operation| {
            let body = operation.definition.get("requestBody");
            body.map(|body| follow(operation.document, body))
                .transpose()
        });
        let (before, after) = (before?, after?);
        self.presence("body", before, after);
        if let (Some(before), Some(after)) = (before.and_then(content), after.and_then(content)) {
            self.note_if_moved("Request: media type", before.0, after.0);
            self.schemas(before.1, after.1, Direction::Request, "body")?;
        }
        Ok(())
    }

    /// Of a parameter or a body.
    fn presence(&mut self, place: &str, before: Option<&Value>, after: Option<&Value>) {
        let required = |part: Option<&Value>| part.map(|part| part["required"] == true);
        let (breaking, what) = match (required(before), required(after)) {
            (Some(_), None) => (true, "was removed"),
            (None, Some(true)) => (true, "was added, and is required"),
            (None, Some(false)) => (false, "was added"),
            (Some(false), Some(true)) => (true, "is now required"),
            (Some(true), Some(false)) => (false, "is now optional"),
            _ => return,
        };
        self.note(breaking, format!("Request: {} {what}", code(place)));
    }

    fn replies(&mut self) -> Result<()> {
        let (old, new) = (self.old.successes()?, self.new.successes()?);
        let mut lost = Vec::new();
        let mut gained = Vec::new();
        for (status, before, after) in paired(&old, &new) {
            match (before, after) {
                (Some(before), Some(after)) => self.reply(before, after)?,
                (Some(before), None) => lost.push((status, before)),
                (None, after) => gained.extend(after.map(|after| (status, after))),
            }
        }
        // Any 2xx is a success, so what counts when a status moves is its body.
        if let ([(from, before)], [(to, after)]) = (lost.as_slice(), gained.as_slice()) {
            self.note(
                false,
                format!("Reply: status {} is now {}", code(from), code(to)),
            );
            return self.reply(before, after);
        }
        for (status, _) in lost {
            self.note(true, format!("Reply: status {} was removed", code(status)));
        }
        for (status, _) in gained {
            self.note(false, format!("Reply: status {} was added", code(status)));
        }
        Ok(())
    }

    fn reply(&mut self, before: &Value, after: &Value) -> Result<()> {
        let headers = [
            (before, after, true, "removed"),
            (after, before, false, "added"),
        ];
        for (having, lacking, breaking, what) in headers {
            for (name, _) in entries(&having["headers"]) {
                if lacking["headers"].get(name).is_none() {
                    self.note(breaking, format!("Reply: header {} was {what}", code(name)));
                }
            }
        }
        match (content(before), content(after)) {
            (Some((_, old)), Some((_, new))) => self.schemas(old, new, Direction::Reply, "body")?,
            (Some(_), None) => self.note(true, "Reply: `body` was removed"),
            (None, Some(_)) => self.note(false, "Reply: `body` was added"),
            (None, None) => {}
        }
        Ok(())
    }
}
