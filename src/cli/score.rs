use std::path::Path;
use std::time::Instant;

use super::flags::Output;
use super::trial::{Trial, add_seeds, settings};
use super::{Finding, models};
use crate::agents::buyers::{ALL_KNOWING, CHAMPION};
use crate::config::ENTRANT;
use crate::domain::{Role, quoted};
use crate::lab::advice::{Advice, Method};
use crate::lab::arena::{Arena, Part};
use crate::lab::batch::Batch;
use crate::lab::entrant::{Entrant, Finder, tell_apart};
use crate::lab::score::Scorecard;
use crate::lab::sweep::label;
use crate::lang::tr;
use crate::remote::Programs;
use crate::report::batch_page::BatchPage;
use crate::report::score_page::Score;
use crate::report::scoreboard::{Scoreboard, other_names};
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

/// The `other` version, and then each baseline that is not on the page already.
fn rivals(arena: &Arena, batch: &mut Batch, own: &Entrant, other: &[Entrant]) -> anyhow::Result<Vec<Scorecard>> {
    let baselines = match own.role {
        Role::Buyer => ["house", "random", "beta", CHAMPION],
        Role::Shop => ["honest", "firm", "repricer", "milker"],
    };
    let is_new = |baseline: &Entrant| !other.contains(baseline) && (baseline != own || !arena.own_changes.is_empty());
    let baselines = baselines.map(|name| Entrant::built_in(own.role, name)).into_iter().filter(is_new);
    other.iter().cloned().chain(baselines).map(|rival| arena.play(batch, &rival, Part::Baseline)).collect()
}

fn replay_command(trial: &Trial, arena: &Arena, entrant: &Entrant, market: usize, seed: u64, order: &str) -> String {
    let market = &arena.markets[market];
    let changes = arena.changes(market, entrant.role).unwrap_or_default();
    let changes = changes.into_iter().map(|(key, value)| (key, label(&value)));
    let sets = trial.playing.changes.set.iter().cloned().chain(changes);
    let sets: String = sets.map(|(key, value)| format!(" --set {}", quoted(&format!("{key}={value}")))).collect();
    // Every shell reads a forward slash, on Windows too.
    let [source, strategy] = [&market.source, &entrant.strategy].map(|path| path.replace('\\', "/"));
    let strategy = quoted(&format!("{ENTRANT}={strategy}"));
    format!("trustmarket explain {} {order} --seed {seed} --{} {strategy}{sets}", quoted(&source), entrant.role.name())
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
    let can_replay = batch.is_reproducible();
    let rivals = rivals(&arena, &mut batch, entrant, &versions[1..])?;
    let mut all_knowing = None;
    let mut advice = None;
    if role == Role::Buyer {
        all_knowing = Some(arena.play_baseline(&mut batch, role, ALL_KNOWING)?);
        let champion = rivals.iter().find(|rival| rival.entrant.strategy == CHAMPION).unwrap_or(&card);
        // More runs of a strategy that calls on something outside could cost its owner money.
        let method = if can_replay && !(session.has_real_model() && entrant.may_ask_a_model()) {
            Method::Replay
        } else {
            Method::PlayBack
        };
        advice = Some(Advice::find(&arena, &mut batch, &card, champion, method)?);
    }
    trial.offer_thorough(&arena, &versions, started.elapsed(), &programs.session);

    let replay = |market: usize, seed: u64, order: &str| {
        replay_command(&trial, &arena, entrant, market, seed, order) + &models::replay_flags(session)
    };
    let score = Score {
        board: Scoreboard { arena: &arena, role, lang, all_knowing: all_knowing.as_ref() },
        card: &card,
        rivals: &rivals,
        advice: advice.as_ref(),
        replay: if can_replay { Some(&replay) } else { None },
    };
    let title = tr!(lang, "The score of {name}", "{name}의 점수");
    let mut page = BatchPage::new(lang, title, &format!("score {name}"), &arena.seeds, &batch);
    page.add_to_stamps(&trial.stamp());
    page.findings.extend(
        why_meaningless
            .iter()
            .map(|why| tr!(lang, "{name} is not ranked: {why}.", "{name}: 순위를 매길 수 없습니다. {why}.")),
    );
    page.findings.extend(other_names(&card, lang));
    score.fill(&mut page);
    let mut summary = add_seeds(score.summary(), &arena);
    summary["ranked"] = why_meaningless.is_none().into();
    output.publish_batch(out, page, (&batch, &programs.session), summary, settings(&arena, &versions))?;
    Ok(Finding::Sound)
}
