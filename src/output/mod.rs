//! Result folders on disk.

pub mod handout;
pub mod record;
pub mod run_folder;

pub mod story;
