use std::path::Path;

use serde_json::json;

use super::flags::{Changes, Output, Runs, quoted};
use super::{Finding, folders};
use crate::agents::buyers::ALL_KNOWING;
use crate::config::{CLASS, Config, parse_value};
use crate::domain::Role;
use crate::lab::arena::{Arena, ENTRANT, Entrant};
use crate::lab::batch::{Batch, seeds};
use crate::lab::score::{Card, Metric};
use crate::remote::folder::{Harness, Session, fitting};
use crate::report::batch_page::BatchPage;
use crate::report::score_page::{Score, Scoreboard};
use crate::report::tr;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a .py file or a student's folder
    strategy: String,
    /// Another version to compare it with, on the same seeds
    #[arg(long, value_name = "OTHER")]
    against: Option<String>,
    #[command(flatten)]
    trial: Trial,
    #[command(flatten)]
    output: Output,
}

/// Where and how strategies are tried. `--set buyers.you.params.KEY=VALUE` reaches the strategy itself.
#[derive(clap::Args)]
pub struct Trial {
    /// The role to try, for a folder that has both
    #[arg(long, ignore_case = true, value_parser = ["buyer", "shop"])]
    role: Option<String>,
    /// Play only this market, such as class or attack:milking, or a config file [default: the class and each attack]
    #[arg(long, value_name = "CONFIG")]
    market: Vec<String>,
    #[command(flatten)]
    pub runs: Runs,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    folders: folders::Flags,
    /// With a folder on trial, a round's orders for each buyer [default: 12, or 5 with a real model]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    folder_orders: Option<u64>,
}

impl Trial {
    pub fn role(&self) -> Option<Role> {
        self.role.as_ref().map(|role| if role.eq_ignore_ascii_case("shop") { Role::Shop } else { Role::Buyer })
    }

    pub fn batch(&self) -> anyhow::Result<Batch> {
        Ok(Batch { folders: self.folders.session()?, ..self.runs.batch() })
    }

    /// A folder among `entrants` makes it smaller, and smaller still if its prompts are paid for.
    pub fn arena<'a>(
        &self,
        entrants: impl IntoIterator<Item = &'a Entrant>,
        session: &Session,
    ) -> anyhow::Result<Arena> {
        let entrants = Vec::from_iter(entrants);
        let folder_roles: Vec<_> =
            entrants.iter().filter(|entrant| entrant.is_folder()).map(|entrant| entrant.role).collect();
        let is_paid = !folder_roles.is_empty() && session.settings().harness != Harness::StandIn;
        let usual_markets = if is_paid { vec![CLASS.to_owned()] } else { Arena::market_names() };
        let usual_seeds = if folder_roles.is_empty() { 10 } else { folders::SEEDS };
        let folder_orders = self.folder_orders.unwrap_or(if is_paid { 5 } else { 12 });
        let (own, set): (Vec<_>, _) =
            self.changes.set.iter().cloned().partition(|(key, _)| key.split('.').nth(1) == Some(ENTRANT));
        for (key, _) in &own {
            let takes_it =
                |entrant: &&Entrant| !entrant.is_folder() && key.starts_with(&format!("{}s.", entrant.role.name()));
            anyhow::ensure!(entrants.iter().any(takes_it), "--set {key}: no built-in or file on trial has that role");
        }
        let (shared, mut markets) = (Changes { set, seed: None }, Vec::new());
        for name in if self.market.is_empty() { usual_markets } else { self.market.clone() } {
            let mut config = Config::open(&name)?;
            shared.apply(&mut config).map_err(|error| error.context(format!("in the market `{name}`")))?;
            markets.push((name, config));
        }
        let own_changes = own.into_iter().map(|(key, value)| (key, parse_value(&value))).collect();
        let seeds = seeds(self.changes.seed.unwrap_or(1), self.runs.seeds.unwrap_or(usual_seeds))?;
        let arena = Arena { markets, seeds, own_changes, folder_roles, folder_orders };
        note_fitting(&arena, session);
        Ok(arena)
    }
}

