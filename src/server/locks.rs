//! Locks that guard the market.

use std::sync::LockResult;

/// A thread that panicked under a lock may have left the market half changed, so nobody may go on with it.
pub fn held<T>(lock: LockResult<T>) -> T {
    lock.unwrap_or_else(|_| panic!("another thread failed while it held this lock"))
}
