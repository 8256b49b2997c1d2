//! Many runs: sweeps, scores, tournaments and studies, all on one batch runner.

pub mod arena;
pub mod batch;
pub mod entrant;
pub mod repeat;
pub mod score;
pub mod study;
pub mod sweep;
