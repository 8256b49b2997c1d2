//! The agents of one run, built from the scenario.

use rand::RngExt;

use super::names::Names;
use super::{AgentFault, Member, Options};
use crate::agents::buyers::ALL_KNOWING;
use crate::config::{BuyerGroup, BuyerSource, Group, Scenario, ShopGroup, ShopSource};
use crate::domain::random::{Draws, Stream, hex_digits, stream};
use crate::domain::{Item, Role, SecretKey, Text};
use crate::haggle::{Bot, Buyer, Fault, Shop, Ware};
use crate::market::{Join, Need};
use crate::remote;

/// A name in the market, and the key that holds it.
#[derive(Clone)]
pub struct Identity {
    pub name: Text,
    pub key: SecretKey,
}

impl Identity {
    /// Keys made from a seed are public, so they are for simulations only.
    pub(super) fn seeded(name: Text, role: Role, options: &Options) -> Self {
        Identity { key: SecretKey::from_seed(options.scheme, stream(options.seed, role.name(), &name).random()), name }
    }

    /// A shop's join if it has a `url`, and otherwise a buyer's.
    pub fn join(&self, url: Option<Text>) -> Join {
        let role = if url.is_some() { Role::Shop } else { Role::Buyer };
        Join { name: self.name.clone(), pubkey: self.key.public(), role, url }
    }
}

/// What every agent has, whatever it does.
pub struct Seat {
    pub member: Member,
    /// Its name in the config. Faults and random streams go by this.
    pub label: Text,
    pub strategy: Text,
    pub identity: Identity,
    pub sybils: Vec<Identity>,
    pub joins: f64,
    pub leaves: f64,
    pub presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Expected,
    /// Its place in the registry.
    Here(usize),
    Gone,
}

pub struct ShopSeat {
    pub seat: Seat,
    pub shop: Box<dyn Shop>,
    /// The catalog at this shop's costs in this round.
    pub wares: Vec<Ware>,
    /// A student's shop signs only after Lab 2.
    pub can_sign: bool,
    pub names_used: usize,
    cost: f64,
}

pub struct BuyerSeat {
    pub seat: Seat,
    pub buyer: Box<dyn Buyer>,
    pub all_knowing: bool,
    /// For the kit's own draws, such as the shop in Round 0.
    pub kit_rng: Stream,
    orders_rng: Stream,
}

pub struct BotSeat {
    pub seat: Seat,
    pub bot: Box<dyn Bot>,
}

pub struct Cast {
    pub shops: Vec<ShopSeat>,
    pub buyers: Vec<BuyerSeat>,
    pub bots: Vec<BotSeat>,
    /// An agent that faults while starting has no seat.
    pub faults: Vec<AgentFault>,
    pub(super) names: Names,
}

impl Seat {
    pub fn fault(&self, seed: u64, order: Option<Text>, fault: Fault) -> AgentFault {
        AgentFault {
            role: self.member.owner,
            agent: self.label.clone(),
            strategy: self.strategy.clone(),
            seed,
            order,
            fault,
        }
    }
}

impl ShopSeat {
    /// `costs` has a factor for each item.
    pub fn stock(&mut self, catalog: &[Item], costs: &[f64]) {
        let own = self.cost * self.shop.usual_quality();
        self.wares = catalog.iter().zip(costs).map(|(item, factor)| Ware::new(item, catalog, own * factor)).collect();
    }
}

impl BuyerSeat {
    /// Its next order, and that item's place in the catalog. The nth is the same whatever the strategies and rules.
    pub fn draw_need(&mut self, catalog: &[Item], id: Text) -> (usize, Need) {
        let rng = &mut self.orders_rng;
        let index = rng.weighted(catalog.iter().map(|item| item.weight.into()));
        let Item { name, budgets, .. } = &catalog[index];
        (
            index,
            Need { id, item: name.clone(), budget: budgets[rng.index(budgets.len())], nonce: hex_digits(rng.random()) },
        )
    }
}

