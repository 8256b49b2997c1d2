//! A checked config: what the engine plays.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::file::ConfigFile;
use super::strategy::Builder;
use super::{
    Authorities, BuyerRecipe, BuyerSource, Document, External, Problem, ShopSource, authority, groups, rounds,
};
use crate::agents::{Params, Setup};
use crate::domain::{Item, Role, Text, is_valid_name, limits};
use crate::haggle::{Buyer, Shop};
use crate::market::{ORDER_GAP_MILLIS, Rules, Settings, View};

#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    pub about: String,
    pub seed: u64,
    /// Each buyer gets one order a tick.
    pub tick_millis: u64,
    pub items: Vec<Item>,
    pub rounds: Vec<Round>,
    pub shops: Vec<ShopGroup>,
    pub buyers: Vec<BuyerGroup>,
    pub authorities: Authorities,
    /// The config with every default filled in.
    pub resolved: Value,
}

#[derive(Clone, Debug)]
pub struct Round {
    pub rules: Rules,
    pub length: Length,
    /// A factor on the shops' costs, by item.
    pub costs: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Orders(u64),
    Ticks(u64),
}

/// The agents of one config entry.
#[derive(Clone)]
pub struct Group<S> {
    pub name: Text,
    /// The strategy as reports name it: a built-in's name, or a file's.
    pub strategy: Text,
    pub source: S,
    pub count: usize,
    pub params: Params,
    /// When they come and go, in rounds: 1.5 is the middle of Round 1.
    pub joins: f64,
    pub leaves: f64,
    /// The share of them that finish their lab, if they take one.
    pub lab: Option<f64>,
    /// A shop's costs, as a factor on the catalog's reserves.
    pub cost: f64,
    /// The shop entries that a buyer works for.
    pub allies: Vec<usize>,
}

pub type ShopGroup = Group<ShopSource>;
pub type BuyerGroup = Group<BuyerRecipe>;

impl<S> Group<S> {
    pub(super) fn single(name: &str, source: S) -> Self {
        let (params, allies) = Default::default();
        Group {
            name: name.into(),
            strategy: name.into(),
            source,
            count: 1,
            params,
            joins: 0.0,
            leaves: f64::MAX,
            lab: None,
            cost: 1.0,
            allies,
        }
    }

    fn supply(groups: &mut Vec<Self>, name: &str, source: S) {
        match groups.iter_mut().find(|group| group.name == name) {
            Some(group) => group.source = source,
            None => groups.push(Group::single(name, source)),
        }
    }

    pub fn member_name(&self, member: usize) -> Text {
        if self.count == 1 { self.name.clone() } else { smol_str::format_smolstr!("{}-{}", self.name, member + 1) }
    }

    pub fn skips_lab(&self, member: usize) -> bool {
        self.lab.is_some_and(|share| member as f64 >= (share * self.count as f64).round())
    }

    pub fn setup<'a>(&'a self, seed: u64, member: usize, name: &'a str) -> Setup<'a> {
        Setup { seed, name, member, count: self.count, params: &self.params, allies: &self.allies }
    }
}

impl Scenario {
    /// Plays a buyer written in Rust as the entry `name`, or as a new one. `build` is called once an agent and run.
    pub fn add_buyer(&mut self, name: &str, build: impl Fn(&Setup) -> Box<dyn Buyer> + Send + Sync + 'static) {
        Group::supply(&mut self.buyers, name, BuyerRecipe::house(BuyerSource::Custom(Builder(Some(Arc::new(build))))));
    }

    /// The same for a shop.
    pub fn add_shop(&mut self, name: &str, build: impl Fn(&Setup) -> Box<dyn Shop> + Send + Sync + 'static) {
        Group::supply(&mut self.shops, name, ShopSource::Custom(Builder(Some(Arc::new(build)))));
    }

    /// Adds one student's folder.
    pub fn add_folder(&mut self, role: Role, name: &str, path: PathBuf) {
        let folder = External::Folder(path);
        let strategy = folder.label().into();
        match role {
            Role::Shop => self.shops.push(Group { strategy, ..Group::single(name, ShopSource::External(folder)) }),
            Role::Buyer => {
                let recipe = BuyerRecipe::house(BuyerSource::External(folder));
                let params = Params::defaults(&recipe.params());
                self.buyers.push(Group { strategy, params, ..Group::single(name, recipe) });
            }
        }
    }

    pub fn market_settings(&self) -> Settings {
        Settings {
            keeps_history: self.rounds.iter().any(|round| round.rules.view.has_history()),
            ..Settings::default()
        }
    }

