use serde_json::{Value, json};

use super::flags::Output;
use super::score::{Trial, baseline};
use super::{Finding, folders};
use crate::agents::buyers::{ALL_KNOWING, BUYERS, Family};
use crate::agents::shops::SHOPS;
use crate::domain::Role;
use crate::lab::arena::{Arena, Entrant};
use crate::lab::score::{Card, Metric, rank};
use crate::report::batch_page::BatchPage;
use crate::report::score_page::Scoreboard;
use crate::report::{tournament_page, tr};
use crate::system::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Built-in names, .py files, students' folders, or a directory of them [default: every built-in buyer that the rules allow]
    strategies: Vec<String>,
    #[command(flatten)]
    trial: Trial,
    #[command(flatten)]
    output: Output,
}

fn built_ins(arena: &Arena, role: Role) -> Vec<Entrant> {
    let buyers = BUYERS
        .iter()
        .filter(|buyer| !matches!(buyer.family, Family::Attacker | Family::Baseline))
        .map(|buyer| buyer.spec.name);
    let names: Vec<&str> =
        if role == Role::Buyer { buyers.collect() } else { SHOPS.iter().map(|shop| shop.spec.name).collect() };
    let entrants = names.into_iter().map(|name| Entrant { role, strategy: name.to_owned() });
    entrants.filter(|entrant| arena.scenarios(entrant, true).is_ok()).collect()
}

pub fn run(Args { strategies, trial, output }: Args) -> anyhow::Result<Finding> {
    let (mut batch, lang, mut entrants) = (trial.batch()?, output.lang, Vec::new());
    // A strategy's own fault puts it out. Any other error is the user's to fix first.
    let mut broken: Vec<(String, String)> = Vec::new();
    let mut drop_out = |name: String, error: anyhow::Error| match super::is_finding(&error) {
        true => {
            broken.push((name, format!("{error:#}")));
            Ok(())
        }
        false => Err(error),
    };
    for typed in indexmap::IndexSet::<_>::from_iter(&strategies) {
        let single = || vec![(typed.clone(), Entrant::find(typed, trial.role()))];
        for (name, found) in Entrant::submissions(typed, trial.role()).unwrap_or_else(single) {
            found.map(|found| entrants.extend(found)).or_else(|error| drop_out(name, error))?;
        }
    }
    let arena = trial.arena(&entrants, &batch.folders)?;
    arena.markets.iter().try_for_each(|(_, config)| config.scenario().map(drop))?;
    if strategies.is_empty() {
        entrants = built_ins(&arena, trial.role().unwrap_or(Role::Buyer));
    }
    entrants.iter().try_for_each(|entrant| arena.scenarios(entrant, false).map(drop))?;
    let out = output.open("tournament", "tournament")?;
    let mut cards = Vec::new();
    let mut countdown = folders::Countdown::new(entrants.iter().filter(|entrant| entrant.is_folder()).count());
    for entrant in &entrants {
        if entrant.is_folder() {
            countdown.announce(&format!("{} as a {}", entrant.label(), entrant.role.name()));
        }
        arena
            .play(&mut batch, entrant, false)
            .map(|card| cards.push(card))
            .or_else(|error| drop_out(entrant.label(), error))?;
    }
    let (buyers, shops): (Vec<Card>, _) = cards.into_iter().partition(|card| card.entrant.role == Role::Buyer);
    let oracle = (!buyers.is_empty()).then(|| baseline(&arena, &mut batch, Role::Buyer, ALL_KNOWING)).transpose()?;

    let mut page = BatchPage::new(lang, tr!(lang, "Tournament", "토너먼트"), "tournament", &arena.seeds, &batch);
    let mut ranking = Vec::new();
    for (role, mut cards, oracle) in [(Role::Buyer, buyers, oracle.as_ref()), (Role::Shop, shops, None)] {
        let (ranks, board) = (rank(&mut cards, Metric::headline(role)), Scoreboard { role, lang, oracle });
        for (card, rank) in cards.iter().zip(&ranks) {
            let mut json = board.json(card, &arena.labels());
            json["rank"] = (*rank).into();
            ranking.push(json);
        }
        if !cards.is_empty() {
            tournament_page::fill(&mut page, &board, &cards, &ranks, &arena.labels());
        }
    }
    page.terminal_tables = page.tables.len();
    let first_line = |why: &str| why.lines().next().unwrap_or_default().to_owned();
    page.findings.extend(
        broken
            .iter()
            .map(|(name, why)| tr!(lang, "{name} is not ranked: {}", "{name}: 순위에서 뺐습니다. {}", first_line(why))),
    );
    let faults: Value = broken.iter().map(|(name, why)| json!({"strategy": name, "fault": why})).collect();
    let mut summary = json!({"ranking": ranking, "faults": faults, "seed": arena.seeds.start, "seeds": arena.seeds.end - arena.seeds.start});
    folders::disclose(&batch.folders, &mut page, &mut summary);
    output.publish(out, &page, &batch, summary)?;
    broken.iter().for_each(|(name, why)| terminal::warn(format!("error: {name}: {why}")));
    Ok(Finding::unless(!broken.is_empty()))
}
