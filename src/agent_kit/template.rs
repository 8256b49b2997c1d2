//! The folder that `new --agent` writes.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};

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
        ensure!(!dir.join(name).exists(), "{} exists already; choose another name", dir.join(name).display());
    }
    let write = || {
        fs::create_dir_all(dir).and_then(|()| FILES.iter().try_for_each(|(name, text)| fs::write(dir.join(name), text)))
    };
    write().with_context(|| format!("cannot write {}", dir.display()))
}
