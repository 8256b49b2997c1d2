//! The folder that `new --agent` writes.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};

use crate::lang::msg;
use crate::plugin::python::AGENT_FILES;
use crate::system::cannot_write;

/// Writes a whole class agent into `dir`, which is made if need be. No file is overwritten.
pub fn write_agent_folder(dir: &Path) -> anyhow::Result<()> {
    for (name, _) in AGENT_FILES {
        let path = dir.join(name);
        ensure!(
            !path.exists(),
            msg!(
                "{} exists already; choose another name",
                "이미 있는 파일입니다: {}. 다른 이름을 고르세요",
                path.display()
            )
        );
    }
    fs::create_dir_all(dir).with_context(|| cannot_write(dir))?;
    AGENT_FILES.iter().try_for_each(|(name, text)| fs::write(dir.join(name), text)).with_context(|| cannot_write(dir))
}
