//! Flags that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};

use crate::config::{Change, Config, parse_changes, stamp_of};
use crate::domain::{Scheme, limits};
use crate::lab::batch::Batch;
use crate::lang::{Message, msg};
use crate::remote::Programs;
use crate::remote::session::Session;
use crate::report::batch_page::BatchPage;
use crate::report::{PAGE_FILE, json_file};
use crate::system::out_dir::OutDir;
use crate::system::terminal;

pub fn threads(typed: &str) -> Result<usize, Message> {
    let threads = typed.parse().ok().filter(|threads| (1..=limits::THREADS).contains(threads));
    threads.ok_or_else(|| msg!("expected 1 to {}", "1~{} 사이여야 합니다", limits::THREADS))
}

pub fn key_and_value(typed: &str) -> Result<(String, String), Message> {
    let (key, value) = typed.split_once('=').ok_or_else(|| msg!("expected KEY=VALUE", "KEY=VALUE 꼴이어야 합니다"))?;
    Ok((key.to_owned(), value.to_owned()))
}

/// Changes to a config.
#[derive(Args, Clone, Default)]
pub struct Changes {
    /// The seed, or the first of several [default: the config's]
    /// ko: 시드. 여러 개를 돌릴 때는 첫 시드 [기본값: 설정의 시드]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Change a config key, such as buyers.class.count=14 or rounds.2.orders=500
    /// ko: 설정 키를 바꿉니다. 예: buyers.class.count=14, rounds.2.orders=500
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub set: Vec<(String, String)>,
}

impl Changes {
    pub fn parsed(&self) -> anyhow::Result<Vec<Change>> {
        parse_changes(&self.set)
    }

    pub fn apply(&self, config: &mut Config) -> anyhow::Result<()> {
        config.change(&self.parsed()?)?;
        note_dropped(&std::mem::take(&mut config.dropped));
        self.seed.iter().try_for_each(|seed| config.set("seed", (*seed).into()))
    }

    /// What pages and charts are stamped with.
    pub fn stamp(&self) -> String {
        stamp_of(&self.set)
    }
}

pub fn note_dropped(keys: &[String]) {
    if !keys.is_empty() {
        terminal::note(msg!(
            "the new strategy has no use for these, so they were dropped: {}",
            "새 전략에는 없는 매개변수라 뺐습니다: {}",
            keys.join(", ")
        ));
    }
}

/// Where results go, and how they read.
#[derive(Args, Clone)]
pub struct Output {
    /// The folder to write [default: one under results/]
    /// ko: 결과를 쓸 폴더 [기본값: results/ 아래]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print the summary as JSON
    /// ko: 요약을 JSON으로 출력합니다
    #[arg(long)]
    pub json: bool,
}

impl Output {
    /// `--out`, or else `results/NAME`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.out.clone().unwrap_or_else(|| Path::new("results").join(name))
    }

    pub fn open(&self, command: &'static str, name: &str) -> anyhow::Result<OutDir> {
        OutDir::open(&self.path(name), command)
    }

    /// Writes a batch's page and `summary.json`, and prints one of the two. With the page's stamp, `settings` is all
    /// that the result depends on.
    pub fn publish_batch(
        &self,
        out: OutDir,
        mut page: BatchPage,
        (batch, session): (&Batch, &Session),
        mut summary: Value,
        settings: Value,
    ) -> anyhow::Result<()> {
        summary["version"] = env!("CARGO_PKG_VERSION").into();
        summary["signatures"] = json!(batch.signing());
        summary["reproducible"] = (batch.is_reproducible() && session.live().is_none()).into();
        summary["runs"] = batch.runs.into();
        summary["orders"] = batch.orders.into();
        super::folders::disclose(session, &mut page, &mut summary);
        out.write("summary.json", json_file(&summary))?;
        out.write_all(page.files(maud::html! {})?)?;
        let report = publish(out, json!([page.stamp, settings]))?;
        summary["report"] = json!(report.to_string_lossy());
        self.summarise(&summary, with_report(&page.text(), &report));
        Ok(())
    }

    /// Prints one form of the summary.
    pub fn summarise(&self, json: &Value, text: impl std::fmt::Display) {
        if self.json { terminal::say_json(json) } else { terminal::say(text) }
    }
}

/// How a batch is played.
#[derive(Args, Clone)]
pub struct Runs {
    /// How many seeds to play
    /// ko: 돌릴 시드의 수
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=limits::RUNS as u64))]
    pub seeds: Option<u64>,
    /// `tag` is a cheap stand-in behind the same checks; a stretch of each rule set is then repeated with Ed25519
    /// ko: `tag`는 같은 검사를 거치는 가벼운 대용 서명이고, 이때 규칙마다 일부 구간을 Ed25519로 다시 돌려 확인합니다
    #[arg(long, ignore_case = true, default_value = "tag", value_parser = ["tag", "ed25519"])]
    signatures: String,
}

impl Runs {
    pub fn batch<'a>(&self, programs: &'a Programs) -> Batch<'a> {
        let scheme = if self.signatures.eq_ignore_ascii_case("tag") { Scheme::Tag } else { Scheme::Ed25519 };
        Batch::new(scheme, programs, &show_progress)
    }
}

pub fn show_progress(label: &str, runs: u64) -> Box<dyn Fn() + Sync> {
    let bar = terminal::progress(runs, msg!("runs of {label}", "{label} 실행"));
    Box::new(move || bar.inc(1))
}

/// Moves the result in, says where an earlier one with other `settings` went, and gives the path of the page.
pub fn publish(out: OutDir, settings: Value) -> anyhow::Result<PathBuf> {
    let report = out.path().join(PAGE_FILE);
    if let Some(aside) = out.publish(&format!("{} {settings}", terminal::lang().code()))? {
        terminal::note(msg!(
            "the result that was here had other settings, and is kept in {}",
            "여기 있던 결과는 설정이 달라 따로 보관했습니다: {}",
            aside.display()
        ));
    }
    Ok(report)
}

pub fn with_report(text: &str, report: &Path) -> Message {
    msg!("{text}\n\nOpen {}", "{text}\n\n보고서: {}", report.display())
}
