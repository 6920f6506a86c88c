//! `forgeline check-config`.

use std::path::Path;

use clap::Command;

use super::{Exit, exit};
use crate::account::Accounts;
use crate::http::Tls;
use crate::settings::Effective;
use crate::shell::output;
use crate::{App, Settings};

pub const NAME: &str = "check-config";

pub fn command() -> Command {
    Command::new(NAME)
        .about("Print the effective settings and where each came from, with secrets masked")
}

pub fn run() -> Result<(), Exit> {
    let loaded = Settings::load()?;
    let width = loaded
        .effective
        .iter()
        .map(|setting| setting.variable.len())
        .max()
        .unwrap_or_default();
    let mut table = format!("{:width$}  {:11}  VALUE\n", "SETTING", "FROM");
    for Effective {
        variable,
        value,
        source,
    } in &loaded.effective
    {
        let value = if value.is_empty() { "(none)" } else { value };
        table += &format!("{variable:width$}  {source:11}  {value}\n");
    }
    output::print(table.as_bytes())?;
    loaded
        .warnings
        .iter()
        .for_each(|warning| exit::warn(warning));

    let log_folder = loaded.settings.log_file.as_deref().and_then(Path::parent);
    if let Some(folder) = log_folder.filter(|folder| !Path::new(".").join(folder).is_dir()) {
        let folder = folder.display();
        return Err(Exit::usage(format!(
            "LOG_FILE: there is no folder {folder}"
        )));
    }
    let app = App::new(loaded.settings)?;
    Accounts::check(&app).map_err(Exit::failure)?;
    Tls::load(&app.settings).map(drop).map_err(Exit::failure)
}
