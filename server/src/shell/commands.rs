//! Builds clap's commands from the registry: `call TOOL`, and the entries' short forms.

use clap::builder::{BoolishValueParser, NonEmptyStringValueParser, PossibleValuesParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use forgeline_registry::TOOLS;
use forgeline_registry::model::{Format, Input, Kind, Tool};

use super::{follow, freeze};

pub const CALL: &str = "call";
/// The option that gives several arguments as one JSON object.
pub const ARGUMENTS: &str = "arguments";

/// Free text that may be longer than this can come from a file.
const SHORT_TEXT: usize = 1024;

pub fn sorted_tools() -> Vec<&'static Tool> {
    let mut tools: Vec<&Tool> = TOOLS.iter().collect();
    tools.sort_by_key(|tool| tool.name);
    tools
}

pub fn tool_named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

pub fn call() -> Command {
    let tools = sorted_tools().into_iter();
    Command::new(CALL)
        .about("Call any tool by its name: call TOOL --argument value")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .disable_help_subcommand(true)
        .subcommand_value_name("TOOL")
        .subcommand_help_heading("Tools")
        .subcommands(tools.map(|tool| command(tool, tool.name, &[])))
}

pub fn short_forms() -> Vec<Command> {
    let words = |tool: &'static Tool| Some((tool.shell.command?.split(' ').collect(), tool));
    let mut forms: Vec<(Vec<&str>, &Tool)> = TOOLS.iter().filter_map(words).collect();
    forms.sort_by(|a, b| a.0.cmp(&b.0));
    branches(&forms, 0)
}

/// One command for each word that the sorted `forms` have at `depth`.
fn branches(forms: &[(Vec<&'static str>, &'static Tool)], depth: usize) -> Vec<Command> {
    let branch = |alike: &[(Vec<&'static str>, &'static Tool)]| {
        let (words, tool) = &alike[0];
        if words.len() == depth + 1 {
            return command(tool, words[depth], tool.shell.positional);
        }
        let children = branches(alike, depth + 1);
        let names: Vec<&str> = children.iter().map(Command::get_name).collect();
        Command::new(words[depth])
            .about(names.join(" | "))
            .subcommand_required(true)
            .arg_required_else_help(true)
            .disable_help_subcommand(true)
            .subcommands(children)
    };
    forms
        .chunk_by(|a, b| a.0[depth] == b.0[depth])
        .map(branch)
        .collect()
}

/// The tool that a parsed command line names, and the matches of its own command.
pub fn chosen(mut matches: &ArgMatches) -> Option<(&'static Tool, &ArgMatches)> {
    let mut words = Vec::new();
    while let Some((word, inner)) = matches.subcommand() {
        words.push(word);
        matches = inner;
    }
    let tool = match words[..] {
        [CALL, name] => tool_named(name),
        _ => {
            let form = words.join(" ");
            TOOLS.iter().find(|tool| tool.shell.command == Some(&form))
        }
    };
    Some((tool?, matches))
}

fn command(tool: &'static Tool, name: &'static str, positional: &[&str]) -> Command {
    let needs: Vec<String> = tool.needs.iter().map(ToString::to_string).collect();
    let mut command = Command::new(name)
        .about(tool.title)
        .long_about(format!("{}\n\n{}", tool.title, tool.description))
        .after_long_help(format!(
            "Tool: {}. Tier: {}. Needs a token for: {}.{}",
            tool.name,
            tool.tier,
            needs.join(" and "),
            if tool.destructive {
                " It asks first; a script gives --yes."
            } else {
                ""
            }
        ));
    let by_position: Vec<&Input> = positional
        .iter()
        .filter_map(|name| tool.inputs.iter().find(|input| input.name == *name))
        .collect();
    // clap takes no required word after an optional one; the registry still asks for it.
    let mut all_required = true;
    for input in &by_position {
        all_required &= input.required && !tool.may_locate(input) && !freeze::takes(tool);
        let required = all_required && !takes_file(&input.kind);
        command = command.arg(argument(tool, input).required(required));
        if !required {
            let by_name = option(tool, input, true).id(option_id(input));
            command = command.arg(by_name.conflicts_with(input.name).hide(true));
        }
    }
    for input in tool.all_inputs() {
        if !positional.contains(&input.name) {
            command = command.arg(option(tool, input, !positional.is_empty()));
        }
        if takes_file(&input.kind) {
            command = command.arg(file_option(input));
        }
    }
    command = command.args(follow::flags(tool)).args(freeze::flags(tool));
    if follow::is_wait(tool) {
        command = command.mut_arg(follow::TIMEOUT, |arg| {
            arg.help("The longest wait; 0 looks once [default: no limit]")
        });
    }
    command.arg(
        Arg::new(ARGUMENTS)
            .long(ARGUMENTS)
            .value_name("JSON")
            .hide_short_help(true)
            .help("Further arguments as one JSON object, or @FILE; an option beats its key"),
    )
}

pub fn long_name(name: &str) -> String {
    name.replace('_', "-")
}

/// An optional word of a short form can also be given as an option.
pub fn option_id(input: &Input) -> String {
    format!("--{}", input.name)
}

pub fn file_id(input: &Input) -> String {
    format!("{}-file", long_name(input.name))
}

