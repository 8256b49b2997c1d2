//! What the commands and the workbench both make of a run or a ledger, with no file of their own.

pub mod csv;
pub mod ledger_report;
pub mod ledger_text;
pub mod record;
pub mod recorder;
pub mod watched;
pub mod writer;
