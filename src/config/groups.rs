//! Checks `[[shops]]` and `[[buyers]]`.

use std::collections::HashSet;
use std::path::Path;

use super::file::GroupFile;
use super::strategy::{RUST, find};
use super::{BuyerGroup, BuyerRecipe, BuyerSource, External, Group, Problem, ShopGroup, ShopSource};
use crate::agents::buyers::{HAGGLERS, REVIEWERS};
use crate::agents::shops::HOUSE_SHOP;
use crate::agents::{Kind, Param, Params};
use crate::domain::{clipped, is_valid_name, limits, printable, unknown_name};

/// What an entry with no `name` is called: its strategy, less folders and ending.
pub fn default_name(strategy: &str) -> String {
    let file = strategy.trim().trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default();
    printable(clipped(&Path::new(file).file_stem().unwrap_or_default().to_string_lossy(), limits::NAME_CHARS - 6))
}

pub fn check_shops(entries: &mut [GroupFile], folder: &Path) -> Result<Vec<ShopGroup>, Problem> {
    let mut names = HashSet::new();
    let groups = Problem::each("shops", entries, |entry| {
        refuse(
            "buyers",
            [("haggle", entry.haggle.is_some()), ("review", entry.review.is_some()), ("lab1", entry.lab1.is_some())],
        )?;
        let typed = entry.strategy.get_or_insert_with(|| "honest".into());
        let source = ShopSource::find(typed, folder).map_err(|why| Problem::at("strategy", why))?;
        let (label, declared) = match &source {
            ShopSource::BuiltIn(shop) => (shop.spec.name.to_owned(), (shop.spec.params)()),
            ShopSource::External(external) => (external.label(), (HOUSE_SHOP.spec.params)()),
            ShopSource::Custom(_) => (RUST.to_owned(), Vec::new()),
        };
        let cost = entry.cost.unwrap_or(1.0);
        Problem::unless((0.01..=100.0).contains(&cost), "cost", "expected a factor from 0.01 to 100")?;
        let params = check_params(entry, &declared, !matches!(source, ShopSource::BuiltIn(_)))?;
        Ok(Group { cost, params, lab: share("lab2", entry.lab2)?, ..check_common(entry, label, source, &mut names)? })
    })?;
    Ok(with_submissions(groups, &mut names, ShopSource::external, ShopSource::External))
}

pub fn check_buyers(entries: &mut [GroupFile], folder: &Path, shops: &[ShopGroup]) -> Result<Vec<BuyerGroup>, Problem> {
    let mut names = HashSet::new();
    let groups = Problem::each("buyers", entries, |entry| {
        refuse("shops", [("cost", entry.cost.is_some()), ("lab2", entry.lab2.is_some())])?;
        let typed = entry.strategy.get_or_insert_with(|| "house".into());
        let mut recipe = BuyerRecipe::find(typed, folder).map_err(|why| Problem::at("strategy", why))?;
        if let Some(typed) = &entry.haggle {
            recipe.haggling =
                find("way to haggle", typed, HAGGLERS, |spec| spec.name).map_err(|why| Problem::at("haggle", why))?;
        }
        if let Some(typed) = &entry.review {
            recipe.reviewing =
                find("way to review", typed, REVIEWERS, |spec| spec.name).map_err(|why| Problem::at("review", why))?;
        }
        let label = match &recipe.player {
            BuyerSource::Bot(bot) => bot.name.to_owned(),
            BuyerSource::External(external) => external.label(),
            BuyerSource::Custom(_) => RUST.to_owned(),
            BuyerSource::BuiltIn => recipe.choosing.spec.name.to_owned(),
        };
        let declared = recipe.params();
        let params =
            check_params(entry, &declared, matches!(recipe.player, BuyerSource::External(_) | BuyerSource::Custom(_)))?;
        let allies = match declared.iter().find(|param| matches!(param.kind, Kind::Shops)) {
            Some(param) => {
                allies(params.word(param.name), shops).map_err(|why| Problem::at(param.name, why).under("params"))?
            }
            None => Vec::new(),
        };
        Ok(Group { allies, params, lab: share("lab1", entry.lab1)?, ..check_common(entry, label, recipe, &mut names)? })
    })?;
    let recipe = |folder| BuyerRecipe::house(BuyerSource::External(folder));
    Ok(with_submissions(groups, &mut names, BuyerRecipe::external, recipe))
}

