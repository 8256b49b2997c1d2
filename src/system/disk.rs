//! This machine's files, as a config sees them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use crate::config::{Config, External, Files, Location};
use crate::lang::{Message, msg};

const MANIFEST: &str = "agent.json";

struct Disk;

/// The working folder.
pub fn here() -> Location {
    Location { files: Arc::new(Disk), folder: PathBuf::new() }
}

impl Config {
    /// Opens an embedded config by name, or a file by path.
    pub fn open(name_or_path: &str) -> anyhow::Result<Self> {
        Config::open_from(&here(), name_or_path)
    }
}

impl Files for Disk {
    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn read_text(&self, path: &Path, most_bytes: u64) -> anyhow::Result<String> {
        super::read_text(path, most_bytes)
    }

    fn strategy(&self, path: &Path) -> Result<Option<External>, Message> {
        let Ok(whole) = dunce::canonicalize(path) else { return Ok(None) };
        if whole.is_file() {
            return Ok(Some(External::Plugin(whole)));
        }
        if whole.join(MANIFEST).is_file() {
            return Ok(Some(External::Folder(whole)));
        }
        let students: Vec<External> = if below(&whole, 5).any(|entry| entry.file_name() == MANIFEST) {
            let folders = below(&whole, 1).filter(|entry| entry.file_type().is_dir());
            folders.map(|entry| External::Folder(entry.into_path())).collect()
        } else {
            let is_python =
                |entry: &DirEntry| entry.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("py"));
            below(&whole, 1).filter(is_python).map(|entry| External::Plugin(entry.into_path())).collect()
        };
        if students.is_empty() {
            return Err(msg!(
                "there is no {MANIFEST} in {} or in the folders below it, and no .py file in it",
                "{} 폴더와 그 아래에 {MANIFEST}이 없고, .py 파일도 없습니다",
                whole.display()
            ));
        }
        Ok(Some(External::Submissions(whole, students)))
    }
}

/// What is in `directory`, by name, less what tools keep there.
fn below(directory: &Path, depth: usize) -> impl Iterator<Item = DirEntry> {
    let is_shown =
        |entry: &DirEntry| ![".", "__"].iter().any(|mark| entry.file_name().to_string_lossy().starts_with(mark));
    WalkDir::new(directory)
        .min_depth(1)
        .max_depth(depth)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
        .flatten()
}
