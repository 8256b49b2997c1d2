//! An output folder. Files are written aside and moved in at the end, all or none, so an interrupted or failed command
//! leaves earlier results whole. Only files that we wrote are ever replaced.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use walkdir::WalkDir;

use super::cannot_write;
use super::interrupt::{Cleanup, uninterrupted};
use super::out_index::{Index, IndexFile};
use crate::domain::sha256_hex;
use crate::lang::{Message, msg};
use crate::report::Files;

const STAGING_PREFIX: &str = ".trustmarket-partial-";
/// A file in a staging folder. Its command locks it, then writes to it, and keeps it locked.
const IN_USE: &str = "in-use";
/// What Finder and Explorer leave in any folder that they show.
const LITTER: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

pub struct OutDir {
    path: PathBuf,
    command: &'static str,
    staging: PathBuf,
    _cleanup: Cleanup,
}

/// The path beside `folder` whose name is the folder's and then `ending`.
pub fn beside(folder: &Path, ending: &str) -> anyhow::Result<PathBuf> {
    let folder = if folder.file_name().is_some() { folder.to_owned() } else { dunce::canonicalize(folder)? };
    let mut name = folder.file_name().with_context(|| cannot_write(&folder))?.to_owned();
    name.push(ending);
    Ok(folder.with_file_name(name))
}

impl OutDir {
    /// Refuses a folder that holds anything but an earlier result of the same `command`.
    pub fn open(path: &Path, command: &'static str) -> anyhow::Result<Self> {
        let cannot = || msg!("cannot write to {}", "쓸 수 없는 폴더입니다: {}", path.display());
        let is_new = !path.exists();
        fs::create_dir_all(path).with_context(cannot)?;
        // The index is made before any result is moved in, so it is looked for after the listing.
        let is_ours = |name: &str| name.starts_with(STAGING_PREFIX) || LITTER.contains(&name);
        let mut entries = fs::read_dir(path).with_context(cannot)?.flatten();
        let is_empty = entries.all(|entry| is_ours(&entry.file_name().to_string_lossy()));
        if IndexFile::is_in(path) {
            refuse_other_command(&IndexFile::lock(path).with_context(cannot)?.index, command, path)?;
        } else if !is_empty {
            bail!(msg!(
                "{} holds files that trustmarket did not write; give another folder with --out",
                "{} 폴더에 trustmarket이 쓰지 않은 파일이 있습니다. --out으로 다른 폴더를 지정하세요",
                path.display()
            ));
        }
        remove_abandoned(path).with_context(cannot)?;
        let made = Cleanup::after(|| {
            let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(path)?;
            let mut in_use = File::create(staging.path().join(IN_USE))?;
            // Where the file system has no locks, nothing counts as abandoned.
            if in_use.lock().is_ok() {
                in_use.write_all(b"\n")?;
            }
            let files = staging.path().join("files");
            fs::create_dir(&files)?;
            let made_here = is_new.then(|| path.to_owned());
            io::Result::Ok((files, move || {
                drop((in_use, staging));
                // This fails, as it should, once the folder holds results.
                let _ = made_here.map(fs::remove_dir);
            }))
        });
        let (staging, _cleanup) = made.with_context(cannot)?;
        Ok(OutDir { path: path.to_owned(), command, staging, _cleanup })
    }

    /// Where the results will be.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where to write `name` for now. Its folders are made.
    pub fn staged(&self, name: &str) -> anyhow::Result<PathBuf> {
        let path = self.staging.join(name);
        path.parent().map(fs::create_dir_all).transpose().with_context(|| self.cannot_write(name))?;
        Ok(path)
    }

    pub fn create(&self, name: &str) -> anyhow::Result<BufWriter<File>> {
        let file = File::create(self.staged(name)?).with_context(|| self.cannot_write(name))?;
        Ok(BufWriter::with_capacity(1 << 18, file))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
        fs::write(self.staged(name)?, contents).with_context(|| self.cannot_write(name))
    }

    pub fn write_all(&self, files: Files) -> anyhow::Result<()> {
        files.iter().try_for_each(|(name, contents)| self.write(name, contents))
    }

    pub fn cannot_write(&self, name: &str) -> Message {
        cannot_write(&self.path.join(name))
    }

