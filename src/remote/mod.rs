//! Strategies that run outside this process: plug-ins, and students' folders.

pub mod folder;
mod log;
pub mod model;
mod pipe;
mod programs;
pub mod python;
pub mod session;
mod shell;
mod trading;

use std::time::Duration;

pub use programs::{Programs, StateFiles};
pub use trading::side_by_side;

use crate::lang::msg;

const TIMEOUT: &str = "TRUSTMARKET_TIMEOUT";

/// Whether a variable of this name may hold a key. No strategy gets such a variable.
fn is_secret(name: &str) -> bool {
    ["API_KEY", "MODEL_KEY", "_TOKEN", "_SECRET"].iter().any(|ending| name.to_uppercase().ends_with(ending))
}

/// A search path: `first`, and then the user's own.
fn ahead_of(variable: &str, first: impl Iterator<Item = std::path::PathBuf>) -> std::ffi::OsString {
    let usual = std::env::var_os(variable).unwrap_or_default();
    let usual = std::env::split_paths(&usual).filter(|path| !path.as_os_str().is_empty());
    std::env::join_paths(first.chain(usual)).unwrap_or_default()
}

/// What `TRUSTMARKET_TIMEOUT` says, if it is set.
pub fn chosen_timeout() -> anyhow::Result<Option<Duration>> {
    let typed = std::env::var(TIMEOUT).unwrap_or_default();
    match typed.trim().parse() {
        _ if typed.trim().is_empty() => Ok(None),
        Ok(seconds @ 0.001..=1e9) => Ok(Some(Duration::from_secs_f64(seconds))),
        _ => Err(msg!(
            "{TIMEOUT}={typed}: expected a number of seconds above 0",
            "{TIMEOUT}={typed}: 0보다 큰 초 단위의 수여야 합니다"
        )
        .into()),
    }
}

/// `TRUSTMARKET_TIMEOUT`, or else the usual limit.
pub fn patience(usual_seconds: f64) -> Duration {
    chosen_timeout().ok().flatten().unwrap_or(Duration::from_secs_f64(usual_seconds))
}
