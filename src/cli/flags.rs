//! Flags that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::config::{Config, parse_value};
use crate::domain::limits;
use crate::report::Lang;
use crate::system::out_dir::OutDir;
use crate::system::terminal;

pub fn threads(typed: &str) -> Result<usize, String> {
    let threads = typed.parse().ok().filter(|threads| (1..=limits::THREADS).contains(threads));
    threads.ok_or_else(|| format!("expected 1 to {}", limits::THREADS))
}

pub fn key_and_value(typed: &str) -> Result<(String, String), String> {
    typed.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE".into())
}

/// Changes to a config.
#[derive(Args, Clone, Default)]
pub struct Changes {
    /// The seed, or the first of several [default: the config's]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Change a config key, such as buyers.class.count=14 or rounds.2.orders=500
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub set: Vec<(String, String)>,
}

impl Changes {
    pub fn apply(&self, config: &mut Config) -> anyhow::Result<()> {
        self.set.iter().try_for_each(|(key, value)| config.set(key, parse_value(value)))?;
        self.seed.iter().try_for_each(|seed| config.set("seed", (*seed).into()))
    }
}

/// Where results go, and how they read.
#[derive(Args, Clone)]
pub struct Output {
    /// The folder to write [default: one under results/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The language of charts and reports
    #[arg(long, value_enum, ignore_case = true, default_value = "en")]
    pub lang: Lang,
    /// Print the summary as JSON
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
    pub fn summarise(&self, json: &serde_json::Value, text: impl std::fmt::Display) {
        if self.json { terminal::say_json(json) } else { terminal::say(text) }
    }
}