    /// The names of the files written so far, with `/` between folders.
    fn written(&self) -> anyhow::Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for entry in WalkDir::new(&self.staging) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let parts = entry.path().strip_prefix(&self.staging)?.iter().map(|part| part.to_string_lossy());
                names.insert(parts.collect::<Vec<_>>().join("/"));
            }
        }
        Ok(names)
    }

    /// Moves the new files in, in place of the earlier result. The user's own files stay. An earlier result that was
    /// made with other `settings` is first copied to a folder beside this one, whose path is given.
    pub fn publish(self, settings: &str) -> anyhow::Result<Option<PathBuf>> {
        let settings = Some(sha256_hex(settings));
        let mut index = self.lock()?;
        let mut kept = None;
        if index.index.settings != settings && index.index.files.iter().any(|name| self.path.join(name).is_file()) {
            let cannot = || msg!("cannot keep the earlier result aside", "이전 결과를 따로 보관할 수 없습니다");
            kept = Some(self.keep_aside(&index.index).with_context(cannot)?);
        }
        self.replace(&mut index, settings)?;
        Ok(kept)
    }

    fn lock(&self) -> anyhow::Result<IndexFile> {
        let index = IndexFile::lock(&self.path).with_context(|| cannot_write(&self.path))?;
        refuse_other_command(&index.index, self.command, &self.path)?;
        for name in self.written()?.union(&index.index.files) {
            let path = self.path.join(name);
            ensure!(
                !path.exists() || (path.is_file() && index.index.files.contains(name)),
                msg!(
                    "{} is in the way, and trustmarket did not write it",
                    "{}: trustmarket이 쓰지 않은 것이 그 자리에 있습니다",
                    path.display()
                )
            );
        }
        Ok(index)
    }

    fn keep_aside(&self, earlier: &Index) -> anyhow::Result<PathBuf> {
        let aside = OutDir::open(&beside(&self.path, "-previous")?, self.command)?;
        for name in earlier.files.iter().filter(|name| self.path.join(name).is_file()) {
            fs::copy(self.path.join(name), aside.staged(name)?).with_context(|| aside.cannot_write(name))?;
        }
        aside.replace(&mut aside.lock()?, earlier.settings.clone())?;
        Ok(aside.path.clone())
    }

    fn replace(&self, index: &mut IndexFile, settings: Option<String>) -> anyhow::Result<()> {
        let earlier = index.index.clone();
        let fresh = Index { command: self.command.to_owned(), settings, files: self.written()? };
        let replaced = self.staging.with_file_name("replaced");
        // The old files go first. On Windows, that is where one that Excel holds open is found.
        let old = earlier.files.iter().filter(|name| self.path.join(name).is_file());
        let mut moves: Vec<Move> = old.map(|name| Move { name, from: &self.path, to: &replaced }).collect();
        moves.extend(fresh.files.iter().map(|name| Move { name, from: &self.staging, to: &self.path }));
        uninterrupted(|| {
            // If the program is killed among the moves, every file here is still known to be ours.
            index.write(&Index { files: &earlier.files | &fresh.files, settings: None, ..fresh.clone() })?;
            for (done, next) in moves.iter().enumerate() {
                if let Err(error) = next.make() {
                    moves[..done].iter().rev().try_for_each(Move::undo)?;
                    index.write(&earlier)?;
                    return Err(error).context(msg!(
                        "cannot replace {}, so the earlier result stays; close it if it is open",
                        "{} 파일을 바꿀 수 없어 이전 결과를 그대로 두었습니다. 열려 있다면 닫으세요",
                        self.path.join(next.name).display()
                    ));
                }
            }
            Ok(index.write(&fresh)?)
        })
    }
}

/// A file's move from one folder to the same place in another.
struct Move<'a> {
    name: &'a str,
    from: &'a Path,
    to: &'a Path,
}

impl Move<'_> {
    fn make(&self) -> io::Result<()> {
        let target = self.to.join(self.name);
        target.parent().map(fs::create_dir_all).transpose()?;
        fs::rename(self.from.join(self.name), target)
    }

    fn undo(&self) -> io::Result<()> {
        Move { name: self.name, from: self.to, to: self.from }.make()
    }
}

fn refuse_other_command(index: &Index, command: &str, folder: &Path) -> anyhow::Result<()> {
    let earlier = &index.command;
    ensure!(
        earlier.is_empty() || earlier == command,
        msg!(
            "{} holds the results of `{earlier}`; give another folder with --out",
            "{} 폴더에는 `{earlier}` 명령의 결과가 있습니다. --out으로 다른 폴더를 지정하세요",
            folder.display()
        )
    );
    Ok(())
}

/// Removes what a killed command was still writing. It may hold hidden truth, and the folder may be handed out.
fn remove_abandoned(folder: &Path) -> io::Result<()> {
    let is_free = |in_use: File| in_use.metadata().is_ok_and(|about| about.len() > 0) && in_use.try_lock().is_ok();
    for entry in fs::read_dir(folder)?.flatten() {
        let path = entry.path();
        let is_staging = entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX);
        if is_staging && File::open(path.join(IN_USE)).is_ok_and(is_free) {
            // Another command may be removing it too.
            fs::remove_dir_all(&path).or_else(|error| if path.exists() { Err(error) } else { Ok(()) })?;
        }
    }
    Ok(())
}
