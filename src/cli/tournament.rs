use std::path::Path;
use std::time::Instant;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::flags::Output;
use super::resume::{Finished, Progress};
use super::trial::{Trial, add_seeds, settings};
use super::{Finding, folders};
use crate::agents::buyers::{ALL_KNOWING, BUYERS, Family};
use crate::agents::llm::LLM;
use crate::agents::shops::SHOPS;
use crate::domain::Role;
use crate::engine::is_fault;
use crate::lab::arena::{Arena, Part};
use crate::lab::batch::Batch;
use crate::lab::entrant::{Entrant, Finder, tell_apart};
use crate::lab::score::Scorecard;
use crate::lang::{Message, msg, tr};
use crate::remote::Programs;
use crate::remote::folder::contents_digest;
use crate::remote::session::Session;
use crate::report::batch_page::BatchPage;
use crate::report::scoreboard::{Scoreboard, other_names, too_few_seeds};
use crate::report::tournament_page::Ranking;
use crate::system::{disk, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Built-in names, .py files, students' folders, or a directory of them [default: every built-in buyer that the rules allow]
    /// ko: 내장 전략의 이름, .py 파일, 학생 폴더, 또는 그것들을 모은 폴더 [기본값: 규칙상 쓸 수 있는 모든 내장 구매자]
    strategies: Vec<String>,
    #[command(flatten)]
    trial: Trial,
    #[command(flatten)]
    output: Output,
}

fn built_ins(arena: &Arena, role: Role) -> Vec<Entrant> {
    let buyers = BUYERS.iter().filter(|buyer| !matches!(buyer.family, Family::Attacker | Family::Baseline));
    let names: Vec<&str> = match role {
        Role::Buyer => buyers.map(|buyer| buyer.spec.name).collect(),
        Role::Shop => SHOPS.iter().map(|shop| shop.spec.name).collect(),
    };
    let entrants = names.into_iter().filter(|name| *name != LLM).map(|name| Entrant::built_in(role, name));
    entrants.filter(|entrant| arena.scenarios(entrant, Part::Baseline).is_ok()).collect()
}

/// The strategies that a fault of their own put out, and why.
#[derive(Default)]
struct Unranked(Vec<(String, Message)>);

