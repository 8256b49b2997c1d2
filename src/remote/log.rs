//! What a child process prints: drained as it comes, kept in a log file, and with its end at hand for a fault.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::domain::{Role, clipped, limits};
use crate::system::locked;

const TAIL_LINES: usize = 15;

/// The file for what one agent prints. No two names share one.
pub fn file_name(role: Role, agent: &str, ending: &str) -> String {
    let escaped = |c: char| {
        if c.is_alphanumeric() || "-_. ".contains(c) { c.to_string() } else { format!("%{:x}%", u32::from(c)) }
    };
    format!("{}-{}.{ending}", role.name(), agent.chars().map(escaped).collect::<String>())
}

/// One agent's log file, which is made when there is first something for it.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<LogFile>>);

#[derive(Default)]
struct LogFile {
    to_create: Option<PathBuf>,
    file: Option<File>,
    written: usize,
}

impl Log {
    pub fn new(path: Option<PathBuf>) -> Self {
        Log(Arc::new(Mutex::new(LogFile { to_create: path, ..LogFile::default() })))
    }

    /// A log that cannot be written must not stall the agent. A full disk shows in the ledger's own writes.
    pub fn write(&self, bytes: &[u8]) {
        let log = &mut *locked(&self.0);
        if let Some(path) = log.to_create.take() {
            log.file = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(&path)).ok();
        }
        if let (Some(file), ..limits::LOG_FILE_BYTES) = (&mut log.file, log.written) {
            log.written += bytes.len();
            let _ = file.write_all(bytes);
        }
    }
}

#[derive(Default)]
struct Printed {
    latest: Vec<u8>,
    /// Since the count was last reset.
    bytes: usize,
}

/// The output of one process.
pub struct Output {
    printed: Arc<Mutex<Printed>>,
    /// Disconnects when the output has been read to its end.
    drained: Mutex<mpsc::Receiver<()>>,
}

impl Output {
    /// Reads `pipe` on a thread of its own. `on_flood` is called whenever it has printed too much.
    pub fn drain(mut pipe: impl Read + Send + 'static, log: Log, on_flood: impl Fn() + Send + 'static) -> Self {
        let (draining, drained) = mpsc::channel::<()>();
        let output = Output { printed: Arc::default(), drained: drained.into() };
        let printed = output.printed.clone();
        thread::spawn(move || {
            let _draining = draining;
            let mut buffer = vec![0; 64 << 10];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                log.write(&buffer[..count]);
                if locked(&printed).add(&buffer[..count]) > limits::FLOOD_BYTES {
                    on_flood();
                }
            }
        });
        output
    }

    pub fn reset_count(&self) {
        locked(&self.printed).bytes = 0;
    }

    pub fn has_flooded(&self) -> bool {
        locked(&self.printed).bytes > limits::FLOOD_BYTES
    }

    pub fn is_drained_within(&self, time: Duration) -> bool {
        locked(&self.drained).recv_timeout(time) == Err(RecvTimeoutError::Disconnected)
    }

    /// The last megabyte or more.
    pub fn latest(&self) -> String {
        String::from_utf8_lossy(&locked(&self.printed).latest).into_owned()
    }
}

impl Printed {
    fn add(&mut self, bytes: &[u8]) -> usize {
        self.latest.extend(bytes);
        if self.latest.len() > 2 * limits::LINE_BYTES {
            self.latest.drain(..limits::LINE_BYTES);
        }
        self.bytes += bytes.len();
        self.bytes
    }
}

/// As much of the end of `output` as a report can show.
pub fn tail(output: &str) -> String {
    let mut lines: Vec<&str> =
        output.trim_end().lines().rev().take(TAIL_LINES).map(|line| clipped(line, 200)).collect();
    lines.reverse();
    lines.join("\n")
}
