//! Strategies that run outside this process: plug-ins, and students' folders.

mod channel;
pub mod folder;
mod log;
mod plugin_acts;
mod plugin_buyer;
mod plugin_shop;
mod programs;
pub mod python;
mod trading;
mod wire;

use std::time::Duration;

pub use programs::{Programs, StateFiles};

use crate::lang::msg;

const TIMEOUT: &str = "TRUSTMARKET_TIMEOUT";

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
