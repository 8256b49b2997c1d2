//! Command lines, for the shell of this machine.

use std::process::Command;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::domain::pattern;

static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:env +)?([A-Za-z_]\w*)=((?:"[^"]*"|'[^']*'|[^\s"';&|])*) +"#));

/// One word for this system's shell.
pub fn quoted(value: &str) -> String {
    if cfg!(windows) {
        return format!("\"{}\"", value.replace(['"', '%'], ""));
    }
    shlex::try_quote(value).unwrap_or_default().into_owned()
}

/// Fills in the placeholders, in one pass so that no value is read as another placeholder.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r#""\{(\w+)\}"|'\{(\w+)\}'|\{(\w+)\}"#));
    let filled = PLACEHOLDER.replace_all(template, |found: &Captures| {
        let (whole, [name]) = found.extract();
        values.iter().find(|(known, _)| *known == name).map_or(whole.to_owned(), |(_, value)| quoted(value))
    });
    filled.into_owned()
}

pub fn with_arguments(line: &str, arguments: &[String]) -> String {
    arguments.iter().fold(line.to_owned(), |line, word| line + " " + &quoted(word))
}

/// Splits the leading `VAR=value` words from a command.
fn assignments(mut line: &str) -> (Vec<(&str, &str)>, &str) {
    let mut variables = Vec::new();
    while let Some((whole, [name, value])) = ASSIGNMENT.captures(line).map(|found| found.extract()) {
        variables.push((name, value));
        line = &line[whole.len()..];
    }
    (variables, line)
}

fn unquoted(value: &str) -> String {
    shlex::split(value).map_or_else(|| value.to_owned(), |words| words.join(" "))
}

/// Drops the leading variables that are guarded, and words the others for this system's shell.
pub fn without_variables(line: &str, is_guarded: fn(&str) -> bool) -> String {
    let (variables, rest) = assignments(line);
    let worded = |(name, value): (&str, &str)| {
        if cfg!(windows) { format!("set \"{name}={}\" && ", unquoted(value)) } else { format!("{name}={value} ") }
    };
    variables.into_iter().filter(|(name, _)| !is_guarded(name)).map(worded).collect::<String>() + rest
}

/// The `HARNESS_CMD` that a folder's commands set for themselves.
pub fn harness_command<'a>(commands: impl Iterator<Item = &'a str>) -> Option<String> {
    let own = commands.flat_map(|line| assignments(line).0).find(|(name, _)| *name == "HARNESS_CMD");
    own.map(|(_, value)| unquoted(value))
}

/// The shell that Python's `shell=True` starts, and so the kit.
pub fn command(line: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/S /C \"{line}\""));
    #[cfg(not(windows))]
    command.args(["-c", line]);
    command
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn values_stay_one_word() {
        let values = [("item", "a; {budget}"), ("budget", "9")];
        assert_eq!(fill(r#"go {item} "{item}" {budget} ${HOME}"#, &values), "go 'a; {budget}' 'a; {budget}' 9 ${HOME}");
    }

    #[test]
    fn a_command_cannot_set_what_we_guard() {
        let line = r#"MODE="a b" HARNESS_CMD='/bin/model -p' OPENAI_API_KEY=k MARKET_URL=x N=2 go X=1"#;
        assert_eq!(without_variables(line, crate::remote::folder::environment::is_guarded), r#"MODE="a b" N=2 go X=1"#);
    }
}
