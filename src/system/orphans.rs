//! Ends our children if we are killed outright. No code of ours runs then, so a small shell waits for it.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use super::locked;

/// Each line that it reads lists the process groups that are alive. Its input ends when we do.
const WATCHER: &str =
    r#"while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done"#;

struct Watcher {
    /// None if the shell did not start. Children then end only with an orderly exit.
    input: Option<ChildStdin>,
    groups: BTreeSet<u32>,
}

static STARTED: LazyLock<Mutex<Watcher>> = LazyLock::new(|| {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", WATCHER]).current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, it outlives a signal to ours.
    let input = shell.process_group(0).spawn().ok().and_then(|shell| shell.stdin);
    Mutex::new(Watcher { input, groups: BTreeSet::new() })
});

fn tell(change: impl FnOnce(&mut BTreeSet<u32>) -> bool) {
    let Watcher { input, groups } = &mut *locked(&STARTED);
    change(groups);
    let line: String = groups.iter().map(|group| format!("{group} ")).chain(["\n".to_owned()]).collect();
    if let Some(input) = input {
        let _ = input.write_all(line.as_bytes());
    }
}

/// A process group that must not outlive us, for as long as this is kept.
pub struct Watched(u32);

impl Watched {
    pub fn new(group: u32) -> Self {
        tell(|groups| groups.insert(group));
        Watched(group)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        tell(|groups| groups.remove(&self.0));
    }
}
