//! Checks `[[principals]]`, `[[rulings]]` and `memory`: who lets buyers spend, and what the registry is to decide.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::ConfigFile;
use super::{BuyerGroup, Group, Problem, ShopGroup};
use crate::domain::{Item, Price, Text, is_valid_name, limits, unknown_name};
use crate::market::identity::{Lifecycle, TOP_TIER, Tier};
use crate::system::read_text;

/// More than a run can spend, and still exact as a JSON number.
const NO_CAP: u64 = 1_000_000_000_000_000;
const MEMORY_BYTES: u64 = 64 << 20;

#[derive(Clone, Default)]
pub struct Authorities {
    pub principals: Vec<Principal>,
    pub rulings: Vec<Ruling>,
    pub memory: Memory,
}

/// What buyers have learned, by principal and then by shop name.
pub type Memory = BTreeMap<Text, BTreeMap<Text, Note>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Note {
    pub bills: u32,
    pub cheats: u32,
}

/// A buyer that no entry names has a principal of its own, with these defaults.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Principal {
    pub name: Text,
    /// The names of `[[buyers]]` entries.
    pub buyers: Vec<Text>,
    /// Empty is the whole catalog.
    pub scope: Vec<Text>,
    pub per_purchase: Price,
    pub cap: u64,
    /// How long a permit lasts, and whether a fresh one then follows.
    pub minutes: u32,
    pub renews: bool,
    /// When it withdraws its permit for good, in rounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revokes: Option<f64>,
    /// How often a buyer sets out on a need that another has just taken up.
    pub overlap: f64,
}

impl Default for Principal {
    fn default() -> Self {
        let (name, buyers, scope, revokes) = Default::default();
        Principal {
            name,
            buyers,
            scope,
            per_purchase: limits::PRICE,
            cap: NO_CAP,
            minutes: 24 * 60,
            renews: true,
            revokes,
            overlap: 0.25,
        }
    }
}

/// The registry's decision on the shops of one entry.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    pub shops: Text,
    /// In rounds.
    #[serde(default)]
    pub at: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Lifecycle>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<Tier>,
}

impl Authorities {
    /// The principal of the member of `group` that the config calls `name`.
    pub fn principal_of(&self, group: &BuyerGroup, name: &Text) -> Principal {
        let named = self.principals.iter().find(|principal| principal.buyers.contains(&group.name));
        named.cloned().unwrap_or_else(|| Principal { name: name.clone(), ..Principal::default() })
    }
}

pub fn check(
    file: &mut ConfigFile,
    folder: &Path,
    shops: &[ShopGroup],
    buyers: &[BuyerGroup],
) -> Result<Authorities, Problem> {
    let (mut names, mut employed) = (HashSet::new(), HashSet::new());
    Problem::each("principals", &mut file.principals, |principal| {
        check_terms(principal, &file.items)?;
        Problem::unless(names.insert(principal.name.clone()), "name", "another principal has this name")?;
        for typed in &mut principal.buyers {
            *typed = spelled("buyers", "[[buyers]] entry", typed, names_of(buyers))?;
            Problem::unless(employed.insert(typed.clone()), "buyers", format!("`{typed}` already has a principal"))?;
        }
        Ok(())
    })?;
    for group in buyers.iter().filter(|group| !employed.contains(&group.name)) {
        let clash = (0..group.count).map(|member| group.member_name(member)).find(|name| names.contains(name));
        clash.map_or(Ok(()), |name| {
            Err(Problem::at("principals", format!("`{name}` is the name of a buyer's own principal")))
        })?;
    }
    Problem::each("rulings", &mut file.rulings, |ruling| {
        ruling.shops = spelled("shops", "[[shops]] entry", &ruling.shops, names_of(shops))?;
        Problem::unless(ruling.at >= 0.0, "at", "expected a round, such as 3.5 for the middle of Round 3")?;
        Problem::unless(
            ruling.state.is_some() || ruling.tier.is_some(),
            "shops",
            "a ruling needs a `state` or a `tier`",
        )?;
        Problem::unless(ruling.tier.is_none_or(|tier| (1..=TOP_TIER).contains(&tier)), "tier", "expected 1, 2 or 3")
    })?;
    let memory = file.memory.as_mut().map(|given| memory(given, folder)).transpose()?.unwrap_or_default();
    Ok(Authorities { principals: file.principals.clone(), rulings: file.rulings.clone(), memory })
}

fn check_terms(principal: &mut Principal, items: &[Item]) -> Result<(), Problem> {
    let Principal { name, buyers, scope, minutes, revokes, overlap, .. } = principal;
    Problem::unless(is_valid_name(name), "name", format!("expected 1 to {} printable characters", limits::NAME_CHARS))?;
    Problem::unless(!buyers.is_empty(), "buyers", "expected the names of one or more [[buyers]] entries")?;
    Problem::unless(*minutes > 0, "minutes", "expected 1 or more")?;
    Problem::unless(revokes.is_none_or(|at| at >= 0.0), "revokes", "expected a round, such as 4.5")?;
    Problem::unless((0.0..=1.0).contains(overlap), "overlap", "expected a share from 0 to 1")?;
    for typed in scope {
        *typed = spelled("scope", "item", typed, items.iter().map(|item| item.name.as_str()))?;
    }
    Ok(())
}

fn names_of<S>(groups: &[Group<S>]) -> impl Iterator<Item = &str> + Clone {
    groups.iter().map(|group| group.name.as_str())
}

/// The one of `names` that `typed` is, in any letter case.
fn spelled<'a>(
    key: &str,
    what: &str,
    typed: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<Text, Problem> {
    let found = names.clone().find(|name| name.to_lowercase() == typed.to_lowercase());
    found.map(Text::from).ok_or_else(|| Problem::at(key, unknown_name(what, typed, names)))
}

/// A path gives way to the file's contents, so that the resolved config holds all that the run depends on.
fn memory(given: &mut Value, folder: &Path) -> Result<Memory, Problem> {
    if let Value::String(path) = given {
        let path = folder.join(path.replace('\\', "/"));
        let text = read_text(&path, MEMORY_BYTES).map_err(|error| Problem::at("memory", format!("{error:#}")))?;
        let no_json = |error| Problem::at("memory", format!("{} is no memory.json: {error}", path.display()));
        *given = serde_json::json!(serde_json::from_str::<Memory>(&text).map_err(no_json)?);
    }
    Problem::read(given).map_err(|problem| problem.under("memory"))
}
