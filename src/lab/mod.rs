//! Many runs: sweeps, scores, tournaments, studies, fits and plans, all on one batch runner.

pub mod arena;
pub mod batch;
pub mod entrant;
pub mod fit;
pub mod plan;
pub mod repeat;
pub mod score;
pub mod study;
pub mod sweep;
