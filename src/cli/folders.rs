//! The flags for students' folders, and what the user is told about them.

use std::path::PathBuf;

use crate::remote::folder::{Harness, Session, Settings};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Students' folders")]
pub struct Flags {
    /// Who answers when a folder asks a language model
    #[arg(long, value_enum, ignore_case = true, default_value = "stand-in")]
    harness: Harness,
    /// The file that a live run adds its answers to, and a replay reads
    #[arg(long, value_name = "FILE", default_value = "results/recording.jsonl")]
    recording: PathBuf,
    /// Start without the folder's memory: the files named, or those whose names suggest it
    #[arg(long, value_name = "FILE,...", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    fresh_memory: Option<Vec<String>>,
}

impl Flags {
    pub fn session(&self) -> anyhow::Result<Session> {
        let Flags { harness, recording, fresh_memory } = self.clone();
        Session::new(Settings { harness, recording, fresh_memory })
    }
}
