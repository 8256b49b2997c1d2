//! The calls that a command pays for: their limits, their retries, and what the user is told of them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, Once, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use serde::Serialize;
use tokio::sync::Semaphore;

use super::command;
use super::endpoint::Endpoint;
use super::question::{ModelAnswer, Question};
use crate::a2a::http::runtime;
use crate::domain::sha256_hex;
use crate::haggle::Fault;
use crate::lang::{Message, msg};
use crate::report::numbers::count;
use crate::system::{locked, terminal};

const TRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for a longer pause is not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const TELL_EVERY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub calls: u64,
    pub at_once: usize,
    pub wait: Duration,
}

/// A failure that may not happen again.
#[derive(Clone, Copy)]
pub enum Setback {
    TimeOut,
    RateLimit,
    ServerError,
    Malformed,
}

pub enum Attempt {
    Answered { answer: ModelAnswer, tokens: [u64; 2] },
    Failed { setback: Setback, why: Message, pause: Option<Duration> },
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Spent {
    calls: u64,
    prompt_tokens: u64,
    answer_tokens: u64,
    time_outs: u64,
    rate_limits: u64,
    server_errors: u64,
    malformed_replies: u64,
}

pub struct Live {
    endpoint: Option<Endpoint>,
    limits: Limits,
    free_calls: Semaphore,
    spent: Mutex<Spent>,
    announced: Once,
    last_told: Mutex<Instant>,
    stopped: OnceLock<Message>,
}

impl Live {
    pub fn new(limits: Limits) -> anyhow::Result<Self> {
        Ok(Live {
            endpoint: Endpoint::from_environment()?,
            limits,
            free_calls: Semaphore::new(limits.at_once),
            spent: Mutex::default(),
            announced: Once::new(),
            last_told: Instant::now().into(),
            stopped: OnceLock::new(),
        })
    }

    pub(super) fn has_endpoint(&self) -> bool {
        self.endpoint.is_some()
    }

    /// What a recording calls the model. A command may hold a key, so it stands there as its hash.
    pub(super) fn model_name(&self, command: Option<&str>) -> String {
        match (&self.endpoint, command) {
            (Some(endpoint), _) => endpoint.model.clone(),
            (None, Some(command)) => format!("HARNESS_CMD {}", &sha256_hex(command)[..8]),
            (None, None) => "claude or codex".to_owned(),
        }
    }

    /// Only the first call says anything. With no `prompts`, it is not known how many there will be.
    pub fn announce(&self, prompts: Option<u64>) {
        self.announced.call_once(|| {
            let model = self.endpoint.as_ref().map_or("HARNESS_CMD / claude / codex", |endpoint| &endpoint.model);
            let most = count(self.limits.calls);
            terminal::note(match prompts.map(count) {
                Some(prompts) => msg!(
                    "this makes about {prompts} calls to {model}, less those already recorded, and stops at {most} (--max-calls)",
                    "{model} 모델을 약 {prompts}번 부릅니다. 이미 기록된 것은 빼고, {most}번에서 멈춥니다(--max-calls)"
                ),
                None => msg!(
                    "this makes at most {most} calls to {model} (--max-calls)",
                    "{model} 모델을 많아야 {most}번 부릅니다(--max-calls)"
                ),
            });
        });
    }

    pub fn spent(&self) -> Spent {
        *locked(&self.spent)
    }

    /// Ends the command: no strategy is to blame, and none can go on.
    pub(super) fn stop(&self, why: anyhow::Error) -> Box<Fault> {
        let spent = self.spent().in_words();
        Fault::new(self.stopped.get_or_init(|| {
            msg!(
                "{why:#}. So far: {spent}. Every answer is recorded, and the same command goes on from there",
                "{why:#}. 지금까지: {spent}. 답은 모두 기록했으므로, 같은 명령을 다시 실행하면 이어서 합니다"
            )
        }))
    }

    pub fn check(&self) -> anyhow::Result<()> {
        self.stopped.get().map_or(Ok(()), |why| Err(why.clone().into()))
    }

