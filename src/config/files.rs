//! How a config reaches the files that it names. The caller hands this in, so that nothing here touches a disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::domain::composed;
use crate::lang::Message;

pub trait Files: Send + Sync {
    fn is_file(&self, path: &Path) -> bool;

    fn read_text(&self, path: &Path, most_bytes: u64) -> anyhow::Result<String>;

    /// The strategy at `path`, with its whole path. None if there is nothing there.
    fn strategy(&self, path: &Path) -> Result<Option<External>, Message>;
}

/// A folder, from which paths start.
#[derive(Clone)]
pub struct Location {
    pub files: Arc<dyn Files>,
    pub folder: PathBuf,
}

impl Location {
    /// A config written on Windows must work on a Mac too.
    pub fn join(&self, typed: &str) -> PathBuf {
        self.folder.join(if cfg!(windows) { typed.to_owned() } else { typed.replace('\\', "/") })
    }

    pub fn at(&self, folder: &Path) -> Self {
        Location { files: self.files.clone(), folder: folder.to_owned() }
    }
}

/// A strategy that runs outside this process.
#[derive(Clone, Debug, PartialEq)]
pub enum External {
    /// A Python file, or any other program that speaks the plug-in protocol.
    Plugin(PathBuf),
    /// A student's folder with its `agent.json`.
    Folder(PathBuf),
    /// A directory with a folder or a file for each student. A broken one is among them, so that it gets reported.
    Submissions(PathBuf, Vec<External>),
}

impl External {
    pub fn path(&self) -> &Path {
        match self {
            External::Plugin(path) | External::Folder(path) | External::Submissions(path, _) => path,
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, External::Folder(_))
    }

    /// Its name without the folders, which belong to one machine.
    pub fn label(&self) -> String {
        composed(&self.path().file_name().unwrap_or_default().to_string_lossy()).into_owned()
    }
}
