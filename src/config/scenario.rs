//! A checked config: what the engine plays.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::file::ConfigFile;
use super::groups::bad_name;
use super::strategy::Builder;
use super::{Authorities, BuyerRecipe, BuyerSource, Document, External, ShopSource, groups, principals, rounds};
use crate::agents::{FAKES, FAKES_EVERY, Params, Setup};
use crate::domain::{Item, Role, Text, is_valid_name, limits};
use crate::haggle::{Buyer, Shop};
use crate::lang::{Message, msg};
use crate::market::{Rules, Settings, View};
use crate::schema::Problem;

#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    pub about: String,
    pub seed: u64,
    /// Each buyer gets one order a tick.
    pub tick_millis: u64,
    /// Each seed draws names, addresses, ids and the list's order afresh, so that they tell nothing of a role.
    pub disguise: bool,
    /// Each seed draws the number of cheats and their settings afresh, around the config's.
    pub redraw: bool,
    /// Buyers learn only what the class's protocol carries. It has no quality, so all goods are alike.
    pub class_protocol: bool,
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
    /// If it is later than `joins`, each member joins at its own time between the two.
    pub joins_until: f64,
    pub leaves: f64,
    /// The share of the time that a shop is off the list.
    pub down: f64,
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
        Group {
            name: name.into(),
            strategy: name.into(),
            source,
            count: 1,
            params: Params::default(),
            joins: 0.0,
            joins_until: 0.0,
            leaves: f64::MAX,
            down: 0.0,
            lab: None,
            cost: 1.0,
            allies: Vec::new(),
        }
    }

    fn supply<'a>(groups: &'a mut Vec<Self>, name: &str, source: S) -> &'a mut Self {
        match groups.iter().position(|group| group.name == name) {
            Some(place) => {
                groups[place].source = source;
                &mut groups[place]
            }
            None => groups.push_mut(Group::single(name, source)),
        }
    }

    pub fn member_name(&self, member: usize) -> Text {
        if self.count == 1 { self.name.clone() } else { smol_str::format_smolstr!("{}-{}", self.name, member + 1) }
    }

    pub fn skips_lab(&self, member: usize) -> bool {
        self.lab.is_some_and(|share| member as f64 >= (share * self.count as f64).round())
    }

    pub fn setup<'a>(&'a self, seed: u64, member: usize, name: &'a str) -> Setup<'a> {
        Setup { seed, name, member, count: self.count, params: &self.params }
    }

    /// How many fake results or reviews its members post in a second, if they are built-in attackers.
    fn fakes_per_second(&self) -> f64 {
        let number = |name: &str| self.params.values.get(name).and_then(Value::as_f64);
        let each = number(FAKES_EVERY).map(|seconds| 1.0 / seconds).or(number(FAKES).map(|fakes| fakes / 60.0));
        self.count as f64 * each.unwrap_or(0.0)
    }
}

impl Scenario {
    /// Plays a buyer written in Rust as the entry `name`, or as a new one. `build` is called once an agent and run.
    pub fn add_buyer(&mut self, name: &str, build: impl Fn(&Setup) -> Box<dyn Buyer> + Send + Sync + 'static) {
        let recipe = BuyerRecipe::house(BuyerSource::Custom(Builder(Some(Arc::new(build)))));
        let house_params = Params::defaults(&recipe.params()).values;
        let group = Group::supply(&mut self.buyers, name, recipe);
        // The house's parts are built beside it, and the entry may have been another strategy's.
        group.params.values = house_params.into_iter().chain(std::mem::take(&mut group.params.values)).collect();
    }

