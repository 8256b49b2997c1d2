//! Checks `[[principals]]`, `[[rulings]]` and `memory`: who lets buyers spend, and what the registry is to decide.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::ConfigFile;
use super::groups::bad_name;
use super::{BuyerGroup, Group, Location, ShopGroup};
use crate::domain::{Item, Price, Text, is_valid_name, limits, unknown_name};
use crate::lang::{Phrase, msg};
use crate::market::identity::{Lifecycle, TOP_TIER, Tier};
use crate::schema::{self, Problem};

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Note {
    pub bills: u32,
    pub cheats: u32,
}

/// A buyer that no entry names has a principal of its own, with these defaults.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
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
    #[schemars(range(min = 1))]
    pub minutes: u32,
    pub renews: bool,
    /// When it withdraws its permit for good, in rounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revokes: Option<f64>,
    /// How often a buyer sets out on a need that another has just taken up.
    #[schemars(range(min = 0, max = 1))]
    pub overlap: f64,
}

impl Default for Principal {
    fn default() -> Self {
        Principal {
            name: Text::default(),
            buyers: Vec::new(),
            scope: Vec::new(),
            per_purchase: limits::PRICE,
            cap: NO_CAP,
            minutes: 24 * 60,
            renews: true,
            revokes: None,
            overlap: 0.25,
        }
    }
}

/// The registry's decision on the shops of one entry.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    pub shops: Text,
    /// In rounds.
    #[serde(default)]
    pub at: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Lifecycle>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = TOP_TIER))]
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
    from: &Location,
    shops: &[ShopGroup],
    buyers: &[BuyerGroup],
) -> Result<Authorities, Problem> {
    let mut names = HashSet::new();
    let mut employed = HashSet::new();
    Problem::each("principals", &mut file.principals, |principal| {
        check_terms(principal, &file.items)?;
        Problem::unless(
            names.insert(principal.name.clone()),
            "name",
            msg!("another principal has this name", "다른 principal과 이름이 같습니다"),
        )?;
        for typed in &mut principal.buyers {
            *typed = spelled("buyers", Phrase("[[buyers]] entry", "[[buyers]] 항목"), typed, names_of(buyers))?;
            Problem::unless(
                employed.insert(typed.clone()),
                "buyers",
                msg!("`{typed}` already has a principal", "`{typed}`에는 이미 principal이 있습니다"),
            )?;
        }
        Ok(())
    })?;
    for group in buyers.iter().filter(|group| !employed.contains(&group.name)) {
        if let Some(name) = (0..group.count).map(|member| group.member_name(member)).find(|name| names.contains(name)) {
            let why = msg!(
                "`{name}` is the name of a buyer's own principal",
                "구매자 자신의 principal과 이름이 같습니다: `{name}`"
            );
            return Err(Problem::at("principals", why));
        }
    }
    Problem::each("rulings", &mut file.rulings, |ruling| {
        ruling.shops = spelled("shops", Phrase("[[shops]] entry", "[[shops]] 항목"), &ruling.shops, names_of(shops))?;
        check_moment("at", ruling.at)?;
        Problem::unless(
            ruling.state.is_some() || ruling.tier.is_some(),
            "shops",
            msg!("a ruling needs a `state` or a `tier`", "ruling에는 `state`나 `tier`가 있어야 합니다"),
        )
    })?;
    let memory = file.memory.as_mut().map(|given| memory(given, from)).transpose()?.unwrap_or_default();
    Ok(Authorities { principals: file.principals.clone(), rulings: file.rulings.clone(), memory })
}

fn check_moment(key: &str, moment: f64) -> Result<(), Problem> {
    Problem::unless(
        moment >= 0.0,
        key,
        msg!(
            "expected a round, such as 3.5 for the middle of Round 3",
            "라운드를 적으세요. 3.5는 라운드 3의 한가운데입니다"
        ),
    )
}

fn check_terms(principal: &mut Principal, items: &[Item]) -> Result<(), Problem> {
    let Principal { name, buyers, scope, revokes, .. } = principal;
    Problem::unless(is_valid_name(name), "name", bad_name(name))?;
    Problem::unless(
        !buyers.is_empty(),
        "buyers",
        msg!("expected the names of one or more [[buyers]] entries", "[[buyers]] 항목의 이름이 하나 이상 필요합니다"),
    )?;
    check_moment("revokes", revokes.unwrap_or(0.0))?;
    for typed in scope {
        *typed = spelled("scope", Phrase("item", "품목"), typed, items.iter().map(|item| item.name.as_str()))?;
    }
    Ok(())
}

fn names_of<S>(groups: &[Group<S>]) -> impl Iterator<Item = &str> + Clone {
    groups.iter().map(|group| group.name.as_str())
}

/// The one of `names` that `typed` is, in any letter case.
fn spelled<'a>(
    key: &str,
    what: Phrase,
    typed: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<Text, Problem> {
    let found = names.clone().find(|name| name.to_lowercase() == typed.to_lowercase());
    found.map(Text::from).ok_or_else(|| Problem::at(key, unknown_name(what, typed, names)))
}

/// A path gives way to the file's contents, so that the resolved config holds all that the run depends on.
fn memory(given: &mut Value, from: &Location) -> Result<Memory, Problem> {
    if let Value::String(path) = given {
        let path = from.join(path);
        let text = from.files.read_text(&path, MEMORY_BYTES).map_err(|error| Problem::at("memory", error))?;
        let no_json = |error| {
            Problem::at(
                "memory",
                msg!("{} is no memory.json: {error}", "{} 파일은 memory.json 형식이 아닙니다: {error}", path.display()),
            )
        };
        *given = serde_json::json!(serde_json::from_str::<Memory>(&text).map_err(no_json)?);
    }
    schema::read(given).map_err(|problem| problem.under("memory"))
}
