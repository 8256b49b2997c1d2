//! One strategy, built outside a run.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use serde_json::Value;

use super::diary::Diary;
use crate::agents::Setup;
use crate::agents::buyers::ALL_KNOWING;
use crate::config::{Config, Scenario, is_built_in};
use crate::domain::{Role, Text, clipped, is_valid_name, limits, sha256_hex};
use crate::engine::{build_buyer, build_shop};
use crate::haggle::{Buyer, Shop, Ware};
use crate::lang::msg;
use crate::market::Refusal;
use crate::remote::session::Session;
use crate::remote::{Programs, StateFiles};

pub struct Agent {
    pub name: Text,
    /// Otherwise the system picks one, so that a class's agents do not all explore alike.
    pub seed: Option<u64>,
    /// Who answers its prompts.
    pub session: Session,
    role: Role,
    /// The agent is the last entry of its role.
    pub(super) scenario: Scenario,
    folder: PathBuf,
}

/// A name that is no safe file name stands there as its hash.
pub(super) fn file_name(role: Role, name: &str, ending: &str) -> String {
    let is_safe = name.chars().all(|c| c.is_alphanumeric() || "-_ ".contains(c));
    let name = if is_safe { name.to_owned() } else { sha256_hex(name)[..12].to_owned() };
    format!("{}-{name}.{ending}", role.name())
}

impl Agent {
    /// `config` gives the catalog, and `folder` holds the memory and the log.
    pub fn new(
        role: Role,
        strategy: &str,
        name: Option<&str>,
        params: Vec<(String, Value)>,
        mut config: Config,
        folder: &Path,
    ) -> anyhow::Result<Self> {
        let is_folder = !is_built_in(role, strategy) && Path::new(strategy).is_dir();
        ensure!(
            !is_folder,
            msg!(
                "{strategy} is a folder, which has commands of its own; give a built-in or a file",
                "{strategy} 경로는 폴더입니다. 내장 전략이나 파일을 주세요"
            )
        );
        let entry = config.add(role, strategy, Some("agent"))?;
        for (key, value) in params {
            config.set(&format!("{}s.{entry}.params.{key}", role.name()), value)?;
        }
        let stem = Path::new(strategy).file_stem().unwrap_or_default().to_string_lossy();

        let name = name.unwrap_or(clipped(&stem, limits::NAME_CHARS));
        ensure!(is_valid_name(name), Refusal::BadName);
        let folder = std::path::absolute(folder)?;
        Ok(Agent {
            name: name.into(),
            seed: None,
            session: Session::default(),
            role,
            scenario: config.scenario_with_visible_cheats()?,
            folder,
        })
    }

    /// In a recording each order is a run of its own, so that none gets the answers of another.
    pub fn works_on(&mut self, order: &str) {
        order.clone_into(&mut self.scenario.name);
    }

    /// One of its own files.
    pub(super) fn file(&self, ending: &str) -> PathBuf {
        self.folder.join(file_name(self.role, &self.name, ending))
    }

    /// The seed that it was given, or else the one that it remembers, or else a new one.
    pub(super) fn seed_or(&self, remembered: Option<u64>) -> anyhow::Result<u64> {
        Ok(self.seed.or(remembered).map_or_else(getrandom::u64, Ok)?)
    }

    fn programs(&self, remembers: bool) -> Programs {
        let state = if remembers { StateFiles::At(self.file("state")) } else { StateFiles::None };
        Programs::new(self.session.clone()).logging_to(self.folder.clone()).keeping(state)
    }

    /// A buyer with no `past` keeps no memory either.
    pub(super) fn buyer(&self, seed: u64, past: Option<&Diary>) -> anyhow::Result<Box<dyn Buyer>> {
        let group = self.scenario.buyers.last().expect("`new` added it");
        let recipe = &group.source;
        if recipe.choosing.spec.name == ALL_KNOWING {
            bail!(msg!(
                "`{ALL_KNOWING}` needs what only a simulation knows",
                "`{ALL_KNOWING}` 전략은 시뮬레이션만 아는 정보가 필요합니다"
            ));
        }
        ensure!(
            recipe.takes_orders(),
            msg!("`{}` takes no orders", "`{}` 전략은 주문을 받지 않습니다", group.strategy)
        );
        let setup = group.setup(seed, 0, &self.name);
        let build =
            |parts| build_buyer(recipe, parts, &setup, &mut *self.programs(past.is_some()).plugins(&self.scenario));
        match past {
            // To take a model through its past again would pay for every prompt again.
            Some(past) if group.params.prompts.is_some() => {
                let mut buyer = build(recipe.assemble(&Setup { seed: seed.wrapping_add(past.orders()), ..setup }))?;
                past.tell(&mut *buyer);
                Ok(buyer)
            }
            Some(past) => build(past.recall(recipe, setup)),
            None => build(recipe.assemble(&setup)),
        }
    }

    pub(super) fn shop(&self, seed: u64) -> anyhow::Result<Box<dyn Shop>> {
        let group = self.scenario.shops.last().expect("`new` added it");
        let setup = group.setup(seed, 0, &self.name);
        Ok(build_shop(&group.source, &setup, &mut *self.programs(true).plugins(&self.scenario))?.shop)
    }

    pub(super) fn wares(&self, shop: &dyn Shop) -> Vec<Ware> {
        let catalog = &self.scenario.items;
        catalog.iter().map(|item| Ware::new(item, catalog, shop.usual_quality())).collect()
    }
}
