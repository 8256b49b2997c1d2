//! Builds an agent's strategy. Those that run outside this process come from a factory that the caller hands in.

use super::{BuyerSeat, OrderInFlight, ShopSeat, Tick};
use crate::agents::Setup;
use crate::agents::buyers::{Assembled, Borrowing, OnlyChoosing};
use crate::agents::llm::{LlmBuyer, LlmShop};
use crate::config::{BuyerRecipe, BuyerSource, External, Scenario, ShopSource};
use crate::domain::{Role, SecretKey};
use crate::haggle::{Buyer, Shop};
use crate::lang::msg;
use crate::market::{Effect, Entry, Market};
use crate::model::{Model, StandIn};

/// An error from either trait is a `Box<Fault>` if the strategy is to blame.
pub trait Factory: Send + Sync {
    /// What a strategy can play. A file is started to ask it.
    fn roles(&self, external: &External) -> anyhow::Result<Vec<Role>>;

    /// Makes ready for one run.
    fn outsiders<'a>(&'a self, scenario: &'a Scenario, seed: u64) -> Box<dyn Outsiders + 'a>;

    /// Whether a strategy has started a program, used the network or written a file. To play it a second time, only
    /// to check it, could then cost its owner something.
    fn saw_side_effects(&self) -> bool;

    /// Whether prompts are paid for, or come from a recording. Then no run may be added only to check another.
    fn has_real_model(&self) -> bool {
        false
    }

    /// Is told about how many prompts the next runs will have.
    fn expect_prompts(&self, _count: u64) {}

    /// An error if no run can go on, whatever its strategies do.
    fn check(&self) -> anyhow::Result<()> {
        Ok(())
    }
}

pub struct OutsideShop {
    pub shop: Box<dyn Shop>,
    /// If it signs for itself.
    pub key: Option<SecretKey>,
}

/// The outside strategies of one run.
pub trait Outsiders {
    fn shop(&mut self, external: &External, setup: &Setup) -> anyhow::Result<OutsideShop>;

    /// `house` answers whatever the strategy leaves to it.
    fn buyer(&mut self, external: &External, house: Assembled, setup: &Setup) -> anyhow::Result<Box<dyn Buyer>>;

    /// The model of an `llm`.
    fn model(&mut self, _role: Role, _setup: &Setup) -> Box<dyn Model> {
        Box::new(StandIn)
    }

    /// Shown each entry once it is applied, in a run with students' folders, which can read the market's pages.
    fn record(&mut self, _market: &Market, _entry: &Entry, _effect: Effect) {}

    /// A student's folder haggles by itself. This gives each order of such a buyer its [`Trip`](super::Trip).
    fn send_out(
        &mut self,
        _market: &Market,
        _tick: &Tick,
        _agents: (&mut [ShopSeat], &mut [BuyerSeat]),
        _orders: &mut [OrderInFlight],
    ) {
    }
}

/// The factory for where no other program can be started.
pub struct BuiltInsOnly;

fn cannot_start(external: &External) -> anyhow::Error {
    msg!("{} cannot be started here", "여기서는 실행할 수 없습니다: {}", external.label()).into()
}

impl Factory for BuiltInsOnly {
    fn roles(&self, external: &External) -> anyhow::Result<Vec<Role>> {
        Err(cannot_start(external))
    }

    fn outsiders<'a>(&'a self, _scenario: &'a Scenario, _seed: u64) -> Box<dyn Outsiders + 'a> {
        Box::new(BuiltInsOnly)
    }

    fn saw_side_effects(&self) -> bool {
        false
    }
}

impl Outsiders for BuiltInsOnly {
    fn shop(&mut self, external: &External, _setup: &Setup) -> anyhow::Result<OutsideShop> {
        Err(cannot_start(external))
    }

    fn buyer(&mut self, external: &External, _house: Assembled, _setup: &Setup) -> anyhow::Result<Box<dyn Buyer>> {
        Err(cannot_start(external))
    }
}

pub fn build_shop(source: &ShopSource, setup: &Setup, outsiders: &mut dyn Outsiders) -> anyhow::Result<OutsideShop> {
    let shop = match source {
        ShopSource::BuiltIn(shop) => (shop.spec.build)(setup),
        ShopSource::Custom(builder) => builder.build(setup)?,
        ShopSource::External(external) => return outsiders.shop(external, setup),
    };
    let shop = match &setup.params.prompts {
        Some(prompts) => Box::new(LlmShop::new(setup.name, prompts.clone(), outsiders.model(Role::Shop, setup), shop)),
        None => shop,
    };
    Ok(OutsideShop { shop, key: None })
}

/// `parts` are the recipe's built-in parts. A bot is no buyer, and has only those.
pub fn build_buyer(
    recipe: &BuyerRecipe,
    parts: Assembled,
    setup: &Setup,
    outsiders: &mut dyn Outsiders,
) -> anyhow::Result<Box<dyn Buyer>> {
    let own: Box<dyn Buyer> = match &recipe.player {
        BuyerSource::BuiltIn if let Some(prompts) = &setup.params.prompts => {
            Box::new(LlmBuyer::new(setup.name, prompts.clone(), outsiders.model(Role::Buyer, setup), parts))
        }
        BuyerSource::BuiltIn | BuyerSource::Bot(_) => Box::new(parts),
        BuyerSource::Custom(builder) => builder.build(setup)?,
        BuyerSource::External(external) => outsiders.buyer(external, parts, setup)?,
    };
    Ok(match recipe.borrows {
        Some(skill) => Box::new(Borrowing { own, champion: Assembled::champion(setup), skill }),
        None if recipe.only_chooses => Box::new(OnlyChoosing(own)),
        None => own,
    })
}
