//! The homework's evidence, from what a class agent remembers.

use std::path::{Path, PathBuf};

use anyhow::bail;

use super::agent::file_name;
use super::diary::Diary;
use super::memory;
use super::selling::ShopMemory;
use crate::domain::{Role, composed};
use crate::lang::msg;
use crate::metrics::own::OwnRecord;

/// Where an agent keeps its memory unless it is told otherwise.
pub const MEMORY_FOLDER: &str = ".trustmarket";

/// The role and the name in the file name of a memory.
fn owner(file: &Path) -> Option<(Role, String)> {
    let name = composed(&file.file_name()?.to_string_lossy()).into_owned();
    let (role, name) = name.strip_suffix(".json")?.split_once('-')?;
    let role = [Role::Shop, Role::Buyer].into_iter().find(|known| known.name() == role)?;
    Some((role, name.to_owned()))
}

/// The memories at `path`: an agent's folder, its memory folder, or one file in that.
fn memories(path: &Path) -> Vec<PathBuf> {
    let within = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files = Vec::from_iter(within(path).chain(within(&path.join(MEMORY_FOLDER))));
    files.extend(path.is_file().then(|| path.to_owned()));
    files.retain(|file| owner(file).is_some());
    files.sort();
    files
}

/// None if `path` holds no agent's memory. An agent goes by its strategy's file unless it was given a name, so one
/// shop and one buyer are taken to be the reader's whatever they are called.
pub fn remembered_by(path: &Path, name: &str) -> anyhow::Result<Option<OwnRecord>> {
    let name = composed(name.trim());
    let mut files = memories(path);
    if files.is_empty() {
        return Ok(None);
    }
    let role_of = |file: &PathBuf| owner(file).map(|(role, _)| role);
    let is_named = |file: &PathBuf| {
        let own = composed(&file.file_name().unwrap_or_default().to_string_lossy()).into_owned();
        role_of(file).is_some_and(|role| own == file_name(role, &name, "json"))
    };
    let mut record = OwnRecord { name: name.as_ref().into(), ..OwnRecord::default() };
    if files.len() > 2 || (files.len() == 2 && role_of(&files[0]) == role_of(&files[1])) {
        let names = Vec::from_iter(files.iter().filter_map(|file| owner(file)).map(|(_, name)| name)).join(", ");
        files.retain(is_named);
        if files.is_empty() {
            bail!(msg!(
                "no agent here is called `{name}`; there are {names}",
                "`{name}` 에이전트의 기억이 없습니다. 있는 것: {names}"
            ));
        }
    }
    for file in files {
        match role_of(&file) {
            Some(Role::Shop) => record.shop = Some(memory::read::<ShopMemory>(&file)?.sales()),
            _ => record.visits = Some(memory::read::<Diary>(&file)?.visits()),
        }
    }
    Ok(Some(record))
}