impl Unranked {
    /// Any other error is the user's to mend first.
    fn unless_faulted<T>(&mut self, name: String, outcome: anyhow::Result<T>) -> anyhow::Result<Option<T>> {
        match outcome {
            Err(error) if is_fault(&error) => {
                self.0.push((name, Message::of(error)));
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

/// Plays folders, and keeps each one's result as soon as it is there.
struct FolderPlayer<'a> {
    arena: &'a Arena,
    session: &'a Session,
    progress: Progress,
    countdown: folders::Countdown,
    has_resumed: bool,
}

impl FolderPlayer<'_> {
    fn play(&mut self, batch: &mut Batch, entrant: &Entrant) -> anyhow::Result<Scorecard> {
        let who = msg!("{} as a {}", "{} ({})", entrant.label, entrant.role);
        let path = Path::new(&entrant.strategy);
        let file = self.progress.file_of(entrant);
        let digest = contents_digest(path);
        if let Some(Finished { runs, notes, .. }) = Progress::read(&file).filter(|earlier| earlier.digest == digest) {
            self.countdown.skip(who);
            self.session.restore(path, notes);
            self.has_resumed = true;
            batch.count_as_played(&self.arena.scenarios(entrant, Part::OnTrial)?, self.arena.seed_count());
            return Ok(self.arena.card(entrant, runs));
        }
        self.countdown.announce(who);
        let runs = self.arena.play(batch, entrant, Part::OnTrial)?.runs;
        let finished = Finished { digest, runs, notes: self.session.notes_on(path) };
        self.progress.write(&file, &finished)?;
        Ok(self.arena.card(entrant, finished.runs))
    }
}

fn find_entrants(typed: &[String], finder: &Finder, unranked: &mut Unranked) -> anyhow::Result<Vec<Entrant>> {
    let mut entrants = Vec::new();
    for typed in IndexSet::<_>::from_iter(typed) {
        for (name, found) in finder.all(typed)? {
            entrants.extend(unranked.unless_faulted(name, found)?.unwrap_or_default());
        }
    }
    tell_apart(&mut entrants);
    Ok(entrants)
}

pub fn run(Args { strategies, trial, output }: Args) -> anyhow::Result<Finding> {
    let started = Instant::now();
    let lang = terminal::lang();
    let programs = Programs::new(trial.playing.folders.session()?);
    let session = &programs.session;
    let finder = Finder { location: &disk::here(), factory: &programs, only: trial.role() };
    let mut unranked = Unranked::default();
    let mut entrants = find_entrants(&strategies, &finder, &mut unranked)?;
    let arena = trial.arena(&entrants, session)?;
    arena.markets.iter().try_for_each(|market| market.config.scenario().map(drop))?;
    if strategies.is_empty() {
        entrants = built_ins(&arena, trial.role().unwrap_or(Role::Buyer));
    }
    session.expect_prompts(arena.prompts(&entrants)?);
    let out = output.open("tournament", "tournament")?;

    let mut batch = trial.playing.runs.batch(&programs);
    let mut folder_player = FolderPlayer {
        arena: &arena,
        session,
        progress: Progress::beside(out.path(), json!([settings(&arena, &[]), arena.seeds, session.settings()]))?,
        countdown: folders::Countdown::new(entrants.iter().filter(|entrant| entrant.is_folder).count()),
        has_resumed: false,
    };
    let mut cards = Vec::new();
    let mut not_understood = Vec::new();
    for entrant in &entrants {
        let before = session.usage();
        let played = if entrant.is_folder {
            folder_player.play(&mut batch, entrant)
        } else {
            arena.play(&mut batch, entrant, Part::OnTrial)
        };
        let Some(card) = unranked.unless_faulted(entrant.label.clone(), played)? else { continue };
        match session.usage().since(before).why_meaningless() {
            Some(why) => not_understood.push((format!("{} ({})", entrant.label, entrant.role.name()), why)),
            None => cards.push(card),
        }
    }
    let with_other_names = Vec::from_iter(cards.iter().filter_map(|card| other_names(card, lang)));
    if !folder_player.has_resumed {
        trial.offer_thorough(&arena, &entrants, started.elapsed(), session);
    }
    let (buyers, shops): (Vec<Scorecard>, _) = cards.into_iter().partition(|card| card.entrant.role == Role::Buyer);
    let all_knowing =
        (!buyers.is_empty()).then(|| arena.play_baseline(&mut batch, Role::Buyer, ALL_KNOWING)).transpose()?;
    let mut rankings = Vec::new();
    for (role, cards, all_knowing) in [(Role::Buyer, buyers, all_knowing.as_ref()), (Role::Shop, shops, None)] {
        if !cards.is_empty() {
            rankings.push(Ranking::new(Scoreboard { arena: &arena, role, lang, all_knowing }, cards));
        }
    }

    let mut page = BatchPage::new(lang, tr!(lang, "Tournament", "토너먼트"), "tournament", &arena.seeds, &batch);
    page.add_to_stamps(&trial.stamp());
    page.tables.extend(rankings.iter().map(Ranking::table));
    page.terminal_tables = rankings.len();
    page.leading_tables = rankings.len();
    rankings.iter().for_each(|ranking| ranking.fill(&mut page));
    page.findings.extend(too_few_seeds(&arena, lang));
    page.findings.extend(with_other_names);
    for (name, why) in unranked.0.iter().chain(&not_understood) {
        let why: String = lang.show(why).lines().take(1).collect();
        page.findings.push(tr!(lang, "{name} is not ranked: {why}", "{name}: 순위에서 뺐습니다. {why}"));
    }
    let summary = json!({
        "ranking": Value::from_iter(rankings.iter().flat_map(Ranking::json)),
        "not_understood": not_understood.iter().map(|(name, why)| json!({"strategy": name, "why": why})).collect::<Value>(),
        "faults": unranked.0.iter().map(|(name, why)| json!({"strategy": name, "fault": why})).collect::<Value>(),
    });
    output.publish_batch(out, page, (&batch, session), add_seeds(summary, &arena), settings(&arena, &entrants))?;
    folder_player.progress.clear();
    unranked.0.iter().for_each(|(name, why)| terminal::error(format_args!("{name}: {why}")));
    Ok(Finding::unless(!unranked.0.is_empty()))
}
