//! The config that a data folder goes on with. A ledger cannot be taken back, so no other gets in by accident.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::data_folder::{DataFolder, Secret};
use super::operator_keys::house_key;
use crate::config::{CLASS, Config, Document, Group, Scenario, Shelf, class_list};
use crate::domain::{PublicKey, Role, Text};
use crate::lang::{Message, msg};
use crate::market::{Registry, Settings};
use crate::system::{disk, terminal};

const FILE_NAME: &str = "config.json";
/// Anyone can read which shops cheat in these, so they are served under other names.
const HOMEWORK_CONFIGS: [&str; 2] = ["house", CLASS];

/// What the command line says of the config.
pub struct ConfigRequest<'a> {
    /// An embedded config's name, or a file's path.
    pub named: Option<&'a str>,
    /// Applies `--set` and `--seed`.
    pub apply_changes: &'a dyn Fn(&mut Config) -> anyhow::Result<()>,
    /// Whether it may differ from the folder's.
    pub may_differ: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    name: String,
    /// Where the paths in it start from.
    folder: PathBuf,
    neutral_names: bool,
    config: Value,
}

pub struct Chosen {
    pub config: Config,
    pub has_neutral_names: bool,
}

pub fn choose(folder: &DataFolder, request: &ConfigRequest) -> anyhow::Result<Chosen> {
    if !folder.has_entries()? {
        let name = request.named.unwrap_or(CLASS);
        return Ok(Chosen { config: request.open(name)?, has_neutral_names: is_homework(name) });
    }
    match folder.read_json(FILE_NAME)? {
        Some(stored) => compare_with_stored(folder, request, stored),
        None => compare_with_ledger(folder, request),
    }
}

impl Chosen {
    pub fn save(&self, folder: &DataFolder) -> anyhow::Result<()> {
        let document = self.config.document();
        let stored = Stored {
            name: document.name.clone(),
            folder: std::path::absolute(Path::new(".").join(&document.location.folder))?,
            neutral_names: self.has_neutral_names,
            config: document.tree.clone(),
        };
        folder.write_json(FILE_NAME, &stored)
    }
}

impl ConfigRequest<'_> {
    fn open(&self, name_or_path: &str) -> anyhow::Result<Config> {
        self.changed(Config::open(name_or_path)?)
    }

    /// With the class's lists as they were when folders kept no config.
    fn open_as_first_released(&self, name_or_path: &str) -> anyhow::Result<Config> {
        let first: Value = toml::from_str(include_str!("first_class.toml"))?;
        let mut config = Config::open(name_or_path)?;
        for list in ["rounds", "shops", "buyers"] {
            if config.document().tree[list] == *class_list(list) {
                config.set(list, first[list].clone())?;
            }
        }
        self.changed(config)
    }

    fn changed(&self, mut config: Config) -> anyhow::Result<Config> {
        (self.apply_changes)(&mut config)?;
        Ok(config)
    }
}

fn is_homework(name: &str) -> bool {
    HOMEWORK_CONFIGS.iter().any(|known| known.eq_ignore_ascii_case(name))
}

fn compare_with_stored(folder: &DataFolder, request: &ConfigRequest, stored: Stored) -> anyhow::Result<Chosen> {
    let config = match request.named {
        Some(name) => request.open(name)?,
        None => {
            let location = disk::here().at(&stored.folder);
            request.changed(Config::new(Document::of_tree(&stored.name, stored.config.clone(), location)))?
        }
    };
    let Some(key) = first_difference(&stored.config, &config.document().tree) else {
        return Ok(Chosen { config, has_neutral_names: stored.neutral_names });
    };
    ensure!(
        request.may_differ,
        msg!(
            "{} was started with the config `{}`, and this one differs in `{key}`. Leave out the config and --set to go on as before. To change it, add --change-config; new agents then join the same ledger",
            "{} 폴더는 `{}` 설정으로 시작했는데 이번 설정은 `{key}` 값이 다릅니다. 그대로 이어 가려면 설정과 --set을 빼세요. 바꾸려면 --change-config를 붙이세요. 새 에이전트가 같은 원장에 참가합니다",
            folder.path.display(),
            stored.name
        )
    );
    Ok(Chosen { config, has_neutral_names: request.named.map_or(stored.neutral_names, is_homework) })
}

