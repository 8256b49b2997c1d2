//! Reads a ledger from disk: JSON lines, one JSON array, or a folder of pages saved from `/api/ledger`.

use std::fs;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use crate::domain::limits;
use crate::lang::msg;
use crate::market::audit::Replay;
use crate::market::{Effect, Market, Sealed};
pub use crate::results::ledger_text::FILE_NAME;
use crate::results::ledger_text::{Form, join_pages, read_page, replay_lines, require_entries};
use crate::system::{cannot_read, open_text, read_text};

/// Replays the ledger at `path`. A ledger that is damaged fails with a [`BadEntry`](crate::market::audit::BadEntry).
pub fn replay(
    path: &Path,
    replay: &mut Replay,
    mut visit: impl FnMut(&Market, &Sealed, Effect) + Send,
) -> anyhow::Result<()> {
    let file = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    if path.is_dir() && !file.exists() {
        replay.feed(&read_pages(&pages_in(path)?)?, visit)?;
    } else {
        let reader = BufReader::with_capacity(1 << 16, open_text(&file)?);
        if replay_lines(reader, replay, &mut visit).with_context(|| file.display().to_string())? == Form::Page {
            replay.feed(&read_pages(&[file])?, visit)?;
        }
    }
    require_entries(replay, path.display())
}

fn read_pages(paths: &[PathBuf]) -> anyhow::Result<Vec<Sealed>> {
    let read = |path: &PathBuf| read_page(&read_text(path, limits::LEDGER_PAGE_BYTES)?, path.display());
    Ok(join_pages(paths.iter().map(read).collect::<anyhow::Result<_>>()?))
}

fn pages_in(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| cannot_read(folder))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.ends_with(".json") && !name.starts_with('.') {
            pages.push(entry.path());
        }
    }
    ensure!(
        !pages.is_empty(),
        msg!(
            "{} holds neither {FILE_NAME} nor .json pages of a ledger",
            "{} 폴더에 {FILE_NAME}도, 원장의 .json 페이지도 없습니다",
            folder.display()
        )
    );
    pages.sort();
    Ok(pages)
}
