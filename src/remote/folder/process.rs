//! One of a folder's commands while it runs.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use crate::domain::limits;
use crate::lang::{Message, msg};
use crate::remote::log::{Log, Output};
use crate::remote::model::Patience;
use crate::system::child::Child;

pub struct Process {
    child: Child,
    printed: Output,
}

impl Process {
    pub fn spawn(mut command: Command, log: Log) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        // A seller prints for a whole run, so only `wait` minds a flood.
        Ok(Process { child: Child::spawn(command)?, printed: Output::drain(reader, log, || {}) })
    }

    pub fn status(&self) -> Option<ExitStatus> {
        self.child.handle.status()
    }

    /// Waits for its end, and then ends whatever it left running. An error says why it had to be stopped.
    pub fn wait(&self, mut patience: Patience) -> Result<ExitStatus, Message> {
        let ended = loop {
            // The pipe closes a moment before the exit shows. A child left in the background keeps it open.
            if self.printed.is_drained_within(Duration::from_millis(20)) {
                thread::sleep(Duration::from_micros(200));
            }
            if self.printed.has_flooded() {
                let most = limits::FLOOD_BYTES >> 20;
                break Err(msg!(
                    "printed more than {most} MB on one order, and was stopped",
                    "주문 하나에 {most} MB가 넘게 출력해 중단했습니다"
                ));
            } else if let Some(status) = self.status() {
                break Ok(status);
            } else if patience.has_run_out() {
                let patience = patience.limit;
                break Err(msg!(
                    "did not finish within {patience:?}, and was stopped",
                    "{patience:?} 안에 끝나지 않아 중단했습니다"
                ));
            }
        };
        self.child.handle.kill();
        ended
    }

    /// The last megabyte or more of what it has printed.
    pub fn output(&self) -> String {
        if self.status().is_some() {
            self.printed.is_drained_within(Duration::from_secs(1));
        }
        self.printed.latest()
    }
}
