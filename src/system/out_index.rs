//! An output folder's `.trustmarket`: the command that wrote it, a hash of its settings, then each of its files, a
//! line each. It is also the lock that lets one command at a time change the folder.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Component, Path};

const FILE_NAME: &str = ".trustmarket";
const SETTINGS: &str = "# settings ";

#[derive(Clone, Default)]
pub struct Index {
    /// Empty until the first result is in.
    pub command: String,
    pub settings: Option<String>,
    pub files: BTreeSet<String>,
}

/// Locked until it is dropped.
pub struct IndexFile {
    file: File,
    pub index: Index,
}

impl IndexFile {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(FILE_NAME).exists()
    }

    /// Waits for any other command that has it.
    pub fn lock(folder: &Path) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(folder.join(FILE_NAME))?;
        // Some network drives have no locks, and can still hold results.
        let _ = file.lock();
        let text = io::read_to_string(&file)?;
        let mut lines = text.lines();
        let mut index = Index { command: lines.next().unwrap_or_default().to_owned(), ..Index::default() };
        for line in lines.filter(|line| !line.is_empty()) {
            if let Some(settings) = line.strip_prefix(SETTINGS) {
                index.settings = Some(settings.to_owned());
            } else if Path::new(line).components().all(|part| matches!(part, Component::Normal(_))) {
                index.files.insert(line.to_owned());
            }
        }
        Ok(IndexFile { file, index })
    }

    pub fn write(&mut self, index: &Index) -> io::Result<()> {
        let mut lines = vec![index.command.clone()];
        lines.extend(index.settings.iter().map(|settings| format!("{SETTINGS}{settings}")));
        lines.extend(index.files.iter().cloned());
        let text = lines.join("\n") + "\n";
        self.file.rewind()?;
        self.file.write_all(text.as_bytes())?;
        self.file.set_len(text.len() as u64)
    }
}
