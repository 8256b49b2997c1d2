//! A ledger that was dropped on the page: audited, and then charted.

use anyhow::Context;
use serde::Serialize;

use super::{Canvases, canvases, host};
use crate::lang::{Lang, msg};
use crate::market::audit::{Depth, Replay};
use crate::market::{Effect, Market, Sealed, Settings};
use crate::report::viewer::{ClassPage, Update};
use crate::results::ledger_report::{self, LedgerReport};
use crate::results::ledger_text::{Form, join_pages, read_page, replay_lines, require_entries};
use crate::results::record::{self, Record};

#[derive(Serialize)]
pub struct Opened {
    is_verified: bool,
    /// What the audit found, and then what else to know.
    notes: Vec<String>,
    /// None if it is too damaged to chart.
    shown: Option<Shown>,
}

#[derive(Serialize)]
struct Shown {
    update: Update,
    stamp: String,
    names: Vec<String>,
    charts: Canvases,
}

fn record_among(files: &[(String, String)]) -> anyhow::Result<Option<Record>> {
    let Some((name, text)) = files.iter().find(|(name, _)| name == record::FILE_NAME) else { return Ok(None) };
    let record = serde_json::from_str(text).ok().as_ref().and_then(Record::of);
    record.with_context(|| msg!("{name} is damaged", "파일이 손상되었습니다: {name}")).map(Some)
}

/// Reads one file of JSON lines, or any number of pages.
fn read(files: &[(String, String)], depth: Depth, report: &mut LedgerReport) -> anyhow::Result<Replay> {
    let texts = Vec::from_iter(files.iter().filter(|(name, _)| name != record::FILE_NAME));
    let entries = texts.iter().map(|(_, text)| text.matches("\"prev\"").count() as u32).sum();
    let mut done = 0;
    let mut visit = |market: &Market, sealed: &Sealed, effect: Effect| {
        report.record(market, sealed, effect);
        done += 1;
        if done % 256 == 0 {
            host::progress("", done, entries);
        }
    };
    let mut replay = Replay::new(Settings::default(), depth);
    let form = match texts[..] {
        [(name, text)] => replay_lines(text.as_bytes(), &mut replay, &mut visit).with_context(|| name.clone())?,
        _ => Form::Page,
    };
    if form == Form::Page {
        let pages = texts.iter().map(|(name, text)| read_page(text, name)).collect::<anyhow::Result<_>>()?;
        replay.feed(&join_pages(pages), visit)?;
    }
    require_entries(&replay, Vec::from_iter(files.iter().map(|(name, _)| name.as_str())).join(", "))?;
    Ok(replay)
}

pub fn open(files: &[(String, String)], finds_suspects: bool, me: Option<&str>, lang: Lang) -> anyhow::Result<Opened> {
    let try_at = |depth| {
        let mut report = LedgerReport::new(record_among(files)?, true, finds_suspects, me);
        let replay = read(files, depth, &mut report)?;
        let has_head = report.check_head(&replay)?;
        anyhow::Ok((report, replay, has_head))
    };
    let audited = try_at(Depth::Verdicts);
    let is_verified = audited.is_ok();
    let mut notes = match &audited {
        Ok((_, replay, has_head)) => {
            ledger_report::all_clear(replay, *has_head).iter().map(|line| lang.show(line)).collect()
        }
        Err(why) => vec![lang.show(msg!("FAILED: {why:#}", "실패: {why:#}"))],
    };
    // As on the command line, a ledger with gaps or with wrong verdicts fails the audit and can still be charted.
    let Ok((report, replay, _)) = audited.or_else(|_| try_at(Depth::Excerpt)) else {
        return Ok(Opened { is_verified, notes, shown: None });
    };
    report.check_own()?;
    notes.extend(ledger_report::notes(&replay, lang));

    let stamp = ledger_report::stamp(&replay, lang);
    let suspects = report.evidence.as_ref().map(|evidence| evidence.suspects());
    let public = ClassPage::new(&report.digest.tally, &report.digest.moments, lang, &stamp);
    let page = ClassPage { suspects: suspects.as_deref(), own: report.own.as_slice(), ..public };
    let update = page.update(&report.digest.excerpt);
    let charts = canvases(&page.charts_shown());
    let names = report.names().into_iter().map(ToString::to_string).collect();
    Ok(Opened { is_verified, notes, shown: Some(Shown { update, stamp, names, charts }) })
}
