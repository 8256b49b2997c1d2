//! The plug-in protocol's transport: one JSON line out, one back. `docs/protocol.md` specifies it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use rand::RngExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Launch, Profile, log_name, patience, python};
use crate::domain::{Role, Text, clipped, limits};
use crate::haggle::{Fault, Played};
use crate::market::View;
use crate::system::child::{Child, Handle};

const VERSION: u32 = 1;
/// More than this printed between two answers is a flood.
const FLOOD_BYTES: u64 = 8 << 20;
const LOG_FILE_BYTES: u64 = 64 << 20;
const TAIL_BYTES: usize = 2_000;

/// How long a strategy may take over one answer.
const ANSWER_SECONDS: f64 = 10.0;

/// A strategy's first line.
#[derive(Deserialize)]
pub struct Hello {
    protocol: u32,
    role: Role,
    /// The calls that it answers. The house answers the others.
    pub methods: Vec<String>,
    #[serde(default)]
    view: View,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub value: Value,
    pub reason: Text,
    /// It asks what the house would do, and will answer after that.
    house: bool,
    error: Option<String>,
    traceback: String,
}

/// What the threads beside a strategy know.
#[derive(Default)]
struct Watch {
    /// Odd while an answer is awaited.
    turn: AtomicU64,
    printed_this_turn: AtomicU64,
    tail: Mutex<Vec<u8>>,
    /// Why the strategy was killed.
    verdict: OnceLock<String>,
}

pub struct Channel {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    line: Vec<u8>,
    watch: Arc<Watch>,
    /// Disconnects when the log has been read to its end.
    log_done: mpsc::Receiver<()>,
    /// Dropping it ends the watchdog.
    _watchdog: mpsc::Sender<()>,
    child: Child,
}

fn is_kind(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

pub fn profile(path: &Path) -> anyhow::Result<Profile> {
    let (_, hello) = Channel::open(path, None)?;
    Ok(Profile { roles: vec![hello.role], view: hello.view })
}

impl Channel {
    /// Starts the strategy for one run, with fresh state.
    pub fn start(path: &Path, role: Role, Launch { setup, scenario, logs }: &Launch) -> anyhow::Result<(Self, Hello)> {
        let (mut channel, hello) = Channel::open(path, logs.map(|logs| logs.join(log_name(role, setup.name))))?;
        let label = path.file_name().unwrap_or_default().to_string_lossy();
        ensure!(hello.role == role, "{label} is a {}, and cannot play a {}", hello.role.name(), role.name());
        scenario.require_view(&label, hello.view).map_err(|why| anyhow!(why))?;
        // 53 bits, so that every language reads the same number.
        let seed = setup.stream(role.name()).random::<u64>() >> 11;
        channel
            .ask(&json!({"call": "start", "name": setup.name, "seed": seed, "params": setup.params.given}), || {
                Ok(Value::Null)
            })?;
        Ok((channel, hello))
    }

    fn open(path: &Path, log: Option<PathBuf>) -> anyhow::Result<(Self, Hello)> {
        let is_python = is_kind(path, &["py"]);
        let mut command = if is_python { python::host(path)? } else { Command::new(path) };
        if is_kind(path, &["js", "mjs", "cjs"]) {
            command = Command::new("node");
            command.arg(path);
        }
        let program = command.get_program().to_owned();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = Child::spawn(command).with_context(|| {
            format!("cannot start {}; a strategy file is a .py or .js file, or a program", program.display())
        })?;
        let ((input, output), printed) =
            child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take()).context("no pipes")?;
        let (watch, (log_alive, log_done), (_watchdog, dropped)) =
            (Arc::<Watch>::default(), mpsc::channel(), mpsc::channel());
        let (log_watch, log_handle, dog_watch, dog_handle) =
            (watch.clone(), child.handle.clone(), watch.clone(), child.handle.clone());
        thread::spawn(move || drain(printed, log, &log_watch, &log_handle, log_alive));
        thread::spawn(move || watchdog(&dog_watch, &dog_handle, &dropped));
        let mut channel =
            Channel { input, output: BufReader::new(output), line: Vec::new(), watch, log_done, _watchdog, child };

        let first: Value = channel.exchange(is_python.then_some(&python::MODULES))?;
        if let Ok(Answer { error: Some(what), traceback, .. }) = Answer::deserialize(&first) {
            return Err(Box::new(Fault { what, detail: traceback }).into());
        }
        let hello = Hello::deserialize(&first)
            .map_err(|error| Fault::new(format!("its first line is no greeting: {error}")))?;
        ensure!(
            hello.protocol == VERSION,
            Fault::new(format!("it speaks protocol {}, and this is {VERSION}", hello.protocol))
        );
        Ok((channel, hello))
    }

    /// Makes one call. `house` gives the house's answer, should the strategy want to hear it first.
    pub fn ask(&mut self, call: &impl Serialize, house: impl FnOnce() -> Played<Value>) -> Played<Answer> {
        let mut answer: Answer = self.exchange(Some(call))?;
        if answer.house {
            answer = self.exchange(Some(&json!({"house": house()?})))?;
        }
        match answer.error {
            Some(what) => Err(Box::new(Fault { what, detail: answer.traceback })),
            None if answer.house => Err(Fault::new("asked for the house's answer twice in one call")),
            None => Ok(answer),
        }
    }

    fn exchange<T: DeserializeOwned>(&mut self, call: Option<&impl Serialize>) -> Played<T> {
        self.watch.printed_this_turn.store(0, Relaxed);
        self.watch.turn.fetch_add(1, Relaxed);
        if let Some(call) = call {
            self.line.clear();
            serde_json::to_writer(&mut self.line, call).expect("calls are plain data");
            self.line.push(b'\n');
            // If it has died, the read below tells how.
            let _ = self.input.write_all(&self.line);
        }
        self.line.clear();
        let _ = self.output.by_ref().take(limits::LINE_BYTES as u64).read_until(b'\n', &mut self.line);
        self.watch.turn.fetch_add(1, Relaxed);
        let what = match self.line.last() {
            Some(b'\n') => match serde_json::from_slice(&self.line) {
                Ok(answer) => return Ok(answer),
                Err(_) => format!(
                    "answered `{}`, which is not the protocol",
                    clipped(String::from_utf8_lossy(&self.line).trim(), 200)
                ),
            },
            _ if self.line.len() >= limits::LINE_BYTES => format!("sent a line of over {} bytes", limits::LINE_BYTES),
            _ => self.how_it_ended(),
        };
        Err(self.last_words(what))
    }

    fn how_it_ended(&self) -> String {
        let _ = self.log_done.recv_timeout(Duration::from_millis(500));
        self.child.handle.kill();
        let status = self.child.handle.status().map_or(String::new(), |status| format!(" ({status})"));
        self.watch.verdict.get().cloned().unwrap_or(format!("ended without answering{status}"))
    }

    fn last_words(&self, what: String) -> Box<Fault> {
        self.stop();
        let tail = self.watch.tail.lock().map(|tail| String::from_utf8_lossy(&tail).into_owned());
        Box::new(Fault { what, detail: tail.unwrap_or_default() })
    }

    /// Kills it, and waits for the log to be whole. A process that escaped its group may hold the pipe for ever.
    fn stop(&self) {
        self.child.handle.kill();
        let _ = self.log_done.recv_timeout(Duration::from_secs(1));
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.stop();
    }
}

