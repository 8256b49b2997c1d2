//! Flags that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};

use crate::config::{Config, parse_value};
use crate::domain::{Scheme, limits};
use crate::lab::batch::Batch;
use crate::lang::{Message, msg, tr};
use crate::report::batch_page::BatchPage;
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
    pub fn apply(&self, config: &mut Config) -> anyhow::Result<()> {
        self.set.iter().try_for_each(|(key, value)| config.set(key, parse_value(key, value)?))?;
        self.seed.iter().try_for_each(|seed| config.set("seed", (*seed).into()))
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
    /// `tag` is a cheap stand-in behind the same checks; a stretch of one run is then repeated with Ed25519
    /// ko: `tag`는 같은 검사를 거치는 가벼운 대용 서명이고, 이때 실행 하나의 일부를 Ed25519로 다시 돌려 확인합니다
    #[arg(long, ignore_case = true, default_value = "tag", value_parser = ["tag", "ed25519"])]
    signatures: String,
}

impl Runs {
    pub fn batch(&self) -> Batch {
        Batch::new(if self.signatures.eq_ignore_ascii_case("tag") { Scheme::Tag } else { Scheme::Ed25519 })
    }
}

impl Output {
    /// Writes a batch's page and `summary.json`, and prints one of the two.
    pub fn publish(&self, out: OutDir, page: &BatchPage, batch: &Batch, mut summary: Value) -> anyhow::Result<()> {
        (summary["version"], summary["signatures"]) = (env!("CARGO_PKG_VERSION").into(), json!(batch.signing));
        (summary["runs"], summary["orders"]) = (batch.runs.into(), batch.orders.into());
        out.write_json("summary.json", &summary)?;
        page.write(&out, maud::html! {})?;
        let report = out.path().join("report.html");
        out.publish()?;
        summary["report"] = json!(report.to_string_lossy());
        self.summarise(
            &summary,
            tr!(terminal::lang(), "{}\n\nOpen {}", "{}\n\n보고서: {}", page.text(), report.display()),
        );
        Ok(())
    }
}

/// `word` as bash, zsh and PowerShell all read it back.
pub fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "-_./:=+".contains(c)) {
        word.to_owned()
    } else if !word.contains('\'') {
        format!("'{word}'")
    } else {
        shlex::try_quote(word).map_or_else(|_| String::new(), Into::into)
    }
}
