//! From a TOML file, and the changes asked for on the command line, to a checked [`Scenario`].

mod authority;
mod document;
mod file;
mod groups;
mod rounds;
mod scenario;
mod strategy;

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, bail};
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

pub use authority::{Authorities, Memory, Note, Principal, Ruling};
pub use document::{Document, Problem, parse_value};
pub use rounds::DEFAULT_ORDERS;
pub use scenario::{BuyerGroup, Group, Length, Round, Scenario, ShopGroup};
pub use strategy::{BuyerRecipe, BuyerSource, External, ShopSource, is_built_in};

use crate::domain::{Item, Role, limits, unknown_name};
use crate::system::read_text;

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/configs");

/// The default config, whose lists stand in for those that another leaves out.
pub const CLASS: &str = "class";

pub const ATTACK_PREFIX: &str = "attack:";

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

    /// Opens an embedded file by name, or else a file by its path from `base`.
    pub fn open(self, name_or_path: &str, base: &Path) -> anyhow::Result<Document> {
        let files = self.files();
        if let Some((name, text)) = files.iter().find(|(name, _)| name.eq_ignore_ascii_case(name_or_path)) {
            return Document::parse(name, name, (*text).to_owned(), Path::new(""));
        }
        let path = base.join(name_or_path);
        if !path.is_file() {
            let what = if self == Shelf::Studies { "study" } else { "config" };
            let with_ending = format!("{name_or_path}.toml");
            let nearby = base.join(&with_ending).is_file().then_some(with_ending.as_str());
            let why = unknown_name(what, name_or_path, files.iter().map(|file| file.0).chain(nearby));
            bail!("{why} (there is no file {})", path.display());
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Document::parse(
            &name,
            &path.to_string_lossy(),
            read_text(&path, limits::CONFIG_BYTES)?,
            path.parent().unwrap_or(base),
        )
    }
}

static CLASS_TREE: LazyLock<Value> =
    LazyLock::new(|| Shelf::Configs.open(CLASS, Path::new("")).expect("the embedded class parses").tree);

/// The class's catalog, for a ledger that comes with no config.
pub fn class_items() -> Vec<Item> {
    serde_json::from_value(CLASS_TREE["items"].clone()).expect("the embedded class is valid")
}

/// A config that can still be changed.
#[derive(Clone)]
pub struct Config(Document);

impl Config {
    /// Opens an embedded config by name, or a file by path.
    pub fn open(name_or_path: &str) -> anyhow::Result<Self> {
        Config::open_from(Path::new(""), name_or_path)
    }

    /// The markets that `score` plays go by `attack:NAME`.
    pub fn open_from(folder: &Path, name_or_path: &str) -> anyhow::Result<Self> {
        let (shelf, name) = name_or_path
            .strip_prefix(ATTACK_PREFIX)
            .map_or((Shelf::Configs, name_or_path), |name| (Shelf::Attacks, name));
        shelf.open(name, folder).map(Config::new)
    }

    pub fn new(mut document: Document) -> Self {
        if let Some(keys) = document.tree.as_object_mut() {
            for list in ["items", "rounds", "shops", "buyers"] {
                keys.entry(list).or_insert_with(|| CLASS_TREE[list].clone());
            }
        }
        Config(document)
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Changes one key, such as `shops.pine.params.open`.
    pub fn set(&mut self, key: &str, value: Value) -> anyhow::Result<()> {
        self.0.set(key, value)?;
        // A round has one length, in either unit.
        match key.trim().rsplit_once('.').filter(|_| key.trim().starts_with("rounds.")) {
            Some((round, "orders")) => self.0.set(&format!("{round}.minutes"), Value::Null),
            Some((round, "minutes")) => self.0.set(&format!("{round}.orders"), Value::Null),
            _ => Ok(()),
        }
    }

    /// Adds one agent, and gives its name: `name`, or the NAME of `NAME=STRATEGY`, or else its strategy's.
    pub fn add(&mut self, role: Role, strategy: &str, name: Option<&str>) -> anyhow::Result<String> {
        let named = strategy.split_once('=').filter(|_| name.is_none() && !Path::new(strategy).exists());
        let (name, strategy) = named.map_or((name, strategy), |(name, strategy)| (Some(name), strategy));
        let (list, path) = (format!("{}s", role.name()), Path::new(strategy));
        // A path typed on the command line starts from the working folder, not from the config's.
        let is_path = !is_built_in(role, strategy) && path.exists();
        let strategy =
            if is_path { dunce::canonicalize(path)?.to_string_lossy().into_owned() } else { strategy.to_owned() };
        let members =
            self.0.tree[&list].as_array().with_context(|| format!("`{list}` must be a list, as in [[{list}]]"))?;
        let stem = name.map_or_else(|| groups::default_name(&strategy), str::to_owned);
        let is_free = |name: &String| members.iter().all(|member| !Document::is_named(member, name));
        let name =
            (1..).map(|n| if n == 1 { stem.clone() } else { format!("{stem}.{n}") }).find(is_free).unwrap_or(stem);
        self.0.push(
            &list,
            json!({"name": name, "strategy": strategy}),
            format!("--{} {}", role.name(), path.display()),
        );
        Ok(name)
    }

    pub fn scenario(&self) -> anyhow::Result<Scenario> {
        let checked = self.0.read().and_then(|file| scenario::check(file, &self.0));
        checked.map_err(|problem| self.0.explain(problem))
    }
}
