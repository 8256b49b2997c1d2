//! One of a folder's commands while it runs, and what it prints.

use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::session::locked;
use crate::domain::{clipped, limits};
use crate::system::child::Child;

/// More than this printed for one order is a flood.
const FLOOD_BYTES: usize = 8 << 20;
const LOG_FILE_BYTES: usize = 64 << 20;
const TAIL_LINES: usize = 15;

/// A folder's log file, and how much is in it.
pub struct Log(Mutex<(Option<File>, usize)>);

impl Log {
    /// A log that cannot be written does not stop the run: a fault still shows its end.
    pub fn new(path: Option<PathBuf>) -> Self {
        let create = |path: PathBuf| path.parent().map(fs::create_dir_all).and_then(|_| File::create(path).ok());
        Log(Mutex::new((path.and_then(create), 0)))
    }

    fn write(&self, bytes: &[u8]) {
        if let (Some(file), written @ ..LOG_FILE_BYTES) = &mut *locked(&self.0) {
            *written += bytes.len();
            let _ = file.write_all(bytes);
        }
    }
}

#[derive(Default)]
struct Printed {
    latest: Vec<u8>,
    total: usize,
}

pub struct Process {
    child: Child,
    printed: Arc<Mutex<Printed>>,
    /// Disconnects when the output has been read to its end.
    drained: Mutex<mpsc::Receiver<()>>,
}

impl Process {
    pub fn spawn(mut command: Command, log: Arc<Log>) -> io::Result<Self> {
        let ((reader, writer), (draining, drained)) = (io::pipe()?, mpsc::channel());
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let process = Process { child: Child::spawn(command)?, printed: Arc::default(), drained: drained.into() };
        let printed = process.printed.clone();
        thread::spawn(move || drain(reader, &printed, &log, draining));
        Ok(process)
    }

    pub fn status(&self) -> Option<ExitStatus> {
        self.child.handle.status()
    }

    /// Waits for its end, and then ends whatever it left running. An error says why it had to be stopped.
    pub fn wait(&self, patience: Duration) -> Result<ExitStatus, String> {
        let started = Instant::now();
        let ended = loop {
            // The pipe closes a moment before the exit shows. A child left in the background keeps it open.
            if self.is_drained_within(Duration::from_millis(20)) {
                thread::sleep(Duration::from_micros(200));
            }
            match self.status() {
                _ if locked(&self.printed).total > FLOOD_BYTES => {
                    break Err(format!("printed more than {} MB on one order, and was stopped", FLOOD_BYTES >> 20));
                }
                Some(status) => break Ok(status),
                None if started.elapsed() > patience => {
                    break Err(format!("did not finish within {patience:?}, and was stopped"));
                }
                None => {}
            }
        };
        self.child.handle.kill();
        ended
    }

    /// The last megabyte or more of what it has printed.
    pub fn output(&self) -> String {
        if self.status().is_some() {
            self.is_drained_within(Duration::from_secs(1));
        }
        String::from_utf8_lossy(&locked(&self.printed).latest).into_owned()
    }

    fn is_drained_within(&self, time: Duration) -> bool {
        locked(&self.drained).recv_timeout(time) == Err(RecvTimeoutError::Disconnected)
    }
}

fn drain(mut pipe: PipeReader, printed: &Mutex<Printed>, log: &Log, _draining: mpsc::Sender<()>) {
    let mut buffer = [0; 16 << 10];
    while let Ok(count @ 1..) = pipe.read(&mut buffer) {
        log.write(&buffer[..count]);
        let Printed { latest, total } = &mut *locked(printed);
        *total += count;
        latest.extend(&buffer[..count]);
        if latest.len() > 2 * limits::LINE_BYTES {
            latest.drain(..limits::LINE_BYTES);
        }
    }
}

/// As much of the end of `output` as a report can show.
pub fn tail(output: &str) -> String {
    let lines: Vec<&str> = output.trim_end().lines().map(|line| clipped(line, 200)).collect();
    lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
}
