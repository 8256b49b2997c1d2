//! The wall clock, as the ledger records it.

use std::time::SystemTime;

use crate::domain::Time;

pub fn now() -> Time {
    Time(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
}
