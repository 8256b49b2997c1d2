//! A value in a file that is only ever replaced whole, so that a kill leaves the old one or the new one.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Agent;
use crate::lang::msg;
use crate::system::{cannot_write, damaged, read_text, terminal};

const MEMORY_BYTES: u64 = 256 << 20;
/// How many visits an agent remembers. This bounds the time that it takes to start.
pub const VISITS_KEPT: usize = 10_000;

/// Needs no lock, so an agent may be running.
pub fn read<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let damaged = || msg!("{}; move it away to start afresh", "{}. 다른 곳으로 옮기면 새로 시작합니다", damaged(path));
    serde_json::from_str(&read_text(path, MEMORY_BYTES)?).with_context(damaged)
}

pub struct Memory<T> {
    pub kept: T,
    path: PathBuf,
    /// The system lets go of it when the process ends, however that happens.
    _lock: File,
}

impl<T: Default + Serialize + DeserializeOwned> Memory<T> {
    pub fn open(agent: &Agent) -> anyhow::Result<Self> {
        let path = agent.file("json");
        let lock = agent.file("lock");
        let lock = lock.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(&lock));
        let _lock = lock.with_context(|| {
            msg!("{}; choose a folder with --memory", "{}. --memory로 다른 폴더를 고르세요", cannot_write(&path))
        })?;
        match _lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!(msg!(
                    "another trustmarket is using {}; give this one its own --name or --memory",
                    "다른 trustmarket이 {} 파일을 쓰고 있습니다. --name이나 --memory를 따로 주세요",
                    path.display()
                ))
            }
            locked => locked?,
        }
        let kept = if path.exists() { read(&path)? } else { T::default() };
        Ok(Memory { kept, path, _lock })
    }

    /// A deal is done by now, so a full disk must not keep its receipt from anyone.
    pub fn save(&self) {
        if let Err(error) = self.write() {
            terminal::warn(msg!(
                "warning: cannot save {}: {error}",
                "경고: {} 파일을 저장할 수 없습니다: {error}",
                self.path.display()
            ));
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
