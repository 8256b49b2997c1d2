//! The operating system: users' files, output folders, child processes, Ctrl+C and the terminal.

pub mod child;
pub mod interrupt;
pub mod out_dir;
pub mod terminal;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Opens a text file as UTF-8, whatever byte order mark Notepad or PowerShell gave it.
pub fn open_text(path: &Path) -> anyhow::Result<impl Read + Send + use<>> {
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
}

pub fn read_text(path: &Path, most_bytes: u64) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    open_text(path)?
        .take(most_bytes + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= most_bytes, "{} is over the limit of {most_bytes} bytes", path.display());
    String::from_utf8(bytes).with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", path.display()))
}
