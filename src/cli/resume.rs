//! The folders that a tournament has finished, kept beside its output so that a stopped one can go on.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::domain::sha256_hex;
use crate::lab::entrant::Entrant;
use crate::lab::score_probe::Figures;
use crate::remote::session::StrategyNotes;
use crate::system::out_dir::beside;
use crate::system::{cannot_write, write_whole};

#[derive(Serialize, Deserialize)]
pub struct Finished {
    /// Of the folder as it was played.
    pub digest: String,
    pub runs: Vec<Vec<Figures>>,
    pub notes: StrategyNotes,
}

pub struct Progress {
    folder: PathBuf,
    /// All that a result depends on, but the entrant.
    settings: Value,
    /// The files that this tournament has read or written.
    used: Vec<PathBuf>,
}

impl Progress {
    pub fn beside(out: &Path, settings: Value) -> anyhow::Result<Self> {
        Ok(Progress { folder: beside(out, "-unfinished")?, settings, used: Vec::new() })
    }

    pub fn file_of(&mut self, entrant: &Entrant) -> PathBuf {
        let key = json!([env!("CARGO_PKG_VERSION"), self.settings, entrant.role, entrant.strategy]);
        let file = self.folder.join(format!("{}.json", &sha256_hex(key.to_string())[..32]));
        self.used.push(file.clone());
        file
    }

    /// None if there is none, or if it is damaged: the folder is then simply played.
    pub fn read(file: &Path) -> Option<Finished> {
        serde_json::from_slice(&fs::read(file).ok()?).ok()
    }

    pub fn write(&self, file: &Path, finished: &Finished) -> anyhow::Result<()> {
        fs::create_dir_all(&self.folder).with_context(|| cannot_write(&self.folder))?;
        write_whole(file, &serde_json::to_vec(finished)?)
    }

    /// Once the result is written. What a stopped tournament with other settings has left stays.
    pub fn clear(self) {
        for file in &self.used {
            let _ = fs::remove_file(file);
        }
        let _ = fs::remove_dir(&self.folder);
    }
}
