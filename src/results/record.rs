//! A result folder's `run.json`.

use serde_json::{Value, json};

use crate::config::Scenario;
use crate::domain::Item;
use crate::engine::Options;
use crate::lang::{Message, msg};
use crate::market::Chain;
use crate::market::audit::Replay;

pub const FILE_NAME: &str = "run.json";
/// The version of the folder's layout.
const FORMAT: u32 = 1;

/// The file's contents. A blind run has no `truth`, which is the scenario and its faults.
pub fn of_run(
    chain: &Chain,
    options: &Options,
    is_reproducible: bool,
    truth: Option<(&Scenario, Vec<String>)>,
) -> Value {
    let mut record = json!({
        "format": FORMAT,
        "version": env!("CARGO_PKG_VERSION"),
        "head": chain.head,
        "entries": chain.seq,
        "signatures": options.scheme,
        "blind": truth.is_none(),
        "reproducible": is_reproducible,
    });
    if let Some((scenario, faults)) = truth {
        record["seed"] = options.seed.into();
        record["name"] = scenario.name.clone().into();
        record["config"] = scenario.resolved.clone();
        record["faults"] = faults.into();
    }
    record
}

pub struct Record {
    pub head: String,
    pub is_blind: bool,
    pub version: String,
    /// A ledger does not say what the reserves were, and a blind run does not either.
    pub items: Option<Vec<Item>>,
}

impl Record {
    /// None if it has no `head`.
    pub fn of(record: &Value) -> Option<Self> {
        Some(Record {
            head: record["head"].as_str()?.to_owned(),
            is_blind: record["blind"] == true,
            version: record["version"].as_str().unwrap_or_default().to_owned(),
            items: serde_json::from_value(record["config"]["items"].clone()).ok(),
        })
    }
}

/// A ledger that is not the one that was expected.
#[derive(Debug)]
pub struct WrongLedger {
    /// The first entry that should not be where it is, if one is known.
    pub entry: Option<u64>,
    pub why: Message,
}

impl std::fmt::Display for WrongLedger {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.why.fmt(f)
    }
}

impl std::error::Error for WrongLedger {}

/// A result folder's ledger lacks no entry.
pub fn check_is_whole(replay: &Replay) -> Result<(), WrongLedger> {
    let first = replay.first_seq.unwrap_or(1);
    let why = if first > 1 {
        msg!(
            "it starts at entry {first}: its beginning was cut off",
            "{first}번 항목부터 시작합니다. 앞부분이 잘렸습니다"
        )
    } else if replay.is_excerpt() {
        msg!("{} of its entries are missing", "항목 {}개가 빠져 있습니다", replay.missing)
    } else {
        return Ok(());
    };
    Err(WrongLedger { entry: (first > 1).then_some(first), why })
}

/// `head_at` is the entry that had the expected head as its hash, if any had.
pub fn check_head(replay: &Replay, head_at: Option<u64>) -> Result<(), WrongLedger> {
    let last = replay.chain.seq;
    let why = match head_at {
        Some(seq) if seq == last => return Ok(()),
        Some(seq) => msg!(
            "the expected head is entry {seq}, and entries up to {last} were added after it",
            "마지막이어야 할 항목은 {seq}번인데, 그 뒤에 {last}번까지 덧붙었습니다"
        ),
        None => msg!(
            "it ends at entry {last}, whose hash is not the expected head: it was cut off, or edited and hashed again",
            "{last}번 항목에서 끝나는데 해시가 기록과 다릅니다. 뒷부분이 잘렸거나, 고친 뒤 해시를 다시 계산한 것입니다"
        ),
    };
    Err(WrongLedger { entry: head_at.map(|seq| seq + 1), why })
}
