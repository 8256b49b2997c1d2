//! From a TOML file, and the changes asked for on the command line, to a checked [`Scenario`].

mod document;
mod file;
mod files;
pub mod fitting;
mod groups;
mod principals;
mod prompt;
mod redraw;
mod rounds;
mod scenario;
mod strategy;
mod write;

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, bail};
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

pub use document::{Document, parse_value};
pub use file::DEFAULT_SEED;
pub use files::{External, Files, Location};
pub use groups::default_strategy;
pub use principals::{Authorities, Memory, Note, Principal, Ruling};
pub use rounds::{DEFAULT_ORDERS, default_rules};
pub use scenario::{BuyerGroup, Group, Length, Round, Scenario, ShopGroup};
pub use strategy::{BuyerRecipe, BuyerSource, ShopSource, find_external, is_built_in};

use crate::domain::{Item, Role, limits, quoted, unknown_name};
use crate::lang::{Message, Phrase, msg};
use crate::schema::Parameter;

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/configs");

/// The default config, whose lists stand in for those that another leaves out.
pub const CLASS: &str = "class";

pub const ATTACK_PREFIX: &str = "attack:";

/// The name of a strategy on trial. It is the one name that `disguise` leaves alone.
pub const ENTRANT: &str = "you";

/// A folder of `configs/`, which the binary carries.
#[derive(Clone, Copy, PartialEq)]
pub enum Shelf {
    Configs,
    Studies,
    /// The markets in which `score` and `tournament` try a strategy.
    Attacks,
}

impl Shelf {
    /// Each embedded file's name and text, sorted by name.
    pub fn files(self) -> Vec<(&'static str, &'static str)> {
        let folder = match self {
            Shelf::Configs => Some(&EMBEDDED),
            Shelf::Studies => EMBEDDED.get_dir("studies"),
            Shelf::Attacks => EMBEDDED.get_dir("attacks"),
        };
        let named =
            |file: &'static include_dir::File| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?));
        let mut files: Vec<_> = folder.into_iter().flat_map(Dir::files).filter_map(named).collect();
        files.sort_unstable();
        files
    }

    /// Opens an embedded file by name, or else a file by its path.
    pub fn open(self, name_or_path: &str, from: &Location) -> anyhow::Result<Document> {
        let files = self.files();
        if let Some((name, text)) = files.iter().find(|(name, _)| name.eq_ignore_ascii_case(name_or_path)) {
            return Document::parse(name, name, (*text).to_owned(), from.at(Path::new("")));
        }
        let path = from.join(name_or_path);
        if !from.files.is_file(&path) {
            let what = if self == Shelf::Studies { Phrase("study", "연구") } else { Phrase("config", "설정") };
            let with_ending = format!("{name_or_path}.toml");
            let nearby = from.files.is_file(&from.join(&with_ending)).then_some(with_ending.as_str());
            let why = unknown_name(what, name_or_path, files.iter().map(|file| file.0).chain(nearby));
            bail!(msg!("{why} (there is no file {})", "{why} (파일이 없습니다: {})", path.display()));
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let text = from.files.read_text(&path, limits::CONFIG_BYTES)?;
        Document::parse(&name, &path.to_string_lossy(), text, from.at(path.parent().unwrap_or(&from.folder)))
    }
}

static CLASS_TREE: LazyLock<Value> =
    LazyLock::new(|| toml::from_str(include_str!("../../configs/class.toml")).expect("the embedded class parses"));

/// The class's catalog, for a ledger that comes with no config.
pub fn class_items() -> Vec<Item> {
    serde_json::from_value(CLASS_TREE["items"].clone()).expect("the embedded class is valid")
}

pub fn class_length(round: usize) -> Option<Length> {
    CLASS_TREE["rounds"][round]["orders"].as_u64().map(Length::Orders)
}

/// One of the class's lists: `items`, `rounds`, `shops` or `buyers`.
pub fn class_list(list: &str) -> &'static Value {
    &CLASS_TREE[list]
}

/// A key as `--set` takes it, and its value.
pub type Change = (String, Value);

/// Changes as they were typed, each a key and a value.
pub fn parse_changes(typed: &[(String, String)]) -> anyhow::Result<Vec<Change>> {
    typed.iter().map(|(key, value)| Ok((key.trim().to_owned(), parse_value(key, value)?))).collect()
}

