//! Finds the Python for a folder, and makes commands that were written on another machine name it.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::Context;
use regex::{Captures, Regex};

use super::copy::WorkingCopy;
use super::environment;
use super::manifest::Manifest;
use super::process::Process;
use crate::domain::pattern;
use crate::lang::{Message, msg};
use crate::remote::log::Log;
use crate::remote::model::Patience;
use crate::remote::session::Notebook;
use crate::remote::shell::quoted;
use crate::remote::{patience, python};
use crate::system::locked;

const PROBE_SECONDS: f64 = 20.0;

/// A word of a command, quoted or bare, with the version flag that only the `py` launcher takes.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"((?:"[^"\n]*"|'[^'\n]*'|[^\s"';&|()=`])+)( +-3(?:\.\d+)?\b)?"#));
static INTERPRETER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(^|[/\\])(python[\d.]*|py)(\.exe)?$"));
static ACTIVATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)(^|\s)(source|\.|call) +\S*[/\\]activate(\.bat)?["']?"#));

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
    /// Before 3.10, which the course's code and the A2A SDK need.
    is_old: bool,
}

/// Asks an interpreter where it really is, once: a version manager's shim would not find it from the scratch home.
fn located(candidate: &Path, copy: &WorkingCopy) -> Option<Located> {
    static KNOWN: Mutex<BTreeMap<PathBuf, Arc<OnceLock<Option<Located>>>>> = Mutex::new(BTreeMap::new());
    let ask = || {
        let probe = "import site,sys;print(sys.executable);print(site.getuserbase());print(sys.version_info<(3,10))";
        let mut command = Command::new(candidate);
        command.args(["-I", "-B", "-X", "utf8", "-c", probe]);
        environment::confine_probe(&mut command, copy, candidate.starts_with(copy.original()));
        let process = Process::spawn(command, Log::default()).ok()?;
        process.wait(Patience::new(patience(PROBE_SECONDS), None)).ok().filter(|status| status.success())?;
        let printed = process.output();
        let mut lines = printed.lines().rev();
        Some(Located { is_old: lines.next()? == "True", user_base: lines.next()?.into(), path: lines.next()?.into() })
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
        let is_too_old =
            !is_path && as_named.as_ref().is_some_and(|named| named.is_old) && python::interpreter().is_ok();
        let found = match env::var_os("TRUSTMARKET_PYTHON") {
            _ if is_path && as_named.is_some() => as_named.clone(),
            Some(_) => None,
            None if is_too_old => own(),
            None => own().or(as_named.clone()),
        };
        let Located { path, user_base, is_old } = match found {
            Some(found) => found,
            None => located(python::interpreter()?, copy)
                .context(msg!("Python did not start", "Python이 실행되지 않습니다"))?,
        };
        let used = path.display();
        if as_named.is_none() {
            notes.add(msg!(
                "`{named}` is no working Python on this machine, so {used} ran it",
                "이 컴퓨터에서는 `{named}` 명령이 동작하지 않아 대신 쓴 Python: {used}"
            ));
        } else if is_old {
            notes.add(msg!(
                "{used} ran it, and is older than Python 3.10",
                "3.10보다 오래된 Python으로 실행했습니다: {used}"
            ));
        } else if is_too_old {
            notes.add(msg!(
                "`{named}` is older than Python 3.10 on this machine, so {used} ran it",
                "이 컴퓨터의 `{named}` 명령은 3.10보다 오래되어 대신 쓴 Python: {used}"
            ));
        }
        Ok(Python { path: Some(path), user_base: Some(user_base), ..none })
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Puts this interpreter for every other, and the copy for the original folder.
    pub fn adapt(&self, script: &str) -> String {
        let original = self.original.to_string_lossy();
        let copy = self.copy.to_string_lossy();
        let script = ACTIVATION.replace_all(script, if cfg!(windows) { "${1}cd ." } else { "${1}true" });
        let adapted = WORD.replace_all(&script, |word: &Captures| match self.path().zip(interpreter_in(word)) {
            Some((path, _)) => quoted(&path.to_string_lossy()),
            None => self.with_own_slashes(&word[0]).replace(&*original, &copy),
        });
        adapted.into_owned()
    }

    /// A path that was written on Windows, such as `src\buyer.py`, if the folder has such a file.
    fn with_own_slashes(&self, word: &str) -> String {
        let slashed = word.replace('\\', "/");
        let is_path = cfg!(unix) && slashed != word && self.copy.join(slashed.replace(['"', '\''], "")).exists();
        if is_path { slashed } else { word.to_owned() }
    }

    /// How to install the package that a traceback misses.
    pub fn install_hint(&self, output: &str) -> Option<Message> {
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
        Some(msg!(
            "if a package is missing, install it with: {python} -m pip install {package}",
            "패키지가 없다면 이렇게 설치하세요: {python} -m pip install {package}"
        ))
    }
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
}
