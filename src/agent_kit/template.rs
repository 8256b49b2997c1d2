//! The folder that `new --agent` writes.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};

use crate::lang::msg;
use crate::system::cannot_write;

const FILES: [(&str, &str); 5] = [
    ("agent.json", include_str!("template/agent.json")),
    ("my_buyer.py", include_str!("template/my_buyer.py")),
    ("my_shop.py", include_str!("template/my_shop.py")),
    ("README.md", include_str!("template/README.md")),
    (".gitignore", include_str!("template/gitignore")),
];

/// Writes a whole class agent into `dir`, which is made if need be. No file is overwritten.
pub fn write_agent_folder(dir: &Path) -> anyhow::Result<()> {
    for (name, _) in FILES {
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
    FILES.iter().try_for_each(|(name, text)| fs::write(dir.join(name), text)).with_context(|| cannot_write(dir))
}
