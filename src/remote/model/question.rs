//! One call to a language model, in the shape of a call to a program.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::{Ask, Unusable};

/// The variable that tells where the run listens.
pub const ADDRESS: &str = "TRUSTMARKET_MODEL_RELAY";
/// What `HARNESS_CMD` is set to.
pub const COMMAND: &str = "trustmarket-model";
pub const PROGRAMS: [&str; 3] = [COMMAND, "claude", "codex"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Question {
    pub program: String,
    pub arguments: Vec<String>,
    pub stdin: String,
    /// Where the program runs. With none, it gets an empty folder.
    pub folder: Option<PathBuf>,
    #[serde(skip)]
    pub choices: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ModelAnswer {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
    /// What goes in [`Question::answer_file`].
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unusable: Option<Unusable>,
}

impl ModelAnswer {
    pub fn failure(why: impl std::fmt::Display) -> Self {
        ModelAnswer { stderr: format!("{why}\n"), status: 1, ..ModelAnswer::default() }
    }
}

impl Question {
    pub fn of(ask: Ask) -> Self {
        Question { program: COMMAND.to_owned(), stdin: ask.prompt, choices: ask.choices, ..Question::default() }
    }

    /// What it says to the model, less the program's flags.
    pub fn words(&self) -> String {
        let is_prose = |word: &&String| word.contains(char::is_whitespace) && Some(word.as_str()) != self.answer_file();
        let parts = self.arguments.iter().filter(is_prose).chain([&self.stdin]).filter(|part| !part.is_empty());
        Vec::from_iter(parts.map(String::as_str)).join("\n\n").replace("\r\n", "\n")
    }

    /// `text` as the program that was called would give it.
    pub fn answered_with(&self, text: String) -> ModelAnswer {
        let has = |flag: &str| self.arguments.iter().any(|word| word == flag);
        let stdout = match self.program.as_str() {
            "claude" if has("json") || has("--output-format=json") || has("stream-json") => {
                json!({"type": "result", "subtype": "success", "is_error": false, "result": text}).to_string()
            }
            "codex" if has("--json") => {
                json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}}).to_string()
            }
            _ => text.clone(),
        };
        ModelAnswer { stdout: stdout + "\n", file: self.answer_file().map(|_| text), ..ModelAnswer::default() }
    }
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

/// The most that a prompt or an answer may hold.
pub const TEXT_BYTES: usize = 8 << 20;

pub fn text_of(source: impl std::io::Read) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut source.take(TEXT_BYTES as u64), &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
