//! The server's own ledger file: what may go into it, mending its end at a start, and finding a page without an index.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::ensure;
use serde::Deserialize;

use serde_json::Value;

use crate::domain::limits;
use crate::lang::msg;
use crate::market::Sealed;

const BOM: char = '\u{feff}';
/// Once the wanted line is this near, reading on is cheaper than halving again.
const NEAR_BYTES: u64 = 1 << 13;

/// Of a value from outside. The entry around it is deeper still, and must stay readable.
pub const VALUE_DEPTH: usize = 32;

/// Whether an entry that holds `value` would read back the same.
pub fn is_storable(value: &Value) -> bool {
    is_storable_within(value, VALUE_DEPTH)
}

fn is_storable_within(value: &Value, depth_left: usize) -> bool {
    let inner = |value| depth_left > 0 && is_storable_within(value, depth_left - 1);
    match value {
        Value::Array(items) => items.iter().all(inner),
        // `serde_json` gives keys that start with its own name a meaning.
        Value::Object(fields) => fields.iter().all(|(key, value)| !key.starts_with("$serde_json") && inner(value)),
        _ => true,
    }
}

/// Cuts off a last line that a crash left unfinished, and gives its length. It was never acknowledged.
pub fn mend(path: &Path) -> anyhow::Result<usize> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let mut head = Vec::new();
    (&file).take(4).read_to_end(&mut head)?;
    ensure!(
        String::from_utf8_lossy(&head).trim_start_matches(BOM).trim_start().chars().next().is_none_or(|c| c == '{'),
        msg!(
            "a server's ledger is UTF-8 text with one entry on each line, and this is not",
            "서버의 원장은 한 줄에 항목이 하나씩 있는 UTF-8 파일이어야 합니다"
        )
    );
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(limits::LINE_BYTES as u64)))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    let last = tail.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    // A line longer than any entry is no torn write. The replay names it.
    if last.is_empty() || last.len() == limits::LINE_BYTES {
        return Ok(0);
    }
    if Sealed::read(String::from_utf8_lossy(last).trim_start_matches(BOM)).is_ok() {
        file.write_all(b"\n")?;
        return Ok(0);
    }
    file.set_len(length - last.len() as u64)?;
    Ok(last.len())
}

/// Up to `most` entries after entry `after`, from the first `bytes` of the file.
pub fn page(path: &Path, bytes: u64, after: u64, most: usize) -> io::Result<Vec<String>> {
    let file = File::open(path)?;
    let mut low = 0;
    let mut high = bytes;
    while high - low > NEAR_BYTES {
        let middle = low.midpoint(high);
        match entries_from(&file, middle, bytes)?.next().transpose()? {
            Some((seq, _)) if seq <= after => low = middle,
            _ => high = middle,
        }
    }
    let wanted =
        entries_from(&file, low, bytes)?.skip_while(|entry| entry.as_ref().is_ok_and(|(seq, _)| *seq <= after));
    wanted.take(most).map(|entry| Ok(entry?.1)).collect()
}

/// The number and text of each line that begins after byte `start`, or of every line if that is 0.
fn entries_from(mut file: &File, start: u64, end: u64) -> io::Result<impl Iterator<Item = io::Result<(u64, String)>>> {
    #[derive(Deserialize)]
    struct Numbered {
        seq: u64,
    }
    file.seek(SeekFrom::Start(start))?;
    let mut reader = BufReader::new(file.take(end - start));
    if start > 0 {
        reader.skip_until(b'\n')?;
    }
    let lines = reader.lines().map(|line| Ok(line?.trim_start_matches(BOM).trim().to_owned()));
    let filled = lines.filter(|line: &io::Result<String>| !line.as_ref().is_ok_and(String::is_empty));
    Ok(filled.map(|line| line.and_then(|line| Ok((serde_json::from_str::<Numbered>(&line)?.seq, line)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_page_is_found_whatever_the_lines_lengths_and_endings() {
        let line = |seq: u64| format!(r#"{{"data":"{}","seq":{seq}}}"#, "단".repeat((seq * seq % 97 * 60) as usize));
        let text = (1..=200).fold(BOM.to_string(), |text, seq| text + &line(seq) + "\r\n\r\n");
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text.clone() + "{\"not on disk yet").unwrap();
        for after in 0..=201 {
            let expected: Vec<String> = (after + 1..=200).take(3).map(line).collect();
            assert_eq!(page(file.path(), text.len() as u64, after, 3).unwrap(), expected);
        }
    }
}
