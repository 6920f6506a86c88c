//! One `[tool.NAME]` entry.

use serde_json::{Map, Value};

use super::{
    Fields, Input, input, output,
    table::{Content, Node, Table},
};
use crate::problems::{At, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Readonly,
    Actions,
    Full,
}

pub struct Tool {
    pub name: At<String>,
    pub title: String,
    pub description: At<String>,
    pub hint: Option<String>,
    pub groups: Vec<String>,
    pub tier: At<Tier>,
    pub destructive: At<bool>,
    pub idempotent: At<bool>,
    pub delegable: At<bool>,
    /// Listed by default only where its service is the only one.
    pub alone: bool,
    /// Never listed by default, and of the tier `full` unless `TOOLS` names it.
    pub opt_in: bool,
    pub needs: Vec<At<String>>,
    pub audit: Option<At<String>>,
    pub inputs: Vec<Input>,
    pub backing: Backing,
    pub uses: Vec<At<String>>,
    pub size: Option<At<String>>,
    pub verbatim: Vec<String>,
    pub paging: Option<Paging>,
    pub shell: Option<Shell>,
    pub examples: Vec<At<Map<String, Value>>>,
}

pub enum Backing {
    Call {
        operation: At<String>,
        fixed: Vec<(At<String>, Value)>,
        output: At<Fields>,
        foresee: Option<At<String>>,
    },
    Function(At<String>),
}

pub struct Paging {
    pub place: Place,
    pub field: Option<At<String>>,
    pub key: Option<At<String>>,
    pub sort: bool,
    pub limit: Option<usize>,
    /// Whether the operation takes `page` and `limit`.
    pub upstream: bool,
}

pub struct Shell {
    pub command: Option<At<String>>,
    pub positional: Vec<At<String>>,
    pub columns: Vec<String>,
    pub view: Option<String>,
    pub wait: bool,
}

pub fn tool(name: At<String>, group: Option<String>, mut table: Table<'_>) -> Option<Tool> {
    table.place = name.place.clone();
    let title = table.required("title", r#""A few words""#);
    let description = table.required("description", r#""What it does, and when to choose it.""#);
    if !table.has("tier") {
        table.required::<String>("tier", r#""readonly"`, `"actions"` or `"full""#);
    }
    let tier = tier(&mut table);
    let annotations = table
        .required::<Node>("annotations", "{ destructive = false, idempotent = true }")
        .map(|node| {
            let mut table = Table::new(node, table.reporter);
            (
                table.required("destructive", "true` or `false"),
                table.required("idempotent", "true` or `false"),
            )
        });
    let delegable = table.required("delegable", "false`, or for a reviewed read `true");
    let groups = group
        .into_iter()
        .chain(table.or_default::<Vec<String>>("groups"))
        .collect();
    let listed = table.word("listed", &["always", "alone", "named"]);
    let [alone, opt_in] =
        ["alone", "named"].map(|it| listed.as_deref().is_some_and(|word| word == it));
    let (hint, needs, audit) = (
        table.optional("hint"),
        table.or_default("needs"),
        table.optional("audit"),
    );
    let inputs = input::inputs(&mut table, "input");
    let backing = backing(&mut table);
    let (uses, verbatim) = (table.or_default("uses"), table.or_default("verbatim"));
    let size = table.word("size", &["brief", "whole"]);
    let paging = table.table("paging").map(paging);
    let shell = table.table("shell").map(shell);
    let examples = examples(&mut table);
    let (destructive, idempotent) = annotations?;
    Some(Tool {
        name,
        title: title?,
        description: description?,
        hint,
        groups,
        tier: tier?,
        destructive: destructive?,
        idempotent: idempotent?,
        delegable: delegable?,
        alone,
        opt_in,
        needs,
        audit,
        inputs,
        backing: backing?,
        uses,
        size,
        verbatim,
        paging,
        shell,
        examples,
    })
}

pub(super) fn tier(table: &mut Table<'_>) -> Option<At<Tier>> {
    let word = table.word("tier", &["readonly", "actions", "full"])?;
    let value = match word.as_str() {
        "readonly" => Tier::Readonly,
        "actions" => Tier::Actions,
        _ => Tier::Full,
    };
    Some(At {
        value,
        place: word.place,
    })
}

fn backing(table: &mut Table<'_>) -> Option<Backing> {
    if let Some(function) = table.optional("run") {
        return Some(Backing::Function(function));
    }
    let operation = table.required(
        "call",
        r#""service.operation"`, or `run = "module::function""#,
    );
    let fixed = table
        .named("fixed")
        .into_iter()
        .map(|(slot, node)| (slot, node.json()))
        .collect();
    let foresee = table.optional("foresee");
    let node: Node = table.required("output", r#"{ field = "path.in.the.reply" }"#)?;
    let output = At {
        place: node.place.clone(),
        value: output::selection(node, table)?,
    };
    Some(Backing::Call {
        operation: operation?,
        fixed,
        output,
        foresee,
    })
}

fn paging(mut table: Table<'_>) -> Paging {
    Paging {
        place: table.place.clone(),
        field: table.optional("field"),
        key: table.optional("key"),
        sort: table.or_default("sort"),
        limit: table.optional("limit"),
        upstream: table.or_default("upstream"),
    }
}

fn shell(mut table: Table<'_>) -> Shell {
    Shell {
        command: table.optional("command"),
        positional: table.or_default("positional"),
        columns: table.or_default("columns"),
        view: table.optional("view"),
        wait: table.or_default("wait"),
    }
}

/// Examples stay JSON: the contract tests give their keys a meaning.
fn examples(tool: &mut Table<'_>) -> Vec<At<Map<String, Value>>> {
    let nodes: Vec<At<Content>> = tool.or_default("example");
    let example = |node: Node| {
        let mut table = Table::new(node, tool.reporter);
        if !table.has("recording") && !table.has("world") {
            table.required::<Value>("recording", r#""gocd/25.4.0/area/name""#);
        }
        if !table.has("expect") && !table.has("error") {
            table.required::<Value>("expect", r#"{ field = "value" }"#);
        }
        let keys = [
            "note",
            "arguments",
            "recording",
            "world",
            "as",
            "requests",
            "expect",
            "error",
        ];
        let value = keys
            .into_iter()
            .filter_map(|key| Some((key.to_owned(), table.optional(key)?)))
            .collect();
        At {
            value,
            place: table.place.clone(),
        }
    };
    nodes.into_iter().map(example).collect()
}
