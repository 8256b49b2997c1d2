//! The data folder: one server at a time, a format that we know, and the secret behind every token and house key.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

use crate::domain::random::Stream;
use crate::ledger;
use crate::system::read_text;

const FORMAT: &str = "trustmarket data 1";

pub struct Folder {
    pub ledger: PathBuf,
    pub secret: Secret,
    /// The operating system lets go of it however the process ends.
    _lock: File,
}

impl Folder {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let shown = path.display();
        ensure!(!path.join("run.json").exists(), "{shown} holds the results of a run; give --data a folder of its own");
        fs::create_dir_all(path).with_context(|| format!("cannot make the data folder {shown}"))?;
        let lock = File::create(path.join("lock")).with_context(|| format!("cannot write in {shown}"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another server is using {shown}; stop it, or give another --data"),
            locked => locked.with_context(|| format!("cannot lock {shown}"))?,
        }
        let format = kept(path, "format", || FORMAT.to_owned())?;
        ensure!(format == FORMAT, "{shown} has the format `{format}`, and this version reads only `{FORMAT}`");
        if !kept(path, ".gitignore", || "secret".to_owned())?.lines().any(|line| line.trim() == "secret") {
            writeln!(File::options().append(true).open(path.join(".gitignore"))?, "\nsecret")?;
        }
        let secret = kept(path, "secret", || const_hex::encode(from_the_system().random::<[u8; 32]>()))?;
        let secret = const_hex::decode_to_array(secret)
            .with_context(|| format!("{} is damaged; restore it from a copy", path.join("secret").display()))?;
        let ledger = path.join(ledger::FILE_NAME);
        File::options().create(true).append(true).open(&ledger).with_context(|| ledger.display().to_string())?;
        // A new file is on disk only once its folder is. Windows has no such call.
        #[cfg(unix)]
        File::open(path)?.sync_all()?;
        Ok(Folder { ledger, secret: Secret(secret), _lock: lock })
    }
}

/// The line in a small file. A missing file is first made, whole or not at all, for its owner's eyes only.
fn kept(folder: &Path, name: &str, make: impl FnOnce() -> String) -> anyhow::Result<String> {
    let path = folder.join(name);
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", make())?;
        file.as_file().sync_all()?;
        anyhow::Ok(file.persist(&path)?)
    };
    if !path.exists() {
        write().with_context(|| format!("cannot write {}", path.display()))?;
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
}
