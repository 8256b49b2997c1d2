use indexmap::IndexSet;
use serde_json::{Value, json};

use super::flags::Output;
use super::trial::{Trial, settings};
use super::{Finding, folders};
use crate::agents::buyers::{ALL_KNOWING, BUYERS, Family};
use crate::agents::shops::SHOPS;
use crate::domain::Role;
use crate::engine::is_fault;
use crate::lab::arena::{Arena, Part};
use crate::lab::entrant::{Entrant, Finder};
use crate::lab::score::{Scorecard, headline, rank};
use crate::lang::{Message, msg, tr};
use crate::remote::Programs;
use crate::report::batch_page::BatchPage;
use crate::report::scoreboard::Scoreboard;
use crate::report::tournament_page;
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
    let entrants = names.into_iter().map(|name| Entrant::built_in(role, name));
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

/// Adds the ranking of one role's cards to the page, and gives it for the summary.
fn show_ranking(page: &mut BatchPage, board: Scoreboard, mut cards: Vec<Scorecard>, markets: &[String]) -> Vec<Value> {
    let ranks = rank(&mut cards, headline(board.role));
    if !cards.is_empty() {
        tournament_page::fill(page, &board, &cards, &ranks, markets);
    }
    let ranked = |(card, rank): (&Scorecard, usize)| {
        let mut json = board.json(card, markets);
        json["rank"] = rank.into();
        json
    };
    cards.iter().zip(ranks).map(ranked).collect()
}

pub fn run(Args { strategies, trial, output }: Args) -> anyhow::Result<Finding> {
    let lang = terminal::lang();
    let programs = Programs::new(trial.folders.session()?);
    let finder = Finder { location: &disk::here(), factory: &programs, only: trial.role() };
    let mut unranked = Unranked::default();
    let mut entrants = Vec::new();
    for typed in IndexSet::<_>::from_iter(&strategies) {
        for (name, found) in finder.all(typed)? {
            entrants.extend(unranked.unless_faulted(name, found)?.unwrap_or_default());
        }
    }
    let arena = trial.arena(&entrants, &programs.session)?;
    arena.markets.iter().try_for_each(|(_, config)| config.scenario().map(drop))?;
    if strategies.is_empty() {
        entrants = built_ins(&arena, trial.role().unwrap_or(Role::Buyer));
    }
    entrants.iter().try_for_each(|entrant| arena.scenarios(entrant, Part::OnTrial).map(drop))?;
    let out = output.open("tournament", "tournament")?;

    let mut batch = trial.runs.batch(&programs);
    let mut cards = Vec::new();
    let mut countdown = folders::Countdown::new(entrants.iter().filter(|entrant| entrant.is_folder).count());
    for entrant in &entrants {
        if entrant.is_folder {
            countdown.announce(msg!("{} as a {}", "{} ({})", entrant.label(), entrant.role));
        }
        cards.extend(unranked.unless_faulted(entrant.label(), arena.play(&mut batch, entrant, Part::OnTrial))?);
    }
    let (buyers, shops): (Vec<Scorecard>, _) = cards.into_iter().partition(|card| card.entrant.role == Role::Buyer);
    let all_knowing =
        (!buyers.is_empty()).then(|| arena.play_baseline(&mut batch, Role::Buyer, ALL_KNOWING)).transpose()?;

    let mut page = BatchPage::new(lang, tr!(lang, "Tournament", "토너먼트"), "tournament", &arena.seeds, &batch);
    page.add_to_stamps(&trial.stamp());
    let of_buyers = Scoreboard { role: Role::Buyer, lang, all_knowing: all_knowing.as_ref() };
    let of_shops = Scoreboard { role: Role::Shop, lang, all_knowing: None };
    let mut ranking = show_ranking(&mut page, of_buyers, buyers, &arena.labels());
    ranking.extend(show_ranking(&mut page, of_shops, shops, &arena.labels()));
    page.terminal_tables = page.tables.len();
    for (name, why) in &unranked.0 {
        let why: String = lang.show(why).lines().take(1).collect();
        page.findings.push(tr!(lang, "{name} is not ranked: {why}", "{name}: 순위에서 뺐습니다. {why}"));
    }
    let summary = json!({
        "ranking": ranking,
        "faults": unranked.0.iter().map(|(name, why)| json!({"strategy": name, "fault": why})).collect::<Value>(),
        "seed": arena.seeds.start,
        "seeds": arena.seeds.end - arena.seeds.start,
    });
    output.publish_batch(out, page, (&batch, &programs.session), summary, settings(&arena, &entrants))?;
    unranked.0.iter().for_each(|(name, why)| terminal::error(format_args!("{name}: {why}")));
    Ok(Finding::unless(!unranked.0.is_empty()))
}
