//! Where `score` and `tournament` try a strategy: the class market and each attack. The strategy always has the
//! same name, so every one of them gets the same orders.

use std::ops::Range;

use anyhow::ensure;

use super::batch::{Batch, Grid};
use super::entrant::Entrant;
use super::score::{ScoreProbe, Scorecard, headline};
use crate::config::{ATTACK_PREFIX, CLASS, Change, Config, Scenario, Shelf, fitting};
use crate::domain::Role;
use crate::lang::msg;

/// The name of the strategy on trial.
pub const ENTRANT: &str = "you";

pub struct Arena {
    /// Each market's name as `run` takes it, and its config.
    pub markets: Vec<(String, Config)>,
    pub seeds: Range<u64>,
    /// What `--set` says of the entrant itself. Baselines keep their defaults.
    pub own_changes: Vec<Change>,
    /// The roles in which a student's folder is tried. All who play such a role meet the same fitted markets.
    pub folder_roles: Vec<Role>,
    /// How many orders a round then has for each buyer.
    pub folder_orders: u64,
}

/// Why a strategy is played.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    OnTrial,
    Baseline,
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
        let mut changes = if role == Role::Buyer { fitting::visible_cheats(&scenario) } else { Vec::new() };
        changes.extend(fitting::lighter(&scenario, role, self.folder_orders));
        Ok(changes)
    }

    pub fn scenarios(&self, entrant: &Entrant, part: Part) -> anyhow::Result<Vec<Scenario>> {
        let scenario = |(_, market): &(String, Config)| {
            let mut config = market.clone();
            config.set_all(self.fitting(market, entrant.role)?)?;
            config.add(entrant.role, &entrant.strategy, Some(ENTRANT))?;
            if part == Part::OnTrial && !entrant.is_folder {
                let own = self.own_changes.iter().filter(|(key, _)| key.starts_with(entrant.role.name()));
                config.set_all(own.cloned())?;
            }
            config.scenario()
        };
        self.markets.iter().map(scenario).collect()
    }

    pub fn play(&self, batch: &mut Batch, entrant: &Entrant, part: Part) -> anyhow::Result<Scorecard> {
        let scenarios = self.scenarios(entrant, part)?;
        let label = entrant.label();
        let grid = Grid { label: &label, cells: &Vec::from_iter(&scenarios), seeds: self.seeds.clone() };
        let runs = batch.collect(&grid, |market| ScoreProbe::new(&scenarios[market], entrant.role))?;
        let card = Scorecard { entrant: entrant.clone(), runs };
        ensure!(
            card.estimate(headline(entrant.role), None).estimate.is_some(),
            msg!(
                "{label} got no order in a round in which buyers choose, so there is nothing to score",
                "{label}: 구매자가 가게를 고르는 라운드에서 받은 주문이 없어 점수를 낼 수 없습니다"
            )
        );
        Ok(card)
    }

    pub fn play_baseline(&self, batch: &mut Batch, role: Role, name: &str) -> anyhow::Result<Scorecard> {
        self.play(batch, &Entrant::built_in(role, name), Part::Baseline)
    }
}