/// The same as flags of a command, each with a space before it.
pub fn set_flags(typed: &[(String, String)]) -> String {
    typed.iter().map(|(key, value)| format!(" --set {}", quoted(&format!("{key}={value}")))).collect()
}

/// The same for the stamp of a page or a chart.
pub fn stamp_of(typed: &[(String, String)]) -> String {
    typed.iter().map(|(key, value)| format!(" · {key}={value}")).collect()
}

/// The first of the `changes` to `base` that each of the configs made from it has changed again.
pub fn overridden<'a>(changes: &'a [Change], base: &Config, made: &[&Config]) -> Option<&'a Change> {
    changes.iter().find(|(key, value)| base.plays(key, value) && !made.iter().any(|config| config.plays(key, value)))
}

/// A config that can still be changed.
#[derive(Clone)]
pub struct Config {
    document: Document,
    /// The keys of the parameters that went with a strategy that was changed.
    pub dropped: Vec<String>,
    /// The keys of all that such a strategy had, and the new one has not.
    idle: Vec<String>,
}

impl Config {
    /// Opens an embedded config by name, or a file by path. The markets that `score` plays go by `attack:NAME`.
    pub fn open_from(from: &Location, name_or_path: &str) -> anyhow::Result<Self> {
        let document = match name_or_path.strip_prefix(ATTACK_PREFIX) {
            Some(name) => Shelf::Attacks.open(name, from),
            None => Shelf::Configs.open(name_or_path, from),
        };
        document.map(Config::new)
    }

    pub fn new(mut document: Document) -> Self {
        if let Some(keys) = document.tree.as_object_mut() {
            for list in ["items", "rounds", "shops", "buyers"] {
                keys.entry(list).or_insert_with(|| CLASS_TREE[list].clone());
            }
        }
        Config { document, dropped: Vec::new(), idle: Vec::new() }
    }

    pub fn name(&self) -> &str {
        &self.document.name
    }

    /// What the config says of itself.
    pub fn about(&self) -> Message {
        let text = |key: &str| self.document.tree[key].as_str().map(str::to_owned);
        let english = text("about").unwrap_or_default();
        Message::new(english.clone(), text("about_ko").unwrap_or(english))
    }

