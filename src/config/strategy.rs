//! What a `strategy` key can name: a built-in, a file or a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use crate::agents::buyers::{Assembled, BOTS, BUYERS, BuyerSpec, HAGGLERS, Haggling, REVIEWERS, Reviewing};
use crate::agents::shops::{SHOPS, ShopSpec};
use crate::agents::{Param, Setup, Spec};
use crate::domain::{Role, unknown_name};
use crate::haggle::{Bot, Buyer, Shop};

/// A strategy that runs outside this process.
#[derive(Clone, Debug, PartialEq)]
pub enum External {
    /// A Python file, or any other program that speaks the plug-in protocol.
    Plugin(PathBuf),
    /// A student's folder with its `agent.json`.
    Folder(PathBuf),
}

pub(super) const RUST: &str = "rust";

type Build<T> = dyn Fn(&Setup) -> Box<T> + Send + Sync;

/// Makes a strategy that is written in Rust, once a program has supplied it.
pub struct Builder<T: ?Sized>(pub(super) Option<Arc<Build<T>>>);

impl<T: ?Sized> Clone for Builder<T> {
    fn clone(&self) -> Self {
        Builder(self.0.clone())
    }
}

impl<T: ?Sized> Builder<T> {
    pub fn build(&self, setup: &Setup) -> anyhow::Result<Box<T>> {
        let missing =
            || anyhow::anyhow!("`{}` has the strategy `{RUST}`, which only a Rust program can supply", setup.name);
        Ok(self.0.as_ref().ok_or_else(missing)?(setup))
    }
}

#[derive(Clone)]
pub enum ShopSource {
    BuiltIn(&'static ShopSpec),
    External(External),
    /// Written in Rust. A config names it `rust`, and the program then supplies it.
    Custom(Builder<dyn Shop>),
}

#[derive(Clone)]
pub enum BuyerSource {
    /// The recipe's three parts.
    BuiltIn,
    Bot(&'static Spec<Box<dyn Bot>>),
    External(External),
    /// Written in Rust. A config names it `rust`, and the program then supplies it.
    Custom(Builder<dyn Buyer>),
}

/// Who plays a buyer, and the built-in parts that it is, or that it falls back on.
#[derive(Clone)]
pub struct BuyerRecipe {
    pub player: BuyerSource,
    pub choosing: &'static BuyerSpec,
    pub haggling: &'static Spec<Box<dyn Haggling>>,
    pub reviewing: &'static Spec<Box<dyn Reviewing>>,
}

/// The member of `catalog` that `typed` names, in any letter case.
pub(super) fn find<T>(
    what: &str,
    typed: &str,
    catalog: &'static [T],
    name: fn(&T) -> &'static str,
) -> Result<&'static T, String> {
    let found = catalog.iter().find(|member| name(member).eq_ignore_ascii_case(typed.trim()));
    found.ok_or_else(|| unknown_name(what, typed, catalog.iter().map(name)))
}

fn built_in_names(role: Role) -> Vec<&'static str> {
    match role {
        Role::Shop => SHOPS.iter().map(|shop| shop.spec.name).collect(),
        Role::Buyer => BUYERS.iter().map(|buyer| buyer.spec.name).chain(BOTS.iter().map(|bot| bot.name)).collect(),
    }
}

pub fn is_built_in(role: Role, typed: &str) -> bool {
    built_in_names(role).iter().any(|name| name.eq_ignore_ascii_case(typed.trim()))
}

const MANIFEST: &str = "agent.json";

/// What is in `directory`, by name, less what tools keep there.
fn below(directory: &Path, depth: usize) -> impl Iterator<Item = DirEntry> {
    let is_shown =
        |entry: &DirEntry| ![".", "__"].iter().any(|mark| entry.file_name().to_string_lossy().starts_with(mark));
    WalkDir::new(directory)
        .min_depth(1)
        .max_depth(depth)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
        .flatten()
}

fn holds_a_manifest(directory: &Path) -> bool {
    below(directory, 5).any(|entry| entry.file_name() == MANIFEST)
}

