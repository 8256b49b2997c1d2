//! Reads the JSON files of a result folder.

use std::path::Path;

use anyhow::Context;
use serde_json::Value;

use crate::domain::limits;
use crate::lang::msg;
use crate::results::record::{FILE_NAME, Record};
use crate::system::{damaged, read_text};

/// None if there is no such file.
pub fn read_json(path: &Path) -> anyhow::Result<Option<Value>> {
    let read = || serde_json::from_str(&read_text(path, 64 * limits::CONFIG_BYTES)?).with_context(|| damaged(path));
    path.is_file().then(read).transpose()
}

impl Record {
    pub fn read(folder: &Path) -> anyhow::Result<Option<Self>> {
        let path = folder.join(FILE_NAME);
        let no_head = || msg!("{} has no `head`", "{} 파일에 `head`가 없습니다", path.display());
        read_json(&path)?.map(|record| Record::of(&record).with_context(no_head)).transpose()
    }
}
