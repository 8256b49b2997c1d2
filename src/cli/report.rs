use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};

use super::Finding;
use super::flags::{Output, publish, with_report};
use crate::agent_kit::remembered_by;
use crate::ledger;
use crate::market::Settings;
use crate::market::audit::{Depth, Replay};
use crate::metrics::own::OwnRecord;
use crate::metrics::stats::stats;
use crate::output::handout;
use crate::report::viewer::ClassPage;
use crate::report::{own_page, page, suspects, tables};
use crate::results::ledger_report::{self, LedgerReport};
use crate::results::record::Record;
use crate::system::{damaged, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A result folder, a ledger.jsonl, or pages saved from /api/ledger; with --me, a class agent's folder too
    /// ko: 결과 폴더, ledger.jsonl, 또는 /api/ledger에서 저장한 페이지. --me와 함께라면 수업 에이전트의 폴더도 됩니다
    ledger: PathBuf,
    /// Also look for cheats, from the ledger alone
    /// ko: 원장만 보고 속인 흔적도 찾습니다
    #[arg(long)]
    suspects: bool,
    /// Write the homework's evidence for the shop and the buyer of this name
    /// ko: 이 이름의 가게와 구매자에 대한 과제 근거를 만듭니다
    #[arg(long, value_name = "NAME", conflicts_with = "suspects")]
    me: Option<String>,
    #[command(flatten)]
    output: Output,
}

fn read(path: &Path, finds_suspects: bool, me: Option<&str>) -> anyhow::Result<(LedgerReport, Replay)> {
    let record = Record::read(if path.is_dir() { path } else { path.parent().unwrap_or(path) })?;
    let mut report = LedgerReport::new(record, path.is_dir(), finds_suspects, me);
    let mut replay = Replay::new(Settings::default(), Depth::Excerpt);
    ledger::replay(path, &mut replay, |market, sealed, effect| report.record(market, sealed, effect))?;
    report.check_head(&replay).with_context(|| damaged(&path.join(ledger::FILE_NAME)))?;
    report.check_own()?;
    Ok((report, replay))
}

/// Her record, what it was made from, and what to know about that.
fn read_own(path: &Path, name: &str) -> anyhow::Result<(OwnRecord, String, Vec<String>)> {
    let lang = terminal::lang();
    if let Some(own) = remembered_by(path, name)? {
        return Ok((own, page::stamp(lang.pick("the agent's memory", "에이전트의 기억")), Vec::new()));
    }
    let (report, replay) = read(path, false, Some(name))?;
    Ok((report.own.unwrap_or_default(), ledger_report::stamp(&replay, lang), ledger_report::notes(&replay, lang)))
}

fn report_own(path: &Path, name: &str, output: &Output) -> anyhow::Result<()> {
    let out = output.open("report", "report-me")?;
    let (own, stamp, notes) = read_own(path, name)?;
    let mut page = own_page::page(&own, terminal::lang(), &stamp);
    page.notes.extend(notes);
    out.write_all(page.files(maud::html! {})?)?;
    let report = publish(out, json!([stamp, own.name, page.findings]))?;
    let tables =
        page.tables.iter().map(|(heading, table)| (heading, json!({"header": table.header, "rows": table.rows})));
    let summary = json!({"name": own.name, "tables": Value::from_iter(tables), "report": report.to_string_lossy()});
    output.summarise(&summary, with_report(&page.text(), &report));
    Ok(())
}

fn report_market(path: &Path, finds_suspects: bool, output: &Output) -> anyhow::Result<()> {
    let lang = terminal::lang();
    if finds_suspects {
        handout::refuse_within(&output.path("report"))?;
    }
    let out = output.open("report", "report")?;
    let (LedgerReport { digest, evidence, .. }, replay) = read(path, finds_suspects, None)?;
    let tally = &digest.tally;
    let found = evidence.map(|evidence| evidence.suspects());
    let stamp = ledger_report::stamp(&replay, lang);
    let notes = ledger_report::notes(&replay, lang);
    let page = ClassPage { suspects: found.as_deref(), ..ClassPage::new(tally, &digest.moments, lang, &stamp) };
    out.write_all(page.files(&digest.excerpt, &notes, replay.market.round())?)?;
    let report = publish(out, json!([stamp, replay.missing, tally.catalog]))?;
    let mut table = tables::summary(tally, lang).text();
    table.extend(found.iter().map(|found| format!("\n\n{}", suspects::text(found, lang))));
    output.summarise(&stats(tally, replay.market.round()), with_report(&table, &report));
    notes.iter().for_each(terminal::note);
    Ok(())
}

pub fn run(Args { ledger: path, suspects, me, output }: Args) -> anyhow::Result<Finding> {
    match me {
        Some(name) => report_own(&path, &name, &output)?,
        None => report_market(&path, suspects, &output)?,
    }
    Ok(Finding::Sound)
}