    /// How many agents of this role are students' folders.
    pub fn folders(&self, role: Role) -> usize {
        let count =
            |external: Option<&External>, count| if external.is_some_and(External::is_folder) { count } else { 0 };
        match role {
            Role::Shop => self.shops.iter().map(|group| count(group.source.external(), group.count)).sum(),
            Role::Buyer => self.buyers.iter().map(|group| count(group.source.external(), group.count)).sum(),
        }
    }

    pub fn has_folders(&self) -> bool {
        self.folders(Role::Shop) + self.folders(Role::Buyer) > 0
    }

    /// Whether the same seed is sure to give the same bytes. A folder's programs can read the clock.
    pub fn repeats_itself(&self) -> bool {
        !self.has_folders()
    }

    /// How many buyers take orders.
    pub fn shoppers(&self) -> usize {
        self.buyers
            .iter()
            .filter(|group| !matches!(group.source.player, BuyerSource::Bot(_)))
            .map(|group| group.count)
            .sum()
    }

    /// The most orders that `round` can issue.
    pub fn orders_in(&self, round: &Round) -> u64 {
        match round.length {
            Length::Orders(orders) => orders,
            Length::Ticks(ticks) => ticks.saturating_mul(self.shoppers() as u64),
        }
    }

    pub fn orders(&self) -> u64 {
        self.rounds.iter().map(|round| self.orders_in(round)).fold(0, u64::saturating_add)
    }

    /// Refuses a strategy that needs more than the rounds in which it chooses will show it.
    pub fn require_view(&self, strategy: &str, needed: View) -> Result<(), String> {
        match self.rounds.iter().position(|round| round.rules.choice && !round.rules.view.covers(needed)) {
            None => Ok(()),
            Some(round) => Err(format!(
                "`{strategy}` needs the `{}` view, and round {round} shows the `{}` view; switch it on, as with --set switches.view=full",
                needed.name(),
                self.rounds[round].rules.view.name()
            )),
        }
    }
}

pub(super) fn check(mut file: ConfigFile, document: &Document) -> Result<Scenario, Problem> {
    let gap = ORDER_GAP_MILLIS as f64 / 1000.0;
    let paced = (gap..=600.0).contains(&file.seconds_per_order);
    Problem::unless(paced, "seconds_per_order", format!("expected {gap} to 600, as the market's own rules require"))?;
    let tick_millis = (file.seconds_per_order * 1000.0) as u64;
    check_items(&file.items)?;
    let rounds = rounds::check(&mut file, tick_millis)?;
    let shops = groups::check_shops(&mut file.shops, &document.folder)?;
    let buyers = groups::check_buyers(&mut file.buyers, &document.folder, &shops)?;
    let authorities = authority::check(&mut file, &document.folder, &shops, &buyers)?;
    let resolved = serde_json::to_value(&file).expect("it was read from the same kind of tree");
    let ConfigFile { about, seed, items, .. } = file;
    let scenario = Scenario {
        name: document.name.clone(),
        about,
        seed,
        tick_millis,
        items,
        rounds,
        shops,
        buyers,
        authorities,
        resolved,
    };

    Problem::unless(scenario.shops.iter().any(|group| group.count > 0), "shops", "a market needs at least one shop")?;
    Problem::unless(scenario.shoppers() > 0, "buyers", "a market needs at least one buyer that takes orders")?;
    let too_many = format!("{} orders in all is over the limit of {}", scenario.orders(), limits::ORDERS);
    Problem::unless(scenario.orders() <= limits::ORDERS, "rounds", too_many)?;
    Problem::each("buyers", &scenario.buyers, |group| {
        let needed = if group.count > 0 { group.source.choosing.view } else { View::Class };
        scenario.require_view(&group.strategy, needed).map_err(|why| Problem::at("strategy", why))
    })?;
    Ok(scenario)
}

fn check_items(items: &[Item]) -> Result<(), Problem> {
    Problem::unless(
        (1..=limits::ITEMS).contains(&items.len()),
        "items",
        format!("a catalog has 1 to {} items", limits::ITEMS),
    )?;
    let (mut names, prices) = (HashSet::new(), 1..=limits::PRICE);
    let checked = Problem::each("items", items, |item| {
        Problem::unless(
            is_valid_name(&item.name),
            "name",
            format!("expected 1 to {} printable characters", limits::NAME_CHARS),
        )?;
        Problem::unless(names.insert(item.name.to_lowercase()), "name", "another item has this name")?;
        Problem::unless(
            prices.contains(&item.reserve),
            "reserve",
            format!("expected a price from 1 to {}", limits::PRICE),
        )?;
        let budgets_fit = !item.budgets.is_empty() && item.budgets.iter().all(|budget| prices.contains(budget));
        Problem::unless(
            budgets_fit,
            "budgets",
            format!("expected at least one price, each from 1 to {}", limits::PRICE),
        )?;
        Problem::unless(item.weight > 0, "weight", "expected 1 or more")
    });
    checked.map(drop)
}