fn watchdog(watch: &Watch, process: &Handle, dropped: &mpsc::Receiver<()>) {
    let (patience, mut seen) = (patience(ANSWER_SECONDS), (0, Instant::now()));
    while dropped.recv_timeout(Duration::from_millis(100)) == Err(mpsc::RecvTimeoutError::Timeout) {
        let turn = watch.turn.load(Relaxed);
        if turn != seen.0 || turn.is_multiple_of(2) {
            seen = (turn, Instant::now());
        } else if seen.1.elapsed() > patience {
            watch.verdict.get_or_init(|| {
                format!("hung: no answer in {} s (TRUSTMARKET_TIMEOUT sets this)", patience.as_secs_f64())
            });
            return process.kill();
        }
    }
}

fn drain(mut printed: ChildStderr, path: Option<PathBuf>, watch: &Watch, process: &Handle, _alive: mpsc::Sender<()>) {
    let (mut buffer, mut total, mut file) = (vec![0; 1 << 16], 0, None);
    while let Ok(read @ 1..) = printed.read(&mut buffer) {
        total += read as u64;
        if let Some(path) = path.as_ref().filter(|_| total <= LOG_FILE_BYTES) {
            // A log that cannot be written must not stall the strategy. A full disk shows in the ledger's own writes.
            let create = || path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path));
            let _ = file.get_or_insert_with(create).as_mut().map(|file| file.write_all(&buffer[..read]));
        }
        if let Ok(mut tail) = watch.tail.lock() {
            tail.extend(&buffer[..read]);
            let surplus = tail.len().saturating_sub(TAIL_BYTES);
            tail.drain(..surplus);
        }
        if watch.printed_this_turn.fetch_add(read as u64, Relaxed) > FLOOD_BYTES {
            watch
                .verdict
                .get_or_init(|| format!("flooded its log: over {} MiB printed for one answer", FLOOD_BYTES >> 20));
            return process.kill();
        }
    }
}
