//! A model that is a program: `HARNESS_CMD`, `claude` or `codex`.

use std::io::{Seek, Write};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, ensure};

use super::live::{Attempt, Setback, timed_out, without_keys};
use super::question::{COMMAND, ModelAnswer, PROGRAMS, Question, text_of};
use crate::domain::{clipped, printable};
use crate::lang::msg;
use crate::remote::shell;
use crate::system::child::Child;

/// Each program, with the arguments that make it answer the prompt on its input.
const USUAL: [(&str, &[&str]); 2] = [("claude", &["-p"]), ("codex", &["exec", "--skip-git-repo-check", "-"])];

fn program(name: &str, arguments: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> anyhow::Result<Command> {
    let not_found = || msg!("the model `{name}` is not on the path", "모델 `{name}` 프로그램을 찾을 수 없습니다");
    let mut command = Command::new(which::which(name).with_context(not_found)?);
    command.args(arguments);
    Ok(command)
}

fn command_for(question: &Question, line: Option<&str>) -> anyhow::Result<Command> {
    ensure!(PROGRAMS.contains(&question.program.as_str()), msg!("it is no model", "모델이 아닙니다"));
    match line {
        _ if question.program != COMMAND => program(&question.program, &question.arguments),
        Some(line) => Ok(shell::command(&shell::with_arguments(line, &question.arguments))),
        None => USUAL.iter().find_map(|(name, arguments)| program(name, *arguments).ok()).context(msg!(
            "there is no model: set TRUSTMARKET_MODEL_URL and TRUSTMARKET_MODEL, or HARNESS_CMD, or install `claude` or `codex`",
            "모델이 없습니다. TRUSTMARKET_MODEL_URL과 TRUSTMARKET_MODEL, 또는 HARNESS_CMD를 정하거나 `claude`나 `codex`를 설치하세요"
        )),
    }
}

/// `line` is the real `HARNESS_CMD`.
pub fn ask(question: &Question, line: Option<&str>, wait: Duration, is_over: &AtomicBool) -> anyhow::Result<Attempt> {
    let mut command = command_for(question, line)?;
    // Files cannot fill up and block, as three pipes could.
    let [mut stdin, mut stdout, mut stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(question.stdin.as_bytes())?;
    stdin.rewind()?;
    // A prompt holds strangers' words, so a program with tools must find none of the user's files around it.
    let empty = tempfile::tempdir()?;
    let folder = question.folder.as_deref().unwrap_or(empty.path());
    command.current_dir(folder).stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let started = Instant::now();
    let child = Child::spawn(command)?;
    let status = loop {
        ensure!(!is_over.load(Relaxed), msg!("the run ended first", "그 전에 실행이 끝났습니다"));
        match child.handle.status() {
            Some(status) => break status,
            None if started.elapsed() > wait => return Ok(timed_out(wait)),
            None => thread::sleep(Duration::from_millis(5)),
        }
    };
    stdout.rewind().and(stderr.rewind())?;
    let file = question.answer_file().and_then(|path| fs::read_to_string(folder.join(path)).ok());
    let answer = ModelAnswer {
        stdout: without_keys(&text_of(stdout)?),
        stderr: without_keys(&text_of(stderr)?),
        status: status.code().and_then(|code| code.try_into().ok()).unwrap_or(1),
        file: file.as_deref().map(without_keys),
        unusable: None,
    };
    // A strategy that started the program itself sees how it ended, and may have a use for that.
    if status.success() || question.folder.is_some() {
        return Ok(Attempt::Answered { answer, tokens: [0, 0] });
    }
    let said = printable(clipped(format!("{} {}", answer.stderr, answer.stdout).trim(), 300));
    let why = msg!("its program ended with {status}: {said}", "프로그램이 실패했습니다({status}): {said}");
    Ok(Attempt::Failed { setback: Setback::ServerError, why, pause: None })
}