    pub fn rename(&mut self, name: &str) {
        name.clone_into(&mut self.document.name);
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Whether `key` has this value, with nothing that takes its place. A switch for all rounds needs one round that
    /// does not set it for itself.
    pub fn plays(&self, key: &str, value: &Value) -> bool {
        let mut again = self.clone();
        let is_set = again.set(key, value.clone()).is_ok() && again.document.tree == self.document.tree;
        let Some(switch) = key.trim().strip_prefix("switches.") else { return is_set };
        let mut own = self.document.entries("rounds").iter().map(|round| &round["switches"][switch]);
        is_set && own.any(|own| own.is_null() || own == value)
    }

    /// Makes the changes that a person asked for, and refuses one that would do nothing.
    pub fn change(&mut self, changes: &[Change]) -> anyhow::Result<()> {
        self.set_all(changes.iter().cloned())?;
        for (place, (key, value)) in changes.iter().enumerate() {
            let is_last = changes[place + 1..].iter().all(|(later, _)| later != key);
            if is_last && key.trim().starts_with("switches.") && !self.plays(key, value) {
                bail!(msg!(
                    "{key}={value} would change nothing: every round sets that switch for itself",
                    "{key}={value}: 모든 라운드가 이 스위치를 따로 정하고 있어 달라지는 것이 없습니다"
                ));
            }
        }
        Ok(())
    }

    /// `changes`, less those to a parameter that went with a strategy which has since been changed.
    pub fn without_idle(&self, changes: &[Change]) -> Vec<Change> {
        let changes_strategy = |key: &String| {
            let entry = key.split(".params.").next().unwrap_or_default();
            changes.iter().any(|(other, _)| other.strip_prefix(entry).is_some_and(|rest| !rest.starts_with(".params")))
        };
        changes.iter().filter(|(key, _)| !self.idle.contains(key) || changes_strategy(key)).cloned().collect()
    }

    /// A copy with these changes.
    pub fn with(&self, changes: &[Change]) -> anyhow::Result<Config> {
        let mut changed = self.clone();
        changed.set_all(changes.iter().cloned())?;
        Ok(changed)
    }

    pub fn set_all(&mut self, changes: impl IntoIterator<Item = Change>) -> anyhow::Result<()> {
        changes.into_iter().try_for_each(|(key, value)| self.set(&key, value))
    }

    /// Changes one key, such as `shops.pine.params.open`.
    pub fn set(&mut self, key: &str, value: Value) -> anyhow::Result<()> {
        let is_strategy = [".strategy", ".haggle", ".review"].iter().any(|ending| key.trim().ends_with(ending));
        let before = is_strategy.then(|| self.document.tree.clone());
        self.document.set(key, value)?;
        if let Some(before) = before {
            self.drop_idle_params(&before);
        }
        // A round has one length, in either unit.
        if !key.trim().starts_with("rounds.") {
            return Ok(());
        }
        match key.trim().rsplit_once('.') {
            Some((round, "orders")) => self.document.set(&format!("{round}.minutes"), Value::Null),
            Some((round, "minutes")) => self.document.set(&format!("{round}.orders"), Value::Null),
            _ => Ok(()),
        }
    }

    /// From each entry that has changed since `before`, takes the parameters that only its earlier strategy had.
    fn drop_idle_params(&mut self, before: &Value) {
        let Document { tree, location, .. } = &mut self.document;
        for (list, role) in [("shops", Role::Shop), ("buyers", Role::Buyer)] {
            let entries = tree[list].as_array_mut().into_iter().flatten();
            for (entry, earlier) in entries.zip(before[list].as_array().into_iter().flatten()) {
                if entry == earlier {
                    continue;
                }
                let [Some(had), Some(has)] = [earlier, entry].map(|entry| groups::known_params(role, entry, location))
                else {
                    continue;
                };
                let name = entry["name"].as_str().unwrap_or_default().to_owned();
                let key = |param: &Parameter| format!("{list}.{name}.params.{}", param.name);
                self.idle.retain(|idle| has.iter().all(|new| key(new) != *idle));
                for idle in had.iter().filter(|old| has.iter().all(|new| new.name != old.name)) {
                    self.idle.push(key(idle));
                    let params = entry.get_mut("params").and_then(Value::as_object_mut);
                    if params.is_some_and(|params| params.remove(&idle.name).is_some()) {
                        self.dropped.push(key(idle));
                    }
                }
            }
        }
    }

    /// Adds one agent, and gives its name: `name`, or the NAME of `NAME=STRATEGY`, or else its strategy's.
    pub fn add(&mut self, role: Role, strategy: &str, name: Option<&str>) -> anyhow::Result<String> {
        // A path typed on the command line starts from the working folder, not from the config's.
        let here = self.document.location.at(Path::new(""));
        let look_up = |typed: &str| here.files.strategy(&here.join(typed));
        let (name, typed) = match strategy.split_once('=') {
            Some((own_name, rest)) if name.is_none() && look_up(strategy) == Ok(None) => (Some(own_name), rest),
            _ => (name, strategy),
        };
        let found = if is_built_in(role, typed) || typed.trim().is_empty() { None } else { look_up(typed)? };
        let strategy = found.map_or(typed.to_owned(), |found| found.path().to_string_lossy().into_owned());
        let list = format!("{}s", role.name());
        let no_list =
            || msg!("`{list}` must be a list, as in [[{list}]]", "`{list}`는 [[{list}]] 꼴의 목록이어야 합니다");
        let members = self.document.tree[&list].as_array().with_context(no_list)?;
        let stem = name.map_or_else(|| groups::default_name(&strategy), str::to_owned);
        let is_free = |name: &String| members.iter().all(|member| !Document::is_named(member, name));
        let name =
            (1..).map(|n| if n == 1 { stem.clone() } else { format!("{stem}.{n}") }).find(is_free).unwrap_or(stem);
        self.document.push(&list, json!({"name": name, "strategy": strategy}), format!("--{} {typed}", role.name()));
        Ok(name)
    }

    /// The parameters that one of its entries takes, if that is a built-in.
    pub fn params_of(&self, role: Role, entry: &Value) -> Vec<Parameter> {
        groups::known_params(role, entry, &self.document.location).unwrap_or_default()
    }

    pub fn scenario(&self) -> anyhow::Result<Scenario> {
        let checked = self.document.read().and_then(|file| scenario::check(file, &self.document));
        checked.map_err(|problem| self.document.explain(problem))
    }
}