    pub(super) fn ask(
        &self,
        question: &Question,
        line: Option<&str>,
        is_over: &AtomicBool,
    ) -> anyhow::Result<ModelAnswer> {
        self.announce(None);
        let _turn = runtime().block_on(self.free_calls.acquire())?;
        for tries in 1.. {
            ensure!(!is_over.load(Relaxed), msg!("the run ended first", "그 전에 실행이 끝났습니다"));
            self.check()?;
            self.count_call()?;
            let attempt = match &self.endpoint {
                Some(endpoint) => endpoint.ask(question, self.limits.wait)?,
                None => command::ask(question, line, self.limits.wait, is_over)?,
            };
            self.count_outcome(&attempt);
            match attempt {
                Attempt::Answered { answer, .. } => return Ok(answer),
                Attempt::Failed { why, pause, .. } if tries == TRIES || pause > Some(LONGEST_PAUSE) => {
                    bail!(msg!(
                        "the model gave no answer in {tries} tries: {why}",
                        "모델이 {tries}번 모두 답하지 못했습니다: {why}"
                    ))
                }
                Attempt::Failed { pause, .. } => {
                    // Chance keeps the calls of one tick from all coming back at once.
                    let spread = 1.0 + f64::from(getrandom::u32()?) / f64::from(u32::MAX) / 4.0;
                    std::thread::sleep(pause.unwrap_or(FIRST_PAUSE * 2_u32.pow(tries - 1)).mul_f64(spread));
                }
            }
        }
        unreachable!("the last try ends the loop")
    }

    fn count_call(&self) -> anyhow::Result<()> {
        let spent = &mut *locked(&self.spent);
        let most = self.limits.calls;
        ensure!(
            spent.calls < most,
            msg!(
                "stopped at the limit of {most} calls (--max-calls)",
                "호출 한도 {most}번에서 멈췄습니다(--max-calls)"
            )
        );
        spent.calls += 1;
        Ok(())
    }

    fn count_outcome(&self, attempt: &Attempt) {
        let spent = &mut *locked(&self.spent);
        match attempt {
            Attempt::Answered { tokens: [prompt, answer], .. } => {
                spent.prompt_tokens = spent.prompt_tokens.saturating_add(*prompt);
                spent.answer_tokens = spent.answer_tokens.saturating_add(*answer);
            }
            Attempt::Failed { setback: Setback::TimeOut, .. } => spent.time_outs += 1,
            Attempt::Failed { setback: Setback::RateLimit, .. } => spent.rate_limits += 1,
            Attempt::Failed { setback: Setback::ServerError, .. } => spent.server_errors += 1,
            Attempt::Failed { setback: Setback::Malformed, .. } => spent.malformed_replies += 1,
        }
        let last_told = &mut *locked(&self.last_told);
        if last_told.elapsed() > TELL_EVERY {
            *last_told = Instant::now();
            terminal::warn(spent.in_words());
        }
    }
}

impl Spent {
    pub fn in_words(&self) -> Message {
        let Spent { time_outs, rate_limits, server_errors, malformed_replies, .. } = *self;
        let [calls, prompt, answer] = [self.calls, self.prompt_tokens, self.answer_tokens].map(count);
        let mut text = msg!("{calls} live calls", "실제 호출 {calls}번");
        if self.prompt_tokens > 0 {
            text = msg!(
                "{text}, {prompt} tokens in and {answer} out",
                "{text}, 입력 토큰 {prompt}개, 출력 토큰 {answer}개"
            );
        }
        if time_outs + rate_limits + server_errors + malformed_replies > 0 {
            text = msg!(
                "{text}; failed tries: {time_outs} timed out, {rate_limits} rate-limited, {server_errors} server errors, {malformed_replies} malformed",
                "{text}. 실패한 시도: 시간 초과 {time_outs}, 요청 한도 {rate_limits}, 서버 오류 {server_errors}, 깨진 응답 {malformed_replies}"
            );
        }
        text
    }
}

pub(super) fn timed_out(wait: Duration) -> Attempt {
    let why =
        msg!("none came within {wait:?} (--model-timeout)", "{wait:?} 안에 답이 오지 않았습니다(--model-timeout)");
    Attempt::Failed { setback: Setback::TimeOut, why, pause: None }
}

/// `text` less the value of any variable that may hold a key. A server's error often quotes the key back.
pub(super) fn without_keys(text: &str) -> String {
    let variables = std::env::vars_os().filter(|(name, _)| crate::remote::is_secret(&name.to_string_lossy()));
    let keys = variables.filter_map(|(_, value)| value.into_string().ok()).filter(|key| key.trim().len() >= 8);
    keys.fold(text.to_owned(), |text, key| text.replace(key.trim(), "[key]"))
}