pub fn takes_file(kind: &Kind) -> bool {
    match kind {
        Kind::Text {
            format, max_length, ..
        } => *format == Format::Free && *max_length > SHORT_TEXT,
        Kind::Object | Kind::Record(_) => true,
        Kind::List(item) => matches!(item, Kind::Object | Kind::Record(_)),
        Kind::Integer { .. } | Kind::Boolean => false,
    }
}

/// The two fields that `A=B` fills, for a record that begins with two texts.
pub fn pair_fields(kind: &Kind) -> Option<[&'static str; 2]> {
    let is_text = |field: &Input| matches!(field.kind, Kind::Text { .. });
    match kind {
        Kind::Record([first, second, ..]) if is_text(first) && is_text(second) => {
            Some([first.name, second.name])
        }
        _ => None,
    }
}

fn option(tool: &Tool, input: &'static Input, beside_positionals: bool) -> Arg {
    let mut option = argument(tool, input).long(long_name(input.name));
    if input.name.contains('_') {
        option = option.alias(input.name);
    }
    if let Some(alias) = input.alias {
        option = option.visible_alias(long_name(alias));
    }
    let has_stand_in =
        tool.may_locate(input) || (freeze::takes(tool) && input.name == freeze::NAME);
    if input.required
        && !has_stand_in
        && !(beside_positionals && tool.shell.positional.contains(&input.name))
    {
        let file = takes_file(&input.kind).then(|| file_id(input));
        option = option.required_unless_present_any(file.into_iter().chain([ARGUMENTS.into()]));
    }
    match input.kind {
        // Beside positionals, the word after a switch is not its value.
        Kind::Boolean => option
            .num_args(0..=1)
            .default_missing_value("true")
            .require_equals(beside_positionals),
        // Markdown often begins with a dash.
        Kind::Text { .. } if takes_file(&input.kind) => {
            option.allow_hyphen_values(true).value_parser(not_an_option)
        }
        _ => option,
    }
}

/// Without this, `--cause --dry-run` would make a real write.
fn not_an_option(text: &str) -> Result<String, &'static str> {
    let name = text.split('=').next().unwrap_or_default();
    let word = name.trim_start_matches('-');
    let is_option = name.starts_with('-')
        && word.starts_with(|letter: char| letter.is_ascii_lowercase())
        && !word.contains(char::is_whitespace);
    match is_option {
        true => Err("this looks like another option; give the text, or read it from a file"),
        false => Ok(text.to_owned()),
    }
}

fn argument(tool: &Tool, input: &'static Input) -> Arg {
    let argument = Arg::new(input.name)
        .value_name(value_name(input))
        .help(help(input));
    match &input.kind {
        Kind::Text { values, .. } if !values.is_empty() => argument
            .value_parser(PossibleValuesParser::new(values.iter().copied()))
            .ignore_case(true),
        // An unset shell variable must not turn a write's argument into its default.
        Kind::Text { blank: false, .. } if tool.writes() => {
            argument.value_parser(NonEmptyStringValueParser::new())
        }
        Kind::Integer { .. } => argument
            .value_parser(value_parser!(i64))
            .allow_negative_numbers(true),
        Kind::Boolean => argument
            .value_parser(BoolishValueParser::new())
            .hide_possible_values(true),
        Kind::List(_) => argument.action(ArgAction::Append),
        Kind::Text { .. } | Kind::Object | Kind::Record(_) => argument,
    }
}

fn value_name(input: &Input) -> String {
    let item = match &input.kind {
        Kind::List(item) => item,
        kind => kind,
    };
    match (item, pair_fields(item)) {
        (_, Some(fields)) => fields.join("=").to_uppercase(),
        (Kind::Boolean, _) => "BOOL".to_owned(),
        (Kind::Object | Kind::Record(_), _) => "JSON".to_owned(),
        _ => input.name.to_uppercase(),
    }
}

fn help(input: &Input) -> String {
    let mut help = input.description.to_owned();
    if matches!(input.kind, Kind::List(_)) {
        help += " [repeatable]";
    }
    if let Kind::Record(fields) | Kind::List(Kind::Record(fields)) = &input.kind {
        let names: Vec<&str> = fields.iter().map(|field| field.name).collect();
        help += &format!(" [JSON keys: {}]", names.join(", "));
    }
    if let Some(default) = input.default {
        help += &format!(" [default: {}]", default.trim_matches('"'));
    }
    help
}

fn file_option(input: &'static Input) -> Arg {
    Arg::new(file_id(input))
        .long(file_id(input))
        .value_name("FILE")
        .value_hint(ValueHint::FilePath)
        .conflicts_with(input.name)
        .help(format!(
            "Read `{}` from a file; - is standard input",
            input.name
        ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_form_leads_to_its_own_tool() {
        let root = Command::new("forgeline").subcommands(short_forms());
        for tool in TOOLS {
            let Some(form) = tool.shell.command else {
                continue;
            };
            let found = form
                .split(' ')
                .try_fold(&root, |command, word| command.find_subcommand(word));
            let about = found.and_then(Command::get_about).map(ToString::to_string);
            assert_eq!(about.as_deref(), Some(tool.title), "`{form}`");
        }
    }

    #[test]
    fn text_may_begin_with_a_dash_but_not_be_an_option() {
        for text in ["- a point", "---", "-1", "--force is gone", "a=b", ""] {
            assert_eq!(not_an_option(text).as_deref(), Ok(text));
        }
        for option in ["--dry-run", "--dry_run=true", "-y"] {
            assert!(not_an_option(option).is_err(), "{option}");
        }
    }
}
