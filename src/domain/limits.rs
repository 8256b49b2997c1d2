//! The bounds that several parts share. One that belongs to a single part, such as the server, stands beside its use.

use super::Price;

// The class's own.
pub const NAME_CHARS: usize = 32;
pub const RECEIPT_FIELD_CHARS: usize = 200;
pub const REVIEW_CHARS: usize = 400;
pub const PRICE: Price = 1_000_000_000;

/// With whatever its shop added. An ordinary one has about 200.
pub const RECEIPT_BYTES: usize = 4 << 10;

// One run.
pub const AGENTS: usize = 5_000;
/// Fake results and reviews count too.
pub const ORDERS: u64 = 20_000_000;
pub const ROUNDS: usize = 50;
pub const ITEMS: usize = 24;
pub const OFFERS: usize = 30;
/// Names that one shop may use in a run, however often it returns under a new one.
pub const NAMES_PER_SHOP: usize = 500;

// One batch.
pub const CELLS: usize = 2_000;
pub const RUNS: usize = 1_000_000;
pub const BATCH_ORDERS: u64 = 10_000_000_000;
pub const THREADS: usize = 256;

// Files and pipes.
pub const CONFIG_BYTES: u64 = 1 << 20;
pub const LINE_BYTES: usize = 1 << 20;
pub const LEDGER_PAGE_BYTES: u64 = 1 << 30;
pub const JSON_DEPTH: usize = 128;
/// More than this printed for one answer or one order is a flood.
pub const FLOOD_BYTES: usize = 8 << 20;
pub const LOG_FILE_BYTES: usize = 64 << 20;
/// The buyer names that one attacker keeps.
pub const SYBILS: usize = 200;
