use std::path::Path;

use serde_json::{Value, json};

use super::Finding;
use super::flags::{Output, quoted};
use super::trial::{Trial, settings};
use crate::agents::buyers::ALL_KNOWING;
use crate::domain::Role;
use crate::lab::arena::{Arena, ENTRANT, Part};
use crate::lab::batch::Batch;
use crate::lab::entrant::{Entrant, Finder};
use crate::lab::score::{Scorecard, headline};
use crate::lab::sweep::label;
use crate::lang::tr;
use crate::remote::Programs;
use crate::report::batch_page::BatchPage;
use crate::report::score_page::Score;
use crate::report::scoreboard::Scoreboard;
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
        Role::Buyer => ["house", "random", "beta", "champion"],
        Role::Shop => ["honest", "firm", "repricer", "milker"],
    };
    let is_new = |baseline: &Entrant| !other.contains(baseline) && (baseline != own || !arena.own_changes.is_empty());
    let baselines = baselines.map(|name| Entrant::built_in(own.role, name)).into_iter().filter(is_new);
    other.iter().cloned().chain(baselines).map(|rival| arena.play(batch, &rival, Part::Baseline)).collect()
}

fn replay_command(trial: &Trial, arena: &Arena, entrant: &Entrant, market: usize, seed: u64, order: &str) -> String {
    let (name, config) = &arena.markets[market];
    let fitted = arena.fitting(config, entrant.role).unwrap_or_default();
    let fitted = fitted.into_iter().map(|(key, value)| (key, label(&value)));
    let sets = trial.changes.set.iter().cloned().chain(fitted);
    let sets: String = sets.map(|(key, value)| format!(" --set {}", quoted(&format!("{key}={value}")))).collect();
    let strategy = quoted(&format!("{ENTRANT}={}", entrant.strategy));
    format!("trustmarket explain {} {order} --seed {seed} --{} {strategy}{sets}", quoted(name), entrant.role.name())
}

fn summary(Score { arena, board, card, rivals, .. }: &Score) -> Value {
    let compared = |rival: &Scorecard| {
        let difference = card.minus(rival, headline(board.role), None);
        let mut json = board.json(rival, &arena.labels());
        json["difference"] = json!(difference);
        json["only_noise"] = difference.sign().is_eq().into();
        json
    };
    let mut summary = board.json(card, &arena.labels());
    summary["rivals"] = rivals.iter().map(compared).collect();
    summary["seed"] = arena.seeds.start.into();
    summary["seeds"] = (arena.seeds.end - arena.seeds.start).into();
    summary
}

pub fn run(Args { strategy, against, trial, output }: Args) -> anyhow::Result<Finding> {
    let lang = terminal::lang();
    let programs = Programs::new(trial.folders.session()?);
    let finder = Finder { location: &disk::here(), factory: &programs, only: trial.role() };
    let entrant = finder.one(&strategy)?;
    let role = entrant.role;
    let mut versions = vec![entrant.clone()];
    if let Some(other) = against {
        versions.push(Finder { only: Some(role), ..finder }.one(&other)?);
    }
    let arena = trial.arena(&versions, &programs.session)?;
    let name = entrant.label();
    let out = output.open("score", &format!("score-{}", Path::new(&name).file_stem().unwrap_or_default().display()))?;

    let mut batch = trial.runs.batch(&programs);
    let card = arena.play(&mut batch, &entrant, Part::OnTrial)?;
    let can_replay = batch.is_reproducible();
    let rivals = rivals(&arena, &mut batch, &entrant, &versions[1..])?;
    let all_knowing = (role == Role::Buyer).then(|| arena.play_baseline(&mut batch, role, ALL_KNOWING)).transpose()?;

    let replay = |market: usize, seed: u64, order: &str| replay_command(&trial, &arena, &entrant, market, seed, order);
    let score = Score {
        arena: &arena,
        board: Scoreboard { role, lang, all_knowing: all_knowing.as_ref() },
        card: &card,
        rivals: &rivals,
        replay: if can_replay { Some(&replay) } else { None },
    };
    let title = tr!(lang, "The score of {name}", "{name}의 점수");
    let mut page = BatchPage::new(lang, title, &format!("score {name}"), &arena.seeds, &batch);
    page.add_to_stamps(&trial.stamp());
    score.fill(&mut page);
    output.publish_batch(out, page, (&batch, &programs.session), summary(&score), settings(&arena, &versions))?;
    Ok(Finding::Sound)
}