    /// The same for a shop.
    pub fn add_shop(&mut self, name: &str, build: impl Fn(&Setup) -> Box<dyn Shop> + Send + Sync + 'static) {
        Group::supply(&mut self.shops, name, ShopSource::Custom(Builder(Some(Arc::new(build)))));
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

    /// The strategies that run outside this process.
    pub fn externals(&self) -> impl Iterator<Item = &External> {
        let shops = self.shops.iter().filter(|group| group.count > 0).map(|group| group.source.external());
        let buyers = self.buyers.iter().filter(|group| group.count > 0).map(|group| group.source.external());
        shops.chain(buyers).flatten()
    }

    pub fn has_externals(&self) -> bool {
        self.externals().next().is_some()
    }

    /// About how many prompts a run has. A strategy from outside is taken to ask for each of its decisions.
    pub fn prompts(&self) -> u64 {
        fn calls<S>(group: &Group<S>, is_external: bool, usual: u64) -> u64 {
            let own = group.params.prompts.as_ref().map(|prompts| prompts.calls_per_order());
            group.count as u64 * own.unwrap_or(if is_external { usual } else { 0 })
        }
        let buyers: u64 = self.buyers.iter().map(|group| calls(group, group.source.external().is_some(), 5)).sum();
        let shops: u64 = self.shops.iter().map(|group| calls(group, group.source.external().is_some(), 3)).sum();
        let shop_count: usize = self.shops.iter().map(|group| group.count).sum();
        let share = |calls: u64, agents: usize| self.orders().saturating_mul(calls).div_ceil(agents.max(1) as u64);
        share(buyers, self.shoppers()).saturating_add(share(shops, shop_count))
    }

    pub fn may_ask_a_model(&self) -> bool {
        self.prompts() > 0
    }

    /// How many buyers take orders.
    pub fn shoppers(&self) -> usize {
        self.buyers.iter().filter(|group| group.source.takes_orders()).map(|group| group.count).sum()
    }

    /// The most results and reviews that a run can have: one for each order, and the built-in attackers' fakes.
    pub fn size(&self) -> u64 {
        let shops = self.shops.iter().filter(|group| group.source.cheats()).map(Group::fakes_per_second);
        let bots = self.buyers.iter().filter(|group| !group.source.takes_orders()).map(Group::fakes_per_second);
        let ticks: f64 = (0..self.rounds.len()).map(|number| self.most_ticks_in(number)).sum();
        let fakes = shops.chain(bots).sum::<f64>() * ticks * self.tick_millis as f64 / 1000.0;
        self.orders().saturating_add(fakes as u64)
    }

    /// A round that is given in orders lasts longer while fewer buyers are there.
    fn most_ticks_in(&self, number: usize) -> f64 {
        let start = number as f64;
        let stays = |group: &&BuyerGroup| {
            group.source.takes_orders() && group.joins.max(group.joins_until) <= start && group.leaves >= start + 1.0
        };
        let fewest_buyers: usize = self.buyers.iter().filter(stays).map(|group| group.count).sum();
        match self.rounds[number].length {
            Length::Ticks(ticks) => ticks as f64,
            Length::Orders(orders) => orders.div_ceil(fewest_buyers.max(1) as u64) as f64,
        }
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
    pub fn require_view(&self, strategy: &str, needed: View) -> Result<(), Message> {
        match self.rounds.iter().position(|round| round.rules.choice && !round.rules.view.covers(needed)) {
            None => Ok(()),
            Some(round) => Err(msg!(
                "`{strategy}` needs the `{}` view, and round {round} shows the `{}` view; switch it on, as with --set switches.view=full",
                "`{strategy}` 전략에는 `{}` 보기가 필요한데 라운드 {round}의 보기는 `{}`입니다. --set switches.view=full 처럼 켜세요",
                needed.name(),
                self.rounds[round].rules.view.name()
            )),
        }
    }
}

pub(super) fn check(mut file: ConfigFile, document: &Document) -> Result<Scenario, Problem> {
    let tick_millis = (file.seconds_per_order * 1000.0) as u64;
    check_items(&file.items)?;
    let rounds = rounds::check(&mut file, tick_millis)?;
    let mut shops = groups::check_shops(&mut file.shops, &document.location)?;
    if file.class_protocol {
        shops.iter_mut().for_each(|group| leave_quality_out(&mut group.params));
    }
    let buyers = groups::check_buyers(&mut file.buyers, &document.location, &shops)?;
    let authorities = principals::check(&mut file, &document.location, &shops, &buyers)?;
    let resolved = serde_json::to_value(&file).expect("it was read from the same kind of tree");
    let ConfigFile { about, seed, disguise, redraw, class_protocol, items, .. } = file;
    let scenario = Scenario {
        name: document.name.clone(),
        about,
        seed,
        tick_millis,
        disguise,
        redraw,
        class_protocol,
        items,
        rounds,
        shops,
        buyers,
        authorities,
        resolved,
    };

    let has_shop = scenario.shops.iter().any(|group| group.count > 0);
    Problem::unless(has_shop, "shops", msg!("a market needs at least one shop", "가게가 하나는 있어야 합니다"))?;
    Problem::unless(
        scenario.shoppers() > 0,
        "buyers",
        msg!("a market needs at least one buyer that takes orders", "주문을 받는 구매자가 하나는 있어야 합니다"),
    )?;
    let size = scenario.size();
    let most = limits::ORDERS;
    Problem::unless(
        size <= most,
        "rounds",
        msg!(
            "{size} orders, fake results and fake reviews in all is over the limit of {most}",
            "주문, 가짜 결과, 가짜 후기가 모두 {size}건으로 한도 {most}건을 넘습니다"
        ),
    )?;
    Problem::each("buyers", &scenario.buyers, |group| {
        let needed = if group.count > 0 { group.source.choosing.view } else { View::Class };
        scenario.require_view(&group.strategy, needed).map_err(|why| Problem::at("strategy", why))
    })?;
    Ok(scenario)
}

/// A shop that would cheat on quality overcharges, and none saves costs on poorer goods.
fn leave_quality_out(params: &mut Params) {
    for (name, value) in [("cheat", json!("overcharge")), ("quality", json!(1.0))] {
        if let Some(own) = params.values.get_mut(name) {
            *own = value;
        }
    }
}

fn check_items(items: &[Item]) -> Result<(), Problem> {
    let most = limits::ITEMS;
    Problem::unless(
        (1..=most).contains(&items.len()),
        "items",
        msg!("a catalog has 1 to {most} items", "품목은 1~{most}개여야 합니다"),
    )?;
    let mut names = HashSet::new();
    Problem::each("items", items, |item| {
        Problem::unless(is_valid_name(&item.name), "name", bad_name(&item.name))?;
        Problem::unless(
            names.insert(item.name.to_lowercase()),
            "name",
            msg!("another item has this name", "다른 품목과 이름이 같습니다"),
        )
    })?;
    Ok(())
}
