//! The link to a plug-in in a process of its own, over its standard input and output.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::log::{Log, Output, tail};
use super::model::{AgentModel, Patience, Relayed};
use super::{is_secret, patience, python};
use crate::domain::{clipped, limits};
use crate::haggle::{Fault, Played};
use crate::lang::{Message, msg};
use crate::plugin::{Begun, Channel, House, Link, PluginReply, house_line};
use crate::system::child::{Child, Handle};

/// How long a strategy may take over one answer.
const ANSWER_SECONDS: f64 = 10.0;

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

struct Pipe {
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

/// Starts the strategy in `path`.
pub fn open(path: &Path, log: Log, model: AgentModel, saw_side_effects: Arc<AtomicBool>) -> anyhow::Result<Channel> {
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
    let mut pipe =
        Pipe { input, output, line: Vec::new(), printed, watch, saw_side_effects, _watchdog, child, relayed };
    let host = has_ending(path, &["py"]).then(python::compiled_host).transpose()?;
    let host = host.map(|host| json!(host).to_string());
    let greeting: Value = pipe.exchange(host.as_ref().map(String::as_bytes))?;
    Ok(Channel::new(Box::new(pipe), &greeting)?)
}

impl Link for Pipe {
    fn works_on(&self, order: &str) {
        self.relayed.model.works_on(order);
    }

    fn send(&mut self, line: &[u8], house: House) -> Played<Begun> {
        let mut reply: PluginReply = self.exchange(Some(line))?;
        if reply.house {
            reply = self.exchange(Some(house_line(house)?.as_bytes()))?;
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
            Some(prompt) => Begun::Waiting(prompt.ask(model, &model.order())),
            None => Begun::Answered(reply.checked()),
        })
    }
}

impl Pipe {
    fn exchange<T: DeserializeOwned>(&mut self, call: Option<&[u8]>) -> Played<T> {
        self.printed.reset_count();
        self.watch.turn.fetch_add(1, Relaxed);
        if let Some(call) = call {
            self.line.clear();
            self.line.extend(call);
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

impl Drop for Pipe {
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
