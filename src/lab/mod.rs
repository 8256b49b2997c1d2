//! Many runs: sweeps, scores, attacks, studies, fits and plans, all on one batch runner.

pub mod advice;
pub mod arena;
pub mod attack;
pub mod batch;
pub mod best_response;
pub mod compare;
pub mod entrant;
pub mod fit;
pub mod plan;
pub mod probe;
pub mod repeat;
pub mod score;
pub mod score_probe;
pub mod scored;
pub mod study;
pub mod sweep;
