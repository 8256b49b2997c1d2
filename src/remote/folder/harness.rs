//! Who answers a folder's prompts: the stand-in, the real model, or a recording.

use std::io::{Seek, Write};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, RwLock};
use std::time::Duration;
use std::{fs, thread};

use anyhow::Context;

use super::model_call::{COMMAND, ModelAnswer, PROGRAMS, Question, text_of};
use super::recording::Playback;
use super::session::{Harness, Notebook, Session};
use super::{shell, stand_in};
use crate::haggle::{Fault, Played};
use crate::lang::msg;
use crate::system::child::Child;
use crate::system::locked;

/// The model of one agent.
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
        Model {
            session: session.clone(),
            agent: agent.to_owned(),
            command,
            playback: session.recording().playback(agent).into(),
            failure: OnceLock::new(),
            is_over: AtomicBool::new(false),
            thinking: RwLock::default(),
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

    pub fn answer(&self, question: Question) -> ModelAnswer {
        self.notes.asked_a_model();
        let answered = match self.session.settings().harness {
            Harness::StandIn => Ok(stand_in::answer(&question, &self.notes)),
            Harness::Live => self.ask_and_record(&question).map_err(Fault::new),
            Harness::Replay => locked(&self.playback).answer(&question),
        };
        answered.unwrap_or_else(|fault| {
            let answer = ModelAnswer { stderr: format!("{}\n", fault.what), status: 1, ..ModelAnswer::default() };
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

    fn ask_and_record(&self, question: &Question) -> anyhow::Result<ModelAnswer> {
        let answer = self.ask(question).with_context(|| {
            msg!("its model `{}` did not run", "모델 `{}`이(가) 실행되지 않았습니다", question.program)
        })?;
        self.session.recording().write(&self.agent, question, &answer)?;
        Ok(answer)
    }

    fn ask(&self, question: &Question) -> anyhow::Result<ModelAnswer> {
        let mut command = match &self.command {
            Some(line) if question.program == COMMAND => {
                shell::command(&shell::with_arguments(line, &question.arguments))
            }
            _ => {
                anyhow::ensure!(
                    PROGRAMS.contains(&question.program.as_str()),
                    msg!("it is no model", "모델이 아닙니다")
                );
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
            anyhow::ensure!(!self.is_over.load(Relaxed), msg!("the run ended first", "그 전에 실행이 끝났습니다"));
            match child.handle.status() {
                Some(status) => break status,
                None => thread::sleep(Duration::from_millis(5)),
            }
        };
        stdout.rewind().and(stderr.rewind())?;
        Ok(ModelAnswer {
            stdout: text_of(stdout)?,
            stderr: text_of(stderr)?,
            status: status.code().and_then(|code| code.try_into().ok()).unwrap_or(1),
            file: question.answer_file().and_then(|path| fs::read_to_string(question.folder.join(path)).ok()),
        })
    }
}
