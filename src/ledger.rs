//! Reads a ledger from disk: JSON lines, one JSON array, or a folder of pages saved from `/api/ledger`.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use rayon::prelude::*;
use serde_json::value::RawValue;

use crate::domain::limits;
use crate::market::audit::{BadEntry, Depth, Replay};
use crate::market::{Effect, Market, Sealed};
use crate::system::{open_text, read_text};

pub const FILE_NAME: &str = "ledger.jsonl";

/// About this much is parsed at a time, on every core, while the batch before it is replayed.
const BATCH_BYTES: usize = 1 << 20;

/// Replays the ledger at `path`. A ledger that is damaged fails with a [`BadEntry`].
pub fn replay(
    path: &Path,
    replay: &mut Replay,
    mut visit: impl FnMut(&Market, &Sealed, Effect) + Send,
) -> anyhow::Result<()> {
    let file = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    if path.is_dir() && !file.exists() {
        replay.feed(&read_pages(&pages_in(path)?)?, visit)?;
    } else {
        let mut reader = BufReader::with_capacity(1 << 16, open_text(&file)?);
        if reader.fill_buf()?.trim_ascii_start().starts_with(b"[") {
            replay.feed(&read_pages(&[file])?, visit)?;
        } else {
            replay_lines(Lines { reader, read: 0, depth: replay.depth }, replay, &mut visit)
                .with_context(|| file.display().to_string())?;
        }
    }
    ensure!(replay.first_seq.is_some(), "{} holds no ledger entries", path.display());
    Ok(())
}

fn replay_lines(
    mut lines: Lines<impl BufRead + Send>,
    replay: &mut Replay,
    visit: &mut (impl FnMut(&Market, &Sealed, Effect) + Send),
) -> anyhow::Result<()> {
    let mut batch = lines.next_batch()?;
    while !batch.entries.is_empty() || batch.unreadable.is_some() {
        let (next, fed) = rayon::join(|| lines.next_batch(), || replay.feed(&batch.entries, &mut *visit));
        fed?;
        match batch.unreadable {
            Some(why) if replay.first_seq.is_none() => bail!("this is no ledger: {why}"),
            Some(why) => bail!(BadEntry { seq: replay.chain.seq + 1, why }),
            None => batch = next?,
        }
    }
    Ok(())
}

struct Lines<R> {
    reader: R,
    read: u64,
    depth: Depth,
}

struct Batch {
    entries: Vec<Sealed>,
    /// What is wrong with the line after the last entry.
    unreadable: Option<String>,
}

impl<R: BufRead> Lines<R> {
    fn next_batch(&mut self) -> anyhow::Result<Batch> {
        let (mut bytes, mut lines) = (Vec::with_capacity(BATCH_BYTES + 4096), Vec::new());
        while bytes.len() < BATCH_BYTES || lines.is_empty() {
            let start = bytes.len();
            if self.reader.by_ref().take(limits::LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            self.read += 1;
            match bytes[start..].trim_ascii().is_empty() {
                true => bytes.truncate(start),
                false => lines.push((self.read, start..bytes.len())),
            }
        }
        let depth = self.depth;
        let parsed: Vec<_> = (lines.into_par_iter())
            .map(|(number, span)| read_line(&bytes[span], depth).map_err(|why| format!("line {number} {why}")))
            .collect();
        let mut unreadable = None;
        let entries = parsed.into_iter().map_while(|line| line.map_err(|why| unreadable = Some(why)).ok()).collect();
        Ok(Batch { entries, unreadable })
    }
}

fn read_line(line: &[u8], depth: Depth) -> Result<Sealed, String> {
    if line.len() > limits::LINE_BYTES {
        return Err(format!("is over the limit of {} bytes", limits::LINE_BYTES));
    }
    let text = str::from_utf8(line).map_err(|_| "is not UTF-8 text")?;
    let read = if depth == Depth::Chain { Sealed::read_as_stored } else { Sealed::read };
    read(text).map_err(|error| format!("is no ledger entry ({error})"))
}

fn pages_in(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        pages.extend((name.ends_with(".json") && !name.starts_with('.')).then(|| entry.path()));
    }
    ensure!(!pages.is_empty(), "{} holds neither {FILE_NAME} nor .json pages of a ledger", folder.display());
    pages.sort();
    Ok(pages)
}

/// Pages may be named anyhow and may overlap. Each keeps its own order, so that a swap within one is caught.
fn read_pages(paths: &[PathBuf]) -> anyhow::Result<Vec<Sealed>> {
    let read_page = |path: &PathBuf| {
        let text = read_text(path, limits::LEDGER_PAGE_BYTES)?;
        let items: Vec<&RawValue> =
            serde_json::from_str(&text).with_context(|| format!("{} is no JSON array", path.display()))?;
        let entries: Vec<_> = items.par_iter().map(|item| Sealed::read(item.get())).collect();
        let named = |(index, entry): (usize, serde_json::Result<Sealed>)| {
            entry.with_context(|| format!("item {} of {} is no ledger entry", index + 1, path.display()))
        };
        entries.into_iter().enumerate().map(named).collect::<anyhow::Result<Vec<Sealed>>>()
    };
    let mut pages = paths.iter().map(read_page).collect::<anyhow::Result<Vec<_>>>()?;
    pages.sort_by_key(|page| page.first().map(|first| first.seq));
    let mut entries: Vec<Sealed> = Vec::new();
    for page in pages {
        let is_repeat = |next: &Sealed| {
            let earlier = entries.first().and_then(|first| entries.get(next.seq.checked_sub(first.seq)? as usize));
            next.hash_matches && earlier.is_some_and(|earlier| earlier.hash == next.hash)
        };
        let repeats = page.iter().take_while(|next| is_repeat(next)).count();
        entries.extend(page.into_iter().skip(repeats));
    }
    Ok(entries)
}