fn note_fitting(Arena { folder_roles, folder_orders, .. }: &Arena, session: &Session) {
    if folder_roles.is_empty() {
        return;
    }
    session.note(format!(
        "a folder is slow, so every strategy was tried on about {folder_orders} orders for each buyer in a round; \
         --folder-orders, --seeds and --market change the size"
    ));
    if folder_roles.contains(&Role::Buyer) {
        session.note(fitting::WHY_OVERCHARGES);
    }
    folders::note_why_unrepeatable(folder_roles.contains(&Role::Shop), session);
}

pub fn baseline(arena: &Arena, batch: &mut Batch, role: Role, name: &str) -> anyhow::Result<Card> {
    arena.play(batch, &Entrant { role, strategy: name.to_owned() }, true)
}

pub fn run(Args { strategy, against, trial, output }: Args) -> anyhow::Result<Finding> {
    let entrant = Entrant::find(&strategy, trial.role())?.swap_remove(0);
    let other = against.map(|other| Entrant::find(&other, Some(entrant.role))).transpose()?;
    let (mut batch, role, lang) = (trial.batch()?, entrant.role, output.lang);
    let arena = trial.arena(other.iter().flatten().chain([&entrant]), &batch.folders)?;
    let out = output
        .open("score", &format!("score-{}", Path::new(&entrant.label()).file_stem().unwrap_or_default().display()))?;

    let card = arena.play(&mut batch, &entrant, false)?;
    let baselines = if role == Role::Buyer {
        ["house", "random", "beta", "champion"]
    } else {
        ["honest", "firm", "repricer", "milker"]
    };
    let mut rivals =
        other.iter().flatten().map(|other| arena.play(&mut batch, other, true)).collect::<anyhow::Result<Vec<_>>>()?;
    for name in baselines {
        let is_there = rivals.iter().any(|rival| rival.entrant.strategy == name)
            || (name == entrant.strategy && arena.own_changes.is_empty());
        if !is_there {
            rivals.push(baseline(&arena, &mut batch, role, name)?);
        }
    }
    let oracle = (role == Role::Buyer).then(|| baseline(&arena, &mut batch, role, ALL_KNOWING)).transpose()?;

    let replay = |market: usize, seed: u64, order: &str| {
        let fitted = arena.fitting(&arena.markets[market].1, role).unwrap_or_default();
        let fitted = fitted.into_iter().map(|(key, value)| (key, value.as_str().map_or(value.to_string(), Into::into)));
        let sets = trial
            .changes
            .set
            .iter()
            .cloned()
            .chain(fitted)
            .map(|(key, value)| format!(" --set {}", quoted(&format!("{key}={value}"))));
        let (market, strategy) = (quoted(&arena.markets[market].0), quoted(&format!("{ENTRANT}={}", entrant.strategy)));
        format!(
            "trustmarket explain {market} {order} --seed {seed} --{} {strategy}{}",
            role.name(),
            sets.collect::<String>()
        )
    };
    let title = tr!(lang, "The score of {}", "{}의 점수", entrant.label());
    let mut page = BatchPage::new(lang, title, &format!("score {}", entrant.label()), &arena.seeds, &batch);
    let score = Score {
        arena: &arena,
        board: Scoreboard { role, lang, oracle: oracle.as_ref() },
        card: &card,
        rivals: &rivals,
        replay: &replay,
    };
    score.fill(&mut page);

    let mut summary = score.board.json(&card, &arena.labels());
    let compared = |rival: &Card| {
        let (mut json, difference) =
            (score.board.json(rival, &arena.labels()), card.minus(rival, Metric::headline(role), None));
        (json["difference"], json["only_noise"]) = (json!(difference), difference.sign().is_eq().into());
        json
    };
    summary["rivals"] = rivals.iter().map(compared).collect();
    (summary["seed"], summary["seeds"]) = (arena.seeds.start.into(), (arena.seeds.end - arena.seeds.start).into());
    folders::disclose(&batch.folders, &mut page, &mut summary);
    output.publish(out, &page, &batch, summary).map(|()| Finding::Sound)
}
