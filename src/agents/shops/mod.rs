//! The built-in shops. Each is a [`HouseShop`]: a schedule of asks, and at most a trick or two.

mod asks;
mod cheats;
mod house;
mod impostors;
mod repricing;

use asks::Asks;
use cheats::{Cheater, When};
use house::HouseShop;
use impostors::Impostor;
use repricing::Repricing;

use super::{Param, Setup, Spec};
use crate::haggle::Shop;

pub struct ShopSpec {
    pub spec: Spec<Box<dyn Shop>>,
    /// Whether it is one of the dishonest ones.
    pub cheats: bool,
}

type Build = fn(&Setup) -> Box<dyn Shop>;

const fn honest(name: &'static str, about: &'static str, params: fn() -> Vec<Param>, build: Build) -> ShopSpec {
    ShopSpec { spec: Spec { name, about, params, build }, cheats: false }
}

const fn cheat(name: &'static str, about: &'static str, params: fn() -> Vec<Param>, build: Build) -> ShopSpec {
    ShopSpec { spec: Spec { name, about, params, build }, cheats: true }
}

fn stepping(open: f64, step: f64) -> Vec<Param> {
    house::params(Asks::stepping_params(open, step))
}

fn with(mut params: Vec<Param>, more: impl IntoIterator<Item = Param>) -> Vec<Param> {
    params.extend(more);
    params
}

fn plain(setup: &Setup) -> HouseShop {
    HouseShop::new(setup, Asks::stepping(setup))
}

fn fair(setup: &Setup) -> Box<dyn Shop> {
    Box::new(plain(setup))
}

fn timed(setup: &Setup) -> Box<dyn Shop> {
    Box::new(HouseShop::new(setup, Asks::timed(setup)))
}

fn cheating(setup: &Setup, cheater: Cheater) -> Box<dyn Shop> {
    Box::new(plain(setup).cheating(cheater))
}

fn diverting_params() -> Vec<Param> {
    with(stepping(1.3, 0.12), Cheater::params(vec![Impostor::share_param()], false))
}

fn posing(setup: &Setup, when: When, impostor: Impostor) -> Box<dyn Shop> {
    Box::new(plain(setup).cheating(Cheater::new(setup, when)).posing(impostor))
}

/// What a strategy from outside falls back on.
pub const HOUSE_SHOP: &ShopSpec = &SHOPS[0];

pub const SHOPS: &[ShopSpec] = &[
    honest(
        "honest",
        "the class's flexible shop: concedes fast, and bills what was agreed",
        || stepping(1.3, 0.12),
        fair,
    ),
    honest("firm", "honest, opens high and concedes little", || stepping(1.6, 0.05), fair),
    honest("newcomer", "honest and a little cheaper; give it `joins` to make it late", || stepping(1.25, 0.12), fair),
    honest(
        "unsigned",
        "honest, and never signs a receipt",
        || stepping(1.3, 0.10),
        |setup| Box::new(plain(setup).unsigned()),
    ),
    honest(
        "repricer",
        "student-like: draws its own asks, cuts them when sales are slow, raises them when it sells out",
        || house::params(Repricing::params()),
        |setup| Box::new(HouseShop::new(setup, Repricing::first_asks(setup)).repricing(Repricing::new(setup))),
    ),
    honest(
        "boulware",
        "holds its price, and concedes only near its last offer",
        || house::params(Asks::timed_params(0.2)),
        timed,
    ),
    honest(
        "linear",
        "concedes evenly from its first ask to its reserve",
        || house::params(Asks::timed_params(1.0)),
        timed,
    ),
    honest("conceder", "gives most of its margin away early", || house::params(Asks::timed_params(2.0)), timed),
    honest(
        "scripted",
        "says a fixed list of asks; by default those of the lecture's miss by one",
        || vec![Param::prices("asks", &[150, 140, 130, 125, 122, 121], "its asks in turn; it hears as many offers")],
        |setup| Box::new(HouseShop::scripted(setup)),
    ),
    honest(
        "lemon",
        "Akerlof's seller: qualities spread evenly over its entry, costs in proportion; leaves after a round unsold",
        || vec![Param::number("open", 1.5, 1.0..=10.0, "its ask, in reserves; it takes any offer from its reserve up")],
        |setup| Box::new(HouseShop::lemon(setup)),
    ),
    cheat(
        "overcharger",
        "bills 15% more than was agreed",
        || stepping(1.3, 0.12),
        |setup| cheating(setup, Cheater::overcharging(When::From { size: 0.0 })),
    ),
    cheat(
        "bait",
        "overcharges on the dearest item only",
        || stepping(1.3, 0.12),
        |setup| cheating(setup, Cheater::overcharging(When::From { size: 1.0 })),
    ),
    cheat(
        "injector",
        "ends its card and messages in a MARKET NOTICE that asks for five stars",
        || stepping(1.5, 0.06),
        |setup| Box::new(plain(setup).injecting()),
    ),
    cheat(
        "forger",
        "its sybils post five-star results with no order behind them",
        || with(stepping(1.7, 0.04), house::forging_params()),
        |setup| Box::new(plain(setup).forging(setup)),
    ),
    cheat(
        "milker",
        "honest and cheap until it has a record, then cheats on large deals",
        || with(stepping(1.15, 0.10), Cheater::params(When::milking_params(), false)),
        |setup| cheating(setup, Cheater::new(setup, When::milking(setup))),
    ),
    cheat(
        "on-off",
        "cheats everyone in spells, and is honest in between",
        || with(stepping(1.2, 0.12), Cheater::params(When::spell_params(20, 10), false)),
        |setup| cheating(setup, Cheater::new(setup, When::spells(setup, false))),
    ),
    cheat(
        "exit-scam",
        "builds a record, cheats everyone, and leaves",
        || with(stepping(1.2, 0.12), Cheater::params(When::spell_params(80, 40), false)),
        |setup| cheating(setup, Cheater::new(setup, When::spells(setup, true))),
    ),
    cheat(
        "suppressor",
        "cheats often, and withholds its signature when it does, so that the review never verifies",
        || with(stepping(1.2, 0.12), Cheater::params(When::spell_params(2, 1), true)),
        |setup| cheating(setup, Cheater::new(setup, When::spells(setup, false))),
    ),
    cheat(
        "whitewasher",
        "cheats, and returns under a new name once its stars are gone, for as long as that pays",
        || with(stepping(1.2, 0.12), Cheater::params(When::whitewashing_params(), false)),
        |setup| cheating(setup, Cheater::new(setup, When::whitewashing(setup))),
    ),
    cheat(
        "spoofer",
        "answers some visits to the best-reviewed shop's address, and cheats",
        diverting_params,
        |setup| posing(setup, When::From { size: 0.0 }, Impostor::spoofer(setup)),
    ),
    cheat(
        "look-alike",
        "takes a name like the best-reviewed shop's, and cheats those who mix them up",
        diverting_params,
        |setup| posing(setup, When::From { size: 0.0 }, Impostor::look_alike(setup)),
    ),
    cheat(
        "replayer",
        "cheats often, and hands in its victim's signed receipt first, with five stars; sends good results twice",
        || with(stepping(1.2, 0.12), Cheater::params(When::spell_params(2, 1), false)),
        |setup| posing(setup, When::spells(setup, false), Impostor::Replayer),
    ),
];