/// Replaces each entry that names a directory of submissions with one for each student, named after the folder.
fn with_submissions<S: Clone>(
    groups: Vec<Group<S>>,
    names: &mut HashSet<(bool, String)>,
    external: fn(&S) -> Option<&External>,
    source: fn(External) -> S,
) -> Vec<Group<S>> {
    let mut expanded = Vec::new();
    for group in groups {
        let Some(folders) = external(&group.source).and_then(External::submissions) else {
            expanded.push(group);
            continue;
        };
        for folder in folders {
            let label = folder.label();
            let stem = printable(clipped(&label, limits::NAME_CHARS - 8));
            let mut student = Group { strategy: label.into(), source: source(folder), ..group.clone() };
            for number in 1.. {
                student.name = if number == 1 { stem.as_str().into() } else { format!("{stem}.{number}").into() };
                let members = (0..student.count).map(|member| (false, student.member_name(member).to_lowercase()));
                let wanted: HashSet<_> = members.chain([(true, student.name.to_lowercase())]).collect();
                if is_valid_name(&student.name) && names.is_disjoint(&wanted) {
                    names.extend(wanted);
                    break;
                }
            }
            expanded.push(student);
        }
    }
    expanded
}

fn refuse<const N: usize>(owners: &str, keys: [(&str, bool); N]) -> Result<(), Problem> {
    keys.into_iter().try_for_each(|(key, given)| Problem::unless(!given, key, format!("only {owners} have this key")))
}

fn share(key: &str, value: Option<f64>) -> Result<Option<f64>, Problem> {
    Problem::unless(value.is_none_or(|share| (0.0..=1.0).contains(&share)), key, "expected a share from 0 to 1")
        .map(|()| value)
}

/// `names` holds those taken so far in this role, in lower case: of agents, and with a mark, of entries.
fn check_common<S>(
    entry: &mut GroupFile,
    label: String,
    source: S,
    names: &mut HashSet<(bool, String)>,
) -> Result<Group<S>, Problem> {
    let name = entry.name.get_or_insert_with(|| default_name(&label));
    let mut group =
        Group { strategy: label.as_str().into(), count: *entry.count.get_or_insert(1), ..Group::single(name, source) };
    entry.strategy = Some(label);
    let agents = names.iter().filter(|(is_entry, _)| !is_entry).count().saturating_add(group.count);
    Problem::unless(
        agents <= limits::AGENTS,
        "count",
        format!("{agents} agents of one role is over the limit of {}", limits::AGENTS),
    )?;
    let members = (0..group.count).map(|member| (false, group.member_name(member)));
    for (is_entry, name) in members.chain([(true, group.name.clone())]) {
        Problem::unless(
            is_valid_name(&name),
            "name",
            format!("`{name}` must be 1 to {} printable characters", limits::NAME_CHARS),
        )?;
        Problem::unless(
            names.insert((is_entry, name.to_lowercase())),
            "name",
            format!("two agents of one role are named `{name}`"),
        )?;
    }
    (group.joins, group.leaves) = (entry.joins.unwrap_or(group.joins), entry.leaves.unwrap_or(group.leaves));
    Problem::unless(group.joins >= 0.0, "joins", "expected a round, such as 1.5 for the middle of Round 1")?;
    Problem::unless(group.leaves > group.joins, "leaves", "expected a round after `joins`")?;
    Ok(group)
}

/// A strategy from outside may take parameters that we do not know. Those of the same name as the house's also
/// steer the house behaviour that it falls back on, so they must fit it.
fn check_params(entry: &mut GroupFile, declared: &[Param], takes_any: bool) -> Result<Params, Problem> {
    let mut params = Params::defaults(declared);
    for (name, value) in &entry.params {
        let checked = match declared.iter().find(|param| param.name == name) {
            Some(param) => param.check(value),
            None if takes_any => Ok(value.clone()),
            None => Err(unknown_name("parameter", name, declared.iter().map(|param| param.name))),
        };
        params.values.insert(name.clone(), checked.map_err(|why| Problem::at(name, why).under("params"))?);
    }
    params.given = entry.params.clone();
    if !takes_any {
        entry.params = params.values.clone();
    }
    Ok(params)
}

fn allies(name: &str, shops: &[ShopGroup]) -> Result<Vec<usize>, String> {
    if name.is_empty() {
        return Ok((0..shops.len()).filter(|index| shops[*index].source.cheats()).collect());
    }
    let index = shops.iter().position(|shop| shop.name.to_lowercase() == name.to_lowercase());
    index
        .map(|index| vec![index])
        .ok_or_else(|| unknown_name("shop", name, shops.iter().map(|shop| shop.name.as_str())))
}
