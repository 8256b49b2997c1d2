//! Where `score` and `tournament` try a strategy: the class market and each attack. The strategy always has the
//! same name, so every one of them gets the same orders.

use std::ops::Range;
use std::path::Path;

use anyhow::{anyhow, bail, ensure};

use super::batch::Batch;
use super::score::{Card, Metric, ScoreProbe};
use crate::agents::buyers::BUYERS;
use crate::agents::shops::SHOPS;
use crate::config::{ATTACK_PREFIX, CLASS, Config, External, Scenario, Shelf, is_built_in};
use crate::domain::{Role, unknown_name};
use crate::haggle::Fault;
use crate::remote;
use crate::remote::folder::fitting::{self, Change};

/// The name of the strategy on trial.
pub const ENTRANT: &str = "you";

#[derive(Clone, Debug, PartialEq)]
pub struct Entrant {
    pub role: Role,
    /// As it was typed: a built-in's name, or a path.
    pub strategy: String,
}

impl Entrant {
    /// The roles that `typed` can play, or just `only`. A file is started to ask it.
    pub fn find(typed: &str, only: Option<Role>) -> anyhow::Result<Vec<Self>> {
        let mut roles: Vec<Role> =
            [Role::Buyer, Role::Shop].into_iter().filter(|role| is_built_in(*role, typed)).collect();
        let strategy = if roles.is_empty() { typed.to_owned() } else { typed.trim().to_lowercase() };
        if roles.is_empty() {
            let unknown = |why: String| match typed.contains(['.', '/', '\\'])
                || Path::new(typed).with_extension("py").is_file()
            {
                true => anyhow!(why),
                false => anyhow!(unknown_name("strategy", typed, built_ins())),
            };
            let external = External::find(Role::Buyer, typed, Path::new("")).map_err(unknown)?;
            let count = external.submissions().map_or(1, |folders| folders.len());
            ensure!(
                count == 1,
                "`{typed}` holds {count} folders; name one of them, or rank them all with `tournament`"
            );
            roles = remote::profile(&external)?.roles;
        }
        roles.retain(|role| only.is_none_or(|only| only == *role));
        if roles.is_empty() {
            bail!("`{typed}` cannot play a {}", only.unwrap_or(Role::Buyer).name());
        }
        Ok(roles.into_iter().map(|role| Entrant { role, strategy: strategy.clone() }).collect())
    }

    /// Each student's name and roles, if `typed` is a directory of submissions. What is wrong with one is its fault.
    pub fn submissions(typed: &str, only: Option<Role>) -> Option<Vec<(String, anyhow::Result<Vec<Self>>)>> {
        let is_path = [Role::Buyer, Role::Shop].iter().all(|role| !is_built_in(*role, typed));
        let directory = External::find(Role::Buyer, typed, Path::new("")).ok().filter(|_| is_path)?;
        let enter = |folder: &External| {
            let mut roles = remote::profile(folder)?.roles;
            roles.retain(|role| only.is_none_or(|only| only == *role));
            ensure!(!roles.is_empty(), Fault::new("its agent.json has no command for this role"));
            let strategy = folder.path().to_string_lossy();
            Ok(roles.into_iter().map(|role| Entrant { role, strategy: strategy.to_string() }).collect())
        };
        Some(directory.submissions()?.iter().map(|folder| (folder.label(), enter(folder))).collect())
    }

    pub fn is_folder(&self) -> bool {
        !is_built_in(self.role, &self.strategy) && Path::new(&self.strategy).is_dir()
    }

    /// Its name in tables, without the folders that belong to one machine.
    pub fn label(&self) -> String {
        let path = Path::new(&self.strategy);
        let shown = if path.is_absolute() { path.file_name().map_or(path, Path::new) } else { path };
        shown.to_string_lossy().replace('\\', "/")
    }
}

fn built_ins() -> Vec<&'static str> {
    BUYERS.iter().map(|buyer| buyer.spec.name).chain(SHOPS.iter().map(|shop| shop.spec.name)).collect()
}

pub struct Arena {
    /// Each market's name as `run` takes it, and its config.
    pub markets: Vec<(String, Config)>,
    pub seeds: Range<u64>,
    /// What `--set` says of the entrant itself. Baselines keep their defaults.
    pub own_changes: Vec<(String, serde_json::Value)>,
    /// The roles in which a student's folder is tried. All who play such a role meet the same fitted markets.
    pub folder_roles: Vec<Role>,
    /// How many orders a round then has for each buyer.
    pub folder_orders: u64,
}

impl Arena {
    /// The class market, then each attack.
    pub fn market_names() -> Vec<String> {
        let attacks = Shelf::Attacks.files().into_iter().map(|(name, _)| format!("{ATTACK_PREFIX}{name}"));
        [CLASS.to_owned()].into_iter().chain(attacks).collect()
    }

    /// The markets' names for tables.
    pub fn labels(&self) -> Vec<String> {
        self.markets.iter().map(|(_, config)| config.name().to_owned()).collect()
    }

    /// What must change in a market so that it suits the folders in `role`, if there are any.
    pub fn fitting(&self, market: &Config, role: Role) -> anyhow::Result<Vec<Change>> {
        if !self.folder_roles.contains(&role) {
            return Ok(Vec::new());
        }
        let scenario = market.scenario()?;
        let cheats = fitting::visible_cheats(&scenario).into_iter().filter(|_| role == Role::Buyer);
        Ok(cheats.chain(fitting::lighter(&scenario, role, self.folder_orders)).collect())
    }

    pub fn scenarios(&self, entrant: &Entrant, is_baseline: bool) -> anyhow::Result<Vec<Scenario>> {
        let scenario = |(_, config): &(String, Config)| {
            let mut config = config.clone();
            for (key, value) in self.fitting(&config, entrant.role)? {
                config.set(&key, value)?;
            }
            if entrant.is_folder() {
                let mut scenario = config.scenario()?;
                scenario.add_folder(entrant.role, ENTRANT, dunce::canonicalize(&entrant.strategy)?);
                return Ok(scenario);
            }
            config.add(entrant.role, &entrant.strategy, Some(ENTRANT))?;
            for (key, value) in
                self.own_changes.iter().filter(|(key, _)| !is_baseline && key.starts_with(entrant.role.name()))
            {
                config.set(key, value.clone())?;
            }
            config.scenario()
        };
        self.markets.iter().map(scenario).collect()
    }

    pub fn play(&self, batch: &mut Batch, entrant: &Entrant, is_baseline: bool) -> anyhow::Result<Card> {
        let scenarios = self.scenarios(entrant, is_baseline)?;
        let mut runs = vec![Vec::new(); scenarios.len()];
        let probe = |market: usize| ScoreProbe::new(&scenarios[market], entrant.role);
        batch.run(&entrant.label(), &Vec::from_iter(&scenarios), self.seeds.clone(), probe, |market, _, figures| {
            runs[market].push(figures);
            Ok(())
        })?;
        let card = Card { entrant: entrant.clone(), runs };
        let was_tried = card.estimate(Metric::headline(entrant.role), None).estimate.is_some();
        ensure!(
            was_tried,
            "{} got no order in a round in which buyers choose, so there is nothing to score",
            entrant.label()
        );
        Ok(card)
    }
}
