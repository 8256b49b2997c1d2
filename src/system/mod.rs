//! The operating system: users' files, output folders, child processes, Ctrl+C and the terminal.

pub mod child;
pub mod disk;
pub mod interrupt;
#[cfg(unix)]
mod orphans;
pub mod out_dir;
mod out_index;
pub mod terminal;

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::lang::{Message, msg};

/// A panic on another thread is reported there, and need not spread.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn cannot_read(path: &Path) -> Message {
    msg!("cannot read {}", "읽을 수 없습니다: {}", path.display())
}

pub fn cannot_write(path: &Path) -> Message {
    msg!("cannot write {}", "쓸 수 없습니다: {}", path.display())
}

pub fn damaged(path: &Path) -> Message {
    msg!("{} is damaged", "파일이 손상되었습니다: {}", path.display())
}

/// Replaces a file whole, so that a kill leaves the old one or the new one. On Unix only its owner can read it.
pub fn write_whole(path: &Path, contents: &[u8]) -> anyhow::Result<()> {
    let write = || anyhow::Ok(written_beside(path, contents)?.persist(path)?);
    write().map(drop).with_context(|| cannot_write(path))
}

/// A temporary file in the folder of `path`, with its contents on disk.
pub fn written_beside(path: &Path, contents: &[u8]) -> std::io::Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new_in(std::path::absolute(path)?.with_file_name(""))?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Opens a text file as UTF-8, whatever byte order mark Notepad or PowerShell gave it.
pub fn open_text(path: &Path) -> anyhow::Result<impl Read + Send + use<>> {
    let file = File::open(path).with_context(|| msg!("cannot open {}", "열 수 없습니다: {}", path.display()))?;
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
}

pub fn read_text(path: &Path, most_bytes: u64) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    open_text(path)?.take(most_bytes + 1).read_to_end(&mut bytes).with_context(|| cannot_read(path))?;
    ensure!(
        bytes.len() as u64 <= most_bytes,
        msg!(
            "{} is over the limit of {most_bytes} bytes",
            "{} 파일이 한도 {most_bytes}바이트를 넘습니다",
            path.display()
        )
    );
    String::from_utf8(bytes).with_context(|| {
        msg!("{} is not UTF-8 text; save it as UTF-8", "{} 파일이 UTF-8이 아닙니다. UTF-8로 저장하세요", path.display())
    })
}
