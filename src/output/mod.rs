//! Result folders on disk.

pub mod csv;
pub mod handout;
pub mod record;
pub mod run_folder;
mod run_writer;
pub mod story;