/// The first top-level key that changes the market.
fn first_difference<'a>(one: &'a Value, other: &'a Value) -> Option<&'a String> {
    let mut keys = [one, other].into_iter().filter_map(Value::as_object).flat_map(|keys| keys.keys());
    keys.find(|key| !["about", "about_ko"].contains(&key.as_str()) && one[key] != other[key])
}

/// For a folder with no record of its config. The house agents' keys in its ledger tell which configs it can have had.
fn compare_with_ledger(folder: &DataFolder, request: &ConfigRequest) -> anyhow::Result<Chosen> {
    let market = folder.replay(Settings::default(), |_, _, _| {})?.market;
    let fits = |config: &Config| anyhow::Ok(has_same_agents(&config.scenario()?, market.registry(), &folder.secret));
    if let Some(name) = request.named {
        let mut config = request.open(name)?;
        if !request.may_differ && !fits(&config)? {
            config = request
                .open_as_first_released(name)
                .ok()
                .filter(|first| fits(first).unwrap_or(false))
                .with_context(|| other_agents(folder))?;
        }
        return Ok(Chosen { config, has_neutral_names: false });
    }
    let embedded = Shelf::Configs.files().into_iter().map(|(name, _)| name);
    for name in HOMEWORK_CONFIGS.into_iter().chain(embedded) {
        // A `--set` may name an entry that this config lacks.
        if let Ok(config) = request.open_as_first_released(name)
            && fits(&config).unwrap_or(false)
        {
            terminal::note(msg!(
                "the ledger has the house agents of `{name}`, so the market goes on with that config",
                "원장에 `{name}` 설정의 하우스 에이전트가 있어 그 설정으로 이어 갑니다"
            ));
            return Ok(Chosen { config, has_neutral_names: false });
        }
    }
    Err(anyhow!(other_agents(folder)))
}

fn other_agents(folder: &DataFolder) -> Message {
    msg!(
        "the ledger in {} has other house agents. Name the config that it was started with. To change it, name the new one and add --change-config",
        "{} 폴더의 원장에는 다른 하우스 에이전트가 있습니다. 처음 시작할 때 쓴 설정을 주세요. 바꾸려면 새 설정과 --change-config를 함께 주세요",
        folder.path.display()
    )
}

/// Whether the ledger has every agent that is always in `scenario`, and no house agent that `scenario` lacks.
fn has_same_agents(scenario: &Scenario, registry: &Registry, secret: &Secret) -> bool {
    let shops = registry.shops().iter().map(|shop| (&shop.name, &shop.key));
    let buyers = registry.buyers().iter().map(|buyer| (&buyer.name, &buyer.key));
    // Sybils are in no config entry.
    let buyers = buyers.filter(|(name, _)| !name.starts_with("visitor-"));
    let shoppers = scenario.buyers.iter().filter(|group| group.source.takes_orders());
    has_same_members(Role::Shop, scenario.shops.iter(), shops.collect(), secret)
        && has_same_members(Role::Buyer, shoppers, buyers.collect(), secret)
}

fn has_same_members<'a, S: 'a>(
    role: Role,
    groups: impl Iterator<Item = &'a Group<S>>,
    mut joined: Vec<(&Text, &PublicKey)>,
    secret: &Secret,
) -> bool {
    let key_of = |label: &str| house_key(secret, role, label, 1).public();
    for group in groups {
        let is_always_there = group.joins == 0.0 && group.leaves == f64::MAX;
        for member in 0..group.count {
            let key = key_of(&group.member_name(member));
            match joined.iter().position(|(_, joined_key)| **joined_key == key) {
                Some(place) => drop(joined.swap_remove(place)),
                None if is_always_there => return false,
                None => {}
            }
        }
    }
    joined.iter().all(|(name, key)| **key != key_of(name))
}
