//! The data folder: one server at a time, a format that we know, and the secret behind every token and house key.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::ledger_file;
use crate::domain::random::Stream;
use crate::domain::{Scheme, SecretKey};
use crate::lang::msg;
use crate::ledger;
use crate::market::audit::{BadEntry, Depth, Replay};
use crate::market::{Effect, Entry, Market, Settings};
use crate::system::{cannot_write, damaged, read_text, terminal, write_whole};

const FORMAT: &str = "trustmarket data 1";
/// The house's keys, and which of its shops cheat. A data folder may lie in a public repository.
const PRIVATE_FILES: [&str; 4] = ["secret", "config.json", "history.jsonl", "strategies/"];
const JSON_FILE_BYTES: u64 = 64 << 20;

pub struct DataFolder {
    pub path: PathBuf,
    pub ledger: PathBuf,
    pub secret: Secret,
    /// The operating system lets go of it however the process ends.
    _lock: File,
}

impl DataFolder {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let shown = path.display();
        ensure!(
            !path.join("run.json").exists(),
            msg!(
                "{shown} holds the results of a run; give --data a folder of its own",
                "{shown} 폴더에는 run의 결과가 있습니다. --data에는 따로 쓸 폴더를 주세요"
            )
        );
        let _lock = lock(path)?;
        let format = read_or_make(path, "format", || FORMAT.to_owned())?;
        ensure!(
            format == FORMAT,
            msg!(
                "{shown} has the format `{format}`, and this version reads only `{FORMAT}`",
                "{shown} 폴더의 형식은 `{format}`인데 이 버전은 `{FORMAT}` 형식만 읽습니다"
            )
        );
        let ignored = read_or_make(path, ".gitignore", || PRIVATE_FILES.join("\n"))?;
        for name in PRIVATE_FILES.iter().filter(|name| ignored.lines().all(|line| line.trim() != **name)) {
            writeln!(File::options().append(true).open(path.join(".gitignore"))?, "\n{name}")?;
        }
        let secret = read_or_make(path, "secret", || const_hex::encode(from_the_system().random::<[u8; 32]>()))?;
        let secret = const_hex::decode_to_array(secret).with_context(|| {
            msg!("{}; restore it from a copy", "{}. 사본으로 복구하세요", damaged(&path.join("secret")))
        })?;
        let ledger = path.join(ledger::FILE_NAME);
        File::options().create(true).append(true).open(&ledger).with_context(|| cannot_write(&ledger))?;
        let torn = ledger_file::mend(&ledger).with_context(|| ledger.display().to_string())?;
        if torn > 0 {
            terminal::warn(msg!(
                "{}: cut off an unfinished last line of {torn} bytes, never acknowledged",
                "{}: 쓰다 만 마지막 줄({torn}바이트)을 잘라 냈습니다. 응답을 보낸 적이 없는 항목입니다",
                ledger.display()
            ));
        }
        sync_folder(path)?;
        Ok(DataFolder { path: path.to_owned(), ledger, secret: Secret(secret), _lock })
    }

    pub fn has_entries(&self) -> anyhow::Result<bool> {
        Ok(self.ledger.metadata()?.len() > 0)
    }

    /// Checks the ledger's whole chain, and shows each entry to `visit` once it is applied.
    pub fn replay(
        &self,
        settings: Settings,
        mut visit: impl FnMut(&Market, &Entry, Effect) + Send,
    ) -> anyhow::Result<Replay> {
        let mut replay = Replay::new(settings, Depth::Chain);
        if self.has_entries()? {
            ledger::replay(&self.ledger, &mut replay, |market, sealed, effect| visit(market, &sealed.entry, effect))?;
        }
        if let Some(seq @ 2..) = replay.first_seq {
            let why =
                msg!("it is the first, so the entries before it are missing", "첫 항목인데 그 앞의 항목들이 없습니다");
            return Err(BadEntry { seq, why }).with_context(|| self.ledger.display().to_string());
        }
        Ok(replay)
    }

    /// None if there is no such file.
    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> anyhow::Result<Option<T>> {
        let path = self.path.join(name);
        if !path.exists() {
            return Ok(None);
        }
        serde_json::from_str(&read_text(&path, JSON_FILE_BYTES)?).map(Some).with_context(|| damaged(&path))
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> anyhow::Result<()> {
        write_whole(&self.path.join(name), &serde_json::to_vec_pretty(value)?)?;
        sync_folder(&self.path)
    }
}

fn lock(folder: &Path) -> anyhow::Result<File> {
    let shown = folder.display();
    fs::create_dir_all(folder)
        .with_context(|| msg!("cannot make the data folder {shown}", "데이터 폴더를 만들 수 없습니다: {shown}"))?;
    let file = File::create(folder.join("lock")).with_context(|| cannot_write(folder))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => bail!(msg!(
            "another server is using {shown}; stop it, or give another --data",
            "다른 서버가 {shown} 폴더를 쓰고 있습니다. 그 서버를 끄거나 다른 --data를 주세요"
        )),
        locked => locked.with_context(|| msg!("cannot lock {shown}", "잠글 수 없습니다: {shown}"))?,
    }
    Ok(file)
}

/// A new file is on disk only once its folder is. Windows has no such call.
fn sync_folder(folder: &Path) -> anyhow::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

/// The text of a small file, which is first made if it is missing.
fn read_or_make(folder: &Path, name: &str, make: impl FnOnce() -> String) -> anyhow::Result<String> {
    let path = folder.join(name);
    if !path.exists() {
        write_whole(&path, format!("{}\n", make()).as_bytes())?;
    }
    Ok(read_text(&path, 1 << 16)?.trim().to_owned())
}

/// A stream that no config's seed predicts.
pub fn from_the_system() -> Stream {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).expect("the operating system gives random bytes");
    Stream::from_seed(seed)
}

/// Tokens and house keys derive from it, so a join has nothing to store but its ledger entry.
#[derive(Clone)]
pub struct Secret([u8; 32]);

impl Secret {
    pub fn derive(&self, purpose: &[&str]) -> [u8; 32] {
        // Hashing the purpose first fixes the length, so one output cannot be extended into another.
        let purpose = Sha256::digest(purpose.join("\0"));
        Sha256::new().chain_update(self.0).chain_update(purpose).finalize().into()
    }

    pub fn token(&self, purpose: &[&str]) -> String {
        const_hex::encode(&self.derive(purpose)[..24])
    }

    pub fn key(&self, purpose: &[&str]) -> SecretKey {
        SecretKey::from_seed(Scheme::Ed25519, self.derive(purpose))
    }
}
