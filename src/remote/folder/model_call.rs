//! One call of a folder's to its language model.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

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
    pub folder: PathBuf,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ModelAnswer {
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

/// The most that a prompt or an answer may hold.
pub const TEXT_BYTES: usize = 8 << 20;

pub fn text_of(source: impl std::io::Read) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut source.take(TEXT_BYTES as u64), &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
