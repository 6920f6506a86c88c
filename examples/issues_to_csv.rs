//! Writes every issue of a repository as CSV, for a spreadsheet.
//!
//! ```sh
//! FORGEJO_BASE_URL=https://forge.example.com FORGEJO_TOKEN=… cargo run -p forgeline-sdk --example issues_to_csv -- acme/shop
//! ```

use std::error::Error;
use std::io::Write;

use forgeline_sdk::TryStreamExt;
use forgeline_sdk::forgejo::Client;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let repository = std::env::args().nth(1).unwrap_or_default();
    let (owner, name) = repository
        .split_once('/')
        .ok_or("usage: issues_to_csv OWNER/REPOSITORY")?;
    export(&Client::from_env()?, owner, name, std::io::stdout()).await
}

pub async fn export(
    forge: &Client,
    owner: &str,
    name: &str,
    out: impl Write,
) -> Result<(), Box<dyn Error>> {
    let mut issues = forge
        .issue_list_issues()
        .owner(owner)
        .repo(name)
        .state("all")
        .type_("issues")
        .items();
    // Fetched before anything is written, so that a refusal leaves no empty table.
    let mut next = issues.try_next().await?;
    let mut table = csv::Writer::from_writer(out);
    table.write_record(["number", "state", "title", "author", "labels", "created"])?;
    while let Some(issue) = next {
        let labels: Vec<_> = issue.labels.into_iter().map(|label| label.name).collect();
        let cells = [
            Some(issue.number.to_string()),
            issue.state.map(|state| state.to_string()),
            issue.title.map(as_text),
            issue.user.map(|user| as_text(user.login)),
            Some(as_text(labels.join(", "))),
            issue.created_at.map(|time| time.to_rfc3339()),
        ];
        table.write_record(cells.map(Option::unwrap_or_default))?;
        next = issues.try_next().await?;
    }
    Ok(table.flush()?)
}

/// A spreadsheet would run a title such as `=HYPERLINK(…)`, and turn `007` or `1/2` into a number or
/// a date. A leading apostrophe stops both.
fn as_text(cell: String) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']);
    let is_numeric = cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic);
    if is_formula || is_numeric {
        return format!("'{cell}");
    }
    cell
}
