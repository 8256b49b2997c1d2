//! A value in a file that is only ever replaced whole, so that a kill leaves the old one or the new one.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Agent;
use crate::system::{read_text, terminal};

const MEMORY_BYTES: u64 = 256 << 20;
/// How many visits an agent remembers. This bounds the time that it takes to start.
pub const VISITS_KEPT: usize = 10_000;

pub struct Memory<T> {
    pub kept: T,
    path: PathBuf,
    /// The system lets go of it when the process ends, however that happens.
    _lock: File,
}

impl<T: Default + Serialize + DeserializeOwned> Memory<T> {
    pub fn open(agent: &Agent) -> anyhow::Result<Self> {
        let (path, lock) = (agent.file("json"), agent.file("lock"));
        let lock = lock.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(&lock));
        let _lock = lock.with_context(|| format!("cannot write {}; choose a folder with --memory", path.display()))?;
        match _lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another trustmarket is using {}; give this one its own --name or --memory", path.display())
            }
            locked => locked?,
        }
        let damaged = || format!("{} is damaged; move it away to start afresh", path.display());
        let kept = match path.exists() {
            true => serde_json::from_str(&read_text(&path, MEMORY_BYTES)?).with_context(damaged)?,
            false => T::default(),
        };
        Ok(Memory { kept, path, _lock })
    }

    /// A deal is done by now, so a full disk must not keep its receipt from anyone.
    pub fn save(&self) {
        if let Err(error) = self.write() {
            terminal::warn(format!("warning: cannot save {}: {error}", self.path.display()));
        }
    }

    fn write(&self) -> std::io::Result<()> {
        let aside = self.path.with_extension("partial");
        let mut file = File::create(&aside)?;
        file.write_all(&serde_json::to_vec(&self.kept)?)?;
        file.sync_all()?;
        drop(file);
        fs::rename(aside, &self.path)
    }
}
