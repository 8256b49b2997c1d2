//! Reads a ledger from disk: JSON lines, one JSON array, or a folder of pages saved from `/api/ledger`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use rayon::prelude::*;
use serde_json::value::RawValue;

use crate::domain::limits;
use crate::lang::{Message, msg};
use crate::market::audit::{BadEntry, Depth, Replay};
use crate::market::{Effect, Market, Sealed};
use crate::system::{cannot_read, open_text, read_text};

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
        let mut lines =
            Lines { reader: BufReader::with_capacity(1 << 16, open_text(&file)?), read: 0, depth: replay.depth };
        let first = lines.next_batch().with_context(|| cannot_read(&file))?;
        if first.entries.is_empty() && first.starts_as_json {
            replay.feed(&read_pages(&[file])?, visit)?;
        } else {
            replay_lines(first, lines, replay, &mut visit).with_context(|| file.display().to_string())?;
        }
    }
    ensure!(
        replay.first_seq.is_some(),
        msg!("{} holds no ledger entries", "원장 항목이 하나도 없습니다: {}", path.display())
    );
    Ok(())
}

fn replay_lines(
    mut batch: Batch,
    mut lines: Lines<impl BufRead + Send>,
    replay: &mut Replay,
    visit: &mut (impl FnMut(&Market, &Sealed, Effect) + Send),
) -> anyhow::Result<()> {
    while !batch.entries.is_empty() || batch.unreadable.is_some() {
        let (next, fed) = rayon::join(|| lines.next_batch(), || replay.feed(&batch.entries, &mut *visit));
        fed?;
        match batch.unreadable {
            Some(why) if replay.first_seq.is_none() => {
                bail!(msg!("this is no ledger: {why}", "원장이 아닙니다: {why}"))
            }
            Some(why) => bail!(BadEntry { seq: replay.chain.seq.saturating_add(1), why }),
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
    unreadable: Option<Message>,
    starts_as_json: bool,
}

impl<R: BufRead> Lines<R> {
    fn next_batch(&mut self) -> anyhow::Result<Batch> {
        let mut bytes = Vec::with_capacity(BATCH_BYTES + 4096);
        let mut lines = Vec::new();
        while bytes.len() < BATCH_BYTES {
            let start = bytes.len();
            if self.reader.by_ref().take(limits::LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            self.read += 1;
            if bytes[start..].trim_ascii().is_empty() {
                bytes.truncate(start);
            } else {
                lines.push((self.read, start..bytes.len()));
            }
        }
        let depth = self.depth;
        let parsed: Vec<_> =
            lines.into_par_iter().map(|(number, span)| read_line(number, &bytes[span], depth)).collect();
        let starts_as_json = matches!(bytes.trim_ascii_start(), [b'[' | b'{', ..]);
        let mut batch = Batch { entries: Vec::with_capacity(parsed.len()), unreadable: None, starts_as_json };
        batch.unreadable = parsed.into_iter().try_for_each(|line| line.map(|entry| batch.entries.push(entry))).err();
        Ok(batch)
    }
}

fn read_line(number: u64, line: &[u8], depth: Depth) -> Result<Sealed, Message> {
    let most = limits::LINE_BYTES;
    if line.len() > most {
        return Err(msg!(
            "line {number} is over the limit of {most} bytes",
            "{number}번째 줄이 한도 {most}바이트를 넘습니다"
        ));
    }
    let text = str::from_utf8(line)
        .map_err(|_| msg!("line {number} is not UTF-8 text", "{number}번째 줄이 UTF-8이 아닙니다"))?;
    let read = if depth == Depth::Verdicts { Sealed::read } else { Sealed::read_as_stored };
    read(text).map_err(|error| {
        msg!("line {number} is no ledger entry ({error})", "{number}번째 줄은 원장 항목이 아닙니다({error})")
    })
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

/// The members of a JSON array, or of the one array that a JSON object wraps.
fn members_of(text: &str) -> anyhow::Result<Vec<&RawValue>> {
    let no_json = || {
        msg!(
            "it is neither JSON lines of entries nor one JSON array",
            "항목을 한 줄씩 적은 JSON도, JSON 배열 하나도 아닙니다"
        )
    };
    if !text.trim_start().starts_with('{') {
        return serde_json::from_str(text).with_context(no_json);
    }
    let wrapper: BTreeMap<String, &RawValue> = serde_json::from_str(text).with_context(no_json)?;
    let holds_objects =
        |value: &&&RawValue| value.get().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
    match Vec::from_iter(wrapper.values().filter(holds_objects))[..] {
        [list] => Ok(serde_json::from_str(list.get())?),
        ref lists => bail!(msg!(
            "it is a JSON object that wraps {} lists of objects, and a ledger is one list of entries",
            "객체의 목록 {}개를 감싼 JSON 객체입니다. 원장은 항목의 목록 하나여야 합니다",
            lists.len()
        )),
    }
}

fn read_page(path: &Path) -> anyhow::Result<Vec<Sealed>> {
    let text = read_text(path, limits::LEDGER_PAGE_BYTES)?;
    let members = members_of(&text).with_context(|| msg!("{} is no ledger", "원장이 아닙니다: {}", path.display()))?;
    let entries: Vec<_> = members.par_iter().map(|member| Sealed::read(member.get())).collect();
    let named = |(entry, number): (serde_json::Result<Sealed>, u64)| {
        entry.with_context(|| {
            msg!(
                "item {number} of {} is no ledger entry",
                "{}의 {number}번째 값은 원장 항목이 아닙니다",
                path.display()
            )
        })
    };
    entries.into_iter().zip(1..).map(named).collect()
}

/// Pages may be named anyhow and may overlap. Each keeps its own order, so that a swap within one is caught.
fn read_pages(paths: &[PathBuf]) -> anyhow::Result<Vec<Sealed>> {
    let mut pages = paths.iter().map(|path| read_page(path)).collect::<anyhow::Result<Vec<_>>>()?;
    pages.sort_by_key(|page| page.first().map(|first| first.seq));
    let mut entries: Vec<Sealed> = Vec::new();
    for page in pages {
        let is_repeat = |next: &Sealed| {
            let earlier = entries.binary_search_by_key(&next.seq, |entry| entry.seq);
            next.hash_matches && earlier.is_ok_and(|place| entries[place].hash == next.hash)
        };
        let repeats = page.iter().take_while(|next| is_repeat(next)).count();
        entries.extend(page.into_iter().skip(repeats));
    }
    Ok(entries)
}
