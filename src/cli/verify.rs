use std::path::PathBuf;

use anyhow::ensure;
use serde_json::json;

use super::Finding;
use crate::lang::{Message, msg};
use crate::ledger;
use crate::market::Settings;
use crate::market::audit::{BadEntry, Depth, Replay};
use crate::results::ledger_report::all_clear;
use crate::results::record::{Record, WrongLedger, check_head, check_is_whole};
use crate::system::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A result folder, a ledger.jsonl, or pages saved from /api/ledger (one JSON array, or a folder of them)
    /// ko: 결과 폴더, ledger.jsonl, 또는 /api/ledger에서 저장한 페이지(JSON 배열 하나, 또는 그런 파일들의 폴더)
    path: PathBuf,
    /// The hash that the last entry must have [default: the head in a folder's run.json]
    /// ko: 마지막 항목의 해시로 기대하는 값 [기본값: 폴더의 run.json에 적힌 head]
    #[arg(long, value_name = "HASH")]
    head: Option<String>,
    /// Print the summary as JSON
    /// ko: 요약을 JSON으로 출력합니다
    #[arg(long)]
    json: bool,
}

pub fn run(Args { path, head, json }: Args) -> anyhow::Result<Finding> {
    let record = Record::read(&path)?;
    let head = head.as_ref().or(record.as_ref().map(|record| &record.head)).map(|head| head.trim().to_lowercase());
    ensure!(
        head.as_ref().is_none_or(|head| head.len() == 64 && const_hex::check_raw(head)),
        msg!("a head is a hash of 64 hex digits", "head는 16진수 64자리의 해시여야 합니다")
    );

    let mut replay = Replay::new(Settings::default(), Depth::Verdicts);
    let mut head_at = None;
    let replayed = ledger::replay(&path, &mut replay, |_, sealed, _| {
        if head.as_ref() == Some(&sealed.hash) {
            head_at = Some(sealed.seq);
        }
    });
    let mut checked = match replayed {
        Ok(()) => Ok(()),
        Err(error) => {
            let bad: BadEntry = error.downcast()?;
            Err(WrongLedger { entry: Some(bad.seq), why: Message::of(bad) })
        }
    };
    if record.is_some() {
        checked = checked.and(check_is_whole(&replay));
    }
    if head.is_some() {
        checked = checked.and(check_head(&replay, head_at));
    }

    let wrong = checked.err();
    if json {
        terminal::say_json(&json!({
            "ok": wrong.is_none(),
            "error": wrong.as_ref().map(|wrong| &wrong.why),
            "bad_entry": wrong.as_ref().and_then(|wrong| wrong.entry),
            "first": replay.first_seq.unwrap_or(1),
            "last": replay.chain.seq,
            "head": replay.chain.head,
            "head_checked": head.is_some(),
            "signatures": replay.signatures_verified,
            "unchecked": replay.unchecked,
        }));
    } else if let Some(wrong) = &wrong {
        terminal::say(msg!("FAILED: {wrong}", "실패: {wrong}"));
    } else {
        all_clear(&replay, head.is_some()).iter().for_each(terminal::say);
        if head.is_none() {
            terminal::say(msg!("Give one with --head.", "--head로 알려 주세요."));
        }
    }
    Ok(Finding::unless(wrong.is_some()))
}
