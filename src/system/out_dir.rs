//! An output folder. Files are written aside and moved in at the end, so an interrupted or failed command leaves
//! earlier results whole. Only files that we wrote are ever replaced.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use walkdir::WalkDir;

use super::interrupt::{Cleanup, uninterrupted};
use crate::domain::sha256_hex;

/// The command that wrote the folder, then each of its files, a line each.
const MANIFEST: &str = ".trustmarket";
const STAGING_PREFIX: &str = ".trustmarket-partial-";
/// A file in a staging folder, which its command keeps locked.
const IN_USE: &str = "in-use";
/// What Finder and Explorer leave in any folder that they show.
const LITTER: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

pub struct OutDir {
    path: PathBuf,
    command: &'static str,
    staging: PathBuf,
    _cleanup: Cleanup,
}

impl OutDir {
    /// Refuses a folder that holds anything but an earlier result of the same `command`.
    pub fn open(path: &Path, command: &'static str) -> anyhow::Result<Self> {
        let cannot = || format!("cannot write to {}", path.display());
        let is_new = !path.exists();
        fs::create_dir_all(path).with_context(cannot)?;
        let is_ours = |name: &str| name.starts_with(STAGING_PREFIX) || LITTER.contains(&name);
        let is_empty = fs::read_dir(path)
            .with_context(cannot)?
            .flatten()
            .all(|entry| is_ours(&entry.file_name().to_string_lossy()));
        match manifest(path) {
            Some((earlier, _)) if earlier != command => {
                bail!("{} holds the results of `{earlier}`; give another folder with --out", path.display())
            }
            None if !is_empty => {
                bail!("{} holds files that trustmarket did not write; give another folder with --out", path.display())
            }
            _ => {}
        }
        remove_abandoned(path).with_context(cannot)?;
        let (staging, _cleanup) = Cleanup::after(|| {
            let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(path).with_context(cannot)?;
            let (files, in_use) =
                (staging.path().join("files"), File::create(staging.path().join(IN_USE)).with_context(cannot)?);
            // Where the file system has no locks, nothing counts as abandoned either.
            let _ = in_use.try_lock();
            fs::create_dir(&files).with_context(cannot)?;
            let made_here = is_new.then(|| path.to_owned());
            anyhow::Ok((files, move || {
                drop((in_use, staging));
                // This fails, as it should, once the folder holds results.
                let _ = made_here.map(fs::remove_dir);
            }))
        })?;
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
        Ok(BufWriter::with_capacity(
            1 << 18,
            File::create(self.staged(name)?).with_context(|| self.cannot_write(name))?,
        ))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
        fs::write(self.staged(name)?, contents).with_context(|| self.cannot_write(name))
    }

    pub fn write_json(&self, name: &str, value: &impl serde::Serialize) -> anyhow::Result<()> {
        self.write(name, serde_json::to_string_pretty(value)? + "\n")
    }

    pub fn cannot_write(&self, name: &str) -> String {
        format!("cannot write {}", self.path.join(name).display())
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

    /// The SHA-256 of each file written so far.
    pub fn hashes(&self) -> anyhow::Result<BTreeMap<String, String>> {
        self.written()?
            .into_iter()
            .map(|name| Ok((name.clone(), sha256_hex(fs::read(self.staging.join(name))?))))
            .collect()
    }

    /// Moves the new files in, and removes those of the earlier result. The user's own files stay.
    pub fn publish(self) -> anyhow::Result<()> {
        let fresh = self.written()?;
        let earlier = manifest(&self.path).map(|(_, files)| files).unwrap_or_default();
        for path in fresh.difference(&earlier).map(|name| self.path.join(name)) {
            ensure!(!path.exists(), "{} is in the way, and trustmarket did not write it", path.display());
        }
        let listing = |names: &BTreeSet<String>| {
            names.iter().fold(format!("{}\n", self.command), |text, name| text + name + "\n")
        };
        // Both lists are written before anything moves, and the first covers a move that fails halfway.
        self.write("during", listing(&(&earlier | &fresh)))?;
        self.write("after", listing(&fresh))?;
        uninterrupted(|| {
            fs::rename(self.staging.join("during"), self.path.join(MANIFEST))?;
            for name in &fresh {
                let target = self.path.join(name);
                target.parent().map(fs::create_dir_all).transpose()?;
                fs::rename(self.staging.join(name), target).with_context(|| self.cannot_write(name))?;
            }
            for stale in earlier.difference(&fresh) {
                // The user may have deleted it, or have it open.
                let _ = fs::remove_file(self.path.join(stale));
            }
            Ok(fs::rename(self.staging.join("after"), self.path.join(MANIFEST))?)
        })
    }
}

/// Removes what a killed command was still writing. It may hold hidden truth, and the folder may be handed out.
fn remove_abandoned(folder: &Path) -> std::io::Result<()> {
    let is_abandoned = |entry: &fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX)
            && File::open(entry.path().join(IN_USE)).map_or(true, |in_use| in_use.try_lock().is_ok())
    };
    fs::read_dir(folder)?.flatten().filter(is_abandoned).try_for_each(|entry| fs::remove_dir_all(entry.path()))
}

fn manifest(folder: &Path) -> Option<(String, BTreeSet<String>)> {
    let text = fs::read_to_string(folder.join(MANIFEST)).ok()?;
    let mut lines = text.lines().map(str::to_owned);
    let stays_inside = |name: &String| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    Some((lines.next()?, lines.filter(stays_inside).collect()))
}
