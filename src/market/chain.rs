//! The hash chain: entries to ledger lines, and back.

use std::io::Write;

use serde::Deserialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::{Entry, Event, stored_json};
use crate::domain::{Text, Time, write_presorted};
use crate::lang::{Message, msg};

/// The end of a ledger.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    /// The number of the last entry.
    pub seq: u64,
    /// The hash of the last entry.
    pub head: String,
}

impl Default for Chain {
    fn default() -> Self {
        Chain { seq: 0, head: "0".repeat(64) }
    }
}

impl Chain {
    /// Appends `entry` to `lines`: the canonical JSON that was hashed, with the hash as a last key.
    pub fn seal(&mut self, entry: &Entry, lines: &mut Vec<u8>) {
        self.seq += 1;
        let start = lines.len();
        lines.extend(b"{\"data\":");
        entry.event.write_data(lines);
        lines.extend(b",\"kind\":");
        write_presorted(&entry.event.kind(), lines);
        write!(lines, r#","prev":"{}","round":{},"seq":{},"ts":"#, self.head, entry.round, self.seq)
            .expect("in memory");
        write_presorted(&entry.ts, lines);
        self.head = const_hex::encode(Sha256::new().chain_update(&lines[start..]).chain_update("}").finalize());
        writeln!(lines, r#","hash":"{}"}}"#, self.head).expect("in memory");
    }

    /// Takes `next` as the new end, or says why it does not follow.
    pub fn extend(&mut self, next: &Sealed) -> Result<(), Message> {
        if !next.hash_matches {
            return Err(msg!("its hash does not match its contents", "해시가 내용과 맞지 않습니다"));
        }
        if Some(next.seq) != self.seq.checked_add(1) {
            return Err(msg!(
                "it follows entry {}, so entries are missing or out of order",
                "{}번 항목 다음에 있으므로 빠진 항목이 있거나 순서가 바뀌었습니다",
                self.seq
            ));
        }
        if next.prev != self.head {
            return Err(msg!(
                "its `prev` is not the hash of the entry before it",
                "`prev`가 바로 앞 항목의 해시가 아닙니다"
            ));
        }
        self.seq = next.seq;
        self.head.clone_from(&next.hash);
        Ok(())
    }
}

/// An entry as read from a ledger.
#[derive(Debug)]
pub struct Sealed {
    pub seq: u64,
    pub prev: String,
    pub hash: String,
    pub hash_matches: bool,
    pub entry: Entry,
    /// Why an entry of a known kind was read as [`Event::Foreign`].
    pub misshapen: Option<String>,
    /// Something that an agent sent is stored with an unusual type, and `entry` has the nearest reading of it.
    pub is_irregular: bool,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    seq: u64,
    ts: Time,
    kind: Text,
    round: u16,
    #[serde(borrow)]
    data: &'a RawValue,
    prev: String,
    hash: String,
}

impl Sealed {
    /// Reads one entry, in any key order and spacing, and hashes it again.
    pub fn read(json: &str) -> serde_json::Result<Self> {
        Sealed::parse(json, |hash| has_canon_hash(json, hash))
    }

    /// Takes a line that hashes rightly as it stands, as those of [`Chain::seal`] do, without sorting it again.
    /// That finds any damage in half the time, but only [`Sealed::read`] shows that the line is canonical.
    pub fn read_as_stored(line: &str) -> serde_json::Result<Self> {
        Sealed::parse(line, |hash| Ok(has_own_hash(line, hash) || has_canon_hash(line, hash)?))
    }

    fn parse(json: &str, has_hash: impl FnOnce(&str) -> serde_json::Result<bool>) -> serde_json::Result<Self> {
        let Envelope { seq, ts, kind, round, data, prev, hash } = serde_json::from_str(json)?;
        let hash_matches = has_hash(&hash)?;
        let mut event = Event::read(&kind, data.get());
        let mut is_irregular = matches!(&event, Ok(Event::Result(verdict)) if verdict.has_irregular_receipt());
        if event.is_err() {
            is_irregular = true;
            event = Event::read_irregular(&kind, data.get());
        }
        let misshapen = event.as_ref().err().map(ToString::to_string);
        let event = match event {
            Ok(event) => event,
            Err(_) => Event::Foreign { kind, data: serde_json::from_str(data.get())? },
        };
        let entry = Entry { ts, round: round.into(), event };
        Ok(Sealed { seq, prev, hash, hash_matches, entry, misshapen, is_irregular })
    }
}

fn has_canon_hash(json: &str, hash: &str) -> serde_json::Result<bool> {
    let mut hashed = Vec::with_capacity(json.len());
    stored_json::write_without(json, "hash", &mut hashed)?;
    Ok(is_digest(Sha256::new().chain_update(hashed), hash))
}

fn has_own_hash(line: &str, hash: &str) -> bool {
    let sealed = || line.trim_end().strip_suffix("\"}")?.strip_suffix(hash)?.strip_suffix(r#","hash":""#);
    sealed().is_some_and(|sealed| is_digest(Sha256::new().chain_update(sealed).chain_update("}"), hash))
}

fn is_digest(hashed: Sha256, hash: &str) -> bool {
    const_hex::Buffer::<32>::new().format(&hashed.finalize().into()) == hash
}
