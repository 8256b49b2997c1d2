//! One strategy, built outside a run.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use serde_json::Value;

use super::diary::Diary;
use crate::agents::Setup;
use crate::agents::buyers::ALL_KNOWING;
use crate::config::{BuyerSource, Config, Group, Scenario, ShopSource, is_built_in};
use crate::domain::{Role, Text, clipped, is_valid_name, limits, sha256_hex};
use crate::haggle::{Buyer, Shop, Ware};
use crate::remote::{self, Launch};

/// The parameter that tells a Python strategy's host where to keep the strategy's attributes.
const STATE_FILE_PARAM: &str = "_memory";

pub struct Agent {
    pub name: Text,
    /// Otherwise the system picks one, so that a class's agents do not all explore alike.
    pub seed: Option<u64>,
    role: Role,
    /// The agent is the last entry of its role.
    pub(super) scenario: Scenario,
    folder: PathBuf,
}

impl Agent {
    /// `config` gives the catalog, and `folder` holds the memory and the log.
    pub fn new(
        (role, strategy): (Role, &str),
        name: Option<&str>,
        params: impl IntoIterator<Item = (String, Value)>,
        mut config: Config,
        folder: &Path,
    ) -> anyhow::Result<Self> {
        let is_folder = !is_built_in(role, strategy) && Path::new(strategy).is_dir();
        ensure!(!is_folder, "{strategy} is a folder, which has commands of its own; give a built-in or a file");
        let entry = config.add(role, strategy, Some("agent"))?;
        for (key, value) in params {
            config.set(&format!("{}s.{entry}.params.{key}", role.name()), value)?;
        }
        let stem = Path::new(strategy).file_stem().unwrap_or_default().to_string_lossy();
        let name = name.unwrap_or(clipped(&stem, limits::NAME_CHARS));
        ensure!(is_valid_name(name), "a name must be 1 to {} printable characters", limits::NAME_CHARS);
        let folder = std::path::absolute(folder)?;
        Ok(Agent { name: name.into(), seed: None, role, scenario: config.scenario()?, folder })
    }

    /// One of its own files. A name that is no safe file name stands there as its hash.
    pub(super) fn file(&self, ending: &str) -> PathBuf {
        let is_safe = self.name.chars().all(|c| c.is_alphanumeric() || "-_ ".contains(c));
        let name = if is_safe { self.name.to_string() } else { sha256_hex(&*self.name)[..12].to_owned() };
        self.folder.join(format!("{}-{name}.{ending}", self.role.name()))
    }

    /// A buyer with no `past` keeps no memory either.
    pub(super) fn buyer(&self, seed: u64, past: Option<&Diary>) -> anyhow::Result<Box<dyn Buyer>> {
        let group = self.entry(&self.scenario.buyers, past.is_some());
        ensure!(group.source.choosing.spec.name != ALL_KNOWING, "`{ALL_KNOWING}` needs what only a simulation knows");
        let setup = group.setup(seed, 0, &self.name);
        let assemble = || past.map_or_else(|| group.source.assemble(&setup), |past| past.recall(&group.source, setup));
        match &group.source.player {
            BuyerSource::BuiltIn => Ok(Box::new(assemble())),
            BuyerSource::Custom(builder) => builder.build(&setup),
            BuyerSource::External(external) => remote::buyer(external, assemble(), &self.launch(setup)),
            BuyerSource::Bot(bot) => bail!("`{}` takes no orders", bot.name),
        }
    }

    pub(super) fn shop(&self, seed: u64) -> anyhow::Result<Box<dyn Shop>> {
        let group = self.entry(&self.scenario.shops, true);
        let setup = group.setup(seed, 0, &self.name);
        match &group.source {
            ShopSource::BuiltIn(shop) => Ok((shop.spec.build)(&setup)),
            ShopSource::Custom(builder) => builder.build(&setup),
            ShopSource::External(external) => remote::shop(external, &self.launch(setup)),
        }
    }

    pub(super) fn wares(&self, shop: &dyn Shop) -> Vec<Ware> {
        let catalog = &self.scenario.items;
        catalog.iter().map(|item| Ware::new(item, catalog, shop.usual_quality())).collect()
    }

    fn entry<S: Clone>(&self, groups: &[Group<S>], remembers: bool) -> Group<S> {
        let mut group = groups.last().expect("`new` added it").clone();
        if remembers {
            group.params.given.insert(STATE_FILE_PARAM.into(), self.file("state").to_string_lossy().into());
        }
        group
    }

    fn launch<'a>(&'a self, setup: Setup<'a>) -> Launch<'a> {
        Launch { setup, scenario: &self.scenario, logs: Some(&self.folder) }
    }
}
