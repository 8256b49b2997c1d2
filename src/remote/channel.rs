//! The plug-in protocol's transport: one JSON line out, one back. `docs/protocol.md` specifies it.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, ensure};
use rand::RngExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::log::{Log, Output, tail};
use super::model::{AgentModel, Patience, Relayed};
use super::{is_secret, patience, python};
use crate::agents::Setup;
use crate::config::Scenario;
use crate::domain::{Role, Text, clipped, limits};
use crate::haggle::{Fault, Played};
use crate::lang::{Message, msg};
use crate::market::View;
use crate::model::{Ask, Model, Pending, reading};
use crate::system::child::{Child, Handle};

const VERSION: u32 = 1;
/// How long a strategy may take over one answer.
const ANSWER_SECONDS: f64 = 10.0;
/// How many prompts it may send for one answer. Waiting for a model has no other limit.
const MOST_PROMPTS: usize = 100;
/// The parameter that tells a strategy where to keep its state.
const STATE_FILE_PARAM: &str = "_memory";

/// What it takes to start one agent.
pub struct Launch<'a> {
    pub role: Role,
    pub setup: Setup<'a>,
    pub scenario: &'a Scenario,
    pub log: Log,
    pub model: AgentModel,
    pub state_file: Option<PathBuf>,
    pub saw_side_effects: Arc<AtomicBool>,
}

/// A strategy's first line.
#[derive(Deserialize)]
struct Hello {
    protocol: u32,
    role: Role,
    methods: Vec<String>,
    #[serde(default)]
    view: View,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PluginReply {
    pub value: Value,
    pub reason: Text,
    /// What a shop says beside its ask.
    pub words: Option<Text>,
    // These four are in a shop's answer to `start`.
    pub notice: Option<Text>,
    pub about: Option<Text>,
    pub sybils: usize,
    pub reads_ledger: bool,
    /// It asks what the house would do, and will answer after that.
    house: bool,
    /// The same for its model.
    model: Option<Prompt>,
    side_effects: bool,
    error: Option<String>,
    error_ko: Option<String>,
    traceback: String,
}

#[derive(Deserialize)]
struct Prompt {
    prompt: String,
    #[serde(default)]
    choices: Vec<String>,
}

/// A call that has been made.
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every call is answered at once, so a box would only add allocations"
)]
pub enum Begun {
    Answered(Played<PluginReply>),
    /// The strategy waits for its model.
    Waiting {
        answer: Box<dyn Pending>,
        choices: Vec<String>,
    },
}

impl Begun {
    pub fn is_waiting(&self) -> bool {
        matches!(self, Begun::Waiting { .. })
    }

    pub fn is_ready(&self) -> bool {
        !matches!(self, Begun::Waiting { answer, .. } if !answer.is_ready())
    }
}

impl PluginReply {
    fn checked(self) -> Played<Self> {
        let Some(english) = &self.error else { return Ok(self) };
        let what = Message::new(english.clone(), self.error_ko.unwrap_or_else(|| english.clone()));
        Err(Fault::with_detail(what, self.traceback))
    }
}

/// What the threads beside a strategy know.
#[derive(Default)]
struct Watch {
    /// Odd while an answer is awaited.
    turn: AtomicU64,
    why_killed: OnceLock<Message>,
}

impl Watch {
    fn kill(&self, process: &Handle, why: Message) {
        self.why_killed.get_or_init(|| why);
        process.kill();
    }
}

pub struct Channel {
    /// The calls that it answers. The house answers the others.
    pub methods: Vec<String>,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    line: Vec<u8>,
    printed: Output,
    watch: Arc<Watch>,
    saw_side_effects: Arc<AtomicBool>,
    /// Dropping it ends the watchdog.
    _watchdog: mpsc::Sender<()>,
    child: Child,
    relayed: Relayed,
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// A strategy runs in its own folder, so that it finds its files wherever the command was typed.
fn command_for(path: &Path, relayed: &Relayed) -> anyhow::Result<Command> {
    let mut command = if has_ending(path, &["py"]) {
        python::host(path)?
    } else if has_ending(path, &["js", "mjs", "cjs"]) {
        let mut node = Command::new("node");
        node.arg(path);
        node
    } else {
        Command::new(path)
    };
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if is_secret(&text) || text.starts_with("TRUSTMARKET_MODEL") {
            command.env_remove(name);
        }
    }
    relayed.lead_here(&mut command, std::iter::empty());
    command.current_dir(path.parent().unwrap_or(path));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(command)
}

impl Channel {
    pub fn role_of(path: &Path, model: AgentModel) -> anyhow::Result<Role> {
        Ok(Channel::open(path, Log::default(), model, Arc::default())?.1.role)
    }

