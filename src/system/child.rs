//! A child process that takes its own children with it when it is dropped, killed or interrupted.

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::interrupt::Cleanup;

pub struct Child {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    pub handle: Handle,
    _cleanup: Cleanup,
}

/// Lets another thread, such as a watchdog, reach the process.
#[derive(Clone)]
pub struct Handle(Arc<Mutex<Box<dyn ChildWrapper>>>);

impl Child {
    pub fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let (handle, _cleanup) = Cleanup::after(|| {
            let handle = Handle(Arc::new(Mutex::new(command.spawn()?)));
            io::Result::Ok((handle.clone(), move || handle.kill()))
        })?;
        let mut process = handle.lock();
        let (stdin, stdout, stderr) = (process.stdin().take(), process.stdout().take(), process.stderr().take());
        drop(process);
        Ok(Child { stdin, stdout, stderr, handle, _cleanup })
    }
}

impl Handle {
    fn lock(&self) -> MutexGuard<'_, Box<dyn ChildWrapper>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn kill(&self) {
        // Both fail only when the process is already gone.
        let mut process = self.lock();
        let _ = process.start_kill();
        let _ = process.wait();
    }

    /// How it ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        self.lock().try_wait().ok().flatten()
    }
}
