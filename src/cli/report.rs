use std::path::PathBuf;

use anyhow::Context;
use serde_json::json;

use super::Finding;
use super::flags::{Output, publish, with_report};
use crate::config::class_items;
use crate::lang::tr;
use crate::ledger;
use crate::market::Settings;
use crate::market::audit::{Depth, Replay};
use crate::metrics::Tally;
use crate::metrics::stats::stats;
use crate::metrics::suspects::Evidence;
use crate::output::handout;
use crate::output::record::{Record, check_head, check_is_whole};
use crate::report::class_page::ClassPage;
use crate::report::numbers::count;
use crate::report::{page, tables};
use crate::system::{damaged, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A result folder, a ledger.jsonl, or pages saved from /api/ledger
    /// ko: 결과 폴더, ledger.jsonl, 또는 /api/ledger에서 저장한 페이지
    ledger: PathBuf,
    /// Also look for cheats, from the ledger alone
    /// ko: 원장만 보고 속인 흔적도 찾습니다
    #[arg(long)]
    suspects: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(Args { ledger: path, suspects, output }: Args) -> anyhow::Result<Finding> {
    let lang = terminal::lang();
    let record = Record::read(if path.is_dir() { &path } else { path.parent().unwrap_or(&path) })?;
    let items = record.as_ref().and_then(|record| record.items.clone()).unwrap_or_else(class_items);
    let head = if path.is_dir() { record.map(|record| record.head) } else { None };
    if suspects {
        handout::refuse_within(&output.path("report"))?;
    }
    let out = output.open("report", "report")?;

    let mut tally = Tally::new(&items);
    let mut replay = Replay::new(Settings::default(), Depth::Excerpt);
    let mut evidence = suspects.then(Evidence::default);
    let mut head_at = None;
    ledger::replay(&path, &mut replay, |market, sealed, effect| {
        tally.record(market, &sealed.entry, effect);
        if let Some(evidence) = &mut evidence {
            evidence.record(market, sealed.seq, &sealed.entry, effect);
        }
        if head.as_ref() == Some(&sealed.hash) {
            head_at = Some(sealed.seq);
        }
    })?;
    if head.is_some() {
        check_is_whole(&replay)
            .and(check_head(&replay, head_at))
            .with_context(|| damaged(&path.join(ledger::FILE_NAME)))?;
    }

    let first = replay.first_seq.unwrap_or(1);
    let last = replay.chain.seq;
    let mut source = format!("ledger {first}–{last} · head {}", &replay.chain.head[..12]);
    let mut notes = Vec::new();
    if replay.is_excerpt() {
        let held = count(last - replay.missing);
        source = tr!(lang, "excerpt of {source}", "{source} · 일부");
        notes.push(tr!(
            lang,
            "This is an excerpt: it holds {held} of the entries up to number {last}, and every figure counts only those. \
             A shop whose join is missing goes by its URL.",
            "원장의 일부입니다. {last}번까지의 항목 가운데 {held}개만 들어 있고, 모든 수치는 그것만 센 것입니다. \
             가입 기록이 빠진 가게는 URL로 표시합니다."
        ));
    }
    let found = evidence.map(|evidence| evidence.suspects());
    let stamp = &page::stamp(&source);
    let page =
        ClassPage { tally: &tally, lang, stamp, roles: &[], truth: None, notes: &notes, suspects: found.as_deref() };
    out.write_all(page.files(replay.market.round())?)?;
    let report = publish(out, json!([page.stamp, replay.missing, items]))?;
    let mut table = tables::summary(&tally, lang).text();
    table.extend(found.iter().map(|found| format!("\n\n{}", crate::report::suspects::text(found, lang))));
    output.summarise(&stats(&tally, replay.market.round()), with_report(&table, &report));
    notes.iter().for_each(terminal::note);
    Ok(Finding::Sound)
}