impl External {
    /// Finds `typed`, which is no built-in, from `folder`.
    pub fn find(role: Role, typed: &str, folder: &Path) -> Result<Self, String> {
        // A config written on Windows must work on a Mac too.
        let path = folder.join(if cfg!(windows) { typed.to_owned() } else { typed.replace('\\', "/") });
        match dunce::canonicalize(&path) {
            Ok(path) if path.is_file() => Ok(External::Plugin(path)),
            Ok(path) if holds_a_manifest(&path) => Ok(External::Folder(path)),
            Ok(_) => Err(format!("there is no {MANIFEST} in {} or in the folders below it", path.display())),
            Err(_) if path.with_extension("py").is_file() => Err(format!(
                "there is no `{typed}`; did you mean `{}`?",
                Path::new(typed).with_extension("py").display()
            )),
            Err(_) if typed.contains(['.', '/', '\\']) => Err(format!("there is no file {}", path.display())),
            Err(_) => Err(unknown_name(&format!("{} strategy", role.name()), typed, built_in_names(role))),
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            External::Plugin(path) | External::Folder(path) => path,
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, External::Folder(_))
    }

    /// Each student's folder, if this is a directory of them. A broken one is among them, so that it gets reported.
    pub fn submissions(&self) -> Option<Vec<External>> {
        let directory = Some(self.path()).filter(|path| self.is_folder() && !path.join(MANIFEST).is_file())?;
        let folders = below(directory, 1).filter(|entry| entry.file_type().is_dir());
        Some(folders.map(|entry| External::Folder(entry.into_path())).collect())
    }

    /// Its name without the folders, which belong to one machine.
    pub fn label(&self) -> String {
        self.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

impl ShopSource {
    pub fn find(typed: &str, folder: &Path) -> Result<Self, String> {
        if typed == RUST {
            return Ok(ShopSource::Custom(Builder(None)));
        }
        let built_in = find("", typed, SHOPS, |shop| shop.spec.name).map(ShopSource::BuiltIn);
        built_in.or_else(|_| External::find(Role::Shop, typed, folder).map(ShopSource::External))
    }

    pub fn external(&self) -> Option<&External> {
        if let ShopSource::External(external) = self { Some(external) } else { None }
    }

    pub fn cheats(&self) -> bool {
        matches!(self, ShopSource::BuiltIn(shop) if shop.cheats)
    }
}

impl BuyerRecipe {
    pub(super) fn house(player: BuyerSource) -> Self {
        BuyerRecipe { player, choosing: &BUYERS[0], haggling: &HAGGLERS[0], reviewing: &REVIEWERS[0] }
    }

    pub fn find(typed: &str, folder: &Path) -> Result<Self, String> {
        if typed == RUST {
            return Ok(BuyerRecipe::house(BuyerSource::Custom(Builder(None))));
        }
        if let Ok(choosing) = find("", typed, BUYERS, |buyer| buyer.spec.name) {
            let haggling = find("way to haggle", choosing.haggle, HAGGLERS, |spec| spec.name)?;
            let reviewing = find("way to review", choosing.review, REVIEWERS, |spec| spec.name)?;
            return Ok(BuyerRecipe { player: BuyerSource::BuiltIn, choosing, haggling, reviewing });
        }
        let bot = find("", typed, BOTS, |bot| bot.name).map(BuyerSource::Bot);
        bot.or_else(|_| External::find(Role::Buyer, typed, folder).map(BuyerSource::External)).map(BuyerRecipe::house)
    }

    pub fn external(&self) -> Option<&External> {
        if let BuyerSource::External(external) = &self.player { Some(external) } else { None }
    }

    pub fn params(&self) -> Vec<Param> {
        match self.player {
            BuyerSource::Bot(bot) => (bot.params)(),
            _ => [self.choosing.spec.params, self.haggling.params, self.reviewing.params]
                .iter()
                .flat_map(|params| params())
                .collect(),
        }
    }

    pub fn assemble(&self, setup: &Setup) -> Assembled {
        let choosing = (self.choosing.spec.build)(setup);
        Assembled { choosing, haggling: (self.haggling.build)(setup), reviewing: (self.reviewing.build)(setup) }
    }
}
