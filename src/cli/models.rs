//! The flags that say who answers a strategy's prompts.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::value_parser;

use crate::domain::quoted;
use crate::remote::model::Limits;
use crate::remote::session::{Harness, Session, Settings};

const RECORDING: &str = "results/recording.jsonl";

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Language models")]
#[group(id = "models")]
pub struct Flags {
    /// Who answers when a strategy asks a language model: a script, a real model, or a recording of one [default: stand-in]
    /// ko: 전략이 언어 모델을 부를 때 답할 쪽: 대역 스크립트, 실제 모델, 또는 그 기록 [기본값: stand-in]
    #[arg(long, value_enum, ignore_case = true)]
    harness: Option<Harness>,
    /// The file that a live run adds its answers to, and a replay reads [default: results/recording.jsonl]
    /// ko: live가 답을 덧붙여 적고 replay가 읽는 파일 [기본값: results/recording.jsonl]
    #[arg(long, value_name = "FILE")]
    recording: Option<PathBuf>,
    /// Stop after this many live calls
    /// ko: 실제 호출을 이만큼 하면 멈춥니다
    #[arg(long, value_name = "N", default_value_t = 500)]
    max_calls: u64,
    /// How many live calls may be under way at a time
    /// ko: 동시에 진행할 수 있는 실제 호출의 수
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = value_parser!(u16).range(1..=256))]
    calls_at_once: u16,
    /// How long one live call may take
    /// ko: 실제 호출 하나를 기다리는 시간
    #[arg(long, value_name = "SECONDS", default_value_t = 180, value_parser = value_parser!(u64).range(1..=86_400))]
    model_timeout: u64,
}

impl Flags {
    pub fn settings(&self) -> Settings {
        let wait = Duration::from_secs(self.model_timeout);
        Settings {
            harness: self.harness.unwrap_or_default(),
            recording: self.recording.clone().unwrap_or_else(|| RECORDING.into()),
            limits: Limits { calls: self.max_calls, at_once: self.calls_at_once.into(), wait },
            fresh_memory: None,
        }
    }

    /// For an agent or a server, whose recording belongs with its other files.
    pub fn settings_in(&self, folder: &Path) -> Settings {
        let recording = self.recording.clone().unwrap_or_else(|| folder.join("recording.jsonl"));
        Settings { recording, ..self.settings() }
    }

    /// Unless a flag says otherwise, it replays `recording`.
    pub fn session_replaying(&self, recording: Option<PathBuf>) -> anyhow::Result<Session> {
        Session::new(match recording.filter(|_| self.harness.is_none()) {
            Some(usual) => {
                let recording = self.recording.clone().unwrap_or(usual);
                Settings { harness: Harness::Replay, recording, ..self.settings() }
            }
            None => self.settings(),
        })
    }
}

/// The flags that give a session's answers again, for nothing.
pub fn replay_flags(session: &Session) -> String {
    if !session.has_real_model() {
        return String::new();
    }
    let recording = session.settings().recording.to_string_lossy().replace('\\', "/");
    format!(" --harness replay --recording {}", quoted(&recording))
}