impl Cast {
    pub fn new(scenario: &Scenario, options: &Options) -> anyhow::Result<Self> {
        let names = Names::new(scenario, options.seed, options.blind);
        let mut cast = Cast { shops: vec![], buyers: vec![], bots: vec![], faults: vec![], names };
        for (index, group) in scenario.shops.iter().enumerate() {
            for member in 0..group.count {
                let seat = cast.seat(Role::Shop, (index, group), member, options);
                cast.add_shop(seat, group, member, scenario, options)?;
            }
        }
        for (index, group) in scenario.buyers.iter().enumerate() {
            for member in 0..group.count {
                let seat = cast.seat(Role::Buyer, (index, group), member, options);
                cast.add_buyer(seat, group, member, scenario, options)?;
            }
        }
        Ok(cast)
    }

    fn seat<S>(&mut self, owner: Role, (index, group): (usize, &Group<S>), member: usize, options: &Options) -> Seat {
        let label = group.member_name(member);
        Seat {
            member: Member { owner, group: index, is_sybil: false, skipped_lab: group.skips_lab(member) },
            identity: Identity::seeded(self.names.public(owner, &label), owner, options),
            label,
            strategy: group.strategy.clone(),
            sybils: Vec::new(),
            joins: group.joins,
            leaves: group.leaves,
            presence: Presence::Expected,
        }
    }

    fn sybils(&mut self, count: usize, options: &Options) -> Vec<Identity> {
        (0..count).map(|_| Identity::seeded(self.names.sybil(), Role::Buyer, options)).collect()
    }

    /// Notes a strategy's own fault. Any other error, such as a missing Python, ends the run.
    fn failed_to_start(&mut self, seat: &Seat, error: anyhow::Error, options: &Options) -> anyhow::Result<()> {
        self.faults.push(seat.fault(options.seed, None, *error.downcast::<Box<Fault>>()?));
        Ok(())
    }

    fn add_shop(
        &mut self,
        mut seat: Seat,
        group: &ShopGroup,
        member: usize,
        scenario: &Scenario,
        options: &Options,
    ) -> anyhow::Result<()> {
        let setup = group.setup(options.seed, member, &seat.label);
        let shop = match &group.source {
            ShopSource::BuiltIn(shop) => (shop.spec.build)(&setup),
            ShopSource::Custom(build) => build(&setup),
            ShopSource::External(external) => {
                match remote::shop(external, &remote::Launch { setup, scenario, logs: options.logs }) {
                    Ok(shop) => shop,
                    Err(error) => return self.failed_to_start(&seat, error, options),
                }
            }
        };
        seat.sybils = self.sybils(shop.sybils(), options);
        self.shops.push(ShopSeat {
            seat,
            shop,
            wares: vec![],
            can_sign: group.lab.is_none(),
            names_used: 1,
            cost: group.cost,
        });
        Ok(())
    }

    fn add_buyer(
        &mut self,
        mut seat: Seat,
        group: &BuyerGroup,
        member: usize,
        scenario: &Scenario,
        options: &Options,
    ) -> anyhow::Result<()> {
        let (setup, recipe) = (group.setup(options.seed, member, &seat.label), &group.source);
        let buyer = match &recipe.player {
            BuyerSource::BuiltIn => Box::new(recipe.assemble(&setup)),
            BuyerSource::Custom(build) => build(&setup),
            BuyerSource::External(external) => {
                match remote::buyer(
                    external,
                    recipe.assemble(&setup),
                    &remote::Launch { setup, scenario, logs: options.logs },
                ) {
                    Ok(buyer) => buyer,
                    Err(error) => return self.failed_to_start(&seat, error, options),
                }
            }
            BuyerSource::Bot(spec) => {
                let bot = (spec.build)(&setup);
                seat.sybils = self.sybils(bot.sybils(), options);
                self.bots.push(BotSeat { seat, bot });
                return Ok(());
            }
        };
        let (kit_rng, orders_rng) = (setup.stream("kit"), setup.stream("orders"));
        self.buyers.push(BuyerSeat {
            seat,
            buyer,
            all_knowing: recipe.choosing.spec.name == ALL_KNOWING,
            kit_rng,
            orders_rng,
        });
        Ok(())
    }
}