    /// Starts the strategy for one run, and gives its answer to that.
    pub fn start(path: &Path, launch: Launch) -> anyhow::Result<(Self, PluginReply)> {
        let Launch { role, setup, scenario, log, model, state_file, saw_side_effects } = launch;
        let (mut channel, hello) = Channel::open(path, log, model, saw_side_effects)?;
        let label = path.file_name().unwrap_or_default().to_string_lossy();
        ensure!(
            hello.role == role,
            msg!(
                "{label} is a {}, and cannot play a {role}",
                "{label} 파일은 {} 전략이라 {role} 역할을 맡을 수 없습니다",
                hello.role
            )
        );
        scenario.require_view(&label, hello.view)?;
        channel.methods = hello.methods;
        // 53 bits, so that every language reads the same number.
        let seed = setup.stream(role.name()).random::<u64>() >> 11;
        let mut params = setup.params.given.clone();
        if let Some(file) = state_file {
            params.insert(STATE_FILE_PARAM.to_owned(), file.to_string_lossy().into());
        }
        let call = json!({"call": "start", "name": setup.name, "seed": seed, "params": params});
        let reply = channel.ask(&call, || Ok(Value::Null))?;
        Ok((channel, reply))
    }

    fn open(
        path: &Path,
        log: Log,
        model: AgentModel,
        saw_side_effects: Arc<AtomicBool>,
    ) -> anyhow::Result<(Self, Hello)> {
        let relayed = Relayed::new(model)?;
        let command = command_for(path, &relayed)?;
        let program = command.get_program().to_owned();
        let mut child = Child::spawn(command).with_context(|| {
            msg!(
                "cannot start {}; a strategy file is a .py or .js file, or a program",
                "실행할 수 없습니다: {}. 전략 파일은 .py 파일, .js 파일 또는 실행 파일이어야 합니다",
                program.display()
            )
        })?;
        let (Some(input), Some(output), Some(errors)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are pipes")
        };
        let watch = Arc::<Watch>::default();
        let printed = Output::drain(errors, log, stop_flood(watch.clone(), child.handle.clone()));
        let _watchdog = start_watchdog(watch.clone(), child.handle.clone(), &relayed.model);
        let output = BufReader::new(output);
        let mut channel = Channel {
            methods: Vec::new(),
            input,
            output,
            line: Vec::new(),
            printed,
            watch,
            saw_side_effects,
            _watchdog,
            child,
            relayed,
        };
        let host = has_ending(path, &["py"]).then(python::compiled_host).transpose()?;
        let first: Value = channel.exchange(host.as_ref())?;
        PluginReply::deserialize(&first).unwrap_or_default().checked()?;
        let hello = Hello::deserialize(&first).map_err(|error| {
            Fault::new(msg!("its first line is no greeting: {error}", "첫 줄이 프로토콜의 인사가 아닙니다: {error}"))
        })?;
        ensure!(
            hello.protocol == VERSION,
            Fault::new(msg!(
                "it speaks protocol {}, and this is {VERSION}",
                "프로토콜 {}판을 쓰는데 여기는 {VERSION}판입니다",
                hello.protocol
            ))
        );
        Ok((channel, hello))
    }

    pub fn answers(&self, call: &str) -> bool {
        self.methods.iter().any(|method| method == call)
    }

    /// Names the order that its next prompts are about.
    pub fn works_on(&self, order: &str) {
        self.relayed.model.works_on(order);
    }

    /// Makes one call. `house` gives the house's answer, should the strategy want to hear it first.
    pub fn ask(&mut self, call: &impl Serialize, mut house: impl FnMut() -> Played<Value>) -> Played<PluginReply> {
        let begun = self.begin(call, &mut house);
        self.finish(begun, house)
    }

    /// Makes a call as far as the strategy's first prompt. No other call may come before [`Channel::finish`].
    pub fn begin(&mut self, call: &impl Serialize, house: impl FnOnce() -> Played<Value>) -> Begun {
        self.send(call, house).unwrap_or_else(|fault| Begun::Answered(Err(fault)))
    }

    pub fn finish(&mut self, mut begun: Begun, mut house: impl FnMut() -> Played<Value>) -> Played<PluginReply> {
        for _ in 0..=MOST_PROMPTS {
            let (answer, choices) = match begun {
                Begun::Answered(reply) => return reply,
                Begun::Waiting { answer, choices } => (answer, choices),
            };
            let read = |text: &str| match choices.is_empty() {
                true => Some(text.to_owned()),
                false => reading::choice(text, &choices).map(|place| choices[place].clone()),
            };
            let line = match answer.read(read)? {
                Ok(text) => json!({"model": text}),
                Err(why) => json!({"model": null, "why": why, "says": why.label().0}),
            };
            begun = self.send(&line, &mut house)?;
        }
        self.stop();
        Err(Fault::new(msg!(
            "sent over {MOST_PROMPTS} prompts for one answer",
            "답 하나에 프롬프트를 {MOST_PROMPTS}개 넘게 보냈습니다"
        )))
    }

