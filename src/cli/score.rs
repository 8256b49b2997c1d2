use std::path::Path;
use std::time::Instant;

use super::flags::Output;
use super::trial::{Trial, add_seeds, settings};
use super::{Finding, models};
use crate::lab::arena::Part;
use crate::lab::entrant::{Finder, tell_apart};
use crate::lab::scored::Scored;
use crate::lang::tr;
use crate::remote::Programs;
use crate::report::score_page::{Score, replay_command};
use crate::system::{disk, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a .py file or a student's folder
    /// ko: 내장 전략의 이름, .py 파일, 또는 학생 폴더
    strategy: String,
    /// Another version to compare it with, on the same seeds
    /// ko: 같은 시드에서 비교할 다른 버전
    #[arg(long, value_name = "OTHER")]
    against: Option<String>,
    #[command(flatten)]
    trial: Trial,
    #[command(flatten)]
    output: Output,
}

pub fn run(Args { strategy, against, trial, output }: Args) -> anyhow::Result<Finding> {
    let started = Instant::now();
    let lang = terminal::lang();
    let programs = Programs::new(trial.playing.folders.session()?);
    let finder = Finder { location: &disk::here(), factory: &programs, only: trial.role() };
    let mut versions = vec![finder.one(&strategy)?];
    let role = versions[0].role;
    if let Some(other) = against {
        versions.push(Finder { only: Some(role), ..finder }.one(&other)?);
    }
    tell_apart(&mut versions);
    let entrant = &versions[0];
    let arena = trial.arena(&versions, &programs.session)?;
    let name = &entrant.label;
    let out = output.open("score", &format!("score-{}", Path::new(name).file_stem().unwrap_or_default().display()))?;

    let mut batch = trial.playing.runs.batch(&programs);
    let session = &programs.session;
    session.expect_prompts(arena.prompts(&versions)?);
    let card = arena.play(&mut batch, entrant, Part::OnTrial)?;
    let why_meaningless = session.usage().why_meaningless();
    let is_paid = session.has_real_model() && entrant.may_ask_a_model();
    let scored = Scored::beside(&arena, &mut batch, card, &versions[1..], is_paid)?;
    trial.offer_thorough(&arena, &versions, started.elapsed(), &programs.session);

    let replay = |market: usize, seed: u64, order: &str| {
        replay_command(&arena, entrant, &trial.playing.changes.set, (market, seed, order))
            + &models::replay_flags(session)
    };
    let score = Score::new(&arena, &scored, lang, &replay);
    let mut page = score.empty_page(&batch);
    page.add_to_stamps(&trial.stamp());
    page.findings.extend(
        why_meaningless
            .iter()
            .map(|why| tr!(lang, "{name} is not ranked: {why}.", "{name}: 순위를 매길 수 없습니다. {why}.")),
    );

    score.fill(&mut page);
    let mut summary = add_seeds(score.summary(), &arena);
    summary["ranked"] = why_meaningless.is_none().into();
    output.publish_batch(out, page, (&batch, &programs.session), summary, settings(&arena, &versions))?;
    Ok(Finding::Sound)
}
