//! The agents of a world, each in a seat that holds its identity and its strategy.

use std::fmt;

use rand::RngExt;

use super::Member;
use super::outages::Outages;
use crate::domain::random::{Draws, Stream, hex_digits};
use crate::domain::{Item, PublicKey, Role, SecretKey, Text};
use crate::haggle::{Bot, Buyer, Fault, Shop, Ware};
use crate::lang::msg;
use crate::market::Need;

/// A name in the market, and the key that holds it.
#[derive(Clone)]
pub struct Identity {
    pub name: Text,
    pub key: SecretKey,
    pub public: PublicKey,
}

impl Identity {
    pub fn new(name: Text, key: SecretKey) -> Self {
        Identity { name, public: key.public(), key }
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
    /// Its place in the registry. A bot has none of its own, and gives 0.
    Here(usize),
    /// A shop that is off the list for a while.
    Down,
    Gone,
}

pub struct ShopSeat {
    pub seat: Seat,
    pub shop: Box<dyn Shop>,
    /// The catalog at this shop's costs in this round.
    pub wares: Vec<Ware>,
    /// A student's shop signs only after Lab 2.
    pub can_sign: bool,
    /// How many names it has had, this one included.
    pub life: usize,
    /// What its card says of it.
    pub about: Text,
    /// The [`Listing::number`](crate::haggle::Listing::number) of its latest name.
    pub number: u64,
    pub(super) outages: Option<Box<Outages>>,
    /// How often it has come back at a new address.
    pub(super) restarts: usize,
}

pub struct BuyerSeat {
    pub seat: Seat,
    pub buyer: Box<dyn Buyer>,
    pub all_knowing: bool,
    /// Or it comes from outside, and so may be.
    pub is_on_trial: bool,
    /// For the kit's own draws, such as the shop in Round 0.
    pub kit_rng: Stream,
    /// Its nth order is the same whatever the strategies and rules.
    pub orders_rng: Stream,
}

pub struct BotSeat {
    pub seat: Seat,
    pub bot: Box<dyn Bot>,
}

impl Seat {
    pub fn is_here(&self) -> bool {
        matches!(self.presence, Presence::Here(_))
    }

    pub fn fault(&self, seed: u64, order: Option<Text>, fault: Fault) -> AgentFault {
        AgentFault {
            role: self.member.owner,
            agent: self.label.clone(),
            strategy: self.strategy.clone(),
            seed,
            order,
            is_between_orders: false,
            fault,
        }
    }
}

impl Need {
    /// The random part of an order, and its item's place in the catalog.
    pub fn draw(catalog: &[Item], id: Text, rng: &mut Stream) -> (usize, Need) {
        let index = rng.weighted(catalog.iter().map(|item| item.weight.into()));
        let Item { name, budgets, .. } = &catalog[index];
        let budget = budgets[rng.index(budgets.len())];
        (index, Need { id, item: name.clone(), budget, nonce: hex_digits(rng.random()) })
    }
}

/// A fault, with what it takes to meet it again.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentFault {
    pub role: Role,
    pub agent: Text,
    pub strategy: Text,
    pub seed: u64,
    /// None if it had no order in hand, as while it was starting.
    pub order: Option<Text>,
    /// With no order, it was acting on the market, and not starting.
    pub is_between_orders: bool,
    pub fault: Fault,
}

impl fmt::Display for AgentFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let AgentFault { role, agent, strategy, seed, order, is_between_orders, fault } = self;
        let when = match order {
            Some(order) => msg!("on order {order}", "주문 {order}"),
            None if *is_between_orders => msg!("between orders", "주문 사이에"),
            None => msg!("while starting", "시작할 때"),
        };
        msg!(
            "the {role} `{agent}` ({strategy}) faulted {when}, with seed {seed}: {fault}",
            "{role} `{agent}`({strategy}) 오류, {when}, 시드 {seed}: {fault}"
        )
        .fmt(f)
    }
}

impl std::error::Error for AgentFault {}

/// Whether a strategy is to blame for the error, and not whoever asked for it to be played.
pub fn is_fault(error: &anyhow::Error) -> bool {
    error.is::<AgentFault>() || error.is::<Box<Fault>>()
}
