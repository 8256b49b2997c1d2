//! Ctrl+C ends the program without running destructors, so whatever must not outlive it registers here.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

type Actions = BTreeMap<u64, Box<dyn FnOnce() + Send>>;

static PENDING: Mutex<Actions> = Mutex::new(BTreeMap::new());

fn pending() -> MutexGuard<'static, Actions> {
    super::locked(&PENDING)
}

/// Makes Ctrl+C, and a request to terminate, run the pending clean-ups and exit.
pub fn install() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        // The lock is held to the end, so that no other thread starts something new.
        let mut actions = pending();
        std::mem::take(&mut *actions).into_values().rev().for_each(|action| action());
        super::terminal::warn(crate::lang::Phrase("interrupted", "중단했습니다"));
        std::process::exit(130);
    })
}

/// Runs `work` to its end before an interrupt takes effect. It must not make or drop a [`Cleanup`].
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = pending();
    work()
}

/// An action that runs once: when this is dropped, or on an interrupt.
pub struct Cleanup(u64);

impl Cleanup {
    /// Makes something and registers how to undo it, with no interrupt in between.
    pub fn after<T, U, E>(make: impl FnOnce() -> Result<(T, U), E>) -> Result<(T, Self), E>
    where
        U: FnOnce() + Send + 'static,
    {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let mut actions = pending();
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        let (made, undo) = make()?;
        actions.insert(id, Box::new(undo));
        Ok((made, Cleanup(id)))
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        let mut actions = pending();
        if let Some(action) = actions.remove(&self.0) {
            action();
        }
    }
}
