//! Makes shell commands that were written on another machine run on this one.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::Context;
use regex::{Captures, Regex};

use super::copy::WorkingCopy;
use super::process::{Log, Process};
use super::session::{Notebook, locked};
use super::{Manifest, environment};
use crate::remote::{patience, python};

const PROBE_SECONDS: f64 = 20.0;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

/// A word of a command, quoted or bare, with the version flag that only the `py` launcher takes.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"((?:"[^"\n]*"|'[^'\n]*'|[^\s"';&|()=`])+)( +-3(?:\.\d+)?\b)?"#));
static INTERPRETER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(^|[/\\])(python[\d.]*|py)(\.exe)?$"));
static ACTIVATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)(^|\s)(source|\.|call) +\S*[/\\]activate(\.bat)?["']?"#));
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:env +)?([A-Za-z_]\w*)=((?:"[^"]*"|'[^']*'|[^\s"';&|])*) +"#));

/// The interpreter that stands wherever a folder's commands name one.
pub struct Python {
    /// None if the folder names none.
    path: Option<PathBuf>,
    /// Where `pip install --user` puts packages for it.
    pub user_base: Option<PathBuf>,
    original: PathBuf,
    copy: PathBuf,
}

#[derive(Clone)]
struct Located {
    path: PathBuf,
    user_base: PathBuf,
}

/// Asks an interpreter where it really is, once: a version manager's shim would not find it from the scratch home.
fn located(candidate: &Path, copy: &WorkingCopy) -> Option<Located> {
    static KNOWN: Mutex<BTreeMap<PathBuf, Arc<OnceLock<Option<Located>>>>> = Mutex::new(BTreeMap::new());
    let ask = || {
        let probe = "import site,sys;print(sys.executable);print(site.getuserbase())";
        let mut command = Command::new(candidate);
        command.args(["-I", "-B", "-X", "utf8", "-c", probe]);
        environment::confine_probe(&mut command, copy, candidate.starts_with(copy.original()));
        let process = Process::spawn(command, Arc::new(Log::new(None))).ok()?;
        process.wait(patience(PROBE_SECONDS)).ok().filter(|status| status.success())?;
        let printed = process.output();
        let mut lines = printed.lines().rev().map(PathBuf::from);
        Some(Located { user_base: lines.next()?, path: lines.next()? })
    };
    let answer = locked(&KNOWN).entry(candidate.to_owned()).or_default().clone();
    answer.get_or_init(ask).clone()
}

fn interpreter_in(word: &Captures) -> Option<String> {
    Some(word[1].replace(['"', '\''], "")).filter(|name| INTERPRETER.is_match(name))
}

impl Python {
    /// The one that the folder names, if it works here, since that one has the folder's packages.
    pub fn find(manifest: &Manifest, copy: &WorkingCopy, notes: &Notebook) -> anyhow::Result<Self> {
        let none = Python { path: None, user_base: None, original: copy.original().to_owned(), copy: copy.folder() };
        let scripts = copy.scripts();
        let mut texts = manifest.commands().chain(scripts.iter().map(|(_, text)| text.as_str()));
        let Some(named) = texts.find_map(|text| WORD.captures_iter(text).find_map(|word| interpreter_in(&word))) else {
            return Ok(none);
        };
        let is_path = named.contains(['/', '\\']);
        let as_named = located(&if is_path { copy.original().join(&named) } else { named.clone().into() }, copy);
        let own = || {
            let places = [".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe", "venv/Scripts/python.exe"];
            places.iter().find_map(|place| located(&copy.original().join(place), copy))
        };
        let found = match env::var_os("TRUSTMARKET_PYTHON") {
            _ if is_path && as_named.is_some() => as_named.clone(),
            Some(_) => None,
            None => own().or(as_named.clone()),
        };
        let Located { path, user_base } = match found {
            Some(found) => found,
            None => located(python::interpreter()?, copy).context("Python did not start")?,
        };
        if as_named.is_none() {
            notes.add(format!("`{named}` is no working Python on this machine, so {} ran it", path.display()));
        }
        Ok(Python { path: Some(path), user_base: Some(user_base), ..none })
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Puts this interpreter for every other, and the copy for the original folder.
    pub fn adapt(&self, script: &str) -> String {
        let (original, copy) = (self.original.to_string_lossy(), self.copy.to_string_lossy());
        let script = ACTIVATION.replace_all(script, if cfg!(windows) { "${1}cd ." } else { "${1}true" });
        let adapted = WORD.replace_all(&script, |word: &Captures| match self.path().zip(interpreter_in(word)) {
            Some((path, _)) => quoted(&path.to_string_lossy()),
            None => word[0].replace(&*original, &copy),
        });
        adapted.into_owned()
    }

    /// How to install the package that a traceback misses.
    pub fn install_hint(&self, output: &str) -> Option<String> {
        static MISSING: LazyLock<Regex> = LazyLock::new(|| pattern(r"No module named '?(\w+)"));
        let package = match MISSING.captures(output)?.get(1)?.as_str() {
            "a2a" => r#""a2a-sdk[http-server]""#,
            "dotenv" => "python-dotenv",
            "google" => "protobuf",
            "jwt" => "pyjwt",
            "nacl" => "pynacl",
            "sklearn" => "scikit-learn",
            "yaml" => "pyyaml",
            module => module,
        };
        let python = self.path().map_or("python".into(), |path| quoted(&path.to_string_lossy()));
        Some(format!("if a package is missing, install it with: {python} -m pip install {package}"))
    }
}

/// One word for this system's shell.
fn quoted(value: &str) -> String {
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

/// Drops the leading variables that would undo the safe environment, and words the others for this system's shell.
pub fn without_unsafe_variables(line: &str) -> String {
    let (variables, rest) = assignments(line);
    let worded = |(name, value): (&str, &str)| match cfg!(windows) {
        true => format!("set \"{name}={}\" && ", unquoted(value)),
        false => format!("{name}={value} "),
    };
    variables.into_iter().filter(|(name, _)| !environment::is_guarded(name)).map(worded).collect::<String>() + rest
}

/// The real model's command: the folder's own `HARNESS_CMD`, or the user's.
pub fn harness_command(manifest: &Manifest) -> Option<String> {
    let own = manifest.commands().flat_map(|line| assignments(line).0).find(|(name, _)| *name == "HARNESS_CMD");
    own.map(|(_, value)| unquoted(value)).or_else(|| env::var("HARNESS_CMD").ok())
}

/// The shell that Python's `shell=True` starts, and so the kit.
pub fn shell(line: &str) -> Command {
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
    fn every_way_to_name_an_interpreter_gets_ours() {
        let python = Python {
            path: Some("/our python".into()),
            user_base: None,
            original: "/mine".into(),
            copy: "/copy".into(),
        };
        for (written, run) in [
            ("/Users/a/miniconda3/bin/python3.12 buyer.py", "'/our python' buyer.py"),
            (r#""C:\Program Files\Python312\python.exe" buyer.py"#, "'/our python' buyer.py"),
            (r".venv\Scripts\python buyer.py -3", "'/our python' buyer.py -3"),
            ("py -3.12 buyer.py", "'/our python' buyer.py"),
            (r#"A=1 "$HERE"/.venv/bin/python /mine/buyer.py"#, "A=1 '/our python' /copy/buyer.py"),
            ("source .venv/bin/activate && python -u happy.py", "true && '/our python' -u happy.py"),
        ] {
            assert_eq!(python.adapt(written), run);
        }
    }

    #[test]
    fn values_stay_one_word() {
        let values = [("item", "a; {budget}"), ("budget", "9")];
        assert_eq!(fill(r#"go {item} "{item}" {budget} ${HOME}"#, &values), "go 'a; {budget}' 'a; {budget}' 9 ${HOME}");
    }

    #[test]
    fn a_command_cannot_set_what_we_guard() {
        let line = r#"MODE="a b" HARNESS_CMD='/bin/model -p' OPENAI_API_KEY=k MARKET_URL=x N=2 go X=1"#;
        assert_eq!(without_unsafe_variables(line), r#"MODE="a b" N=2 go X=1"#);
    }
}
