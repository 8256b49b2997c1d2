use std::path::Path;

use serde_json::json;

use super::Finding;
use super::flags::{Changes, Output, Runs, quoted};
use crate::agents::buyers::ALL_KNOWING;
use crate::config::{Config, parse_value};
use crate::domain::Role;
use crate::lab::arena::{Arena, ENTRANT, Entrant};
use crate::lab::batch::{Batch, seeds};
use crate::lab::score::{Card, Metric};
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
}

impl Trial {
    pub fn role(&self) -> Option<Role> {
        self.role.as_ref().map(|role| if role.eq_ignore_ascii_case("shop") { Role::Shop } else { Role::Buyer })
    }

    pub fn arena(&self) -> anyhow::Result<Arena> {
        let (own, set): (Vec<_>, _) =
            self.changes.set.iter().cloned().partition(|(key, _)| key.split('.').nth(1) == Some(ENTRANT));
        let (shared, mut markets) = (Changes { set, seed: None }, Vec::new());
        for name in if self.market.is_empty() { Arena::market_names() } else { self.market.clone() } {
            let mut config = Config::open(&name)?;
            shared.apply(&mut config).map_err(|error| error.context(format!("in the market `{name}`")))?;
            markets.push((name, config));
        }
        let own_changes = own.into_iter().map(|(key, value)| (key, parse_value(&value))).collect();
        Ok(Arena { markets, seeds: seeds(self.changes.seed.unwrap_or(1), self.runs.seeds.unwrap_or(10))?, own_changes })
    }
}

pub fn baseline(arena: &Arena, batch: &mut Batch, role: Role, name: &str) -> anyhow::Result<Card> {
    arena.play(batch, &Entrant { role, strategy: name.to_owned() }, true)
}

pub fn run(Args { strategy, against, trial, output }: Args) -> anyhow::Result<Finding> {
    let entrant = Entrant::find(&strategy, trial.role())?.swap_remove(0);
    let other = against.map(|other| Entrant::find(&other, Some(entrant.role))).transpose()?;
    let (arena, mut batch, role, lang) = (trial.arena()?, trial.runs.batch(), entrant.role, output.lang);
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
        let sets = trial.changes.set.iter().map(|(key, value)| format!(" --set {}", quoted(&format!("{key}={value}"))));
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
    output.publish(out, &page, &batch, summary).map(|()| Finding::Sound)
}
