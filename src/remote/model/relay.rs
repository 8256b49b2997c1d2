//! This program is put on a strategy's path as `claude`, `codex` and `HARNESS_CMD`. Started under such a name, it passes
//! the prompt to the run that started the strategy, which alone has the user's keys.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use anyhow::Context;

use super::question::{ADDRESS, ModelAnswer, PROGRAMS, Question, TEXT_BYTES, text_of};
use crate::a2a::http::{client_for, read_json, runtime};
use crate::lang::msg;
use crate::system::terminal;

/// The run ends the strategy long before this.
const LONGEST_WAIT: Duration = Duration::from_secs(86_400);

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
    if !PROGRAMS.contains(&program.as_str()) {
        return None;
    }
    Some(relay(program).unwrap_or_else(|error| {
        terminal::warn(msg!(
            "trustmarket stands in for the model here, and failed: {error:#}",
            "모델을 대신하던 trustmarket이 실패했습니다: {error:#}"
        ));
        ExitCode::FAILURE
    }))
}

fn relay(program: String) -> anyhow::Result<ExitCode> {
    let arguments = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let stdin = if io::stdin().is_terminal() { String::new() } else { text_of(io::stdin())? };
    let question = Question { program, arguments, stdin, folder: Some(env::current_dir()?), choices: Vec::new() };
    let url = env::var(ADDRESS).context(ADDRESS)?;
    let request = client_for(&url)?.post(&url).json(&question);
    let answer: ModelAnswer = runtime().block_on(read_json(request, LONGEST_WAIT, 4 * TEXT_BYTES))?;
    if let Some((path, text)) = question.answer_file().zip(answer.file) {
        fs::write(path, text)?;
    }
    io::stdout().write_all(answer.stdout.as_bytes())?;
    io::stderr().write_all(answer.stderr.as_bytes())?;
    Ok(answer.status.into())
}
