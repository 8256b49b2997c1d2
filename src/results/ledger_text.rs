//! Reads a ledger's text: JSON lines, or pages saved from `/api/ledger`, each one JSON array.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{BufRead, Read};

use anyhow::{Context, bail, ensure};
use rayon::prelude::*;
use serde_json::value::RawValue;

use crate::domain::limits;
use crate::lang::{Message, msg};
use crate::market::audit::{BadEntry, Depth, Replay};
use crate::market::{Effect, Market, Sealed};

pub const FILE_NAME: &str = "ledger.jsonl";

/// About this much is parsed at a time, on every core, while the batch before it is replayed.
const BATCH_BYTES: usize = 1 << 20;

/// How a text holds its entries.
#[derive(PartialEq)]
pub enum Form {
    Lines,
    Page,
}

pub fn require_entries(replay: &Replay, name: impl Display) -> anyhow::Result<()> {
    ensure!(replay.first_seq.is_some(), msg!("{name} holds no ledger entries", "원장 항목이 하나도 없습니다: {name}"));
    Ok(())
}

/// Replays JSON lines. It leaves a page alone, for [`read_page`]. A ledger that is damaged fails with a [`BadEntry`].
pub fn replay_lines(
    reader: impl BufRead + Send,
    replay: &mut Replay,
    visit: &mut (impl FnMut(&Market, &Sealed, Effect) + Send),
) -> anyhow::Result<Form> {
    let mut lines = Lines { reader, read: 0, depth: replay.depth };
    let mut batch = lines.next_batch()?;
    if batch.entries.is_empty() && batch.starts_as_json {
        return Ok(Form::Page);
    }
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
    Ok(Form::Lines)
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

pub fn read_page(text: &str, name: impl Display) -> anyhow::Result<Vec<Sealed>> {
    let members = members_of(text).with_context(|| msg!("{name} is no ledger", "원장이 아닙니다: {name}"))?;
    let entries: Vec<_> = members.par_iter().map(|member| Sealed::read(member.get())).collect();
    let named = |(entry, number): (serde_json::Result<Sealed>, u64)| {
        let no_entry =
            || msg!("item {number} of {name} is no ledger entry", "{name}의 {number}번째 값은 원장 항목이 아닙니다");
        entry.with_context(no_entry)
    };
    entries.into_iter().zip(1..).map(named).collect()
}

/// Pages may be named anyhow and may overlap. Each keeps its own order, so that a swap within one is caught.
pub fn join_pages(mut pages: Vec<Vec<Sealed>>) -> Vec<Sealed> {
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
    entries
}
