//! The agents of one run, built from the scenario.

use std::sync::Arc;

use rand::RngExt;

use super::folders::{Bulletin, FolderShop, Shopper, Stage, Stall};
use super::names::Names;
use super::{AgentFault, Member, Options};
use crate::agents::buyers::ALL_KNOWING;
use crate::config::{BuyerGroup, BuyerSource, External, Group, Scenario, ShopGroup, ShopSource};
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
#[derive(Clone)]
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
    /// The seller behind a student's folder.
    pub(super) stall: Option<Arc<Stall>>,
    cost: f64,
}

pub struct BuyerSeat {
    pub seat: Seat,
    pub buyer: Box<dyn Buyer>,
    pub all_knowing: bool,
    /// For the kit's own draws, such as the shop in Round 0.
    pub kit_rng: Stream,
    /// A student's folder, which plays in place of `buyer`.
    pub(super) shopper: Option<Box<Shopper>>,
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
    /// Kept only when students' folders take part.
    pub(super) bulletin: Option<Arc<Bulletin>>,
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
    /// A seat for a shop that lives elsewhere, such as on another thread, and is reached through `shop`.
    pub fn stand_in(seat: Seat, shop: Box<dyn Shop>, wares: Vec<Ware>, can_sign: bool) -> Self {
        ShopSeat { seat, shop, wares, can_sign, names_used: 1, stall: None, cost: 1.0 }
    }

    /// `costs` has a factor for each item.
    pub fn stock(&mut self, catalog: &[Item], costs: &[f64]) {
        let own = self.cost * self.shop.usual_quality();
        self.wares = catalog.iter().zip(costs).map(|(item, factor)| Ware::new(item, catalog, own * factor)).collect();
    }
}

impl BuyerSeat {
    /// Its next order, and that item's place in the catalog. The nth is the same whatever the strategies and rules.
    pub fn draw_need(&mut self, catalog: &[Item], id: Text) -> (usize, Need) {
        draw_need(catalog, id, &mut self.orders_rng)
    }
}

/// The random part of an order, and its item's place in the catalog.
pub fn draw_need(catalog: &[Item], id: Text, rng: &mut Stream) -> (usize, Need) {
    let index = rng.weighted(catalog.iter().map(|item| item.weight.into()));
    let Item { name, budgets, .. } = &catalog[index];
    (index, Need { id, item: name.clone(), budget: budgets[rng.index(budgets.len())], nonce: hex_digits(rng.random()) })
}

impl Cast {
    pub fn new(scenario: &Scenario, options: &Options) -> anyhow::Result<Self> {
        let names = Names::new(scenario, options.seed, options.blind);
        let bulletin = Arc::new(Bulletin::new(&scenario.items));
        let stage = Stage { scenario, options, bulletin: &bulletin };
        let (mut sellers, bulletin) = (stage.open_shops(), scenario.has_folders().then(|| bulletin.clone()));
        let mut cast = Cast { shops: vec![], buyers: vec![], bots: vec![], faults: vec![], names, bulletin };
        for (index, group) in scenario.shops.iter().enumerate() {
            for member in 0..group.count {
                let seat = cast.seat(Role::Shop, (index, group), member, options);
                let seller = sellers.remove(&seat.label);
                cast.add_shop(seat, group, member, seller, stage)?;
            }
        }
        for (index, group) in scenario.buyers.iter().enumerate() {
            for member in 0..group.count {
                let seat = cast.seat(Role::Buyer, (index, group), member, options);
                cast.add_buyer(seat, group, member, stage)?;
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
        seller: Option<anyhow::Result<FolderShop>>,
        Stage { scenario, options, .. }: Stage,
    ) -> anyhow::Result<()> {
        let (setup, mut stall) = (group.setup(options.seed, member, &seat.label), None);
        let shop = match (&group.source, seller) {
            (_, Some(Err(error))) => return self.failed_to_start(&seat, error, options),
            (_, Some(Ok(seller))) => {
                seat.identity.key = stall.insert(seller.stall.clone()).key.clone();
                Box::new(seller)
            }
            (ShopSource::BuiltIn(shop), _) => (shop.spec.build)(&setup),
            (ShopSource::Custom(builder), _) => builder.build(&setup)?,
            (ShopSource::External(external), _) => {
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
            stall,
            cost: group.cost,
        });
        Ok(())
    }

    fn add_buyer(
        &mut self,
        mut seat: Seat,
        group: &BuyerGroup,
        member: usize,
        stage @ Stage { scenario, options, .. }: Stage,
    ) -> anyhow::Result<()> {
        let (setup, recipe, mut shopper) = (group.setup(options.seed, member, &seat.label), &group.source, None);
        let buyer = match &recipe.player {
            BuyerSource::BuiltIn => Box::new(recipe.assemble(&setup)),
            BuyerSource::Custom(builder) => builder.build(&setup)?,
            BuyerSource::External(External::Folder(path)) => match Shopper::start(path, &seat.label, &stage) {
                Ok(started) => {
                    shopper = Some(Box::new(started));
                    Box::new(recipe.assemble(&setup))
                }
                Err(error) => return self.failed_to_start(&seat, error, options),
            },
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
            shopper,
            orders_rng,
        });
        Ok(())
    }
}
