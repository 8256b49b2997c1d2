//! A child process that takes its own children with it when it is dropped, and when we end in any way at all.

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};
use std::sync::{Arc, Mutex};

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::interrupt::Cleanup;
use super::locked;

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
        {
            end_children_with_us();
            command.wrap(process_wrap::std::JobObject);
        }
        let (handle, _cleanup) = Cleanup::after(|| {
            let process = command.spawn()?;
            #[cfg(unix)]
            let watched = super::orphans::Watched::new(process.id());
            let handle = Handle(Arc::new(Mutex::new(process)));
            io::Result::Ok((handle.clone(), move || {
                handle.kill();
                #[cfg(unix)]
                drop(watched);
            }))
        })?;
        let mut process = locked(&handle.0);
        let stdin = process.stdin().take();
        let stdout = process.stdout().take();
        let stderr = process.stderr().take();
        drop(process);
        Ok(Child { stdin, stdout, stderr, handle, _cleanup })
    }
}

/// Puts this process in a job that Windows ends when we are gone. Children inherit it.
#[cfg(windows)]
fn end_children_with_us() {
    static JOB: std::sync::OnceLock<Option<win32job::Job>> = std::sync::OnceLock::new();
    JOB.get_or_init(|| {
        let mut limits = win32job::ExtendedLimitInfo::new();
        let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close()).ok()?;
        job.assign_current_process().ok().map(|()| job)
    });
}

impl Handle {
    pub fn kill(&self) {
        // Both fail only when the process is already gone.
        let mut process = locked(&self.0);
        let _ = process.start_kill();
        let _ = process.wait();
    }

    /// How it ended, if it has. Its own children may still be running.
    pub fn status(&self) -> Option<ExitStatus> {
        let mut process = locked(&self.0);
        // The wrapper would wait for everything in its job.
        let process = if cfg!(windows) { process.inner_mut() } else { &mut **process };
        process.try_wait().ok().flatten()
    }
}
