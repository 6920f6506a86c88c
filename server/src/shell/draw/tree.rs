//! Pipelines as a tree, each under the one that feeds it.

use console::style;
use serde_json::Value;

use super::text::{one_line, plain, wrapped};
use super::{Lines, stages};

struct Tree<'a> {
    items: &'a [Value],
    /// Each item's parent, which always comes before it in the list.
    parents: Vec<Option<usize>>,
    width: usize,
}

fn upstream(item: &Value) -> impl Iterator<Item = &Value> {
    item["upstream"].as_array().into_iter().flatten()
}

/// A pipeline with several parents stands once, under the last of them, and names the others.
pub(super) fn draw(items: &[Value], width: usize) -> Lines {
    let parent = |(index, item): (usize, &Value)| {
        let feeds = |earlier: &Value| upstream(item).any(|name| *name == earlier["name"]);
        items[..index].iter().rposition(feeds)
    };
    let tree = Tree {
        items,
        parents: items.iter().enumerate().map(parent).collect(),
        width,
    };
    let mut lines = Lines::new();
    for root in tree.children(None) {
        tree.node(root, "", "", &mut lines);
    }
    lines
}

impl Tree<'_> {
    fn children(&self, parent: Option<usize>) -> Vec<usize> {
        let all = 0..self.items.len();
        all.filter(|index| self.parents[*index] == parent).collect()
    }

    /// `branch` leads to the node's first line, and `trunk` runs beside the rest.
    fn node(&self, index: usize, branch: &str, trunk: &str, lines: &mut Lines) {
        let (item, children) = (&self.items[index], self.children(Some(index)));
        lines.push(format!("{}{}", style(branch).dim(), self.title(index)));

        let margin = format!("{trunk}{}  ", if children.is_empty() { ' ' } else { '│' });
        let room = self.width.saturating_sub(margin.chars().count());
        let details = [
            stages::bar(&item["stages"], room),
            wrapped(&plain(&item["summary"]), room),
        ];
        for line in details.concat() {
            lines.push(format!("{}{line}", style(&margin).dim()));
        }
        for child in &children {
            let (branch, bark) = match children.last() == Some(child) {
                true => ("└─ ", "   "),
                false => ("├─ ", "│  "),
            };
            let (branch, trunk) = (format!("{trunk}{branch}"), format!("{trunk}{bark}"));
            self.node(*child, &branch, &trunk, lines);
        }
    }

    fn title(&self, index: usize) -> String {
        let item = &self.items[index];
        let shown = |value: &Value| one_line(&plain(value));
        let mut parts = vec![
            style(shown(&item["name"])).bold().to_string(),
            stages::coloured("status", &stages::state_of(item).replace('_', " ")),
        ];
        let parent = self.parents[index].map(|parent| &self.items[parent]["name"]);
        let other_parents = upstream(item).filter(|name| Some(*name) != parent);
        let notes = [
            ("run", shown(&item["run"]["counter"])),
            ("in", shown(&item["environment"])),
            ("branch", shown(&item["branch"])),
            ("also after", shown(&other_parents.cloned().collect())),
        ];
        for (label, text) in notes.iter().filter(|(_, text)| !text.is_empty()) {
            parts.push(format!("{} {text}", style(label).dim()));
        }
        parts.join("  ")
    }
}

#[cfg(test)]
mod tests {
    use console::strip_ansi_codes;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_diamond_shows_each_pipeline_once_and_a_cycle_ends() {
        let node = |name: &str, upstream: &[&str]| json!({ "name": name, "upstream": upstream, "status": "passed" });
        let items = [
            node("build", &["deploy"]),
            node("unit", &["build"]),
            node("e2e", &["build"]),
            node("deploy", &["unit", "e2e"]),
        ];
        let lines = draw(&items, 80).join("\n");
        assert_eq!(
            Vec::from_iter(strip_ansi_codes(&lines).lines()),
            [
                "build  passed  also after deploy",
                "├─ unit  passed",
                "└─ e2e  passed",
                "   └─ deploy  passed  also after unit",
            ]
        );
    }
}