    fn send(&mut self, line: &impl Serialize, house: impl FnOnce() -> Played<Value>) -> Played<Begun> {
        let mut reply: PluginReply = self.exchange(Some(line))?;
        if reply.house {
            reply = self.exchange(Some(&json!({"house": house()?})))?;
        }
        if reply.side_effects {
            self.saw_side_effects.store(true, Relaxed);
        }
        if reply.house {
            return Err(Fault::new(msg!(
                "asked for the house's answer twice in one call",
                "한 호출에서 기본 동작을 두 번 물었습니다"
            )));
        }
        let model = &self.relayed.model;
        model.check()?;
        Ok(match reply.model.take() {
            Some(Prompt { prompt, choices }) => {
                Begun::Waiting { answer: model.start(Ask::new(&model.order(), prompt, choices.clone())), choices }
            }
            None => Begun::Answered(reply.checked()),
        })
    }

    fn exchange<T: DeserializeOwned>(&mut self, call: Option<&impl Serialize>) -> Played<T> {
        self.printed.reset_count();
        self.watch.turn.fetch_add(1, Relaxed);
        if let Some(call) = call {
            self.line.clear();
            serde_json::to_writer(&mut self.line, call).expect("calls are plain data");
            self.line.push(b'\n');
            // If it has died, the read below tells how.
            let _ = self.input.write_all(&self.line);
        }
        self.line.clear();
        let most = limits::LINE_BYTES;
        let _ = self.output.by_ref().take(most as u64).read_until(b'\n', &mut self.line);
        self.watch.turn.fetch_add(1, Relaxed);
        let what = if self.line.ends_with(b"\n") {
            if let Ok(answer) = serde_json::from_slice(&self.line) {
                return Ok(answer);
            }
            let line = String::from_utf8_lossy(&self.line);
            msg!(
                "answered `{}`, which is not the protocol",
                "프로토콜에 맞지 않는 답을 했습니다: `{}`",
                clipped(line.trim(), 200)
            )
        } else if self.line.len() >= most {
            msg!("sent a line of over {most} bytes", "{most}바이트가 넘는 줄을 보냈습니다")
        } else {
            self.how_it_ended()
        };
        self.stop();
        Err(Fault::with_detail(what, tail(&self.printed.latest())))
    }

    fn how_it_ended(&self) -> Message {
        self.printed.is_drained_within(Duration::from_millis(500));
        self.child.handle.kill();
        let status = self.child.handle.status().map_or(String::new(), |status| format!(" ({status})"));
        self.watch
            .why_killed
            .get()
            .cloned()
            .unwrap_or(msg!("ended without answering{status}", "답하지 않고 끝났습니다{status}"))
    }

    /// Kills it, and waits for the log to be whole. A process that escaped its group may hold the pipe for ever.
    fn stop(&self) {
        self.child.handle.kill();
        self.printed.is_drained_within(Duration::from_secs(1));
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.stop();
    }
}

fn stop_flood(watch: Arc<Watch>, process: Handle) -> impl Fn() + Send + 'static {
    let most = limits::FLOOD_BYTES >> 20;
    move || {
        watch.kill(
            &process,
            msg!("flooded its log: over {most} MiB printed for one answer", "답 하나에 {most} MiB가 넘게 출력했습니다"),
        )
    }
}

/// The watchdog runs until what this gives is dropped.
fn start_watchdog(watch: Arc<Watch>, process: Handle, model: &AgentModel) -> mpsc::Sender<()> {
    let (keep, dropped) = mpsc::channel();
    let mut patience = Patience::new(patience(ANSWER_SECONDS), Some(model));
    thread::spawn(move || {
        let mut last_turn = 0;
        while dropped.recv_timeout(Duration::from_millis(100)) == Err(mpsc::RecvTimeoutError::Timeout) {
            let turn = watch.turn.load(Relaxed);
            if turn != last_turn || turn.is_multiple_of(2) {
                last_turn = turn;
                patience.restart();
            } else if patience.has_run_out() {
                let why = msg!(
                    "hung: no answer in {} s (TRUSTMARKET_TIMEOUT sets this)",
                    "멈췄습니다. {}초 동안 답이 없습니다(TRUSTMARKET_TIMEOUT으로 바꿀 수 있습니다)",
                    patience.limit.as_secs_f64()
                );
                return watch.kill(&process, why);
            }
        }
    });
    keep
}
