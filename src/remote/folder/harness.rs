//! A folder's language model. This program is put on the folder's path as `claude`, `codex` and `HARNESS_CMD`.
//! Started under such a name, it passes the prompt to the run that started the folder, which alone has the user's keys.

use std::io::{self, IsTerminal, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, RwLock};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::recording::Playback;
use super::session::{Notebook, locked};
use super::{Harness, Session, script, stand_in, switchboard};
use crate::haggle::{Fault, Played};
use crate::system::child::Child;
use crate::system::terminal;

/// The variable that tells where the run listens.
pub const ADDRESS: &str = "TRUSTMARKET_MODEL";
/// What `HARNESS_CMD` is set to.
pub const COMMAND: &str = "trustmarket-model";
const PROGRAMS: [&str; 3] = [COMMAND, "claude", "codex"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Question {
    pub program: String,
    pub arguments: Vec<String>,
    pub stdin: String,
    pub folder: PathBuf,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Answer {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
    /// What goes in [`Question::answer_file`].
    pub file: Option<String>,
}

impl Question {
    /// The file in which `codex` is told to leave its answer.
    pub fn answer_file(&self) -> Option<&str> {
        let flag = self.arguments.iter().position(|word| word == "-o" || word == "--output-last-message")?;
        self.arguments.get(flag + 1).map(String::as_str)
    }

    /// The prompt may be an argument or come on stdin, so all of them count.
    pub fn prompt(&self) -> String {
        let words = self.arguments.iter().map(String::as_str).filter(|word| Some(*word) != self.answer_file());
        words.chain([self.stdin.as_str()]).collect::<Vec<_>>().join("\n").replace("\r\n", "\n")
    }
}

pub fn install(bin: &Path) -> anyhow::Result<()> {
    let ourselves = env::current_exe()?;
    for program in PROGRAMS {
        let path = bin.join(program).with_extension(env::consts::EXE_EXTENSION);
        #[cfg(unix)]
        std::os::unix::fs::symlink(&ourselves, path)?;
        // Python finds no `.cmd` file without a shell, and would go on to the real model.
        #[cfg(windows)]
        fs::hard_link(&ourselves, &path).or_else(|_| fs::copy(&ourselves, &path).map(drop))?;
    }
    Ok(())
}

/// Plays the model if this program was started under a model's name.
pub fn answer_as_model() -> Option<ExitCode> {
    let program = Path::new(&env::args_os().next()?).file_stem()?.to_string_lossy().to_lowercase();
    PROGRAMS.contains(&program.as_str()).then(|| {
        relay(program).unwrap_or_else(|error| {
            terminal::warn(format!("trustmarket stands in for the model here, and failed: {error:#}"));
            ExitCode::FAILURE
        })
    })
}

fn relay(program: String) -> anyhow::Result<ExitCode> {
    let arguments = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let stdin = if io::stdin().is_terminal() { String::new() } else { text_of(io::stdin())? };
    let question = Question { program, arguments, stdin, folder: env::current_dir()? };
    let address = env::var(ADDRESS).context(ADDRESS)?;
    let (port, path) = address.split_once(' ').context(ADDRESS)?;
    let reply = text_of(switchboard::call(port.parse()?, "POST", path, &serde_json::to_string(&question)?)?)?;
    let answer: Answer = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap_or_default().1)?;
    question.answer_file().zip(answer.file).map(|(path, text)| fs::write(path, text)).transpose()?;
    io::stdout().write_all(answer.stdout.as_bytes())?;
    io::stderr().write_all(answer.stderr.as_bytes())?;
    Ok(answer.status.into())
}

fn text_of(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(8 << 20).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The run's end of the line, for one agent.
pub struct Model {
    session: Session,
    agent: String,
    /// The real `HARNESS_CMD`.
    command: Option<String>,
    playback: Mutex<Playback>,
    failure: OnceLock<Box<Fault>>,
    is_over: AtomicBool,
    /// Read while a real model runs.
    thinking: RwLock<()>,
    notes: Notebook,
}

impl Model {
    pub fn new(session: &Session, agent: &str, command: Option<String>, notes: Notebook) -> Self {
        let (playback, (failure, is_over, thinking)) = (session.recording().playback(agent).into(), Default::default());
        Model {
            session: session.clone(),
            agent: agent.to_owned(),
            command,
            playback,
            failure,
            is_over,
            thinking,
            notes,
        }
    }

    /// Whether to set `HARNESS_CMD`. With no real one behind it, a live folder must fall back on its own default.
    pub fn has_command(&self) -> bool {
        match self.session.settings().harness {
            Harness::StandIn => true,
            Harness::Live => self.command.is_some(),
            Harness::Replay => locked(&self.playback).went_through(COMMAND),
        }
    }

    pub fn answer(&self, question: Question) -> Answer {
        self.notes.asked_a_model();
        let answered = match self.session.settings().harness {
            Harness::StandIn => Ok(stand_in::answer(&question, &self.notes)),
            Harness::Live => self.ask_and_record(&question).map_err(|error| Fault::new(format!("{error:#}"))),
            Harness::Replay => locked(&self.playback).answer(&question),
        };
        answered.unwrap_or_else(|fault| {
            let answer = Answer { stderr: format!("{}\n", fault.what), status: 1, ..Answer::default() };
            self.failure.get_or_init(|| fault);
            answer
        })
    }

    /// A folder may swallow its model's error and play on, which would pass for the model's own play.
    pub fn check(&self) -> Played<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Stops any real model that is still thinking.
    pub fn hang_up(&self) {
        self.is_over.store(true, Relaxed);
        drop(self.thinking.write());
    }

    fn ask_and_record(&self, question: &Question) -> anyhow::Result<Answer> {
        let answer = self.ask(question).with_context(|| format!("its model `{}` did not run", question.program))?;
        self.session.recording().write(&self.agent, question, &answer)?;
        Ok(answer)
    }

    fn ask(&self, question: &Question) -> anyhow::Result<Answer> {
        let mut command = match &self.command {
            Some(line) if question.program == COMMAND => {
                script::shell(&script::with_arguments(line, &question.arguments))
            }
            _ => {
                anyhow::ensure!(PROGRAMS.contains(&question.program.as_str()), "it is no model");
                let mut command = Command::new(which::which(&question.program)?);
                command.args(&question.arguments);
                command
            }
        };
        // Files cannot fill up and block, as three pipes could.
        let [mut stdin, mut stdout, mut stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        stdin.write_all(question.stdin.as_bytes())?;
        stdin.rewind()?;
        command.current_dir(&question.folder).stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let _thinking = self.thinking.read();
        let child = Child::spawn(command)?;
        let status = loop {
            anyhow::ensure!(!self.is_over.load(Relaxed), "the run ended first");
            match child.handle.status() {
                Some(status) => break status,
                None => thread::sleep(Duration::from_millis(5)),
            }
        };
        stdout.rewind().and(stderr.rewind())?;
        Ok(Answer {
            stdout: text_of(stdout)?,
            stderr: text_of(stderr)?,
            status: status.code().and_then(|code| code.try_into().ok()).unwrap_or(1),
            file: question.answer_file().and_then(|path| fs::read_to_string(question.folder.join(path)).ok()),
        })
    }
}
